"""Programs that cancel threads, fork, use sanitizers, confine themselves or run for ever."""

import json
import os
import re
import time
from pathlib import Path

import pytest
from harness import (
    BUILD,
    LAUNCHER,
    Trace,
    cl_script,
    execute,
    finish,
    kernlap,
    scripted,
    wait_until,
)
from test_processes import AWAIT_INPUT, HUNDRED, start_profile


@pytest.mark.parametrize(("argument", "launches"), [("launch", 50_000), ("build", 0)])
def test_a_cancelled_thread_ends_where_it_ends_alone(profile, argument, launches):
    run = profile(BUILD / "bin/cancelling_host", argument, env=scripted(build=1000))
    assert run.stdout == f"cancelled after {launches} launches\n"
    assert run.trace.report["launches"]["timed"] == launches


@pytest.mark.parametrize("sanitizer", ["thread", "address"])
def test_a_sanitizer_finds_nothing_to_report(profile, sanitizer):
    run = profile(BUILD / f"bin/{sanitizer}_sanitized_host", env=scripted())
    assert run.stdout == "done\n"
    assert run.trace.launches == {"timed": 3 * 1501}


def test_the_thread_sanitizer_finds_nothing_in_a_program_that_records_itself():
    result = execute(BUILD / "bin/recording_host")
    assert (result.returncode, result.stdout) == (0, "100000\n")


FORK_HANDLERS = """
import ctypes
def handler(name):
    def use_opencl():
        launch(new_kernel(name, 1000), 2); finish()
    return ctypes.CFUNCTYPE(None)(use_opencl)
handlers = [handler(name) for name in ("before", "parent", "child")]
getattr(ctypes.PyDLL(None), "__register_atfork")(*handlers, None)
"""


@pytest.mark.parametrize("is_registered_first", [True, False], ids=["before_ours", "after_ours"])
def test_fork_handlers_may_use_opencl(profile, is_registered_first):
    forking = (
        "if os.fork() == 0:\n    launch(kernel, 3); finish(); os._exit(0)\nprint(os.wait()[1])"
    )
    command = cl_script(HUNDRED + ("" if is_registered_first else FORK_HANDLERS) + forking)
    command[-1] = (FORK_HANDLERS if is_registered_first else "") + command[-1]
    run = profile(*command, env=scripted())
    assert run.stdout == "0\n"
    assert run.trace.counts == {"spin": 103, "before": 2, "parent": 2, "child": 2}
    assert run.trace.launches == {"timed": 109}


def test_a_fork_handler_may_wait_for_a_thread_that_uses_opencl(profile):
    waiting = """
import ctypes, threading
def wait_for_worker():
    worker = threading.Thread(target=lambda: (launch(new_kernel("worker")), finish()))
    worker.start(); worker.join()
before = ctypes.CFUNCTYPE(None)(wait_for_worker)
getattr(ctypes.PyDLL(None), "__register_atfork")(before, None, None, None)
"""
    command = cl_script(HUNDRED + "if os.fork() == 0:\n    os._exit(0)\nos.wait()")
    command[-1] = waiting + command[-1]
    assert profile(*command, env=scripted()).trace.counts == {"spin": 100, "worker": 1}


CONFINEMENTS = {
    "chdir": "os.chdir('/')",
    "remove the folder": "shutil.rmtree(os.environ['KERNLAP_SESSION'])",
    "no descriptors": "resource.setrlimit(resource.RLIMIT_NOFILE, (3, 3))",
    "chroot": "os.chroot('.')",
    "setuid": "os.setuid(65534)",
}


@pytest.mark.parametrize("way", CONFINEMENTS)
def test_a_program_that_confines_itself_loses_nothing_silently(script, way):
    if way in ("chroot", "setuid") and os.geteuid() != 0:
        pytest.skip("this user is not root")
    Path("rings").mkdir()
    run = script(
        f"""import resource, shutil, threading
{HUNDRED}time.sleep(0.3); {CONFINEMENTS[way]}
worker = threading.Thread(target=lambda: (launch(kernel, 20), finish()))
worker.start(); worker.join()
if os.fork() == 0:
    launch(kernel, 3); finish(); os._exit(0)
os.wait(); launch(kernel, 100); finish()""",
        env=scripted() | {"KERNLAP_SESSION_ROOT": "rings"},
    )
    if way == "chdir":
        assert (run.trace.launches, run.trace.warnings) == ({"timed": 223}, set())
    else:
        assert run.trace.launches == {"timed": 200, "dropped": 23}
        assert run.trace.warnings == {"dropped", "no_shared_memory"}


def test_a_child_that_cannot_reach_the_folder_is_named(profile):
    text = f'{LAUNCHER}; sleep 0.3; rm -r "$KERNLAP_SESSION"; {LAUNCHER} & echo $!; wait'
    run = profile("sh", "-c", text, env=scripted())
    (warning,) = run.trace.report["warnings"]
    assert warning["code"] == "session_out_of_reach"
    assert any(f"process {pid} (launcher)" in warning["message"] for pid in run.stdout.split())
    assert "none lost" not in run.stderr


