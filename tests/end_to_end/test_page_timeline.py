"""The page's timeline and flame graph, used in a browser by mouse, keyboard and touch."""

import re

import pytest
from browser import IS_FIREFOX
from harness import BUILD, execute, kernlap
from timelines import starved_steps, write_trace

HOSTILE = '<img src=x onerror="console.error(1)"></script>'
DETAILS = ".timeline-details"


@pytest.fixture
def page():
    kernlap("report", write_trace("t.json", starved_steps(HOSTILE)), "-o", "page.html")
    return "page.html"


def shown_ms(browser):
    """The ends of the view, as the line below the timeline gives them."""
    text = browser.text(".timeline-status")
    return [float(it) for it in re.search(r"from ([\d.]+)ms to ([\d.]+)ms", text).groups()]


def point_of(browser, time_ms, row):
    """The device's two rows are the last: the causes of its gaps, and its one queue."""
    box = browser.box(".timeline-canvas")
    left = box["left"] + (112 if box["width"] >= 600 else 66)
    begin, end = shown_ms(browser)
    x = left + (time_ms - begin) / (end - begin) * (box["right"] - left)
    return x, {"axis": box["top"] + 10, "gaps": box["bottom"] - 42, "queue": box["bottom"] - 12}[
        row
    ]


def test_a_click_tells_the_cause_of_a_gap_and_the_launch_of_a_kernel(browser, page):
    browser.open(page, "#timeline")
    browser.mouse("click", *point_of(browser, 23, "gaps"))
    assert browser.text(f"{DETAILS} h3") == "Idle for 7.06ms: host late"
    assert browser.texts(".timeline-shares tr")[0].split() == ["zone", "load", "7.00ms", "99.2%"]

    browser.mouse("click", *point_of(browser, 28, "queue"))
    assert browser.text(f"{DETAILS} h3") == f"Kernel {HOSTILE}, 2.90ms"
    details = browser.text(DETAILS)
    assert "The call took 2.00µs, and began 40.0µs before the kernel." in details
    assert "forward (train.py:41)" in details
    assert "ProfilerStep#2 › aten::mm" in details
    browser.click(f"{DETAILS} dd button")
    assert browser.text(f"{DETAILS} h3") == "Call cudaLaunchKernel, 2.00µs"
    assert browser.texts(f"{DETAILS} dd")[0] == HOSTILE


def test_the_mouse_zooms_and_pans(browser, page):
    browser.open(page, "#timeline")

    def drag(start, goal):
        browser.mouse("move", *start)
        browser.mouse("down")
        browser.mouse("move", *goal, {"steps": 2})
        browser.mouse("up")

    drag(point_of(browser, 10, "axis"), point_of(browser, 20, "axis"))
    assert shown_ms(browser) == pytest.approx([10, 20], abs=0.2)
    drag(point_of(browser, 18, "queue"), point_of(browser, 15, "queue"))
    assert shown_ms(browser) == pytest.approx([13, 23], abs=0.3)
    browser.mouse("wheel", {"deltaY": -200}, keys=("Control",))
    begin, end = shown_ms(browser)
    assert 13 < begin < 18 < end < 22


def test_keys_alone_select_and_zoom_and_the_address_keeps_the_view(browser, page):
    browser.open(page, "#timeline")
    browser.evaluate("document.querySelector('.timeline-toolbar input').focus()")
    for key in ("Tab", "g", "ArrowRight"):
        browser.press(key)
    assert browser.text(f"{DETAILS} h3") == "Idle for 40.0µs: launch latency"
    for key in ("ArrowDown", "f"):
        browser.press(key)
    assert shown_ms(browser) == pytest.approx([15.6, 21.4])
    fragment = browser.evaluate("""new Promise(function look(done) {
        if (location.hash.includes("from=15600000")) done(location.hash);
        else setTimeout(look, 20, done);
    })""")
    browser.open(page, fragment)
    assert shown_ms(browser) == pytest.approx([15.6, 21.4])
    assert browser.text(f"{DETAILS} h3") == f"Kernel {HOSTILE}, 2.90ms"

    browser.open(page, "#timeline?from=-5&to=1e30&selected=999_x")
    assert shown_ms(browser) == [0, 50]


def test_fingers_select_and_zoom_on_a_phone(browser, page):
    browser.open(page, "#timeline", width=390, touch=True)
    browser.touch([point_of(browser, 23, "gaps")])
    assert browser.text(f"{DETAILS} h3") == "Idle for 7.06ms: host late"
    assert browser.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if not IS_FIREFOX:  # Its driver moves only one finger at a time.
        left, right = ([point_of(browser, ms, "queue") for ms in it] for it in ((20, 15), (30, 35)))
        browser.touch(left, right)
        assert shown_ms(browser) == pytest.approx([12.5, 37.5], abs=1)


def test_a_finding_leads_to_its_gap(browser, page):
    browser.open(page)
    browser.click("a[href*='selected=']")
    assert browser.text(f"{DETAILS} h3") == "Idle for 7.06ms: host late"


def test_the_search_finds_a_kernel_and_the_gap_beside_a_pause_has_no_known_cause(browser):
    execute(BUILD / "bin/make_trace", "t.klap", 2, 1, "paused=1", "delay=50000")
    kernlap("report", "t.klap", "-o", "page.html")
    browser.open("page.html", "#timeline")
    browser.click(".timeline-toolbar input")
    browser.type(" CONVOLUTION \n\n")
    assert browser.text(".timeline-found") == "2 of 2"
    for key in ("Tab", "ArrowUp"):
        browser.press(key)
    assert browser.text(f"{DETAILS} h3") == "Idle for 49.8µs: unknown"


def test_a_long_run_says_where_its_detail_is_coarser(browser):
    execute(BUILD / "bin/make_trace", "t.klap", 105_000, 3, "delay=4000", "waits=1")
    kernlap("report", "t.klap", "-o", "page.html")
    browser.open("page.html")
    browser.click("a[href*='selected=']")
    assert "This stretch is in full detail" in browser.text(".timeline-status")
    browser.click(".timeline-toolbar [aria-label='Show all']")
    assert "Coarser detail" in browser.text(".timeline-status")
    browser.click(".timeline-toolbar [aria-label$='in full detail']")
    assert "This stretch is in full detail" in browser.text(".timeline-status")


def test_the_flame_graph_zooms_by_keys_and_by_mouse(browser):
    events = starved_steps(HOSTILE)
    for event in events[:5]:
        event["name"] = event["name"].replace("aten::mm", "aten::add")
    kernlap("report", write_trace("t.json", events), "-o", "page.html")
    browser.open("page.html", "#flame")

    def share_of_add():
        width = browser.box(".flame-bar[aria-label^='aten::add']")["width"]
        return width / browser.box(".flame-graph")["width"]

    assert share_of_add() == pytest.approx(0.2, abs=0.01)
    browser.click(".flame-root")
    for key in ("ArrowDown", "ArrowDown", "ArrowRight", "Enter", "ArrowDown"):
        browser.press(key)
    assert share_of_add() == pytest.approx(1, abs=0.01)
    assert browser.text(".flame-caption") == f"{HOSTILE}: 2.90ms, 20.0% of device time"
    browser.click(".flame-root")
    assert share_of_add() == pytest.approx(0.2, abs=0.01)
