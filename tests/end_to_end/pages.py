"""Reads what a page shows, and holds that against the Markdown of the same report."""

import html
import re
from typing import Any

from browser import Browser

Table = list[list[str]]

# Each is a table's header and then its rows, without the column that only holds a drawing.
_CELLS = (
    "[...it.rows].map((row) => [...row.cells].filter((cell) => !cell.matches('.plot')).map({}))"
)
_SHOW_ALL_ROWS = """
for (const more of document.querySelectorAll(".panel:not([hidden]) .table footer button"))
  while (!more.hidden) more.click()"""


def page_tables(browser: Browser, selector: str = ".table table") -> list[Table]:
    return browser.each(selector, _CELLS.format("(cell) => cell.textContent"))


def page_column(browser: Browser, table: str, title: str = "") -> list[str]:
    """The texts of a column of the table that the address calls `table`, or else its names."""
    ((header, *rows),) = page_tables(browser, f"[data-table={table}]")
    return [row[header.index(title) if title else 0] for row in rows]


def page_values(browser: Browser, table: str) -> list[list[Any]]:
    """The figures by which the rows of a table sort, after the name of each."""
    cell = "(cell, at) => at ? JSON.parse(cell.dataset.value ?? null) : cell.textContent"
    return browser.each(f"[data-table={table}] tbody", _CELLS.format(cell))[0]


def tabs_of(browser: Browser) -> list[str]:
    return browser.each("nav a", "it.hash.slice(1).split('?')[0]")


def open_tab(browser: Browser, tab: str) -> None:
    browser.click(f"nav a[href^='#{tab}']")


def fits_the_window(browser: Browser) -> bool:
    return bool(browser.evaluate("document.documentElement.scrollWidth <= innerWidth"))


def _plain(markdown: str) -> str:
    return html.unescape(re.sub(r"\\(.)|\*\*|^### |&nbsp;", r"\1", markdown))


def _comparable(table: Table) -> Table:
    header, *rows = [[" ".join(cell.split()) for cell in row] for row in table]
    return [[title.lower() for title in header], *rows]


def _columns(table: Table, titles: list[str]) -> Table:
    return [[row[table[0].index(title)] for title in titles] for row in table]


def assert_page_holds(browser: Browser, markdown: str) -> None:
    """Every table of the Markdown is in the open page, cell for cell, and so is every sentence."""
    tables, words = [], []
    for tab in tabs_of(browser) or [""]:
        if tab in ("timeline", "flame"):
            continue
        if tab:
            open_tab(browser, tab)
        browser.evaluate(_SHOW_ALL_ROWS)
        tables += map(_comparable, page_tables(browser))
        # A bar stands for a sentence, and a side of a comparison for a part of one.
        words += [browser.text(), *browser.each(".split", "it.ariaLabel")]
        words += browser.each(".sides div", "it.innerText.replace('\\n', ': ') + '.'")
    said = "".join("".join(words).split())
    for block in markdown.strip().split("\n\n"):
        if block.startswith("(--full-names"):
            continue  # a row of the page opens to its whole name
        if not block.startswith("| "):
            sentence = re.sub(r"^(In short:|\d\.)", "", _plain(block))
            assert "".join(sentence.split()) in said, sentence
            continue
        header, _, *lines = block.splitlines()
        cells = [re.findall(r" ((?:\\.|[^\\|])*) \|", line) for line in (header, *lines)]
        table = _comparable([list(map(_plain, row)) for row in cells])
        # Beside long names, the text leaves out some columns that the page has.
        assert table in [_columns(it, table[0]) for it in tables if {*it[0]} >= {*table[0]}]
