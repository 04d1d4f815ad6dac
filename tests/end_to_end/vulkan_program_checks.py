"""ffmpeg, llama.cpp and wgpu on lavapipe, held against the driver's own trace.

KERNLAP_TEST_VULKAN_PROGRAMS names a conda environment with llama.cpp, wgpu-py and gguf.
"""

import os
from pathlib import Path

import pytest
from harness import ROOT, execute, require
from vulkan_drivers import LAVAPIPE

SCRIPTS = ROOT / "tests/backends/vulkan"
TOOLS = Path(os.environ["KERNLAP_TEST_VULKAN_PROGRAMS"]) / "bin"
ENV = LAVAPIPE | {"GGML_VK_VISIBLE_DEVICES": 0, "WGPU_BACKEND_TYPE": "Vulkan"}


def ffmpeg():
    filters = "format=rgba,hwupload,gblur_vulkan,scale_vulkan=32:24,hwdownload,format=rgba"
    device = "-nostdin -init_hw_device vulkan=v:0 -filter_hw_device v"
    source = "-f lavfi -i testsrc=s=64x48:r=10:d=1"
    return [require("ffmpeg"), *f"{device} {source} -vf {filters} -f framemd5 -".split()]


def wgpu():
    return [TOOLS / "python", SCRIPTS / "wgpu_script.py"]


def llama():
    made = execute(TOOLS / "python", SCRIPTS / "make_tiny_llama.py", "tiny.gguf")
    assert made.returncode == 0, made.stderr
    # Its output is made of timings, so only the part that is not can be compared.
    bench = f"{TOOLS}/llama-bench -m tiny.gguf -p 0 -n 2 -r 1 -ngl 99 -t 1 --no-warmup -o json"
    return ["bash", "-c", f"set -o pipefail; {bench} | grep -E 'n_gen|backends|model_n_params'"]


@pytest.mark.parametrize(("program", "least_names"), [(ffmpeg, 3), (wgpu, 2), (llama, 5)])
def test_the_counts_are_the_drivers_and_the_output_is_as_alone(profile, program, least_names):
    command = program()
    alone = execute(*command, env=ENV | {"GALLIUM_TRACE": "driver.xml"})
    assert (alone.returncode, alone.stdout != "") == (0, True), alone.stderr
    dispatches = Path("driver.xml").read_bytes().count(b"method='launch_grid'")

    run = profile(*command, env=ENV)
    assert run.stdout == alone.stdout
    assert run.trace.launches == {"timed": dispatches}
    names = [row["name"] for row in run.trace.report["kernels"]]
    assert len(set(names) - {"main"}) == len(names) >= least_names
