"""Programs with one planted cause and no zones get that cause as their first finding, on a real
driver. `benchmarks/run.py predictions` holds the predicted gains against the real ones."""

import json
import sys

import pytest
from harness import BUILD, POCL, ROOT, kernlap

PROGRAMS = ROOT / "tests/programs"
# The finding of each program, and the function that it must name.
PLANTED = {
    "host_loop": ("host_busy", "shuffle_batch"),
    "sleep": ("host_busy", "poll_for_input"),
    "file_read": ("host_busy", "read_batch"),
    "lock": ("host_busy", "log_step"),
    "python_function": ("host_busy", "decode_batch"),
    "wait_per_launch": ("wait_per_launch", "wait_per_launch"),
    "rebuild": ("repeated_builds", "rebuild"),
    "allocation": ("repeated_allocations", "allocation"),
    "needless_copies": ("transfers_dominate", "needless_copies"),
    "tiny_copies": ("tiny_transfers", "tiny_copies"),
    "tiny_kernels": ("short_kernels", "tiny_kernels"),
    "queue_chain": ("queue_chain", "queue_chain"),
}
# A loaded machine makes a kernel's times uneven.
OF_THE_MACHINE = {"two_speeds", "slowing_kernel"}


def report_on(profile, name):
    is_python = name == "python_function"
    program = PROGRAMS / "planted_python.py"
    command = [sys.executable, "-S", program] if is_python else [BUILD / "bin/planted_causes", name]
    trace = profile(*command, env=POCL | {"POCL_MAX_PTHREAD_COUNT": 2}).trace
    # These programs are so short that on a loaded machine the driver's start-up would dwarf them.
    (idle,) = (device["idle"] for device in trace.report["devices"] if device["idle"])
    (exit_ns,) = (row["ns"] for row in idle if row["cause"] == "exit")
    ends_ns = [row["end_ns"] for row in trace.rows("kernel") + trace.rows("transfer")]
    first_end_ns = trace.report["time"]["wall_ns"] - exit_ns - (max(ends_ns) - min(ends_ns))
    window = ["--from", f"{first_end_ns + 1}ns"]
    report = json.loads(kernlap("report", trace.path, *window, "--format", "json").stdout)
    (device,) = (device for device in report["devices"] if device["busy_ns"])
    assert device["busy_ns"] + sum(row["ns"] for row in device["idle"]) == report["time"]["wall_ns"]
    report["findings"] = [it for it in report["findings"] if it["code"] not in OF_THE_MACHINE]
    return report


def marked_line(name):
    for path in sorted(PROGRAMS.glob("planted_*.*")):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if line.endswith(f" cause: {name}"):
                return f"{path.name}:{number}"
    raise LookupError(name)


@pytest.mark.parametrize("name", PLANTED)
def test_the_planted_cause_is_the_first_finding_with_its_line(profile, name):
    code, function = PLANTED[name]
    report = report_on(profile, name)
    first = report["findings"][0]
    assert first["code"] == code, report["findings"]
    assert function in first["function"]
    assert f"({marked_line(name)})" in first["message"]
    assert 0 < first["expected_gain_ns"] <= first["gain_ns"]
    if code == "host_busy":
        between = max(report["host_during_idle"], key=lambda it: it["idle_ns"] - it["start_up_ns"])
        assert function in between["function"]


@pytest.mark.parametrize("name", ["deep_queue", "overlap", "long_steps"])
def test_a_healthy_program_has_no_finding(profile, name):
    assert report_on(profile, f"healthy_{name}")["findings"] == []
