"""The pages of the real traces in the folder that KERNLAP_TEST_TRACES names, in a real browser."""

import csv
import os
from pathlib import Path

import pytest
from pages import assert_page_holds, fits_the_window, open_tab, tabs_of
from test_page import make_page, markdown_of

FOLDER = Path(os.environ["KERNLAP_TEST_TRACES"])
with (FOLDER / "TRUTH.tsv").open(newline="") as table:
    FILES = [row["file"] for row in csv.DictReader(table, delimiter="\t")]
RANKS = [file for file in FILES if "ranks-" in file]


@pytest.mark.parametrize("files", [[file] for file in FILES] + [RANKS] * bool(RANKS), ids="+".join)
def test_the_page_equals_the_text_and_every_tab_and_finding_works_on_a_phone(browser, files):
    traces = [FOLDER / file for file in files]
    page = make_page(*traces)
    assert Path(page).stat().st_size < 10_000_000
    browser.open(page, width=390)
    for tab in tabs_of(browser):
        open_tab(browser, tab)
        assert fits_the_window(browser), tab

    open_tab(browser, "summary")
    for number in range(1, len(browser.texts(".findings > li")) + 1):
        browser.click(f".findings > li:nth-child({number}) a[href^='#timeline']")
        assert browser.texts(".timeline canvas")
        browser.back()

    browser.resize(1280)
    assert_page_holds(browser, markdown_of(*traces))