def test_records_that_are_removed_before_the_collector_sees_them_hold_nothing_up(profile):
    program = cl_script(
        """
        import glob, signal
        kernel = new_kernel()
        os.remove(*glob.glob(os.environ["KERNLAP_SESSION"] + "/*.rings"))
        os.kill(os.getppid(), signal.SIGCONT)
        launch(kernel, 30_000); finish()"""
    )
    run = profile("sh", "-c", 'kill -STOP $PPID; exec "$@"', "sh", *program, env=scripted())
    assert "session_out_of_reach" in run.trace.warnings
    assert "none lost" not in run.stderr


def settled_size_kib(pid):
    """Each of kernlap's threads maps a heap as it starts, and for a moment twice the size."""
    sizes = []
    while len(sizes) < 6 or len(set(sizes[-6:])) > 1:
        sizes.append(int(re.search(r"VmSize:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]))
        time.sleep(0.05)
    return sizes[-1]


def test_a_mapping_that_the_collector_cannot_make_is_not_blamed_on_the_program():
    # The main thread's ring is mapped before the limit is set, so a new thread launches.
    in_thread = (
        f"import threading; threading.Thread(target=exec, args=({HUNDRED!r}, globals())).start()"
    )
    process, _ = start_profile(AWAIT_INPUT + in_thread)
    limit = (settled_size_kib(process.pid) + 512) * 1024  # less than a ring more
    execute("prlimit", f"--pid={process.pid}", f"--as={limit}")
    result = finish(process, "\n")
    assert result.returncode == 0
    assert "mapping_failed" in Trace("t.klap").warnings
    assert "ring_damaged" not in Trace("t.klap").warnings


def test_drops_count_from_the_programs_first_instruction(profile):
    text = f"kill -STOP $PPID; {LAUNCHER} count=20000; kill -CONT $PPID"
    trace = profile("sh", "-c", text, env=scripted()).trace
    assert sum(trace.launches.values()) == 20_000
    assert trace.launches["dropped"] > 0


@pytest.mark.parametrize("addresses_repeat", [0, 1])
def test_past_the_limit_of_queues_names_and_totals_stay_right(script, addresses_repeat):
    run = script(
        """
        kernel = new_kernel("each", 10)
        for _ in range(66_000):
            own = new_queue(); launch(kernel, on=own); finish(own); do("ReleaseCommandQueue", own)
        launch(new_kernel("late", 10), on=new_queue()); time.sleep(0.01)""",
        env=scripted(recycle=addresses_repeat),
    )
    totals = {row["name"]: row["total_ns"] for row in run.trace.report["kernels"]}
    assert totals == {"each": 660_000, "late": 10}
    assert run.trace.warnings == {"too_many_queues"}


def test_endless_zone_names_cannot_crowd_out_a_kernels_name(script):
    run = script(
        f"""
        library = ctypes.CDLL("{BUILD}/lib/libkernlap.so")
        for number in range(2100):  # of the longest kind, so that they soon fill their budget
            library.kernlap_name_thread(b"%d" % number + b"x" * 131_000)
        launch(new_kernel("late")); finish()"""
    )
    assert run.trace.counts == {"late": 1}
    assert run.trace.warnings == {"too_many_names"}


@pytest.mark.parametrize("call", ["EnqueueMarkerWithWaitList", "EnqueueBarrierWithWaitList"])
def test_a_wait_through_a_marker_or_a_barrier_saves_what_it_depended_on(script, call):
    run = script(
        f"""
        last, marker = launch(new_kernel(work=1000), 10, event=True), c_void_p()
        do("{call}", new_queue(), 1, byref(last), byref(marker)); wait(marker); os._exit(0)"""
    )
    assert run.trace.launches == {"timed": 10}


def test_learning_of_an_end_from_a_stamp_saves_the_time(script):
    run = script(
        """
        event = launch(new_kernel(work=MS), 3, on=new_queue(PROFILING), event=True)
        while call("GetEventProfilingInfo", event, 0x1283, 8, sizes(0), None): pass
        os._exit(0)"""
    )
    assert run.trace.launches == {"timed": 3}


def test_two_summaries_do_not_share_one_file():
    process, _ = start_profile(HUNDRED + AWAIT_INPUT, "--summary-only")
    first_version = Path("t.klap").stat().st_ino
    for _ in range(3):  # each version of the file is locked, not only the first
        wait_until(lambda old=first_version: Path("t.klap").stat().st_ino != old)
        first_version = Path("t.klap").stat().st_ino
    second = kernlap("run", "--summary-only", "-o", "t.klap", "--", "true", status=125)
    finish(process, "\n")
    assert "another kernlap is writing it" in second.stderr
    assert json.loads(kernlap("report", "t.klap", "--format", "json").stdout)["complete"]
