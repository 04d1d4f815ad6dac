"""The kit for a machine with a GPU, as far as it runs without one."""

import re
import sys
from pathlib import Path

import pytest
from harness import BUILD, ROOT, execute

RUN = [sys.executable, ROOT / "tests/gpu/run.py"]
needs_the_stand_in = pytest.mark.skipif(
    not (BUILD / "bin/scripted_cuda_checks").exists(), reason="built without the headers of CUDA 13"
)


def results_of(text):
    return {
        step: result for result, step in re.findall(r"(?m)^(passed|failed|skipped) +(\w+)", text)
    }


@needs_the_stand_in
def test_the_steps_pass_on_the_stand_in_and_keep_their_evidence():
    result = execute(*RUN, BUILD, "--stand-in", "--evidence", "kept")
    assert result.returncode == 0, result.stdout
    results = results_of(result.stdout)
    assert (results["blocking_reads"], results["pytorch_eager"]) == ("passed", "skipped")
    assert "spin" in Path("kept/known_kernel/known.txt").read_text()
    (log,) = Path("kept/known_kernel").glob("cupti.log.*")
    assert log.read_text().count("\trecord\t10\t") == 100


@needs_the_stand_in
@pytest.mark.parametrize(
    ("env", "options", "remark"),
    [
        ({"SCRIPTED": "drop=7"}, ["--only", "graph_replays"], "15 launches should be timed"),
        ({}, ["--only", "pageable_memory", "--command-limit", "1"], "took more than 1 s"),
        ({}, ["--only", "jax"], "Nothing has passed on a device"),
    ],
)
def test_a_wrong_count_a_hang_or_no_step_at_all_fails_the_run(env, options, remark):
    result = execute(*RUN, BUILD, "--stand-in", "--evidence", "kept", *options, env=env)
    assert (result.returncode, remark in result.stdout) == (1, True), result.stdout


def test_a_probe_that_cannot_load_fails_the_run():
    Path("broken/bin").mkdir(parents=True)
    Path("broken/bin/cuda_checks").write_text("#!/bin/sh\nexit 127\n")
    Path("broken/bin/cuda_checks").chmod(0o755)
    result = execute(*RUN, "broken")
    assert (result.returncode, results_of(result.stdout)["probe"]) == (1, "failed")


def test_the_packed_kit_loads_elsewhere_and_fails_where_nothing_ran():
    if Path("/dev/nvidiactl").exists():
        pytest.skip("this machine has a GPU")
    packed = execute(ROOT / "scripts/gpu_kit.sh", "kit.tar.gz", env={"KERNLAP_BUILD_DIR": BUILD})
    assert packed.returncode == 0, packed.stderr
    assert execute("tar", "xf", "kit.tar.gz").returncode == 0
    assert str(BUILD) not in execute("ldd", "kernlap-gpu-kit/lib/libkernlap.so").stdout
    result = execute("kernlap-gpu-kit/run")
    assert (result.returncode, "Nothing has passed" in result.stdout) == (1, True), result.stdout
    if (BUILD / "bin/cuda_checks").exists():
        results = results_of(result.stdout)
        assert (results["libraries_load"], results["probe"]) == ("passed", "skipped")
