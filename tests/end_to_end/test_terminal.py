"""On a terminal, long work shows its progress and tables fit the width."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import termios
import time
from pathlib import Path
from typing import ClassVar

import pytest
from harness import (
    BUILD,
    KERNLAP,
    LAUNCHER,
    TIMEOUT_S,
    example,
    execute,
    finish,
    kernlap,
    scripted,
    start,
)

WIPE = "\r\x1b[K"


class Terminal:
    """Runs a command with both of its outputs on a pseudo-terminal."""

    started: ClassVar = []

    def __init__(self, *command, columns=80, env=None):
        self._screen, line = pty.openpty()
        fcntl.ioctl(line, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        env = {"TERM": "xterm", "NO_COLOR": 1} | (env or {})
        self.process = start(*command, stdout=line, stderr=line, env=env)
        os.close(line)
        self.started.append(self.process)
        self._seen = b""

    def _read_more(self):
        assert select.select([self._screen], [], [], TIMEOUT_S)[0], self._seen
        try:
            self._seen += os.read(self._screen, 65536)
        except OSError:  # Every writer has closed the terminal.
            return False
        return True

    def wait_for(self, text):
        while text.encode() not in self._seen:
            assert self._read_more(), self._seen

    def all_output(self):
        while self._read_more():
            pass
        os.close(self._screen)
        assert finish(self.process).returncode == 0, self._seen
        return self._seen.decode().replace("\r\n", "\n")


def lines_wider_than(columns, text):
    """A single word, such as a path, stays whole so that it can be copied, and is not counted."""
    return [line for line in text.splitlines() if len(line) > columns and len(line.split()) > 1]


@pytest.fixture(autouse=True)
def _end_what_still_runs():
    yield
    while Terminal.started:
        if (process := Terminal.started.pop()).poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@pytest.fixture
def trace():
    assert execute(BUILD / "bin/make_trace", "made.klap", 1000, 3).returncode == 0
    return Path("made.klap")


@pytest.mark.parametrize(
    ("arguments", "activity"),
    [
        (["report", "slow"], "Reading"),
        (["export", "slow", "-o", "out.csv"], "Exporting"),
        (["import", "slow", "-o", "out.klap"], "Importing"),
        (["compare", "made.klap", "slow"], "Reading the new side"),
    ],
)
def test_reading_shows_progress_and_wipes_it_before_the_result(trace, arguments, activity):
    os.mkfifo("slow")
    terminal = Terminal(KERNLAP, *arguments)
    terminal.wait_for(f"\r{activity} (")
    Path("slow").write_bytes(trace.read_bytes())
    progress, wipe, result = terminal.all_output().rpartition(WIPE)
    assert wipe
    assert "\n" not in progress
    assert "\r" not in result


def test_compared_programs_show_their_round_and_none_of_their_output():
    command = f"echo chatter; until [ -e go ]; do sleep 0.05; done; {LAUNCHER}"
    arguments = ["--run", command, "--run", command, "--rounds", 2]
    terminal = Terminal(KERNLAP, "compare", *arguments, "--threshold", "9000%", env=scripted())
    terminal.wait_for("\rRunning round 1 (")
    Path("go").touch()
    assert "chatter\n" not in terminal.all_output()


def test_one_long_benchmark_shows_progress():
    arguments = ["--filter", "sum/type:float", "--axis", "n=4M", "--precision", "0.000001%"]
    terminal = Terminal(example("bench_cpu"), *arguments, "--time-limit", "1min")
    terminal.wait_for("\rMeasuring")
    assert terminal.process.poll() is None


def test_a_run_shows_nothing_while_its_program_runs():
    terminal = Terminal(KERNLAP, "run", "--", "sh", "-c", "printf one; sleep 0.8; echo ' line'")
    assert terminal.all_output().startswith("one line\n")


def test_a_run_shows_progress_while_it_finishes_its_trace():
    os.mkfifo("slow.klap")
    with open(os.open("slow.klap", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 4096)
        command = [KERNLAP, "run", "-o", "slow.klap", "--", LAUNCHER, "count=5000"]
        terminal = Terminal(*command, env=scripted())
        terminal.wait_for("\rFinishing the trace (")
        os.set_blocking(pipe.fileno(), True)
        pipe.read()
    assert "5,000 seen" in terminal.all_output().rpartition(WIPE)[2]


def test_no_progress_goes_to_a_pipe_or_a_dumb_terminal(trace):
    os.mkfifo("piped")
    os.mkfifo("dumb")
    piped = start(KERNLAP, "report", "piped", env={"TERM": "xterm"})
    dumb = Terminal(KERNLAP, "report", "dumb", env={"TERM": "dumb"})
    with open("piped", "wb") as first, open("dumb", "wb") as second:
        time.sleep(0.8)  # Progress would appear after half a second.
        first.write(trace.read_bytes())
        second.write(trace.read_bytes())
    assert finish(piped).stderr == ""
    assert "\r" not in dumb.all_output()


@pytest.mark.parametrize("columns", [24, 40, 60, 72, 100])
@pytest.mark.parametrize(
    "arguments",
    [["report"], ["report", "--stages"], ["report", "--by", "site"], ["compare", "a.klap"]],
    ids=" ".join,
)
def test_tables_fit_the_terminal(arguments, columns):
    kernlap("run", "-o", "a.klap", "--", LAUNCHER, env=scripted())
    output = Terminal(KERNLAP, *arguments, "a.klap", columns=columns).all_output()
    result = output.rpartition(WIPE)[2]
    assert result.count("\n") > 5
    assert lines_wider_than(columns, result) == []


def test_the_help_of_options_fits_the_terminal():
    options = Terminal(KERNLAP, "run", "--help", columns=70).all_output().split("\n\n")[1]
    assert "--delay" in options
    assert max(len(line) for line in options.splitlines()) <= 70


def test_a_narrow_table_keeps_every_figure(trace):
    def figures(columns):
        text = kernlap("report", trace, "--full-names", env={"COLUMNS": columns}).stdout
        assert lines_wider_than(columns, text) == []
        return sorted(re.findall(r"[\d.,]+(?:[nµm]s|%)", text))

    assert figures(30) == figures(120) != []
