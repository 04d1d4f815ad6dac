"""The installed Python package, with real PyOpenCL. scripts/test.sh python runs this."""

import asyncio
import csv
import json
import multiprocessing
import os
import re
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import kernlap
import numpy
import pyopencl as cl
import pytest

COMMAND = Path(sys.executable).parent / "kernlap"
STAND_INS = Path(__file__).parents[2] / "build/dev/stand_ins"
SOURCE = (
    "kernel void spin(global float* x) { for (int i = 0; i < 2000000; ++i) *x = *x * .9f + 1; }"
)


@pytest.fixture(scope="module")
def queue():
    context = cl.create_some_context(interactive=False)
    return cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)


@pytest.fixture(scope="module")
def launch(queue):
    kernel = cl.Program(queue.context, SOURCE).build().spin
    data = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=numpy.ones(1, "f"))
    kernel(queue, (1,), None, data).wait()
    return lambda **more: kernel(queue, (1,), None, data, **more)


def load_and_compare_with_export(path):
    loaded = kernlap.load(path)
    text = subprocess.check_output(
        [COMMAND, "export", path, "--format", "csv", "-o", "-"], text=True
    )
    rows = list(csv.DictReader(text.splitlines()))
    assert list(loaded) == list(rows[0])
    for name, column in loaded.items():
        assert ["" if it is None else str(it) for it in column.tolist()] == [
            row[name] for row in rows
        ]
    return loaded


def test_a_recording_has_the_blocks_kernels_in_their_zones(launch, tmp_path):
    step = kernlap.zone("step")(launch)
    launch().wait()
    with kernlap.record(tmp_path / "r.klap") as recording, kernlap.zone("<epoch>"):
        events = [step() for _ in range(3)]
        kernlap.counter("loss", 0.5)
    summary = recording.summary()
    assert summary["kernels"][0]["total_ns"] == sum(
        it.profile.end - it.profile.start for it in events
    )
    assert "&lt;epoch&gt;" in summary._repr_html_()
    assert kernlap.summarize(tmp_path)["kernels"] == summary["kernels"]

    loaded = load_and_compare_with_export(tmp_path / "r.klap")
    frame = loaded.to_pandas()
    assert list(frame[frame.kind == "kernel"]["range"]) == ["<epoch>/step"] * 3
    assert loaded.to_arrow()["duration_ns"].to_pylist() == loaded["duration_ns"].tolist()


def test_markers_timers_and_the_harness_agree_with_the_event(queue, launch):
    with kernlap.Timer("spin", queue) as timer:
        start, event, end = kernlap.mark(queue), launch(), kernlap.mark(queue)
    assert timer.elapsed_ns >= end - start >= event.profile.end - event.profile.start > 0
    events = []
    result = kernlap.bench(lambda: events.append(launch()), queue, time_limit=0.2)
    own = [it.profile.end - it.profile.start for it in events]
    assert min(own) <= result.median_ns <= max(own)
    assert kernlap.bench(lambda: time.sleep(0.001), time_limit=0.1).median_ns >= 1e6


def test_a_wait_releases_the_gil(queue, launch):
    gate = cl.UserEvent(queue.context)
    launch(wait_for=[gate])
    marker = kernlap.mark(queue)
    assert not marker.ready()
    threading.Timer(0.1, gate.set_status, [cl.command_execution_status.COMPLETE]).start()
    marker.synchronize()
    assert marker.ready()


def test_stage_profiles_and_a_timer_as_decorator():
    profile = kernlap.StageProfile("k", "d", ["a", "b"])
    assert [profile.start(), profile.done("a", 5), profile.done("b", 7), profile.done("b")] == [
        True
    ] * 3 + [False]
    assert (profile.count, profile.cumulative_ns(), profile.last_ns("b")) == (1, 12, 7)
    timer = kernlap.Timer()
    timer(time.sleep)(0.01)
    assert timer.seconds >= 0.01


def test_errors_become_exceptions(queue):
    with pytest.raises(kernlap.Error, match="CL_QUEUE_PROFILING_ENABLE"):
        kernlap.mark(cl.CommandQueue(queue.context))
    with pytest.raises(kernlap.Error, match="cannot open"):
        kernlap.load("none.klap")
    with pytest.raises(kernlap.Error, match="negative time"):
        kernlap.StageProfile("k", "negative").done("execute", -1)
    with pytest.raises(ZeroDivisionError):
        kernlap.bench(lambda: 1 / 0)
    for misuse in (
        lambda: kernlap.mark(7),
        lambda: kernlap.start_of(queue),
        lambda: kernlap.zone(7),
        lambda: kernlap.zone("z")(asyncio.sleep),
    ):
        with pytest.raises(TypeError):
            misuse()


