"""Threads, process trees, signals, and programs or collectors that die."""

import fcntl
import json
import os
import pty
import signal
import stat
import subprocess
import sys
import termios
from pathlib import Path

import pytest
from harness import (
    KERNLAP,
    LAUNCHER,
    MS,
    POCL,
    Trace,
    cl_script,
    execute,
    finish,
    kernlap,
    require,
    scripted,
    start,
    wait_until,
)

HUNDRED = "kernel = new_kernel(work=1000); launch(kernel, 100); finish()\n"
AWAIT_INPUT = "print(os.environ['KERNLAP_SESSION'], flush=True); sys.stdin.readline()\n"


def start_profile(text, *options, env=None):
    """Starts a script, and waits for the first line that it prints."""
    command = [KERNLAP, "run", "-o", "t.klap", *options, "--", *cl_script(text)]
    process = start(*command, env=scripted() | (env or {}), stdin=-1)
    return process, process.stdout.readline().strip()


@pytest.mark.tsan
@pytest.mark.asan
@pytest.mark.parametrize(
    ("queues", "wait"), [(1, "finish"), (8, "finish"), (1, "poll"), (8, "callback")]
)
def test_eight_threads(profile, queues, wait):
    run = profile(
        LAUNCHER, "threads=8", "count=10000", f"queues={queues}", f"wait={wait}", env=scripted()
    )
    assert run.trace.launches == {"timed": 80_000}
    assert run.trace.warnings == set()


def test_many_threads_each_have_their_own_id(profile):
    trace = profile(LAUNCHER, "threads=256", "count=20", env=scripted()).trace
    assert trace.launches == {"timed": 5120}
    assert len({row["tid"] for row in trace.rows("kernel")}) == 256


@pytest.mark.parametrize("wait", ["poll", "callback", "flush"])
def test_a_million_launches_without_a_wait_take_flat_memory(profile, wait):
    few, many = (
        profile(LAUNCHER, f"wait={wait}", f"count={n}", env=scripted()) for n in (100, 10**6)
    )
    assert many.trace.launches == {"timed": 10**6}
    assert json.loads(many.stdout)["peak_kib"] - json.loads(few.stdout)["peak_kib"] < 2048


def test_a_hundred_thousand_blocked_commands_leave_another_queue_alone(profile):
    run = profile(LAUNCHER, "blocked=100000", "count=5000", "batch=1", env=scripted())
    assert run.trace.launches == {"timed": 5000, "unfinished": 100_000}


@pytest.mark.parametrize("driver", [scripted(), POCL], ids=["scripted", "pocl"])
@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("os._exit(3)", 3),
        ("os.abort()", 134),
        ("os.kill(os.getpid(), 9)", 137),
        ("ctypes.string_at(0)", 139),
    ],
)
def test_what_was_waited_for_survives_any_end(script, driver, ending, status):
    run = script(HUNDRED + ending, env=driver, status=status)
    assert run.trace.launches == {"timed": 100}
    assert run.trace.report["complete"]
    assert run.trace.report["runs"][0]["exit_status"] == status
    assert "100 seen, 100 timed" in run.stderr


def test_a_wait_also_saves_what_it_depended_on(script):
    run = script(
        """
        other, kernel = new_queue(), new_kernel(work=MS)
        wait(launch(kernel, on=other, after=launch(kernel, event=True), event=True)); os._exit(0)"""
    )
    assert run.trace.launches == {"timed": 2}


def test_kernels_in_flight_at_death_are_unfinished(script):
    run = script(HUNDRED + "launch(new_kernel('slow', 60_000 * MS), 3); os.abort()", status=134)
    assert run.trace.launches == {"timed": 100, "unfinished": 3}
    assert [row["status"] for row in run.trace.rows("kernel", "slow")] == ["unfinished"] * 3


def test_work_that_ends_unobserved_is_timed(script):
    assert script("launch(new_kernel(work=MS), 5); time.sleep(1); os._exit(0)").trace.launches == {
        "timed": 5
    }


def launches_by_pid(trace):
    pids = [row["pid"] for row in trace.rows("kernel")]
    return sorted(pids.count(pid) for pid in set(pids))


def test_a_script_that_starts_four_programs(profile):
    text = "".join(f"{LAUNCHER} count={count} &" for count in (1, 2, 3, 4)) + "true; wait"
    trace = profile("sh", "-c", text, env=scripted()).trace
    assert launches_by_pid(trace) == [1, 2, 3, 4]
    assert [process["name"] for process in trace.report["runs"][0]["processes"]] == ["launcher"] * 4
    assert len(trace.report["devices"]) == 1


