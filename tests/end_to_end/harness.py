"""Runs the built kernlap as a user would, and reads what it wrote."""

import csv
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = (ROOT / os.environ.get("KERNLAP_BUILD_DIR", "build/dev")).resolve()
KERNLAP = BUILD / "bin" / "kernlap"

LAUNCHER = BUILD / "bin" / "launcher"
VENDORS = Path("/etc/OpenCL/vendors")
POCL = {"OCL_ICD_VENDORS": VENDORS / "pocl.icd"}
MS = 1_000_000

# Only there to turn a hang into a failure, so it is far above what a loaded machine needs.
TIMEOUT_S = int(os.environ.get("KERNLAP_TEST_TIMEOUT_S", "180"))


def scripted(**settings):
    """The environment for the scripted driver, whose header lists the settings."""
    text = ",".join(f"{name}={value}" for name, value in settings.items())
    return {"OCL_ICD_VENDORS": BUILD / "scripted.icd", "SCRIPTED": text}


def cl_script(text):
    """The command for a Python program that has the names of cl.py, and os, sys and time."""
    head = f"import os, sys, time; sys.path.insert(0, {str(Path(__file__).parent)!r})\n"
    return [sys.executable, "-S", "-c", head + "from cl import *\n" + textwrap.dedent(text)]


def example(name):
    return BUILD / "bin" / f"example_{name}"


def require(program):
    """The path of an installed program. Without it the test is skipped, which fails in CI."""
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def start(*command, env=None, **options):
    """Starts a command in a process group of its own. `env` adds to the environment."""
    defaults = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    defaults["start_new_session"] = True
    return subprocess.Popen(
        [word if isinstance(word, bytes) else str(word) for word in command],
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        encoding="utf-8",
        errors="surrogateescape",
        **(defaults | options),
    )


def finish(process, stdin_text=None):
    """Waits for a started command and for its output. If it hangs, its group is killed."""
    try:
        stdout, stderr = process.communicate(stdin_text, timeout=TIMEOUT_S)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        raise
    assert "Sanitizer" not in (stderr or ""), stderr
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def execute(*command, stdin_text=None, **options):
    """Runs a command to its end; gives `returncode`, `stdout` and `stderr`."""
    if stdin_text is not None:
        options["stdin"] = subprocess.PIPE
    return finish(start(*command, **options), stdin_text)


def kernlap(*arguments, status=0, **options):
    """Runs kernlap and checks its exit status, unless that is None."""
    result = execute(KERNLAP, *arguments, **options)
    assert status in (None, result.returncode), f"status {result.returncode}: {result.stderr}"
    return result


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)


def _cell(column, text):
    if text == "":
        return None
    is_number = column.endswith(("_ns", "_id")) or column in ("pid", "tid", "bytes")
    return int(text) if is_number else text


class Trace:
    """One or more .klap files, seen through `kernlap report` and `kernlap export`."""

    def __init__(self, *paths):
        self.paths = [Path(path) for path in paths]
        self.path = self.paths[0]

    @cached_property
    def report(self):
        return json.loads(kernlap("report", *self.paths, "--format", "json").stdout)

    @cached_property
    def events(self):
        """The rows of the CSV export, with numbers as integers and what is missing as None."""
        output = self.path.with_name(self.path.name + ".csv")
        kernlap("export", *self.paths, "--format", "csv", "-o", output)
        rows = csv.DictReader(io.StringIO(output.read_bytes().decode(), newline=""))
        return [{column: _cell(column, text) for column, text in row.items()} for row in rows]

    def rows(self, kind, name=None):
        """The events of one kind, and of one name if given, in the order of their host calls."""
        rows = [row for row in self.events if row["kind"] == kind and name in (None, row["name"])]
        return sorted(rows, key=lambda row: row["call_begin_ns"] or 0)

    def kernel(self, name):
        """The report's one row for this kernel."""
        (row,) = (row for row in self.report["kernels"] if row["name"] == name)
        return row

    @property
    def counts(self):
        """Launches by kernel name, over all devices."""
        counts = {}
        for row in self.report["kernels"]:
            counts[row["name"]] = counts.get(row["name"], 0) + row["count"]
        return counts

    @property
    def launches(self):
        """The report's launch counts, without `seen` and without zeros."""
        launches = self.report["launches"]
        parts = ("timed", "unfinished", "failed", "suspect", "dropped")
        return {part: launches[part] for part in parts if launches[part]}

    @property
    def findings(self):
        return [finding["code"] for finding in self.report["findings"]]

    @property
    def warnings(self):
        return {warning["code"] for warning in self.report["warnings"]}


@dataclass
class Run:
    """A finished `kernlap run`."""

    status: int
    stdout: str
    stderr: str
    trace: Trace