def test_the_command_profiles_a_real_program(tmp_path):
    program = "clFFT-client -c -x 64 -y 64 -p 10".split()
    subprocess.run([COMMAND, "run", "-q", "--", *program], cwd=tmp_path, check=True)
    assert kernlap.summarize(tmp_path)["launches"]["timed"] == 44


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_the_command_records_a_pool_of_workers(tmp_path, method):
    (tmp_path / "pool.py").write_text(
        f"""import kernlap, multiprocessing, pyopencl as cl
@kernlap.zone("task")
def task(_):
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    cl.Program(queue.context, "kernel void k() {{}}").build().k(queue, (1,), None).wait()
if __name__ == "__main__":
    with multiprocessing.get_context("{method}").Pool(2) as pool: pool.map(task, range(6))"""
    )
    subprocess.run(
        [COMMAND, "run", "-q", "--", sys.executable, "pool.py"], cwd=tmp_path, check=True
    )
    (zone,) = kernlap.summarize(tmp_path)["ranges"]
    assert (zone["timed"], zone["launches"]) == (6, 6)


def output_of(program, *launcher):
    """Runs Python in a new process that finds the stand-in drivers, and has no agent set up yet."""
    set_by_import = ("OPENCL_LAYERS", "KERNLAP_OPENCL_LAYERS", "CUDA_INJECTION64_PATH")
    env = {name: value for name, value in os.environ.items() if name not in set_by_import}
    env |= {"LD_LIBRARY_PATH": str(STAND_INS), "KERNLAP_CUPTI": str(STAND_INS / "libcuda.so.1")}
    command = [*launcher, sys.executable, "-c", program]
    return subprocess.check_output(command, env=env, text=True, timeout=120)


START_OPENCL = f"""
import pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
kernel = cl.Program(context, "{SOURCE}").build().spin
data = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)
launch = lambda: kernel(queue, (1,), None, data)
"""

# On the stand-in drivers, a memset of n bytes takes n nanoseconds.
START_CUDA = """
from ctypes import CDLL, byref, c_size_t, c_void_p
driver = CDLL("libcuda.so.1")
driver.cuInit(0)
def choose(device):
    context = c_void_p()
    driver.cuDevicePrimaryCtxRetain(byref(context), device)
    driver.cuCtxPushCurrent_v2(context)
def chosen():
    device = c_size_t()
    driver.cuCtxGetDevice(byref(device))
    return device.value
create_stream, fill = driver.cuStreamCreate, driver.cuMemsetD8Async
choose(0)
launch = lambda: driver.cuLaunchKernel(b"k", 1, 1, 1, 1, 1, 1, 1000, None, None, None)
"""

START_HIP = """
from ctypes import CDLL, byref, c_size_t, c_void_p
driver = CDLL("libamdhip64.so.7")
choose = driver.hipSetDevice
def chosen():
    device = c_size_t()
    driver.hipGetDevice(byref(device))
    return device.value
create_stream, fill = driver.hipStreamCreate, driver.hipMemsetAsync
"""

PRINT_RECORDING = """
with kernlap.record() as recording:
    launch()
summary = recording.summary()
print(json.dumps([summary["launches"]["timed"], {it["code"]: it["message"] for it in summary["warnings"]}]))
"""


@pytest.mark.parametrize(
    ("load", "start", "code"),
    [
        ("import pyopencl", START_OPENCL, "opencl_started_early"),
        ("import ctypes; ctypes.CDLL('libcuda.so.1')", START_CUDA, "cuda_started_early"),
    ],
    ids=["opencl", "cuda"],
)
def test_only_an_import_after_the_drivers_start_gives_the_warning(load, start, code):
    timed, warnings = json.loads(output_of(f"{start}\nimport json, kernlap\n{PRINT_RECORDING}"))
    assert timed == 0
    assert "order of imports" in warnings[code]
    in_time = output_of(f"{load}\nimport json, kernlap\n{start}\n{PRINT_RECORDING}")
    timed, warnings = json.loads(in_time)
    assert timed == 1
    assert code not in warnings


def test_the_import_loads_no_vendors_library_and_no_agent():
    maps = output_of("import kernlap; print(open('/proc/self/maps').read())")
    files = {Path(line.split()[-1]).name for line in maps.splitlines() if "/" in line}
    assert any(name.startswith("libkernlap.so") for name in files)
    assert [name for name in files if re.search("(?i)opencl|cuda|cupti|hip|nvtx", name)] == []


