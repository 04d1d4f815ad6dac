"""Ten times the names, queues, processes or traces must cost at most 15 times the time, in every
output. Readers have one thread, so CPU time counts. KERNLAP_SCALING_BASE is the smaller number."""

import os
import resource
import shutil
import subprocess
from pathlib import Path

from tools import BIN, KERNLAP, in_turns, show

BASE = int(os.environ.get("KERNLAP_SCALING_BASE", "1500"))
LAUNCHES_EACH = 4

REPORTS = {
    "table": ["report"],
    "whole table": ["report", "--top", "0", "--sort", "p99"],
    "stages": ["report", "--stages"],
    "markdown": ["report", "--top", "0", "--format", "markdown"],
    "json": ["report", "--format", "json"],
    "csv": ["report", "--format", "csv"],
    "html": ["report", "--format", "html"],
    "top": ["top"],
}
EXPORTS = {
    f"export {form}": ["export", "--format", form, "-o", "exported"]
    for form in ("perfetto", "chrome", "csv", "sqlite", "folded")
}
# What grows, and the --by that then gives a row for each.
GROWING = {
    "names": None,
    "templates": None,
    "programs": None,
    "sizes": "size",
    "queues": "queue",
    "processes": "process",
    "traces": "process",
}


def make_traces(what: str, number: int) -> Path:
    """A folder of traces with that many of one thing. Each of many traces has a device of its own."""
    folder = Path(f"{what}-{number}")
    folder.mkdir()
    launches = LAUNCHES_EACH * number
    if what == "traces":
        calls = [[40, 10, rank, "host", 0, f"device={rank}"] for rank in range(number // 25)]
    elif what == "names":
        calls = [[launches, number, "programs=1"]]
    elif what == "templates":
        calls = [[launches, number, "templates=1"]]
    else:
        calls = [[launches, 1, f"{what}={number}"]]
    for index, words in enumerate(calls):
        subprocess.run([BIN / "make_trace", folder / f"{index}.klap", *map(str, words)], check=True)
    return folder


def cpu_seconds(*words: object) -> float:
    """In microseconds' resolution, as the smaller traces take only some milliseconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([KERNLAP, *map(str, words)], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def growth(words: list[str], small: Path, large: Path) -> float:
    sides = 2 if words[0] == "compare" else 1
    seconds = in_turns(
        2,
        {
            "small": lambda: cpu_seconds(*words, *[small] * sides),
            "large": lambda: cpu_seconds(*words, *[large] * sides),
        },
    )
    return seconds["large"] / seconds["small"]


def tenfold() -> None:
    for what, key in GROWING.items():
        small, large = make_traces(what, BASE), make_traces(what, 10 * BASE)
        commands = {name: words + (["--by", key] if key else []) for name, words in REPORTS.items()}
        for name, words in (commands | EXPORTS | {"compare": ["compare"]}).items():
            show(
                f"ten times the {what}, {name}: times the time",
                growth(words, small, large),
                most=15,
            )
        shutil.rmtree(small)
        shutil.rmtree(large)
