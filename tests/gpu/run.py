#!/usr/bin/env python3
"""The checks and measurements that need an NVIDIA or an AMD GPU.

It needs only Python, and the bin and lib folders of a build, which may come from another machine.
Each step passes, fails or is skipped, and leaves its log, traces and tables in a folder of the
evidence. The run fails if a step has failed, or if none has passed on a device.
"""

import argparse
import sys
import time
import traceback
from pathlib import Path

import cuda_steps as cuda
import framework_steps as frameworks
import hip_steps as hip
import tuning_steps as tuning
import vulkan_steps as vulkan
from step import Failed, Setup, Skipped, Step

PREPARATION = [cuda.compile_programs, cuda.libraries_load, cuda.probe]
# The most telling come first, in case the time runs out. Latency stamps may hang, so they are last.
ON_THE_DEVICE = [
    cuda.doctor,
    cuda.known_kernel,
    cuda.streams_overlap,
    cuda.graph_replays,
    cuda.pageable_memory,
    frameworks.pytorch_eager,
    frameworks.pytorch_compiled,
    frameworks.triton,
    frameworks.jax,
    frameworks.cupy,
    cuda.many_launches,
    cuda.blocking_reads,
    cuda.device_reset,
    cuda.killed,
    frameworks.torch_profiler_inside,
    cuda.carried_cupti,
    cuda.cost,
    frameworks.training_cost,
    cuda.timers_and_markers,
    cuda.late_recorder,
    cuda.kernel_instrument,
    cuda.harness,
    tuning.tuning,
    tuning.tuning_faults,
    cuda.opencl,
    vulkan.vulkan_counts,
    vulkan.vulkan_queues,
    vulkan.vulkan_times,
    vulkan.vulkan_overlap,
    vulkan.vulkan_cost,
    *hip.STEPS,
    cuda.latency_stamps,
]


def parse_arguments():
    names = [step.__name__ for step in ON_THE_DEVICE]
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("build", nargs="?", type=Path, default=Path("build/dev"))
    add("--evidence", type=Path, help="where it is kept; BUILD/evidence by default")
    add("--only", nargs="+", choices=names, default=names, metavar="STEP", help=", ".join(names))
    add("--command-limit", type=float, default=180, metavar="SECONDS", help="for each command")
    add("--limit", type=float, default=1500, metavar="SECONDS", help="for the whole run")
    add("--stand-in", action="store_true", help="try the steps on the tests' stand-in for CUDA")
    return parser.parse_args()


def attempt(function, setup, folder):
    """Gives the step's result, and a remark."""
    # The probe is for CUDA. The steps for HIP look for their own device.
    if function in ON_THE_DEVICE and function not in hip.STEPS and not setup.has_device:
        return "skipped", "the probe reached no device"
    if time.monotonic() > setup.deadline:
        return "failed", "the time for the whole run was up"
    try:
        return "passed", function(Step(setup, folder)) or ""
    except Skipped as reason:
        return "skipped", str(reason)
    except Failed as reason:
        return "failed", str(reason)
    except Exception:  # a fault in one step must not cost the others their turn
        return "failed", traceback.format_exc()


def main():
    arguments = parse_arguments()
    build = arguments.build.resolve()
    evidence = (arguments.evidence or build / "evidence").resolve()
    evidence.mkdir(parents=True, exist_ok=True)
    setup = Setup(
        build=build,
        checks=build / "bin" / ("scripted_cuda_checks" if arguments.stand_in else "cuda_checks"),
        is_stand_in=arguments.stand_in,
        command_limit_s=arguments.command_limit,
        deadline=time.monotonic() + arguments.limit,
    )
    if arguments.stand_in:
        driver = build / "stand_ins/libcuda.so.1"
        setup.env = {"LD_LIBRARY_PATH": driver.parent, "KERNLAP_CUPTI": driver}

    def say(line):
        print(line, flush=True)
        with open(evidence / "results.txt", "a") as results_file:
            print(line, file=results_file)

    results = {}
    for function in PREPARATION + [it for it in ON_THE_DEVICE if it.__name__ in arguments.only]:
        results[function], remark = attempt(function, setup, evidence / function.__name__)
        say(f"{results[function]:8}{function.__name__:23}{remark}".rstrip())
    outcomes = list(results.values())
    say(", ".join(f"{outcomes.count(it)} {it}" for it in ("passed", "failed", "skipped")))
    say(f"The evidence is in {evidence}")
    if not any(results.get(function) == "passed" for function in ON_THE_DEVICE):
        say("Nothing has passed on a device.")
        return 1
    return 1 if "failed" in outcomes else 0


if __name__ == "__main__":
    sys.exit(main())
