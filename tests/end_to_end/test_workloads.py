"""Real programs give the same output under kernlap, and the counts of PoCL's own trace."""

import re
import sys
from collections import Counter
from pathlib import Path

import pytest
from harness import POCL, execute, require

PYOPENCL = """
import numpy, pyopencl as cl, pyopencl.array as arrays
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
values = arrays.to_device(queue, numpy.arange(1000, dtype=numpy.float32))
for _ in range(5):
    values = values + values
print(values.get()[7])
"""
WORKLOADS = {
    "clpeak": "clpeak -p 0 -d 0 --kernel-latency".split(),
    "clblast": ["clblast_test_xaxpy", "-q"],
    "clfft": "clFFT-client -c -x 64 -y 64 -p 10".split(),
    "ffmpeg": "ffmpeg -nostdin -v error -init_hw_device opencl=ocl:0.0 -filter_hw_device ocl "
    "-f lavfi -i testsrc=size=320x240:rate=10:duration=1 -vf format=yuv420p,hwupload,"
    "avgblur_opencl=3,sobel_opencl,hwdownload,format=yuv420p -f framemd5 -".split(),
    "pyopencl": [sys.executable, "-c", PYOPENCL],
}


def pocl_counts(log):
    rows = (line.split(" | ") for line in Path(log).read_text().splitlines())
    finished = (row for row in rows if row[4:6] == ["ndrange_kernel", "complete"])
    return dict(Counter(row[7].removeprefix("name=") for row in finished))


def without_timings(text):
    return re.sub(r"(?m)^.*(latency|Execution|Gflops).*$", "", text)


@pytest.mark.parametrize("name", WORKLOADS)
def test_same_output_and_pocls_own_counts_with_a_cold_and_a_warm_cache(profile, tmp_path, name):
    command = WORKLOADS[name]
    require(command[0])
    env = POCL | {"POCL_CACHE_DIR": tmp_path / "cache", "XDG_CACHE_HOME": tmp_path}
    outputs = []
    for cache in ("cold", "warm"):
        log = tmp_path / f"{cache}.log"
        run = profile(*command, env=env | {"POCL_TRACING": "text", "POCL_TRACING_OPT": log})
        assert run.trace.counts == pocl_counts(log) != {}
        assert set(run.trace.launches) == {"timed"}
        assert len(run.trace.report["runs"][0]["processes"]) == 1  # not the driver's linker
        outputs.append(without_timings(run.stdout))
    alone = execute(*command, env=env)
    assert alone.returncode == 0
    assert outputs == [without_timings(alone.stdout)] * 2
