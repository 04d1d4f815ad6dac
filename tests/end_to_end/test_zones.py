"""Zones that do not nest: across coroutines, fibers and threads."""

import pytest
from harness import BUILD, scripted

PROGRAM = BUILD / "bin/zone_program"
# Converting the host's ticks may move a time by a little.
SLACK_NS = 20_000


def assert_true_times(run):
    """Each zone begins and ends between the clock readings that the program took around it."""
    witnessed = {}
    for name, *times in map(str.split, run.stdout.splitlines()):
        witnessed.setdefault(name, []).append([int(time) for time in times])
    assert witnessed
    for name, readings in witnessed.items():
        rows = sorted(run.trace.rows("range", name), key=lambda row: row["start_ns"])
        for row, (before, entered, leaving, after) in zip(rows, sorted(readings), strict=True):
            assert before - SLACK_NS <= row["start_ns"] <= entered + SLACK_NS, name
            assert leaving - SLACK_NS <= row["end_ns"] <= after + SLACK_NS, name


@pytest.mark.parametrize("scene", ["coroutines", "fibers", "threads", "c"])
@pytest.mark.parametrize("clock", ["cycles", "monotonic"])
def test_each_zone_has_its_own_beginning_and_end(profile, scene, clock):
    run = profile(PROGRAM, scene, env={"KERNLAP_CLOCK": clock})
    assert_true_times(run)
    assert run.trace.warnings == {"no_kernels"}


def test_thousands_of_tasks_at_once_share_one_row(profile):
    run = profile(PROGRAM, "many")
    assert_true_times(run)
    assert [(row["path"], row["timed"]) for row in run.trace.report["ranges"]] == [
        ("constant", 3000)
    ]


def test_a_launch_among_suspended_zones_gives_a_warning(profile):
    run = profile(PROGRAM, "launch", env=scripted())
    assert_true_times(run)
    assert run.trace.warnings == {"zones_interleaved"}
