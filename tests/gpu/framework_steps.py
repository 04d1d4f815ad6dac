"""The steps of run.py that hold kernlap against the profilers of PyTorch and JAX."""

import gzip
import importlib.util
import json
import sys
from pathlib import Path

from step import Skipped, codes, expect, expect_timed

WORKLOAD = [sys.executable, Path(__file__).with_name("workloads.py")]


def require(step, *packages):
    if step.setup.is_stand_in:
        raise Skipped("frameworks need a GPU")
    for package in packages:
        if importlib.util.find_spec(package) is None:
            raise Skipped(f"{package} is not installed")


def kernel_durations_ns(path):
    """From a trace in Chrome's format, as torch.profiler or JAX's profiler writes it."""
    events = json.loads(gzip.decompress(path.read_bytes()))["traceEvents"]
    streams = {
        (event["pid"], event["tid"])
        for event in events
        if event.get("name") == "thread_name" and event["args"]["name"].startswith("Stream #")
    }

    def is_kernel(event):
        is_on_a_stream = (event["pid"], event.get("tid")) in streams
        is_a_transfer = event["name"].lower().startswith(("memcpy", "memset"))
        return event.get("cat") == "kernel" or (is_on_a_stream and not is_a_transfer)

    return [event["dur"] * 1000 for event in events if event.get("ph") == "X" and is_kernel(event)]


def compare_with_its_profiler(step, workload, *packages):
    require(step, *packages)
    step.run(*WORKLOAD, workload, "own", 10)
    ours = step.profile("ours", *WORKLOAD, workload, "plain", 10, options=["--cuda-profiler-api"])
    step.log_cupti(*WORKLOAD, workload, "plain", 2)
    theirs = kernel_durations_ns(step.folder / "theirs.json.gz")
    expect(theirs, "the framework's own profiler saw no kernel")
    expect_timed(ours, len(theirs))
    ratio = sum(row["total_ns"] for row in ours["kernels"]) / sum(theirs)
    expect(abs(ratio - 1) <= 0.02, f"kernlap's total is {ratio:.3f} of the framework's")
    imported = step.run(step.kernlap, "report", "theirs.json.gz", "--format", "json")
    expect_timed(json.loads(imported), len(theirs))
    files = {Path(site["file"] or "").name for site in ours["call_sites"]}
    expect("workloads.py" in files, f"no call site lies in the workload, only in {files}")
    return f"{len(theirs)} kernels, {ratio:.3f} of its total"


def pytorch_eager(step):
    return compare_with_its_profiler(step, "eager", "torch")


def pytorch_compiled(step):
    return compare_with_its_profiler(step, "compiled", "torch", "triton")


def triton(step):
    return compare_with_its_profiler(step, "triton", "torch", "triton")


def jax(step):
    return compare_with_its_profiler(step, "jax", "jax")


def cupy(step):
    """CuPy has no profiler of kernels, but PyTorch's sees every kernel of its process."""
    return compare_with_its_profiler(step, "cupy", "cupy", "torch")


def torch_profiler_inside(step):
    """Either kernlap keeps CUPTI and has every launch, or it says from when on it has none."""
    require(step, "torch")
    report = step.profile("both", *WORKLOAD, "eager", "own", 10)
    launches, is_taken = report["launches"], "cupti_taken" in codes(report["warnings"])
    expect(launches["unfinished"] == launches["suspect"] == 0, str(launches))
    expect(is_taken or launches["timed"] == launches["seen"] > 0, f"no warning explains {launches}")
    return "torch.profiler took CUPTI" if is_taken else "kernlap kept CUPTI"


def training_cost(step):
    require(step, "torch")
    plain = [*WORKLOAD, "small", "plain", 2000]
    commands = [plain, [*step.under_kernlap("cost"), *plain], [*WORKLOAD, "small", "timed", 2000]]
    alone, ours, theirs = (float(step.run(*command).split()[-1]) for command in commands)
    return f"{ours / alone:.3f} of alone, {ours / theirs:.3f} of torch.profiler"
