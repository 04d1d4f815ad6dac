"""How fast a PyTorch trace is read, and in how much memory, beside the time to unpack it.

KERNLAP_PYTORCH_TRACE names a real .json.gz file to use in place of a made one. KERNLAP_HTA_PYTHON
names a Python that has Holistic Trace Analysis, to be timed in the same run.
"""

import gzip
import os
import random
import re
import shutil
import sys
from pathlib import Path

from tools import KERNLAP, execute, in_turns, report_of, show

TRACE = Path("one/trace.json.gz")
TENFOLD = Path("tenfold.json.gz")


def made_trace() -> str:
    """A training run in the layout that PyTorch writes, with 19,000 kernels in about 54 MB."""
    chance = random.Random(1)
    parts: list[str] = []

    def add(category: str, name: str, start_us: int, duration_us: int, details: str) -> None:
        pid, tid = (0, 7) if category == "kernel" else (4711, 4711)
        parts.append(
            f'  {{\n    "ph": "X", "cat": "{category}", "name": "{name}", "pid": {pid}, '
            f'"tid": {tid},\n    "ts": {1_700_000_000_000_000 + start_us}, "dur": {duration_us},\n'
            f'    "args": {{\n      "External id": {len(parts)}, {details}\n    }}\n  }}'
        )

    for index in range(19_000):
        at = 90 * index
        if index % 1900 == 0:
            add("user_annotation", f"ProfilerStep#{index // 1900}", at, 90 * 1900, '"Ev Idx": 0')
        kind = chance.randrange(50)
        shapes = f'"Input Dims": {[[32, 64 + kind, 56, 56]] * 4}, "Input type": ["float"]'
        for depth in range(5):
            add("cpu_op", f"aten::op{kind}_{depth}", at + depth, 60 - 2 * depth, shapes)
        add("cuda_runtime", "cudaGetDevice", at + 6, 1, f'"correlation": {2 * index + 1}')
        link = f'"correlation": {2 * index + 2}'
        add("cuda_runtime", "cudaLaunchKernel", at + 8, chance.randrange(5, 20), link)
        name = f"void kernel{kind}<{'at::native::Functor<float, 4>, ' * 15}int>(float*)"
        launch = '"device": 0, "stream": 7, "grid": [784, 1, 1], "block": [128, 1, 1]'
        add("kernel", name, at + 30, chance.randrange(1, 80), f"{link}, {launch}")
    return '{\n  "schemaVersion": 1,\n  "traceEvents": [\n' + ",\n".join(parts) + "\n  ]\n}\n"


def write_tenfold(text: str) -> None:
    """Repeats the events ten times, each time later and with correlation ids of their own."""
    begin = text.index("[", text.index('"traceEvents"')) + 1
    end = text.rindex("}", 0, text.rindex("]")) + 1
    # Every third piece is a key, and the number that belongs to it follows.
    pieces = re.split(r'("ts": *|"correlation": *)(\d+)', text[begin:end])
    keys, numbers = pieces[1::3], [int(number) for number in pieces[2::3]]
    times = [number for key, number in zip(keys, numbers, strict=True) if "ts" in key]
    length_us = max(times) - min(times) + 10**5
    steps = [length_us if "ts" in key else 10**8 for key in keys]
    with gzip.open(TENFOLD, "wt", compresslevel=6) as file:
        file.write(text[:begin])
        for copy in range(10):
            pieces[2::3] = [str(at + copy * step) for at, step in zip(numbers, steps, strict=True)]
            file.write(("," if copy else "") + "".join(pieces))
        file.write(text[end:])


def prepare() -> float:
    """Writes both files, and returns the MiB of JSON in the smaller."""
    TRACE.parent.mkdir()
    if real := os.environ.get("KERNLAP_PYTORCH_TRACE"):
        shutil.copyfile(real, TRACE)
    else:
        TRACE.write_bytes(gzip.compress(made_trace().encode(), compresslevel=6))
    text = gzip.decompress(TRACE.read_bytes()).decode()
    write_tenfold(text)
    return len(text) / 2**20


def measure(json_mib: float) -> None:
    if report_of(TENFOLD)["launches"]["timed"] != 10 * report_of(TRACE)["launches"]["timed"]:
        sys.exit("the tenfold trace does not give ten times the kernels")
    seconds = in_turns(
        5,
        {
            "gzip": lambda: execute("sh", "-c", f"gzip -dc {TRACE} >/dev/null").seconds,
            "report": lambda: execute(KERNLAP, "report", TRACE).seconds,
        },
    )
    name = f"PyTorch, {json_mib:.0f} MiB of JSON"
    show(f"{name}: seconds to report", seconds["report"])
    show(f"{name}: that over gzip -dc", seconds["report"] / seconds["gzip"], most=2)
    show(f"{name}: MiB", execute(KERNLAP, "report", TRACE).peak_mib, most=max(64, json_mib / 10))
    large = min((execute(KERNLAP, "report", TENFOLD) for _ in range(2)), key=lambda it: it.seconds)
    show("ten times as much: time over that of one", large.seconds / seconds["report"], most=12)
    show("ten times as much: MiB", large.peak_mib, most=max(64, json_mib))
    if python := os.environ.get("KERNLAP_HTA_PYTHON"):
        load = f"from hta.trace_analysis import TraceAnalysis as A; A(trace_dir='{TRACE.parent}')"
        peer = execute(python, "-c", load)
        show("Holistic Trace Analysis: time over kernlap's", peer.seconds / seconds["report"])
        show("Holistic Trace Analysis: MiB", peer.peak_mib)


def pytorch() -> None:
    measure(prepare())
