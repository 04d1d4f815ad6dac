"""Devices whose clocks and stamps are off or broken."""

import pytest
from harness import MS, VENDORS, scripted

SECOND = 1000 * MS
TEN_LAUNCHES = "kernel = new_kernel(work=MS)\nfor _ in range(5): launch(kernel, 2); finish()"


@pytest.mark.parametrize(
    ("settings", "warnings"),
    [
        ({"offset": 1000 * SECOND}, set()),
        ({"offset": -SECOND}, set()),
        ({"offset": 1000 * SECOND, "query": 0}, set()),
        ({"offset": 1000 * SECOND, "query": 3600 * SECOND}, {"clock_query_wrong"}),
    ],
)
def test_commands_lie_between_their_enqueue_and_their_wait(script, settings, warnings):
    trace = script(TEN_LAUNCHES, env=scripted(**settings)).trace
    trace.assert_causal()
    assert [row["duration_ns"] for row in trace.rows("kernel")] == [MS] * 10
    assert trace.warnings == warnings
    clock = trace.report["devices"][0]["clock"]
    assert abs(clock["offset_ns"] + settings["offset"]) <= clock["uncertainty_ns"] + 1000


def test_a_drifting_clock_and_an_idle_time(script):
    trace = script(
        f"{TEN_LAUNCHES}\ntime.sleep(0.7)\n{TEN_LAUNCHES}", env=scripted(drift=800)
    ).trace
    assert trace.launches == {"timed": 20}
    assert trace.warnings == set()
    trace.assert_causal()


def test_a_clock_that_jumps(script):
    trace = script(f"{TEN_LAUNCHES}\nlaunch(new_kernel(work=MS, fault=JUMP))\n{TEN_LAUNCHES}").trace
    assert trace.kernel("spin")["total_ns"] == 21 * MS
    assert trace.warnings == {"clock_jump"}
    assert trace.report["devices"][0]["clock"]["jumps"] == 1
    trace.assert_causal()


@pytest.mark.parametrize("fault", ["BACKWARDS", "ZEROS", "ONES", "ANCIENT"])
def test_impossible_stamps_are_suspect_and_in_no_total(script, fault):
    trace = script(
        f"""
        good, bad = new_kernel(work=MS), new_kernel(work=MS, fault={fault})
        launch(bad); launch(good, 4); launch(bad); launch(good, 4); finish()"""
    ).trace
    row = trace.kernel("spin")
    assert (row["count"], row["timed"], row["total_ns"], row["max_ns"]) == (10, 8, 8 * MS, MS)
    assert trace.launches == {"timed": 8, "suspect": 2}
    assert trace.warnings == {"suspect"}
    assert [row["duration_ns"] for row in trace.rows("kernel")] == [None, *[MS] * 4] * 2


def assert_no_time(run, count):
    row = run.trace.kernel("spin")
    assert row["count"] == count
    figures = ("total", "min", "median", "mean", "p99", "max", "stddev")
    assert [row[f"{figure}_ns"] for figure in figures] == [None] * len(figures)
    assert run.trace.launches == {"suspect": count}
    assert "no_device_clock" in run.trace.warnings
    assert "keeps no time" in run.stderr


def test_stamps_that_never_change_give_no_time(script):
    assert_no_time(script(TEN_LAUNCHES, env=scripted(frozen=1)), 10)


def test_rusticl_keeps_no_time(script):
    if not (VENDORS / "rusticl.icd").exists():
        pytest.skip("rusticl is not installed")
    env = {"OCL_ICD_VENDORS": VENDORS / "rusticl.icd", "RUSTICL_ENABLE": "llvmpipe"}
    assert_no_time(script("launch(new_kernel(), 3); finish()", env=env), 3)


def test_a_short_kernel_keeps_its_nanoseconds_when_the_clock_is_huge(script):
    run = script("launch(new_kernel(work=3000), 5); finish()", env=scripted(offset=2**62))
    row = run.trace.kernel("spin")
    assert row["min_ns"] == row["median_ns"] == row["p99_ns"] == row["mean_ns"] == 3000
    assert {row["end_ns"] - row["start_ns"] for row in run.trace.rows("kernel")} == {3000}
    assert "3.00µs" in run.stderr
