"""The data of the page's timeline and flame graph. test_page_timeline.py uses them in a browser."""

from itertools import pairwise
from pathlib import Path

import pytest
from foreign_traces import ALL_REDUCE, call, event, kernel
from harness import BUILD, ROOT, execute, scripted
from timelines import US, PageData, launch, starved_steps, write_trace


def ledger_of(report):
    (device,) = (it for it in report["devices"] if it["idle"])
    return {row["cause"]: row["ns"] for row in device["idle"] if row["ns"]}


def test_a_short_run_has_each_event_at_its_own_time():
    page = PageData(write_trace("t.json", starved_steps()))
    kernels = [(it.name, it.begin, it.length) for it in page.slices if it.style == "kernel"]
    assert kernels == [("gemm", (10_000 * step + 7_050) * US, 2_900 * US) for step in range(5)]
    assert page.idle_ns() == {
        "start_up": 7_010 * US,
        "host_late": 4 * 7_060 * US,
        "launch_latency": 5 * 40 * US,
        "exit": 50 * US,
    }
    assert (page.timeline["extent"], page.bundles) == ([0, 50_000 * US], [])


def test_a_window_keeps_the_axis_of_the_run_and_the_causes_of_the_ledger():
    page = PageData(write_trace("t.json", starved_steps()), "--from", "12ms", "--to", "35ms")
    assert page.timeline["extent"] == [12_000 * US, 35_000 * US]
    assert [it.begin for it in page.slices if it.style == "kernel"] == [17_050 * US, 27_050 * US]
    assert page.idle_ns() == ledger_of(page.report())
    assert page.idle_ns()["unknown"] == (5_010 + 5_050) * US


def test_a_window_shows_the_zones_that_were_open_at_its_start_but_does_not_count_them():
    page = PageData(write_trace("t.json", starved_steps()), "--from", "12ms", "--to", "19ms")
    assert "load" in {it.name for it in page.slices if it.style == "zone"}
    report = page.report()
    assert report["host_during_idle"][0]["function"] == "load"
    assert {it["name"] for it in report["ranges"] if it["count"]} == {"aten::mm"}


def test_the_gaps_of_a_recorded_run_sum_to_its_ledger(script):
    program = """
        kernel = new_kernel(work=200_000)
        for step in range(20):
            launch(kernel, 3); finish(); time.sleep(0.001 * (step % 2))
        new_kernel("late")
    """
    page = PageData(script(program, env=scripted(build=1_000_000)).trace.path)
    assert page.idle_ns() == ledger_of(page.report())
    gaps = sorted((it for it in page.slices if it.style == "gap"), key=lambda it: it.begin)
    touching = [
        (one, other) for one, other in pairwise(gaps) if one.begin + one.length == other.begin
    ]
    assert all(one.lane != other.lane for one, other in touching)
    assert {"start_up", "build", "host_late", "exit"} <= page.idle_ns().keys()


def test_work_that_a_filter_hides_fills_its_queue_without_a_name():
    page = PageData(write_trace("t.json", starved_steps("secret")), "--exclude", "secret")
    assert [it.name for it in page.slices if it.style == "kernel"] == [""] * 5
    assert "secret" not in page.timeline["texts"]


def test_every_rank_is_in_the_timeline():
    for rank in range(3):
        write_trace(f"{rank}.json", starved_steps(f"k{rank}"), distributedInfo={"rank": rank})
    page = PageData("0.json", "1.json", "2.json")
    runs = page.timeline["runs"]
    kernels = {(runs[it.run], it.name) for it in page.slices if it.style == "kernel"}
    assert kernels == {(f"rank {rank}", f"k{rank}") for rank in range(3)}


def test_a_late_host_is_shown_where_the_culprit_is_and_not_at_the_longest_gap():
    events = starved_steps() + launch(9, "gemm", 62_000, 62_010, 100)
    events.append(event("user_annotation", "checkpoint", 50_000, 11_000))
    selected, inside = PageData(write_trace("t.json", events)).exhibit("host_busy")
    assert (selected.lane, selected.length) == ("host_late", 7_060 * US)
    assert "load" in [it.name for it in inside]


