"""Builds the programs of tests/programs/stacks, and reads the stacks that a trace holds."""

import os
from collections import namedtuple
from pathlib import Path

from harness import BUILD, KERNLAP, ROOT, Trace, execute, require, scripted

SOURCES = ROOT / "tests/programs/stacks"

Frame = namedtuple("Frame", "function file line module offset is_library")
Event = namedtuple("Event", "kind name tid begin_ns end_ns value device is_blocked stack")


def build(source, flags="-O2 -g", compiler="gcc", output="program"):
    result = execute(require(compiler), *flags.split(), SOURCES / source, "-o", output, "-lOpenCL")
    assert result.returncode == 0, result.stderr
    return Path(output).resolve()


def marked(source, mark):
    """The file and the line that has the comment "AT mark"."""
    lines = (SOURCES / source).read_text().splitlines()
    (number,) = (at + 1 for at, line in enumerate(lines) if f" AT {mark} " in line + " ")
    return str(SOURCES / source), number


def place(frame):
    return frame.function, frame.file, frame.line


def own_frames(event):
    return [frame for frame in event.stack if not frame.is_library]


def _frame(text):
    function, file, line, module, offset, is_library = text.rsplit("|", 5)
    return Frame(function, file, int(line), module, int(offset), is_library == "1")


def _event(line):
    kind, name, tid, begin_ns, end_ns, value, device, blocked, *frames = line.split("\t")
    numbers = int(tid), int(begin_ns), int(end_ns), float(value)
    return Event(kind, name, *numbers, device, blocked != "0", [_frame(text) for text in frames])


class Recording:
    """Runs a command under kernlap with the rights of an ordinary user, and reads the trace."""

    def __init__(self, *command, options=(), env=None, status=0, through=()):
        if os.geteuid() == 0:
            through = [require("setpriv"), "--bounding-set=-all", "--inh-caps=-all", *through]
        arguments = ["run", "-o", "stacks.klap", *options, "--", *command]
        result = execute(*through, KERNLAP, *arguments, env=env or scripted())
        assert result.returncode == status, result.stderr
        self.stderr = result.stderr
        self.trace = Trace("stacks.klap")
        lines = execute(BUILD / "bin/list_stacks", "stacks.klap").stdout.splitlines()
        self.events = sorted(map(_event, lines), key=lambda event: event.begin_ns)

    def all(self, kind, name=None):
        return [each for each in self.events if each.kind == kind and name in (None, each.name)]

    def one(self, kind, name=None):
        (event,) = self.all(kind, name)
        return event