def test_a_forked_child_records_its_own_and_nothing_twice(script):
    run = script(
        HUNDRED
        + """launch(new_kernel("pending", 50 * MS))
if os.fork() == 0:
    launch(kernel, 7); finish(); sys.exit(0)
os.wait(); finish()"""
    )
    assert run.trace.counts == {"spin": 107, "pending": 1}
    assert launches_by_pid(run.trace) == [7, 101]
    assert run.trace.launches == {"timed": 108}


def test_work_before_and_after_an_exec(script):
    trace = script(HUNDRED + f"os.execv('{LAUNCHER}', ['launcher', 'count=5'])").trace
    assert trace.launches == {"timed": 105}
    assert len(trace.report["runs"][0]["processes"]) == 2


def test_a_child_that_outlives_the_program_is_named_and_runs_on(profile, tmp_path):
    child = "launch(new_kernel()); finish(); open('ready', 'w')\nwhile not os.path.exists('go'): time.sleep(0.01)\n"
    child += "launch(new_kernel(), 100_000); finish(); open('done', 'w')"
    text = '"$@" >/dev/null 2>&1 & while [ ! -e ready ]; do sleep 0.01; done'
    run = profile("sh", "-c", text, "sh", *cl_script(child), env=scripted())
    (tmp_path / "go").touch()
    assert run.trace.launches == {"timed": 1}
    assert run.trace.warnings == {"children_running"}
    assert "python" in run.stderr
    wait_until((tmp_path / "done").exists)


def test_wait_all_waits_for_such_a_child(profile):
    text = f"(sleep 1.5; {LAUNCHER}) >/dev/null & exit 4"
    run = profile("sh", "-c", text, options=["--wait-all"], env=scripted(), status=4)
    assert run.trace.launches == {"timed": 100}
    assert run.trace.warnings == set()


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to_kernlap", "to_the_group"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_reaches_the_program_once(send, number):
    process, _ = start_profile(
        f"""import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [{number}]); {HUNDRED}print(flush=True)
signal.sigwait([{number}]); print("again:", signal.sigtimedwait([{number}], 0.4))"""
    )
    send(process.pid, number)
    result = finish(process)
    assert (result.returncode, result.stdout) == (0, "again: None\n")


