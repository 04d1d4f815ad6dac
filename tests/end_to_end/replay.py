"""Compares the two ways by which a trace's kernels can reach kernlap: as a file, and from CUPTI."""

import csv
import sys
from collections import Counter
from pathlib import Path

import pytest
from harness import BUILD, kernlap, scripted

DRIVER = BUILD / "stand_ins" / "libcuda.so.1"
FIELDS = ("name", "duration_ns", "global_size", "local_size", "registers", "shared_bytes", "status")


def kernels_of(trace, folder):
    kernlap("export", trace, "-o", folder / "events.csv")
    with (folder / "events.csv").open(newline="") as events:
        return [row for row in csv.DictReader(events) if row["kind"] == "kernel"]


def starts_ns(kernels):
    starts = sorted(int(row["start_ns"]) for row in kernels)
    return [start - starts[0] for start in starts]


def assert_replay_equals_import(trace, folder):
    if not DRIVER.exists():
        pytest.skip("built without the headers of CUDA 13")
    program = [sys.executable, "-S", Path(__file__).with_name("replay_program.py"), trace]
    env = scripted() | {"LD_LIBRARY_PATH": DRIVER.parent, "KERNLAP_CUPTI": DRIVER}
    kernlap("run", "-q", "-o", folder / "replayed.klap", "--", *program, env=env)
    replayed, imported = kernels_of(folder / "replayed.klap", folder), kernels_of(trace, folder)
    assert imported
    tallies = [
        Counter(tuple(row[field] for field in FIELDS) for row in rows)
        for rows in (replayed, imported)
    ]
    assert tallies[0] == tallies[1]
    # The agent carries each buffer of stamps from the wall clock to the monotonic one by itself.
    assert starts_ns(replayed) == pytest.approx(starts_ns(imported), abs=100_000)
