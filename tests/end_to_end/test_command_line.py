"""Exit codes, messages and files, also for bad input."""

import os
import pty
import struct
from pathlib import Path

import pytest
from harness import KERNLAP, LAUNCHER, Trace, execute, finish, kernlap, scripted, start

COMMANDS = [
    "run",
    "report",
    "export",
    "import",
    "open",
    "top",
    "pause",
    "resume",
    "bench",
    "compare",
    "doctor",
    "manual",
]


def one_line(result):
    assert result.stdout == ""
    (line,) = result.stderr.splitlines()
    return line


def test_help_and_version():
    assert kernlap("--version").stdout.startswith("kernlap 0.")
    overview = kernlap("--help").stdout
    for command in COMMANDS:
        assert f"\n  {command} " in overview
        assert f"Examples:\n  kernlap {command}" in kernlap(command, "--help").stdout
    assert "kernlap run -- PROGRAM" in one_line(kernlap("./app", status=2))
    assert "name a FILE" in one_line(kernlap("report", status=2))
    assert "no command 'frob'" in one_line(kernlap("frob", status=2))


def test_the_program_keeps_its_streams_arguments_and_status():
    command = ["sh", "-c", 'cat; printf "[%s]" "$@"; exit 9', "sh", "-o", "--", "", "a b"]
    for separator in (["--"], []):
        result = kernlap(
            "run", "-q", "-o", "t.klap", *separator, *command, stdin_text="in", status=9
        )
        assert (result.stdout, result.stderr) == ("in[-o][--][][a b]", "")


def test_a_program_that_cannot_run_ends_as_in_a_shell_and_leaves_no_trace():
    Path("text").touch()
    Path("old.klap").write_text("kept")
    assert "no-such: No such file" in one_line(kernlap("run", "--", "./no-such", status=127))
    assert "Permission denied" in one_line(
        kernlap("run", "-o", "old.klap", "--", "./text", status=126)
    )
    assert sorted(os.listdir()) == ["old.klap", "text"]
    assert Path("old.klap").read_text() == "kept"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-o", "no/such/t.klap"], "no/such/t.klap: cannot write the trace: No such file"),
        (["-o", "."], "Is a directory"),
        (["--delay", "soon"], "--delay: 'soon' is not a time"),
        (["--duration=-1s"], "--duration"),
        (["--max-size", "1K"], "at least 4K"),
        (["--top", "1.5"], "--top"),
        (["--sort", "luck"], "--sort"),
        (["--frob"], "--frob"),
    ],
)
def test_bad_options_are_found_before_the_program_starts(options, cause):
    assert cause in one_line(kernlap("run", *options, "--", "touch", "ran", status=125))
    assert os.listdir() == []


def test_run_needs_a_program():
    assert "name the program" in one_line(kernlap("run", status=125))


def test_an_existing_trace_is_overwritten_only_when_named():
    for count in (1, 2):
        kernlap("run", "--", LAUNCHER, f"count={count}", env=scripted())
    assert [Trace(name).launches["timed"] for name in ("launcher.klap", "launcher.1.klap")] == [
        1,
        2,
    ]
    kernlap("run", "-o", "launcher.klap", "--", "true")
    assert Trace("launcher.klap").launches == {}
    assert "would replace" in one_line(
        kernlap("export", "launcher.klap", "--format", "csv", "-o", "launcher.klap", status=2)
    )


def test_a_program_without_kernels_gets_the_likely_causes(profile):
    run = profile("true")
    assert "No kernel was launched. Likely causes" in run.stderr
    assert "HIP, and --no-preload" in " ".join(run.stderr.split())
    assert run.trace.warnings == {"no_kernels"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot open"),
        (b"", "empty"),
        (b"name,time\n", "not a kernlap trace"),
        (b"\x89KLAP\r\n\x1a" + struct.pack("<I", 0), "header is damaged"),
    ],
)
@pytest.mark.parametrize("command", [["report"], ["export", "-o", "out.csv"], ["top"]])
def test_what_is_no_trace_gets_one_line(command, content, cause):
    if content is not None:
        Path("bad.klap").write_bytes(content)
    line = one_line(kernlap(*command, "bad.klap", status=2))
    assert "bad.klap" in line
    assert cause in line
    assert set(os.listdir()) <= {"bad.klap"}


def test_an_output_that_cannot_be_written_is_named(profile):
    path = profile(LAUNCHER, env=scripted()).trace.path
    for output in ("no/such/out", "/dev/full"):
        assert output in one_line(kernlap("report", path, "-o", output, status=2))
        assert output in one_line(
            kernlap("export", path, "--format", "chrome", "-o", output, status=2)
        )


def test_a_trace_can_come_through_a_pipe(profile):
    path = profile(LAUNCHER, env=scripted()).trace.path
    assert "100 timed" in execute("sh", "-c", f"cat {path} | {KERNLAP} report /dev/stdin").stdout


@pytest.mark.parametrize(
    ("env", "coloured"), [({"NO_COLOR": ""}, True), ({"NO_COLOR": "1"}, False)]
)
def test_colour_is_only_for_a_terminal_that_wants_it(profile, env, coloured):
    run = profile(LAUNCHER, env=scripted())
    assert "\x1b" not in run.stderr
    terminal, other_end = pty.openpty()
    finish(start(KERNLAP, "report", run.trace.path, stdout=other_end, env=env | {"TERM": "xterm"}))
    assert (b"\x1b[" in os.read(terminal, 4096)) == coloured