def test_exposed_communication_is_shown_at_a_collective_that_nothing_hides():
    events = [*launch(1, "gemm", 0, 10, 20_000), call(4, 2), call(6, 3)]
    events += [kernel(ALL_REDUCE, 10, 19_000, 2, 8), kernel(ALL_REDUCE, 20_010, 9_000, 3, 8)]
    selected, _ = PageData(write_trace("t.json", events)).exhibit("exposed_communication")
    assert (selected.name, selected.begin) == (ALL_REDUCE, 20_010 * US)


def test_a_finding_about_a_kernel_is_shown_at_that_kernel():
    events, at = [], 1_000
    for step in range(40):
        for offset, name, length in ((1, "even", 1_500), (2, "uneven", 1_000 if step % 2 else 100)):
            events += launch(2 * step + offset, name, 10 * step + 3 * offset, at, length)
            at += length
    selected, inside = PageData(write_trace("t.json", events)).exhibit("two_speeds")
    assert (selected.name, selected.length) == ("uneven", 1_000 * US)
    assert {it.length for it in inside if it.name == "uneven"} == {100 * US, 1_000 * US}


def test_every_rule_has_a_way_to_show_its_finding():
    exhibits = (ROOT / "src/report/timeline/exhibits.cpp").read_text()
    codes = [path.stem for path in (ROOT / "src/analyze/findings/rules").glob("*.cpp")]
    assert "host_busy" in codes
    assert [code for code in codes if f'{{"{code}",' not in exhibits] == []


@pytest.mark.parametrize("is_piped", [False, True])
def test_a_long_run_is_bundled_without_loss_and_is_whole_around_its_finding(is_piped):
    launches = 105_000
    execute(BUILD / "bin/make_trace", "t.klap", launches, 3, "delay=4000", "waits=1")
    if is_piped:
        piped = Path("t.klap").read_bytes().decode(errors="surrogateescape")
        page = PageData("/dev/stdin", stdin_text=piped)
    else:
        page = PageData("t.klap")
    kernels = [it for it in page.slices + page.bundles if it.style == "kernel"]
    assert sum(it.count for it in kernels) == launches
    assert sum(it.total for it in kernels) == sum(1000 + it % 1000 for it in range(launches))
    assert page.idle_ns() == ledger_of(page.report())
    assert page.bundles
    assert page.timeline["shortest_ns"] > 0
    selected, inside = page.exhibit("wait_per_launch")
    if is_piped:
        assert page.timeline["windows"] == []
        return
    assert selected.lane == "round_trip"
    lengths = [it.length for it in inside if it.style == "kernel"]
    assert len(lengths) >= 3
    assert all((after - before) % 1000 == 1 for before, after in pairwise(lengths))


def test_a_run_with_more_text_than_fits_loses_detail_and_not_its_limit():
    zones = [
        event("user_annotation", f"{it:03}" + "<" * 4000, it, 1 + it / 1000) for it in range(600)
    ]
    page = PageData(write_trace("t.json", starved_steps() + zones))
    assert Path("page.html").stat().st_size <= 10_000_000
    assert sum(it.count for it in page.slices + page.bundles if it.style == "zone") == 615


def paths_of(tree):
    paths = []
    for parent, _, _, name in tree["nodes"]:
        paths.append(f"{paths[parent]}/{name}" if paths else "")
    return {path: node[2] for path, node in zip(paths, tree["nodes"], strict=True)}


def test_the_flame_graph_shares_out_device_time_by_zone_and_by_stack():
    events = starved_steps() + launch(9, "alone", 51_000, 51_010, 100)
    trees = {
        it["by"]: paths_of(it) for it in PageData(write_trace("t.json", events)).flame["trees"]
    }
    gemm_ns = 5 * 2_900 * US
    assert trees["zone"] == {
        "": gemm_ns + 100 * US,
        "/ProfilerStep": gemm_ns,
        "/ProfilerStep/aten::mm": gemm_ns,
        "/ProfilerStep/aten::mm/gemm": gemm_ns,
        "/alone": 100 * US,
    }
    assert trees["stack"]["/forward (train.py:41)/gemm"] == gemm_ns


def test_a_trace_of_totals_has_a_flame_graph_and_no_timeline(script):
    trace = script("launch(new_kernel(work=1000), 5); finish()", options=["--summary-only"]).trace
    page = PageData(trace.path)
    assert page.timeline is None
    assert paths_of(page.flame["trees"][-1]) == {"": 5000, "/spin": 5000}
