"""Holds kernlap to exact figures of real traces, which an independent reader has worked out.

KERNLAP_TEST_TRACES names a folder with such traces and a TRUTH.tsv. That table has a row for each
file, with its path in the column `file`, and a dash where a figure is unknown.
"""

import csv
import json
import os
from functools import cache
from pathlib import Path

import pytest
from harness import kernlap
from replay import assert_replay_equals_import

FOLDER = Path(os.environ["KERNLAP_TEST_TRACES"])
with (FOLDER / "TRUTH.tsv").open(newline="") as table:
    TRUTH = {row["file"]: row for row in csv.DictReader(table, delimiter="\t")}


@cache
def report_of(path):
    return json.loads(kernlap("report", path, "--format", "json", "--top", "0").stdout)


def figures_of(report):
    """By the names of TRUTH.tsv's columns."""

    def total(rows, field):
        return sum(row[field] or 0 for row in rows)

    kernels, devices = report["kernels"], report["devices"]
    copies = [row for row in report["transfers"] if row["name"] != "memset"]
    fills = [row for row in report["transfers"] if row["name"] == "memset"]
    return {
        "kernels": total(kernels, "timed"),
        "kernel_ns": total(kernels, "total_ns"),
        "names": len({row["name"] for row in kernels}),
        "copies": total(copies, "timed"),
        "copy_ns": total(copies, "total_ns"),
        "copy_bytes": total(copies, "bytes"),
        "fills": total(fills, "timed"),
        "busy_ns": total(devices, "busy_ns"),
        "compute_ns": total(devices, "compute_ns"),
        "comm_ns": total(devices, "communication_ns"),
        "exposed_comm_ns": total(devices, "exposed_communication_ns"),
    }


@pytest.mark.parametrize("file", TRUTH)
def test_counts_and_times_are_exact(file):
    report = report_of(FOLDER / file)
    truth = TRUTH[file]
    figures = {name: figure for name, figure in figures_of(report).items() if truth[name] != "-"}
    assert figures == {name: int(truth[name]) for name in figures}
    assert report["complete"]
    assert report["launches"]["seen"] == report["launches"]["timed"]
    # A copy between the host and a GPU belongs to the GPU, where the table may count a CPU too.
    if truth["span_ns"] != "-" and int(truth["kernels"]):
        assert len(report["devices"]) == int(truth["devices"])
        assert sum(device["active_ns"] for device in report["devices"]) == int(truth["span_ns"])


@pytest.mark.parametrize("file", [file for file, row in TRUTH.items() if row["linked"] != "-"])
def test_every_kernel_whose_launch_is_in_the_file_has_it(file, tmp_path):
    kernlap("export", FOLDER / file, "-o", tmp_path / "events.csv")
    with (tmp_path / "events.csv").open(newline="") as events:
        kernels = [row for row in csv.DictReader(events) if row["kind"] == "kernel"]
    linked = sum(row["call_begin_ns"] != "" for row in kernels)
    assert linked == int(TRUTH[file]["linked"])
    warnings = {warning["code"] for warning in report_of(FOLDER / file)["warnings"]}
    assert ("kernels_without_launch" in warnings) == (linked < len(kernels))


@pytest.mark.parametrize("file", TRUTH)
def test_a_converted_trace_gives_the_same_report(file, tmp_path):
    kernlap("import", FOLDER / file, "-o", tmp_path / "converted.klap")
    converted, direct = report_of(tmp_path / "converted.klap"), report_of(FOLDER / file)
    assert {**converted, "runs": None} == {**direct, "runs": None}


def largest_that_can_be_replayed(ending):
    """A replay takes as long as the trace, and the stand-in has two devices."""
    files = [
        file
        for file, row in TRUTH.items()
        if file.endswith(ending)
        and row["linked"] != "-"
        and int(row["span_ns"]) < 10**9
        and int(row["devices"]) <= 2
        and not file.startswith("xla")
    ]
    return max(files, key=lambda file: int(TRUTH[file]["names"]) * int(TRUTH[file]["kernels"]))


@pytest.mark.parametrize("ending", [".json.gz", ".sqlite"], ids=["pytorch", "nsight"])
def test_a_replay_under_kernlap_run_equals_the_import(ending, tmp_path):
    assert_replay_equals_import(FOLDER / largest_that_can_be_replayed(ending), tmp_path)
