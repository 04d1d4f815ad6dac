"""The real NVTX, around OpenCL kernels on the scripted driver."""

import json

import pytest
from harness import BUILD, kernlap, scripted

PROGRAM = BUILD / "bin/nvtx_program"
PAYLOADS = BUILD / "bin/nvtx_payloads"
pytestmark = pytest.mark.skipif(not PROGRAM.exists(), reason="built without NVTX's headers")
needs_payloads = pytest.mark.skipif(not PAYLOADS.exists(), reason="this NVTX has no payloads")


def marks_of(trace):
    rows = sorted(trace.rows("instant"), key=lambda row: row["start_ns"])
    return [(row["name"], row["value"] and float(row["value"])) for row in rows]


def test_a_pop_in_one_domain_leaves_the_range_of_another_whole(profile):
    trace = profile(PROGRAM, env=scripted()).trace
    (step,), (allreduce,) = trace.rows("range", "step"), trace.rows("range", "NCCL: allreduce")
    _, inside_both, after_the_pop = trace.rows("kernel")
    assert allreduce["start_ns"] <= inside_both["call_begin_ns"] <= step["end_ns"]
    assert step["end_ns"] <= after_the_pop["call_begin_ns"] <= allreduce["end_ns"]


def test_marks_keep_values_of_every_type(profile):
    values = [value for _, value in marks_of(profile(PROGRAM, "values", env=scripted()).trace)]
    assert values == [2**63, -5e9, 0.1, 4e9, -3, 1.5, 0, None]


def test_a_started_range_has_the_launches_of_every_thread(profile):
    trace = profile(PROGRAM, "started", env=scripted()).trace
    assert [row["range"] for row in trace.rows("kernel")] == [None, *["step"] * 5, None]
    (row,) = trace.report["ranges"]
    assert (row["path"], row["timed"], row["launches"], row["device_ns"]) == ("step", 1, 5, 5000)
    read = json.loads(kernlap("report", trace.path, "--zone", "step", "--format", "json").stdout)
    assert read["launches"]["seen"] == 5


def test_a_zone_and_another_threads_range_both_have_a_launch(profile):
    trace = profile(PROGRAM, "elsewhere", env=scripted()).trace
    assert [row["range"] for row in trace.rows("kernel")] == ["layer/step", "layer"] * 100
    rows = {row["path"]: (row["launches"], row["device_ns"]) for row in trace.report["ranges"]}
    assert rows == {"layer": (200, 200_000), "layer/step": (100, 100_000), "step": (100, 100_000)}


def test_only_a_started_range_can_be_recorded(profile):
    trace = profile(PROGRAM, "started", options=["--zone", "step"], env=scripted()).trace
    assert trace.launches == {"timed": 5}


@needs_payloads
def test_ranges_with_payloads_hold_their_kernels(profile):
    run = profile(PAYLOADS, env=scripted())
    assert run.stdout == "1 1 0 1\n"
    assert [row["range"] for row in run.trace.rows("kernel")] == [
        "lib: outer/lib: pushed",
        "lib: outer",
        None,
        "lib: started",
        None,
    ]
    assert [row["status"] for row in run.trace.rows("range")] == ["timed"] * 3
    assert run.trace.warnings == set()


@needs_payloads
def test_a_schema_gives_a_mark_its_name_and_value(profile):
    assert marks_of(profile(PAYLOADS, env=scripted()).trace) == [
        ("lib: pointer", -7),
        ("lib: (unnamed)", None),
        ("lib: fixed", 2.5),
        ("lib: wide €😀", 0.25),
        ("lib: schema", 4096),
        ("lib: bare", None),
        ("lib: event", 12),
    ]
