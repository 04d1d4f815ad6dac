"""One step of run.py: it runs commands under a time limit, and keeps all that they wrote."""

import json
import os
import shlex
import signal
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

MS = 1_000_000


class Skipped(Exception):
    """The machine lacks what the step needs."""


class Failed(Exception):
    pass


@dataclass
class Setup:
    """What all steps share."""

    build: Path
    checks: Path  # the program that cuda_checks.cpp makes
    is_stand_in: bool
    command_limit_s: float
    deadline: float  # on time.monotonic()
    env: dict = field(default_factory=dict)
    has_device: bool = False


def expect(condition, complaint):
    if not condition:
        raise Failed(complaint)


class Step:
    def __init__(self, setup, folder):
        self.setup = setup
        self.folder = folder
        self.kernlap = setup.build / "bin/kernlap"
        self.last_status = None
        folder.mkdir(parents=True, exist_ok=True)

    def run(self, *command, env=None, statuses=(0,)):
        """Gives the command's standard output. It fails on a status that is not listed."""
        words = [str(word) for word in command]
        added = {name: str(value) for name, value in (self.setup.env | (env or {})).items()}
        limit_s = max(1, min(self.setup.command_limit_s, self.setup.deadline - time.monotonic()))
        # Files, not pipes: a child that the command leaves behind must not keep the step waiting.
        output = self.folder / "last output.txt"
        with open(self.folder / "log.txt", "a") as log, open(output, "w") as stdout:
            print(
                "$", *(f"{it}={added[it]}" for it in added), shlex.join(words), file=log, flush=True
            )
            process = subprocess.Popen(
                words,
                cwd=self.folder,
                env=os.environ | added,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=log,
                start_new_session=True,
            )
            try:
                self.last_status = process.wait(limit_s)
            except subprocess.TimeoutExpired:
                raise Failed(f"{Path(words[0]).name} took more than {limit_s:.0f} s") from None
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
                text = output.read_text(errors="replace")
                output.unlink()
                log.write(text)
        expect(self.last_status in statuses, f"{shlex.join(words)} ended with {self.last_status}")
        return text

    def under_kernlap(self, name, *options):
        """The words that go before a program to record it in NAME.klap."""
        return [self.kernlap, "run", "-q", "-o", f"{name}.klap", *options, "--"]

    def report(self, name):
        """The report of NAME.klap. Its table is kept too, for a person to read."""
        self.run(self.kernlap, "report", f"{name}.klap", "-o", f"{name}.txt")
        self.run(self.kernlap, "report", f"{name}.klap", "--format", "json", "-o", f"{name}.json")
        return json.loads((self.folder / f"{name}.json").read_text())

    def profile(self, name, *program, options=(), **more):
        self.run(*self.under_kernlap(name, *options), *program, **more)
        return self.report(name)

    def log_cupti(self, *program):
        """Keeps CUPTI's raw buffers and the order of its callbacks, as cupti_logger.cpp tells."""
        logger = self.setup.build / "lib/libcupti_logger.so"
        self.run(*program, env={"CUDA_INJECTION64_PATH": logger, "CUPTI_LOG": "cupti.log"})
        logs = [log.read_text(errors="replace") for log in self.folder.glob("cupti.log.*")]
        expect(any("\trecord\t10\t" in log for log in logs), "the log holds no kernel's record")


def codes(rows):
    """Of a report's findings or warnings."""
    return {row["code"] for row in rows}


def expect_timed(report, count):
    launches = report["launches"]
    expect(
        launches["seen"] == launches["timed"] == count,
        f"{count} launches should be timed: {launches}, with the warnings {codes(report['warnings'])}",
    )
