"""The installed Python package, with real PyOpenCL. scripts/test.sh python runs this."""

import asyncio
import csv
import multiprocessing
import os
import re
import subprocess
import sys
import threading
import time
from pathlib import Path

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

    loaded = kernlap.load(tmp_path / "r.klap")
    text = subprocess.check_output(
        [COMMAND, "export", tmp_path, "--format", "csv", "-o", "-"], text=True
    )
    rows = list(csv.DictReader(text.splitlines()))
    assert list(loaded) == list(rows[0])
    for name, column in loaded.items():
        assert ["" if it is None else str(it) for it in column.tolist()] == [
            row[name] for row in rows
        ]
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
    with pytest.raises(ZeroDivisionError):
        kernlap.bench(lambda: 1 / 0)
    for misuse in (
        lambda: kernlap.mark(7),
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


@pytest.mark.parametrize(
    ("library", "prefix", "attribute", "modules"),
    [
        ("libcuda.so.1", "cu", "cuda_stream", {}),
        ("libcuda.so.1", "cu", "ptr", {}),
        ("libamdhip64.so.7", "hip", "cuda_stream", "{'torch': Of(version=Of(hip='6'))}"),
        ("libamdhip64.so.7", "hip", "ptr", "{'cupy.cuda.runtime': Of(is_hip=True)}"),
    ],
)
def test_streams_shaped_as_pytorchs_and_cupys_are_timed(library, prefix, attribute, modules):
    """On the stand-in drivers, where a memset of n bytes takes n nanoseconds."""
    if not (STAND_INS / library).exists():
        pytest.skip(f"there is no stand-in for {library}")
    program = f"""
import kernlap, sys
from ctypes import CDLL, byref, c_size_t, c_void_p
from types import SimpleNamespace as Of
sys.modules |= {modules}
driver, handle = CDLL("{library}"), c_void_p()
if "{prefix}" == "cu":
    driver.cuInit(0)
    driver.cuDevicePrimaryCtxRetain(byref(handle), 0)
    driver.cuCtxPushCurrent_v2(handle)
driver.{prefix}StreamCreate(byref(handle), 0)
stream = Of({attribute}=handle.value, synchronize=None)
with kernlap.Timer("fill", stream) as timer:
    start = kernlap.mark(stream)
    driver.{"cuMemsetD8Async" if prefix == "cu" else "hipMemsetAsync"}(None, 0, c_size_t(50_000_000), handle)
    end = kernlap.mark(stream)
assert timer.elapsed_ns >= end - start > 49_999_000
"""
    env = os.environ | {"LD_LIBRARY_PATH": str(STAND_INS)}
    subprocess.run([sys.executable, "-c", program], env=env, check=True)


def test_the_manuals_samples(queue, launch, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[2] / "docs/python.md").read_text()
    exec(
        "".join(re.findall(r"(?ms)^```python\n(.*?)^```", page)), {"queue": queue, "launch": launch}
    )
    assert "1 seen, 1 timed" in capsys.readouterr().out
