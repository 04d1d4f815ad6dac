"""A shell sees what it would see without kernlap."""

import os
import pty
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import (
    KERNLAP,
    LAUNCHER,
    Trace,
    cl_script,
    finish,
    kernlap,
    scripted,
    start,
    wait_until,
)
from test_processes import AWAIT_INPUT, HUNDRED, start_profile


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


def start_as_a_job(text):
    """As a shell with job control does: in a group of its own, but in this session."""
    command = [KERNLAP, "run", "-o", "t.klap", "--", *cl_script(text)]
    return start(
        *command, env=scripted(), stdin=subprocess.PIPE, start_new_session=False, process_group=0
    )


def test_ctrl_c_stops_a_loop_and_leaves_a_whole_trace():
    program = cl_script(HUNDRED + "print(flush=True); time.sleep(100)")
    loop = 'for round in 1 2; do echo round $round; "$@"; done'
    run = [KERNLAP, "run", "-q", "-o", "t.klap", "--", *program]
    process = start(
        "bash", "-c", loop, "bash", *run, env=scripted() | {"KERNLAP_SESSION_ROOT": "."}
    )
    assert [process.stdout.readline() for _ in range(2)] == ["round 1\n", "\n"]
    os.killpg(process.pid, signal.SIGINT)
    assert process.stdout.readline() == ""
    assert finish(process).returncode == -signal.SIGINT
    assert Trace("t.klap").report["complete"]
    assert Trace("t.klap").launches == {"timed": 100}
    assert list(Path().glob("kernlap-*")) == []


def test_ctrl_c_after_the_programs_end_stops_a_loop_too():
    process = start(KERNLAP, "run", "-q", "-o", "t.klap", "--", "sh", "-c", "sleep 5 >&- 2>&- &")
    assert process.stdout.read() == ""
    time.sleep(0.2)
    os.kill(process.pid, signal.SIGINT)
    assert finish(process).returncode == -signal.SIGINT
    assert Trace("t.klap").report["complete"]


def test_a_program_in_a_terminal_that_interrupts_itself_stops_a_loop():
    pid, terminal = pty.fork()
    if pid == 0:
        os.execv(KERNLAP, [KERNLAP, "run", "-q", "-o", "t.klap", "sh", "-c", "kill -INT $$"])
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGINT
    os.close(terminal)


@pytest.mark.parametrize(
    ("text", "status"), [("exit 130", 130), ("kill -INT $$", 130), ("kill -TERM $$", 143)]
)
def test_other_ends_keep_their_exit_codes(profile, text, status):
    assert profile("sh", "-c", text, status=None).status == status


@pytest.mark.parametrize("number", [signal.SIGSTOP, signal.SIGTSTP])
@pytest.mark.parametrize("continued", ["group", "kernlap", "program"])
def test_a_program_that_suspends_itself_suspends_the_job(number, continued):
    process = start_as_a_job(
        f"print(os.getpid(), flush=True); os.kill(os.getpid(), {number})\n{HUNDRED}"
    )
    program = int(process.stdout.readline())
    wait_until(lambda: state_of(process.pid) == "T")
    assert os.WSTOPSIG(os.waitpid(process.pid, os.WUNTRACED)[1]) == number
    target = {"group": -process.pid, "kernlap": process.pid, "program": program}[continued]
    os.kill(target, signal.SIGCONT)
    assert finish(process).returncode == 0
    assert Trace("t.klap").launches == {"timed": 100}


def test_ctrl_z_does_not_suspend_a_program_that_ignores_it():
    process = start_as_a_job(
        f"import signal; signal.signal(signal.SIGTSTP, signal.SIG_IGN)\n{AWAIT_INPUT}"
    )
    process.stdout.readline()
    os.killpg(process.pid, signal.SIGTSTP)
    assert finish(process, "\n").returncode == 0


def test_the_other_end_of_a_pipe_notices_when_the_program_closes_it():
    read_end, write_end = os.pipe()
    text = f"exec >&- <&- {write_end}>&-; until [ -e go ]; do sleep 0.01; done"
    command = [KERNLAP, "run", "-q", "-o", "t.klap", "--", "bash", "-c", text]
    process = start(*command, stdin=subprocess.PIPE, pass_fds=[write_end])
    os.close(write_end)
    assert process.stdout.read() == ""
    assert os.read(read_end, 1) == b""
    with pytest.raises(BrokenPipeError):
        os.write(process.stdin.fileno(), b"x")
    Path("go").touch()
    assert finish(process).returncode == 0


@pytest.mark.parametrize("flags", [["-qo", "t.klap"], ["-qot.klap"]])
@pytest.mark.parametrize("separator", [["--"], []])
def test_short_flags_may_be_grouped(flags, separator):
    assert kernlap("run", *flags, *separator, LAUNCHER, env=scripted()).stderr == ""
    assert Trace("t.klap").launches == {"timed": 100}


def test_a_bare_pause_says_whom_it_paused(tmp_path):
    root = {"KERNLAP_SESSION_ROOT": tmp_path}
    process, pid = start_profile("print(os.getpid(), flush=True); input()", env=root)
    assert f"paused the recording of process {pid} (python" in kernlap("pause", env=root).stderr
    finish(process, "\n")
