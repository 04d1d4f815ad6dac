#!/usr/bin/env python3
"""Runs benchmarks, and prints each figure beside its target. It ends with 1 if one is missed.

usage: benchmarks/run.py [NAME...]

Without a name it runs all but `stress`, `tuning` and `vulkan_llama`. KERNLAP_CLILOADER names an
installed cliloader of Intel's OpenCL Intercept Layer, to be timed in the same run.
"""

import os
import sys
import tempfile

import comparing
import hip_and_kokkos
import importing
import predictions
import reading
import scaling
import stacks
import stress
import tools
import tuning
import verdicts
import vulkan_costs

import capture

USUAL = [
    capture.launch,
    capture.pocl,
    capture.memory,
    capture.library,
    capture.cuda,
    hip_and_kokkos.hip,
    hip_and_kokkos.kokkos,
    vulkan_costs.vulkan_dispatch,
    vulkan_costs.vulkan_memory,
    stacks.stacks,
    stacks.host_samples,
    stacks.naming,
    reading.outputs,
    reading.page,
    reading.window,
    importing.pytorch,
    scaling.tenfold,
    verdicts.harness,
    verdicts.findings,
    predictions.predictions,
    verdicts.itself,
    verdicts.neighbour,
    verdicts.slower,
    comparing.repetitions,
    comparing.nvbench,
    comparing.harness_files,
    comparing.harness_runs,
    comparing.noisy_runs,
]
STRESS = [stress.kills, stress.scale, stress.ranks]
BY_NAME = {part.__name__: [part] for part in USUAL + STRESS} | {"stress": STRESS}
BY_NAME["vulkan_llama"] = [vulkan_costs.vulkan_llama]
BY_NAME["tuning"] = [tuning.tuning]

if unknown := set(sys.argv[1:]) - BY_NAME.keys():
    sys.exit(f"there is no {', '.join(unknown)}; choose from {', '.join(BY_NAME)}")
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    for part in [it for name in sys.argv[1:] for it in BY_NAME[name]] or USUAL:
        part()
sys.exit(1 if tools.missed else 0)
