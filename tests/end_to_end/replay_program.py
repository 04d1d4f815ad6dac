"""Plays the kernels of a PyTorch or Nsight Systems trace through the CUPTI stand-in.

usage: replay_program.py TRACE

It reads the trace without kernlap, so that a mistake of kernlap's reader does not come back.
"""

import ctypes
import gzip
import json
import sqlite3
import sys
import time
from collections import defaultdict
from decimal import Decimal
from pathlib import Path


class Kernel(ctypes.Structure):
    """The ReplayedKernel of tests/drivers/scripted_replay.cpp."""

    _fields_ = (
        ("name", ctypes.c_void_p),
        ("start_ns", ctypes.c_uint64),
        ("end_ns", ctypes.c_uint64),
        ("device", ctypes.c_uint64),
        ("others", ctypes.c_uint64 * 9),
    )


def nsight_kernels(path):
    """Each row is the call, the name, and then the numbers of a Kernel."""
    return sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True).execute(
        """SELECT globalPid || ' ' || correlationId, value, start, end, deviceId, streamId,
                  registersPerThread, staticSharedMemory + dynamicSharedMemory,
                  gridX, gridY, gridZ, blockX, blockY, blockZ
           FROM CUPTI_ACTIVITY_KIND_KERNEL JOIN StringIds ON id = demangledName"""
    )


def pytorch_kernels(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as text:
        trace = json.load(text, parse_float=Decimal)
    for event in trace["traceEvents"] if isinstance(trace, dict) else trace:
        if event.get("cat", "").lower() == "kernel" and event["ph"] == "X":
            details = event["args"]
            start_ns = int(event["ts"] * 1000)
            yield (
                *(details["correlation"], event["name"]),
                *(start_ns, start_ns + int(event["dur"] * 1000)),
                *(details[key] for key in ("device", "stream", "registers per thread")),
                *(details["shared memory"], *details["grid"], *details["block"]),
            )


def replay(rows):
    driver = ctypes.CDLL("libcuda.so.1")
    assert driver.cuInit(0) == 0
    for device in (1, 0):
        context = ctypes.c_void_p()
        driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), device)
        driver.cuCtxPushCurrent_v2(context)
    # CUPTI's names outlive the interpreter, which may end before the last records are read.
    strdup = ctypes.CDLL(None).strdup
    strdup.restype = ctypes.c_void_p
    names = {name: strdup(name.encode()) for name in {row[1] for row in rows}}
    devices = sorted({row[4] for row in rows})
    # Every call must have been made before its kernel starts.
    head_start_ns = 200_000_000 + 200_000 * len(rows)
    shift_ns = time.time_ns() + head_start_ns - rows[0][2]
    by_call = defaultdict(list)
    for call, name, start_ns, end_ns, device, *others in rows:
        times = (start_ns + shift_ns, end_ns + shift_ns)
        by_call[call].append(Kernel(names[name], *times, devices.index(device), tuple(others)))
    for kernels in by_call.values():
        driver.scripted_replay((Kernel * len(kernels))(*kernels), ctypes.c_size_t(len(kernels)))
    time.sleep(max(0, max(row[3] for row in rows) + shift_ns - time.time_ns()) / 1e9 + 0.01)


if __name__ == "__main__":
    trace_path = Path(sys.argv[1])
    read = nsight_kernels if trace_path.suffix == ".sqlite" else pytorch_kernels
    replay(sorted(read(trace_path), key=lambda row: row[2]))
