"""The page of a trace, used in a real browser."""

import json
import re
from pathlib import Path

import pytest
from foreign_traces import call, event, kernel, pytorch_json
from harness import kernlap, scripted
from pages import (
    assert_page_holds,
    fits_the_window,
    open_tab,
    page_column,
    page_tables,
    page_values,
    tabs_of,
)
from test_outputs import HOSTILE, make_trace

FIVE_KERNELS = """
for n in range(1, 6): launch(new_kernel(f'kernel{n}', MS // n**3), 10 * n)
finish()"""


def make_page(*words):
    kernlap("report", *words, "-o", "page.html")
    return "page.html"


def markdown_of(*words):
    return kernlap("report", *words, "--top", "0", "--format", "markdown").stdout


def training(path, rank=None, loading_us=10_000, kernel_us=1000):
    """A PyTorch trace of three steps. Each loads a batch, and then runs one kernel."""
    events = []
    step_us = loading_us + kernel_us + 100
    for step in range(3):
        start_us = step * step_us
        launch_us = start_us + loading_us + 10
        events += [
            event("user_annotation", f"ProfilerStep#{step}", start_us, step_us - 1),
            event("user_annotation", "load_batch", start_us + 1, loading_us),
            event("user_annotation", "forward", launch_us - 4, 30),
            event("cpu_op", "aten::mm", launch_us - 2, 20),
            call(launch_us, step + 1),
            kernel("void ops::gemm<float>(float*)", launch_us + 5, kernel_us, step + 1),
        ]
    more = {} if rank is None else {"distributedInfo": {"rank": rank}}
    Path(path).write_bytes(pytorch_json(events, **more))
    return path


@pytest.fixture
def five_kernels(script):
    return script(FIVE_KERNELS).trace


def test_the_page_holds_every_table_and_sentence_of_the_text_report(browser, five_kernels):
    ranks = [training(f"{rank}.json", rank) for rank in range(2)]
    for traces in ([five_kernels.path], ranks, [make_trace("t.klap", 99, 40, "marks=3").path]):
        assert_page_holds(browser.open(make_page(*traces)), markdown_of(*traces))


def test_the_figures_behind_the_page_are_those_of_the_json(browser, five_kernels):
    report = five_kernels.report
    browser.open(make_page(five_kernels.path))
    assert browser.each(".legend li", "+it.dataset.value") == [
        report["time"][f"{part}_ns"] for part in ("kernels", "transfers", "builds", "idle")
    ]
    open_tab(browser, "kernels")
    keys = ("name", "count", "total_ns", "mean_ns", "median_ns", "p99_ns", "min_ns", "max_ns")
    assert [[name, *figures] for name, _, *figures, _ in page_values(browser, "kernels")] == [
        [row[key] for key in keys] for row in report["kernels"]
    ]
    open_tab(browser, "host")
    assert page_column(browser, "builds") == ["build of kernel1 +4"]
    assert page_column(browser, "waits") == ["clFinish"]


def test_without_a_finding_the_page_and_the_text_lead_with_the_longest_kernel(browser):
    trace = training("busy.json", loading_us=10, kernel_us=20_000)
    lead = (
        """The longest kernel is "gemm<…>", with 100% of the kernels' time: 60.0ms in 3 launches."""
    )
    assert lead in browser.open(make_page(trace)).text(".lead")
    assert "What to fix" not in browser.text()
    assert lead in " ".join(kernlap("report", trace).stdout.split())


def test_the_page_opens_on_the_split_the_causes_and_the_findings(browser):
    browser.open(make_page(training("starved.json")))
    assert browser.text(".lead").endswith("mainly while the host was doing other things.")
    assert "This trace has no stacks" in browser.text()
    assert 'The zone "load_batch" holds 20.0ms' in browser.texts(".findings li")[0]
    assert browser.texts(".ledger li")[0].startswith("host late")
    assert all(browser.box(it)["bottom"] < 900 for it in (".split", ".ledger li", ".findings li"))
    browser.click(".findings button")
    assert browser.text("dialog h2") == "load_batch"
    browser.back()
    open_tab(browser, "steps")
    assert page_column(browser, "steps", "Device") == ["1.00ms"] * 3


