#!/usr/bin/env python3
"""The tests and benchmarks that need an NVIDIA GPU: tests/gpu/run.py [BUILD_DIR]

It needs only Python, and the bin and lib folders of a build, which may come from another machine.
"""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD = Path(sys.argv.pop(1) if len(sys.argv) > 1 else "build/dev").resolve()
CHECKS, KERNLAP = BUILD / "bin/cuda_checks", BUILD / "bin/kernlap"
PROFILE = [KERNLAP, "run", "-q", "-o", "t.klap", "--"]
MS = 1_000_000
TORCH = """
import contextlib, sys, time, torch
profiler = torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA])
model, x = torch.nn.Sequential(torch.nn.Linear(64, 64), torch.nn.ReLU()).cuda(), torch.ones(8, 64).cuda()
optimiser = torch.optim.SGD(model.parameters(), 0.1)
def step(): optimiser.zero_grad(); model(x).sum().backward(); optimiser.step()
step(); torch.cuda.synchronize(); torch.cuda.profiler.start()
with profiler if sys.argv[1] == "torch" else contextlib.nullcontext():
    began = time.perf_counter()
    for _ in range(int(sys.argv[2])): step()
    torch.cuda.synchronize(); seconds = time.perf_counter() - began
events = profiler.events() if sys.argv[1] == "torch" else []
print(seconds, sum(it.device_type.name == "CUDA" and not it.name.startswith("Mem") for it in events))
"""


def output(*command, **env):
    words = list(map(str, command))
    return subprocess.run(words, env=os.environ | env, stdout=subprocess.PIPE, text=True).stdout


def report(*program, options=()):
    if program:
        output(*PROFILE[:-1], *options, "--", *program)
    return json.loads(output(KERNLAP, "report", "t.klap", "--format", "json"))


def least_seconds(*variants):
    rounds = [[float(variant().split()[0]) for variant in variants] for _ in range(5)]
    return [min(times) for times in zip(*rounds, strict=True)]


@unittest.skipIf(subprocess.run([CHECKS, "probe"]).returncode, "there is no CUDA device")
class OnHardware(unittest.TestCase):
    def test_timers_and_markers(self):
        timer, forwards, backwards, was_ready = map(int, output(CHECKS, "timers").split())
        assert 10 * MS <= forwards <= timer < 10.2 * MS
        assert (backwards, was_ready) == (-forwards, 0)

    def test_a_kernel_of_known_length_even_if_killed(self):
        for name in ("known", "killed"):
            (row,) = report(CHECKS, name)["kernels"]
            assert (row["name"], row["count"], row["timed"]) == (
                "spin(unsigned long long)",
                100,
                100,
            )
            assert 0.99 * MS < row["median_ns"] < 1.02 * MS

    def test_streams_still_overlap(self):
        assert 100 * MS <= report(CHECKS, "streams")["time"]["kernels_ns"] < 130 * MS

    def test_each_replay_of_a_graph(self):
        launches = report(CHECKS, "graph")["launches"]
        assert launches["seen"] == launches["timed"] == 15

    def test_pageable_memory_and_its_cure(self):
        fault, cure = report(CHECKS, "pageable"), report(CHECKS, "pinned")
        codes = [[finding["code"] for finding in it["findings"]] for it in (fault, cure)]
        assert ["pageable_memory" in it for it in codes] == [True, False]

    def test_the_harness(self):
        rows = json.loads(output(BUILD / "bin/example_bench_cuda", "--format", "json"))[
            "benchmarks"
        ]
        assert all(0 < row["real_time"] < row["host_ns"] for row in rows)

    @unittest.skipUnless(importlib.util.find_spec("torch"), "PyTorch is not installed")
    def test_a_training_step_has_torch_profilers_count(self):
        theirs = int(output(sys.executable, "-c", TORCH, "torch", 3).split()[1])
        ours = report(sys.executable, "-c", TORCH, "ours", 3, options=["--cuda-profiler-api"])
        assert ours["launches"]["timed"] == theirs > 0


def benchmark():
    bare = {"CUDA_INJECTION64_PATH": str(BUILD / "lib/libbare_cupti_client.so")}
    for what, loop, env, target in (
        ("a bare CUPTI client", [200_000, 0], bare, 1.05),
        ("alone", [5000, 100_000], {}, 1.01),
    ):
        command = [CHECKS, "loop", *loop]
        theirs, ours = least_seconds(
            lambda c=command, e=env: output(*c, **e), lambda c=command: output(*PROFILE, *c)
        )
        print(f"kernels of {loop[1]} ns, against {what}: {ours / theirs:.3f} (at most {target})")
    if importlib.util.find_spec("torch"):
        train = [sys.executable, "-c", TORCH]
        theirs, ours = (
            float(output(*it, 2000).split()[0])
            for it in ([*train, "torch"], [*PROFILE, *train, "ours"])
        )
        print(f"training, against torch.profiler: {ours / theirs:.3f} (below 1)")


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    result = unittest.main(exit=False, verbosity=2).result
    if len(result.skipped) < result.testsRun:
        benchmark()
sys.exit(0 if result.wasSuccessful() else 1)