def test_a_timer_on_a_queue_that_is_never_read_is_in_the_trace(tmp_path):
    program = f"""{START_OPENCL}
import kernlap
with kernlap.Timer("block", queue):
    first = launch()
second = kernlap.Timer("function", queue)(launch)()
second.wait()
print(*(it.profile.end - it.profile.start for it in (first, second)))
"""
    kernels_ns = output_of(program, COMMAND, "run", "-q", "-o", tmp_path / "t.klap", "--").split()
    counters = {row["name"]: row for row in kernlap.summarize(tmp_path)["counters"]}
    for label, kernel_ns in zip(("block", "function"), kernels_ns, strict=True):
        assert counters[f"{label} (ns)"]["count"] == 1
        assert counters[f"{label} (ns)"]["last"] >= int(kernel_ns)


def test_filtered_kernels_and_pauses_are_no_events(tmp_path):
    program = f"""{START_OPENCL}
import kernlap
launch().wait()
kernlap.pause()
kernlap.resume()
with kernlap.zone("kept"):
    launch().wait()
    kernlap.counter("loss", 0.5)
"""
    output_of(program, COMMAND, "run", "-q", "-o", tmp_path / "t.klap", "--zone", "kept", "--")
    loaded = load_and_compare_with_export(tmp_path / "t.klap")
    assert sorted(loaded["kind"]) == ["counter", "kernel", "range", "wait"]
    assert loaded["value"].compressed().tolist() == [0.5]


def test_a_commands_own_event_gives_its_time(launch):
    first, second = launch(), launch()
    assert kernlap.end_of(second) - kernlap.start_of(first) == (
        second.profile.end - first.profile.start
    )


TORCH_ON_ROCM = "{'torch': Of(version=Of(hip='6'))}"
CUPY_ON_ROCM = "{'cupy.cuda.runtime': Of(is_hip=True)}"
# Each is a stream of device 1. Where an attribute holds 0xBAD, another must take its place.
STREAMS = {
    "cuda.core": "Of(__cuda_stream__=lambda: (0, handle), device=Of(device_id=1))",
    "torch.cuda.Stream": "Of(__cuda_stream__=lambda: (0, handle), native_handle=0xBAD, device_index=1)",
    "torch.Stream": "Of(native_handle=handle, cuda_stream=0xBAD, device=Of(type='cuda', index=1))",
    "older torch": "Of(cuda_stream=handle, device_index=1)",
    "cupy": "Of(__cuda_stream__=lambda: (0, handle), ptr=0xBAD, synchronize=None, device_id=1)",
    "older cupy": "Of(ptr=handle, synchronize=None, device_id=1)",
}


@pytest.mark.parametrize(
    ("start", "modules", "shape"),
    [pytest.param(START_CUDA, {}, shape, id=shape) for shape in STREAMS]
    + [
        pytest.param(
            START_HIP,
            TORCH_ON_ROCM if "torch" in shape else CUPY_ON_ROCM,
            shape,
            id=f"{shape} on ROCm",
        )
        for shape in STREAMS
        if shape != "cuda.core"
    ],
)
def test_a_stream_and_a_default_stream_are_timed_on_their_own_device(start, modules, shape):
    program = f"""
import kernlap, sys
from types import SimpleNamespace as Of
sys.modules |= {modules}
{start}
def work(ms):
    choose(1)
    fill(None, 0, c_size_t(ms * 1_000_000), c_void_p(handle))
    choose(0)
created = c_void_p()
choose(1)
create_stream(byref(created), 0)
for handle in (created.value, 0):
    stream = {STREAMS[shape]}
    work(200)  # so that the markers stand exactly around the next work
    with kernlap.Timer("fill", stream) as timer:
        start = kernlap.mark(stream)
        work(5)
        end = kernlap.mark(stream)
    print(timer.elapsed_ns, end - start, chosen())
"""
    assert output_of(program) == "5000000 5000000 0\n" * 2


def test_a_stream_that_kernlap_cannot_time_is_refused():
    with pytest.raises(TypeError, match="not version 1"):
        kernlap.mark(SimpleNamespace(__cuda_stream__=lambda: (1, 0)))
    with pytest.raises(TypeError, match="not of 'xpu'"):
        kernlap.mark(SimpleNamespace(native_handle=7, device=SimpleNamespace(type="xpu")))


def test_the_manuals_samples(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[2] / "docs/python.md").read_text()
    exec("".join(re.findall(r"(?ms)^```python\n(.*?)^```", page)), {})
    printed = capsys.readouterr().out
    assert "100 seen, 100 timed" in printed
    assert "1 seen, 1 timed" in printed