def test_a_finding_and_a_call_site_lead_to_their_stack(browser):
    # One kernel, launched from train.py:41, that takes three times as long in its later launches.
    events = [event("python_function", "/app/main.py(7): main", 0, 500_000)]
    start_us = 10
    for number in range(200):
        duration_us = 1000 if number < 70 else 3000
        events += [
            event("python_function", "/app/train.py(41): step", number * 10 + 1, 5),
            call(number * 10 + 2, number + 1),
            kernel("tiring", start_us, duration_us, number + 1),
        ]
        start_us += duration_us
    Path("t.json").write_bytes(pytorch_json(events))
    browser.open(make_page("t.json"))
    stack = ["step /app/train.py:41", "main /app/main.py:7"]
    assert browser.texts(".findings li:first-child button") == [
        "Call site: step (train.py:41)",
        "Open the kernel",
    ]
    browser.click(".findings button")
    assert browser.texts("dialog li") == stack
    browser.back()
    open_tab(browser, "sites")
    browser.click("[data-table=call_sites] .link")
    assert browser.texts("dialog li") == stack


def test_four_ranks_each_have_their_row_and_their_zones(browser):
    traces = [training(f"{n}.json", n, 10_000 * (n + 1), 1000 * (n + 1)) for n in range(4)]
    browser.open(make_page(*traces), "#ranks")
    assert "4 traces: counts and totals in tables are sums" in browser.text("body > header")
    ranks = [f"rank {rank}" for rank in range(4)]
    assert page_column(browser, "runs") == ranks
    assert page_column(browser, "runs", "Kernels") == ["3.00ms", "6.00ms", "9.00ms", "12.0ms"]
    on_host, on_device = page_tables(browser, "[data-table^=zone]")
    assert on_host[0][1:] == ranks
    assert ["load_batch", "30.0ms", "60.0ms", "90.0ms", "120ms"] in on_host
    assert ["ProfilerStep", "3.00ms", "6.00ms", "9.00ms", "12.0ms"] in on_device
    assert ["load_batch", "-", "-", "-", "-"] in on_device
    open_tab(browser, "kernels")
    assert browser.texts("h2")[3] == "Device 3: GPU 0 (cuda, busy 12.0ms in rank 3)"


def test_the_charts_of_ranks_that_share_a_device_say_that_they_show_all(browser):
    traces = [make_trace(f"{rank}.klap", 50, 1, rank, "host", 0).path for rank in range(4)]
    browser.open(make_page(*traces), "#kernels?open=kernels:0")
    assert "200 launches, 200 timed, in 4 traces together" in browser.text("dialog")
    assert "with 4 traces laid over each other" in browser.text("dialog")


def test_the_keyboard_alone_sorts_searches_and_opens_and_the_address_keeps_it(
    browser, five_kernels
):
    def tab_to(selector):
        for _ in range(40):
            if browser.evaluate(f"document.activeElement.matches({json.dumps(selector)})"):
                return
            browser.press("Tab")
        pytest.fail(f"the Tab key does not reach {selector}")

    page = make_page(five_kernels.path)
    browser.open(page)
    tab_to("nav a[href='#kernels']")
    browser.press("Enter")
    tab_to("input")
    browser.type(" NEL ")
    tab_to("th:nth-child(3) button")
    browser.press("Enter")
    assert page_column(browser, "kernels", "Count") == ["50", "40", "30", "20", "10"]
    tab_to(".link")
    browser.press("Enter")
    assert "50 launches, 50 timed" in browser.text("dialog")
    assert len(browser.texts("dialog canvas")) == 2
    address = browser.evaluate("location.hash")
    browser.press("Escape")
    assert browser.evaluate("document.activeElement.textContent") == "kernel5"

    browser.open(page, address)
    assert browser.text("dialog h2") == "kernel5"
    browser.click("dialog > header button")
    assert browser.texts("dialog") == []
    assert browser.each("input", "it.value") == ["NEL"]
    browser.click("input")
    browser.type(" 3")
    assert page_column(browser, "kernels") == ["kernel3"]
    assert browser.evaluate("document.title") == "trace0.klap · Kernels · kernlap"


def test_sorting_and_searching_keep_a_zone_below_the_one_that_holds_it(browser):
    page = make_page(training("t.json"))
    browser.open(page, "#zones?sort-zones=host")
    assert page_column(browser, "zones") == ["ProfilerStep", "forward", "load_batch"]
    browser.open(page, "#zones?q=load")
    assert page_column(browser, "zones") == ["ProfilerStep", "load_batch"]


