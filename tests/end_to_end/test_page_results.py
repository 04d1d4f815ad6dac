"""The pages of sweeps, benchmarks and comparisons, used in a real browser."""

import pytest
from harness import example, execute, kernlap, scripted
from pages import assert_page_holds, fits_the_window, page_column, page_tables
from test_compare import google, save
from test_tuning import timed_as


def test_a_sweep_shows_its_winner_its_tie_and_a_heat_map_in_numeric_order(browser):
    words = timed_as("1000 * N * B + TIE")
    words += ["-D", "N=128,256,32", "-D", "B=2,1", "-D", "TIE=0,10", "--measure-all"]
    kernlap("bench", *words, "-o", "r.html", env=scripted())
    browser.open("r.html")
    winner, tie = (f"k/N:32/B:1/TIE:{it}/global:1/local:auto" for it in (0, 10))
    outcome = browser.each(".outcome p", "it.textContent")
    assert outcome[:2] == [f"Fastest: {winner}, 32.0µs", f"Tied: {tie}"]
    assert page_column(browser, "benchmarks")[:2] == [f"{winner} fastest", f"{tie} tied"]
    assert page_tables(browser, ".heat-map") == [
        [
            ["B", "N"],
            ["32", "128", "256"],
            ["1", "★ 32.0µs", "128µs", "256µs"],
            ["2", "64.0µs", "256µs", "512µs"],
        ]
    ]
    colours = browser.each(".heat", "getComputedStyle(it).backgroundColor")
    assert len(set(colours)) == 5

    browser.open("r.html", "#results?map-down=TIE&map-at-B=1", width=390)
    assert page_tables(browser, ".heat-map")[0][3] == ["10", "≈ 32.0µs", "128µs", "256µs"]
    assert fits_the_window(browser)
    # No line breaks inside a part of a name, such as "N:128/".
    assert max(browser.each(".link .part", "it.offsetHeight")) < 30


def test_benchmarks_have_a_chart_for_each_axis_and_units_for_their_rates(browser):
    words = ["--time-limit", "5ms", "--axis", "n=4K,2^4", "--axis", "type=double", "-o", "r.html"]
    said = execute(example("bench_cpu"), *words).stdout
    browser.open("r.html")
    assert len(browser.texts("canvas")) == 2
    assert page_tables(browser, ".heat-map")[0][:2] == [["order", "n"], ["16", "4096"]]
    assert "skipped: sum/type:double/n:16/order:tree" in browser.text()
    for median in page_column(browser, "benchmarks", "Median"):
        assert median in said
    assert all(
        it.endswith(("B/s", " items/s")) for it in page_column(browser, "benchmarks", "Throughput")
    )


@pytest.mark.parametrize("width", [1280, 390])
def test_a_comparison_names_its_sides_and_draws_each_change_under_its_label(browser, width):
    sides = (
        save("before.json", google(up=100, down=100, flat=10_000, gone=1)),
        save("after.json", google(up=110, down=50, flat=9999.9, fresh=1)),
    )
    kernlap("compare", *sides, "-o", "c.html", status=1)
    browser.open("c.html", width=width)
    assert_page_holds(browser, kernlap("compare", *sides, "--format", "markdown", status=1).stdout)
    assert browser.texts(".sides dd") == ["before.json (1 run)", "after.json (1 run)"]
    assert browser.evaluate("document.title") == "after.json against before.json · kernlap"
    assert page_column(browser, "changes", "Change") == ["+10.0%", "-50.0%", "-", "-", "0.0%"]

    def middle(selector):
        box = browser.box(selector)
        return (box["left"] + box["right"]) / 2

    zero = middle(".axis .zero")
    assert middle(".interval .zero") == pytest.approx(zero, abs=1)
    assert middle(".same .point") == pytest.approx(zero, abs=1)
    assert middle(".faster .point") < zero - 2 < zero + 2 < middle(".slower .point")
    left, _, right = browser.texts(".axis > *")
    assert (left.split()[0], right.split()[0]) == ("faster", "slower")
    assert fits_the_window(browser)
