"""Devices whose clocks and stamps are off or broken."""

import pytest
from harness import MS, VENDORS, scripted

SECOND = 1000 * MS
TEN_LAUNCHES = "kernel = new_kernel(work=MS)\nfor _ in range(5): launch(kernel, 2); finish()"
# Prints each kernel's start on the driver's own clock.
WATCHED = """
watched, kernel = new_queue(PROFILING), new_kernel(work=MS)
def run(kernel=kernel, rounds=5, count=2):
    for _ in range(rounds):
        events = [launch(kernel, on=watched, event=True) for _ in range(count)]
        time.sleep(0.004)  # so that a placement can be causal, and still far off
        finish(watched)
        print(*(info("EventProfiling", event, 0x1282) for event in events))
"""


def assert_placed_truly(run, true_starts):
    """Each kernel lies near its true start, and within the figure that the report gives."""
    starts = [row["start_ns"] for row in run.trace.rows("kernel")]
    worst = max(abs(start - truth) for start, truth in zip(starts, true_starts, strict=True))
    uncertainty = run.trace.report["devices"][0]["clock"]["uncertainty_ns"]
    assert worst <= uncertainty + 2000  # converting the host's ticks adds a little
    assert uncertainty < MS / 2
    assert worst < MS / 10


def stamps_of(run):
    return [int(word) for word in run.stdout.split()]


@pytest.mark.parametrize(
    ("settings", "warnings"),
    [
        ({"offset": 1000 * SECOND}, set()),
        ({"offset": -SECOND}, set()),
        ({"offset": 1000 * SECOND, "query": 0}, set()),
        ({"offset": 1000 * SECOND, "query": 3600 * SECOND}, {"clock_query_wrong"}),
    ],
)
def test_commands_lie_where_they_truly_ran(script, settings, warnings):
    run = script(f"{WATCHED}run()", env=scripted(**settings))
    assert_placed_truly(run, [stamp - settings["offset"] for stamp in stamps_of(run)])
    trace = run.trace
    assert [row["duration_ns"] for row in trace.rows("kernel")] == [MS] * 10
    assert trace.warnings == warnings
    clock = trace.report["devices"][0]["clock"]
    assert abs(clock["offset_ns"] + settings["offset"]) <= clock["uncertainty_ns"] + 1000


def test_a_drifting_clock_and_an_idle_time(script):
    # The drift starts at an unknown moment, so the kernels are held against the first of them.
    run = script(f"{WATCHED}run(); time.sleep(0.7); run()", env=scripted(drift=800))
    assert run.trace.launches == {"timed": 20}
    assert run.trace.warnings == set()
    first_start, stamps = run.trace.rows("kernel")[0]["start_ns"], stamps_of(run)
    starts = [row["start_ns"] for row in run.trace.rows("kernel")]
    true_starts = [first_start + (stamp - stamps[0]) / 1.0008 for stamp in stamps]
    assert starts == pytest.approx(true_starts, abs=MS / 10, rel=0)
    assert run.trace.report["devices"][0]["clock"]["drift_ppm"] == pytest.approx(800, abs=100)


def test_a_clock_that_jumps(script):
    run = script(f"{WATCHED}run(); run(new_kernel(work=MS, fault=JUMP), 1, 1); run()")
    assert run.trace.kernel("spin")["total_ns"] == 21 * MS
    assert run.trace.warnings == {"clock_jump"}
    assert run.trace.report["devices"][0]["clock"]["jumps"] == 1
    stamps, day = stamps_of(run), 86_400 * SECOND
    assert_placed_truly(run, stamps[:10] + [stamp - day for stamp in stamps[10:]])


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


@pytest.mark.parametrize(
    "program", [TEN_LAUNCHES, "launch(new_kernel(work=MS), 10); finish()"], ids=["waits", "burst"]
)
def test_stamps_that_never_change_give_no_time(script, program):
    assert_no_time(script(program, env=scripted(frozen=1)), 10)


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