def test_an_address_that_makes_no_sense_still_shows_the_page(browser):
    page = make_page(training("t.json"))
    for address in ("#nowhere?open=finding:99", "#kernels?open=kernels:length&sort-kernels=%"):
        assert "gemm" in browser.open(page, address).text("main")
        assert browser.texts("dialog") == []


def test_a_phone_shows_a_name_beside_its_time_and_back_closes_the_dialog(browser):
    Path("t.json").write_bytes(
        pytorch_json([kernel(f"long_name_{n}_" * 9, 100 * n, 40.4 - n, n) for n in range(1, 4)])
    )
    browser.open(make_page("t.json"), "#kernels", width=390, dark=True)
    assert browser.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 23, 28)"
    browser.evaluate("document.querySelector('.table select').focus()")
    browser.type("Median")
    name, *figures = browser.texts("[data-table=kernels] tbody tr:first-child td")
    assert (name[:11], figures) == ("long_name_1", ["39.4µs", "39.4µs"])
    assert browser.texts("[data-table=kernels] th")[-1] == "Median"
    assert not any(browser.each(".scroll, td", "it.scrollWidth > it.clientWidth"))
    browser.click("[data-table=kernels] .link")
    assert "1 launch, 1 timed" in browser.text("dialog")
    assert browser.each("dialog", "it.scrollWidth > it.clientWidth") == [False]
    browser.back()
    assert browser.texts("dialog") == []
    assert page_column(browser, "kernels", "Median") == ["39.4µs", "38.4µs", "37.4µs"]
    # Only a dialog that knows of its own step in the history takes that step away as it closes.
    browser.click("[data-table=kernels] .link")
    assert browser.evaluate("history.state.openedDialog") is True


def test_every_tab_fits_a_phone_and_has_a_title_of_its_own(browser):
    browser.open(make_page(*(training(f"{rank}.json", rank) for rank in range(4))), width=390)
    tabs, titles = tabs_of(browser), set()
    for tab in tabs:
        open_tab(browser, tab)
        assert fits_the_window(browser), tab
        titles.add(browser.evaluate("document.title"))
    assert len(titles) == len(tabs) > 5


def test_a_window_is_named_and_memory_stays_on_the_axis_of_the_run(browser, script):
    trace = script("time.sleep(0.2); new_buffer(); launch(new_kernel('k', MS)); finish()").trace
    words = [trace.path, "--from", "150ms"]
    browser.open(make_page(*words), "#memory")
    assert "Part shown: from 150ms to" in browser.text("body > header")
    assert browser.evaluate("document.title").startswith("trace0.klap, 150ms to ")
    assert re.search(r"KiB at \S+", browser.text())[0] in markdown_of(trace.path)


def test_a_trace_without_events_has_a_chart_in_place_of_its_timeline(browser, script):
    trace = script(FIVE_KERNELS, options=["--summary-only"]).trace
    browser.open(make_page(trace.path), "#timeline")
    assert browser.texts("figcaption") == ["How busy device 0 was"]
    assert len(browser.texts("canvas")) == 1


def test_any_name_stays_text_in_the_page(browser, script):
    trace = script(HOSTILE, env=scripted(offset=2**62)).trace
    browser.open(make_page(trace.path))
    assert_page_holds(browser, markdown_of(trace.path))
    open_tab(browser, "kernels")
    assert ["timeless", None, 1, *[None] * 7] in page_values(browser, "kernels")
    browser.click("input")
    browser.type("script")
    browser.click("[data-table=kernels] .link")
    assert browser.text("dialog h2") == "</script><b>"
    assert browser.evaluate("document.querySelectorAll('b').length") == 0


def test_the_page_of_ten_thousand_kernels_is_small_and_has_them_all(browser):
    page = make_page(make_trace("t.klap", 30_000, 10_000).path)
    assert Path(page).stat().st_size < 10_000_000
    browser.open(page, "#kernels")
    assert browser.texts("[role=status]")[0] == "25 of 10,000 rows"
    browser.click("input")
    browser.type("_9876")
    assert page_column(browser, "kernels") == ["convolution_backward_variant_9876"]