def test_ctrl_c_on_a_terminal_still_gives_the_table():
    terminal, other_end = pty.openpty()
    text = HUNDRED + "print('got', input(), os.isatty(0), flush=True); time.sleep(100)"
    command = [KERNLAP, "run", "-o", "t.klap", "--", *cl_script(text)]
    process = start(
        *command,
        env=scripted(),
        stdin=other_end,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    os.write(terminal, b"hello\n")
    assert process.stdout.readline() == "got hello True\n"
    os.write(terminal, b"\x03")
    result = finish(process)
    assert result.returncode == -signal.SIGINT
    assert "100 seen, 100 timed" in result.stderr


def test_a_debugger_can_run_under_kernlap(profile):
    run = profile(require("gdb"), "-nx", "-batch", "-ex", "run", "--args", LAUNCHER, env=scripted())
    assert run.trace.launches == {"timed": 100}


def test_a_killed_collector_leaves_the_program_running_and_a_trace_that_opens(tmp_path):
    root = {"KERNLAP_SESSION_ROOT": tmp_path}
    process, session = start_profile(
        HUNDRED + AWAIT_INPUT + "launch(kernel, 100_000); finish(); print('fine')", env=root
    )
    wait_until(lambda: Path("t.klap").stat().st_size and Trace("t.klap").launches == {"timed": 100})
    process.kill()
    assert finish(process, "\n").stdout == "fine\n"
    trace = Trace("t.klap")
    assert (trace.report["complete"], trace.launches, trace.warnings) == (
        False,
        {"timed": 100},
        {"incomplete"},
    )
    assert Path(session).exists()
    kernlap("run", "--", "true", env=root)
    assert list(tmp_path.glob("kernlap-*")) == []


def test_a_stopped_collector_makes_the_program_drop_and_count():
    process, _ = start_profile(
        HUNDRED + AWAIT_INPUT + "launch(kernel, 50_000); finish(); print(flush=True); input()"
    )
    process.send_signal(signal.SIGSTOP)
    print(file=process.stdin, flush=True)
    process.stdout.readline()
    process.send_signal(signal.SIGCONT)
    assert finish(process, "\n").returncode == 0
    trace = Trace("t.klap")
    assert trace.report["launches"]["seen"] == 50_100
    assert trace.launches["dropped"] > 0
    assert "dropped" in trace.warnings


def test_rings_are_private_and_gone_afterwards():
    process, session = start_profile("os.umask(0)\n" + HUNDRED + AWAIT_INPUT)
    modes = {path.suffix: stat.S_IMODE(path.stat().st_mode) for path in Path(session).iterdir()}
    assert modes == {"": 0o600, ".rings": 0o600}
    assert stat.S_IMODE(Path(session).stat().st_mode) == 0o700
    finish(process, "\n")
    assert not Path(session).exists()


def test_a_program_that_overwrites_its_ring_does_not_break_kernlap(script):
    run = script(
        HUNDRED
        + """import random
for line in open("/proc/self/maps"):
    if line.strip().endswith(".rings"):
        begin, end = (int(text, 16) for text in line.split()[0].split("-"))
        ctypes.memmove(begin, random.Random(1).randbytes(end - begin), end - begin)
os._exit(5)""",
        status=5,
    )
    assert "ring_damaged" in run.trace.warnings


def test_a_full_disk_leaves_the_program_and_the_table_whole():
    result = kernlap("run", "-o", "/dev/full", "--", LAUNCHER, env=scripted())
    assert "100 seen, 100 timed" in result.stderr
    assert "[write_failed]" in result.stderr


def test_a_file_size_limit_gives_an_incomplete_trace():
    text = f"ulimit -f 3000; exec {KERNLAP} run -o t.klap -- {LAUNCHER} count=1500000 batch=1"
    result = execute("sh", "-c", text, env=scripted())
    assert result.returncode == 0
    assert "1,500,000 seen" in result.stderr
    assert not Trace("t.klap").report["complete"]
    assert 0 < Trace("t.klap").launches["timed"] < 1_500_000


def test_without_room_for_rings_launches_are_counted_as_dropped(profile):
    run = profile("sh", "-c", f"ulimit -f 1; exec {LAUNCHER}", env=scripted())
    assert run.trace.launches == {"dropped": 100}


def test_a_cleared_environment_has_a_way_in(profile):
    driver = " ".join(f"{name}={value}" for name, value in scripted().items())
    text = f"env -i {driver} {LAUNCHER} count=3; env -i {driver} $(cat k.env) {LAUNCHER} count=5"
    assert profile("sh", "-c", text, options=["--env-file", "k.env"]).trace.launches == {"timed": 5}


def test_a_child_with_a_cleared_environment_is_named_as_unrecorded(profile):
    child = "import ctypes, time; ctypes.CDLL('libOpenCL.so.1'); time.sleep(1)"
    text = f'{LAUNCHER} count=3; env -i {sys.executable} -S -c "{child}"'
    run = profile("sh", "-c", text, env=scripted())
    assert "without kernlap's variables" in str(run.trace.report["warnings"])
    assert "none lost" not in run.stderr


def test_a_size_cap_counts_what_it_drops(profile):
    run = profile(
        LAUNCHER, "count=200000", "work=100", options=["--max-size", "64K"], env=scripted()
    )
    assert 32 * 1024 < run.trace.path.stat().st_size <= 64 * 1024
    assert run.trace.report["launches"]["seen"] == 200_000
    assert set(run.trace.launches) == {"timed", "dropped"}
    assert run.trace.kernel("spin")["total_ns"] == 100 * run.trace.launches["timed"] > MS / 10
    assert run.trace.report["time"]["kernels_ns"] == run.trace.kernel("spin")["total_ns"]
    assert run.trace.warnings == {"size_cap", "dropped"}
    assert run.trace.report["complete"]


def test_hundreds_of_threads_with_full_rings_leave_the_collector_time(profile):
    trace = profile(LAUNCHER, "threads=256", "count=4000", env=scripted()).trace
    assert trace.launches == {"timed": 1_024_000}


def test_the_time_that_the_program_waited_for_room_is_counted_as_cost(profile):
    text = f"kill -STOP $PPID; {LAUNCHER} count=20000; kill -CONT $PPID; sleep 0.3"
    stalled, free = (profile("sh", "-c", it, env=scripted()).trace for it in (text, f"{LAUNCHER}"))
    # A writer waits half a second for a collector that stands still.
    assert stalled.report["cost_ns"] > 450 * MS > free.report["cost_ns"] > 0


def test_the_collector_takes_no_memory_for_the_unused_part_of_a_ring():
    hold = cl_script("launch(new_kernel()); finish(); print(flush=True); sys.stdin.read()")
    many = ["sh", "-c", 'exec 3<&0; for n in $(seq 60); do "$@" <&3 & done; wait', "sh", *hold]
    process = start(
        KERNLAP, "run", "-o", "t.klap", "--", *many, env=scripted(), stdin=subprocess.PIPE
    )
    assert [process.stdout.readline() for _ in range(60)] == ["\n"] * 60
    wait_until(lambda: Trace("t.klap").launches == {"timed": 60})
    status = Path(f"/proc/{process.pid}/status").read_text()
    finish(process, "")
    assert int(status.split("RssShmem:")[1].split()[0]) < 60 * 256  # KiB; a ring has 1,024
