"""Small programs of the frameworks, for framework_steps.py. Each prints the seconds of its steps.

usage: workloads.py WORKLOAD plain|own|timed STEPS

With `plain`, the steps lie between cuProfilerStart and cuProfilerStop. With `own`, the framework's
profiler records them in theirs.json.gz. With `timed` it records them, but writes nothing.
"""

import contextlib
import ctypes
import shutil
import sys
import time
from pathlib import Path


def training(width, is_compiled=False):
    """Each workload gives its step, and the function that waits for the device."""
    import torch

    torch.manual_seed(1)
    layers = [torch.nn.Linear(width, width), torch.nn.ReLU(), torch.nn.Linear(width, width)]
    model = torch.nn.Sequential(*layers).cuda()
    batch = torch.randn(width, width, device="cuda")
    optimiser = torch.optim.SGD(model.parameters(), 1e-6)
    forward = torch.compile(model, mode="reduce-overhead") if is_compiled else model

    def step():
        optimiser.zero_grad()
        forward(batch).mean().backward()
        optimiser.step()

    return step, torch.cuda.synchronize


def triton_doubling():
    import torch
    import triton

    # Triton looks the names that a kernel uses up in its module.
    global language
    import triton.language as language

    @triton.jit
    def double(data):
        places = data + language.program_id(0) * 1024 + language.arange(0, 1024)
        language.store(places, 2 * language.load(places))

    data = torch.zeros(1 << 27, device="cuda")
    return lambda: double[(len(data) // 1024,)](data), torch.cuda.synchronize


def jax_product():
    import jax

    matrix = jax.random.normal(jax.random.key(1), (4096, 4096))
    product = jax.jit(lambda it: jax.numpy.tanh(it @ it))
    return lambda: product(matrix).block_until_ready(), lambda: None


def cupy_sum():
    import cupy

    data = cupy.ones(1 << 27, dtype="float32")
    return lambda: (data * 2).sum(), cupy.cuda.Device().synchronize


WORKLOADS = {
    "eager": lambda: training(4096),
    "compiled": lambda: training(4096, is_compiled=True),
    "small": lambda: training(64),
    "triton": triton_doubling,
    "jax": jax_product,
    "cupy": cupy_sum,
}


@contextlib.contextmanager
def profiler_api():
    driver = ctypes.CDLL("libcuda.so.1")
    driver.cuProfilerStart()
    yield
    driver.cuProfilerStop()


@contextlib.contextmanager
def torch_profiler(writes):
    import torch

    torch.cuda.init()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
        yield
    if writes:
        profiler.export_chrome_trace("theirs.json.gz")


@contextlib.contextmanager
def jax_profiler():
    import jax

    with jax.profiler.trace("jax", create_perfetto_trace=True):
        yield
    shutil.copy(max(Path("jax").rglob("perfetto_trace.json.gz")), "theirs.json.gz")


def main(workload, mode, steps):
    step, wait = WORKLOADS[workload]()
    for _ in range(5):  # these compile, tune and capture graphs
        step()
    wait()
    if mode == "plain":
        profiler = profiler_api()
    elif mode == "unbounded":
        profiler = contextlib.nullcontext()
    elif workload == "jax":
        profiler = jax_profiler()
    else:
        profiler = torch_profiler(writes=mode == "own")
    with profiler:
        began = time.perf_counter()
        for _ in range(int(steps)):
            step()
        wait()
        print(time.perf_counter() - began)


if __name__ == "__main__":
    main(*sys.argv[1:])
