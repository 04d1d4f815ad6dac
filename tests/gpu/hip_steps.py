"""The steps of run.py for an AMD GPU. They need hipcc there, to compile one kernel."""

import importlib.util
import shutil
import sys
from pathlib import Path

from framework_steps import WORKLOAD, kernel_durations_ns
from step import Skipped, codes, expect, expect_timed

HERE = Path(__file__).parent


def prepare(step):
    """Compiles the kernel. Gives the command of the workloads, and their environment."""
    command = [sys.executable, HERE / "hip_workloads.py"]
    if step.setup.is_stand_in:
        return command, {"HIP_RUNTIME": step.setup.build / "stand_ins/traced/libamdhip64.so.7"}
    if not Path("/dev/kfd").exists():
        raise Skipped("there is no AMD GPU")
    hipcc = shutil.which("hipcc") or shutil.which("/opt/rocm/bin/hipcc")
    if hipcc is None:
        raise Skipped("hipcc is not installed")
    step.run(hipcc, "--genco", HERE / "hip_spin.hip", "-o", "kernels.hsaco")
    beside_hipcc = Path(hipcc).resolve().parents[1] / "lib/libamdhip64.so"
    return command, {"HIP_RUNTIME": beside_hipcc if beside_hipcc.exists() else beside_hipcc.name}


def profile_workload(step, *words):
    command, env = prepare(step)
    return step.profile(words[0], *command, *words, env=env)


def hip_known_kernel(step):
    command, env = prepare(step)
    by_events_ns = int(step.run(*step.under_kernlap("known"), *command, "known", env=env))
    report = step.report("known")
    expect_timed(report, 21)
    (row,) = report["kernels"]
    ratio = (row["total_ns"] - row["max_ns"]) / by_events_ns
    expect(abs(ratio - 1) <= 0.02, f"kernlap's total is {ratio:.3f} of the events'")
    expect(not report["warnings"], f"there are warnings: {codes(report['warnings'])}")
    return f"{ratio:.3f} of the events' time, on {report['devices'][0]['name']}"


def hip_streams_overlap(step):
    report = profile_workload(step, "streams")
    expect_timed(report, 2)
    busy_ns, total_ns = report["devices"][0]["busy_ns"], report["kernels"][0]["total_ns"]
    expect(busy_ns < 0.9 * total_ns, "the kernels of two streams do not overlap")


def hip_graph_replays(step):
    expect_timed(profile_workload(step, "graphs"), 15)


def hip_transfers(step):
    names = {row["name"] for row in profile_workload(step, "transfers")["transfers"]}
    expect(names == {"copy to device", "copy to host", "memset"}, f"the transfers are {names}")


def hip_refused_launch(step):
    command, env = prepare(step)
    alone = step.run(*command, "refused", env=env)
    recorded = step.run(*step.under_kernlap("refused"), *command, "refused", env=env)
    expect(alone == recorded, f"the program's errors were {alone}, and became {recorded}")
    launches = step.report("refused")["launches"]
    expect((launches["timed"], launches["failed"]) == (1, 1), f"the launches are {launches}")


def hip_many_launches(step):
    count = 2000 if step.setup.is_stand_in else 1_000_000
    expect_timed(profile_workload(step, "many", count), count)


def hip_pytorch(step):
    if step.setup.is_stand_in or not Path("/dev/kfd").exists():
        raise Skipped("it needs an AMD GPU")
    if importlib.util.find_spec("torch") is None:
        raise Skipped("torch is not installed")
    # No flag bounds a HIP recording, so the warm-up is taken off through a second, shorter run.
    step.run(*WORKLOAD, "eager", "own", 10)
    theirs = kernel_durations_ns(step.folder / "theirs.json.gz")
    longer, shorter = (
        step.profile(f"steps{count}", *WORKLOAD, "eager", "unbounded", count)["launches"]["timed"]
        for count in (20, 10)
    )
    expect(longer - shorter == len(theirs), f"{longer - shorter} kernels, not {len(theirs)}")
    return f"{len(theirs)} kernels"


STEPS = [
    hip_known_kernel,
    hip_streams_overlap,
    hip_graph_replays,
    hip_transfers,
    hip_refused_launch,
    hip_many_launches,
    hip_pytorch,
]
