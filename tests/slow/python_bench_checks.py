"""Benchmarks, instruments and tuning in the installed Python package, with real PyOpenCL."""

import threading
import time

import kernlap
import numpy
import pyopencl as cl
import pytest

SPIN = "kernel void spin(global float* x, int n) { for (int i = 0; i < n; ++i) *x = *x * .9f + 1; }"
SCALE = """
kernel void scale(global const float* x, global float* y, float gain) {
  y[get_global_id(0)] = x[get_global_id(0)] * (MODE == 1 ? 1 : gain);
}"""


@pytest.fixture(scope="module")
def context():
    return cl.create_some_context(interactive=False)


@pytest.fixture(scope="module")
def program(context):
    return cl.Program(context, SPIN).build()


@pytest.fixture
def make_launcher(context, program):
    def make():
        queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
        kernel = cl.Kernel(program, "spin")
        data = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=numpy.ones(1, "f"))
        return queue, lambda n: kernel(queue, (1, 1), (1, 1), data, numpy.int32(n))

    return make


def test_the_kernels_of_another_thread_on_another_queue_are_left_out(make_launcher):
    queue, launch = make_launcher()
    _, launch_elsewhere = make_launcher()
    own_events = []

    def call():
        own_events.append(launch(100_000))
        stranger = threading.Thread(target=lambda: launch_elsewhere(1_000_000).wait())
        stranger.start()
        stranger.join()

    result = kernlap.bench(call, queue, time_limit=0.1)
    own_times = {event.profile.end - event.profile.start for event in own_events}
    assert set(result.rows[0]["samples_ns"]) <= own_times
    assert "other threads made" in " ".join(result.rows[0]["notes"])


def test_axes_keep_their_values_and_give_a_throughput():
    result = kernlap.bench(
        time.sleep,
        axes={"ms": [1, 20]},
        setup=lambda ms: ms / 1000,
        bytes=lambda ms: ms * 100,
        instruments=["wall_clock"],
        time_limit=0.05,
    )
    assert [(row["name"], row["axes"]) for row in result.rows] == [
        ("sleep/ms:1", {"ms": 1}),
        ("sleep/ms:20", {"ms": 20}),
    ]
    slow = result.rows[1]
    assert slow["real_time"] >= 20e6
    assert slow["bytes_per_second"] == pytest.approx(2000 / slow["real_time"] * 1e9)
    assert slow["measurements"][0].value >= 20e6
    with pytest.raises(ValueError, match="2 rows"):
        _ = result.median_ns


def test_work_sizes_are_numbers_in_launches_and_in_loaded_events(make_launcher, tmp_path):
    _, launch = make_launcher()
    with kernlap.record(tmp_path / "t.klap"), kernlap.Instruments("kernels") as instruments:
        event = launch(1000)
    (seen,) = instruments.launches()
    assert (seen.name, seen.global_size, seen.local_size) == ("spin", (1, 1), (1, 1))
    assert seen.duration_ns == event.profile.end - event.profile.start
    assert [it.value for it in instruments.totals()] == [seen.duration_ns, 1]
    events = kernlap.load(tmp_path / "t.klap")
    assert events.global_sizes()[events["kind"] == "kernel"].tolist() == [[1, 1, None]]
    with pytest.raises(kernlap.Error, match="no instrument 'speed'"):
        kernlap.Instruments("speed")


def test_tune_checks_variants_against_an_array(tmp_path):
    source = tmp_path / "scale.cl"
    source.write_text(SCALE)
    x = numpy.arange(256.0)
    settings = {"defines": {"MODE": [1, 0]}, "arguments": {"x": x, "gain": 3}, "time_limit": 0.01}
    result = kernlap.tune(
        source, global_size=256, local_size=64, reference={"y": 3 * x}, **settings
    )
    assert (result.defines, result.global_size, result.local_size) == ({"MODE": 0}, (256,), (64,))
    assert "y[1] is 1 instead of 3" in result.failures["scale/MODE:1/global:256/local:64"]
    with pytest.raises(kernlap.Error, match="'m' is not a number"):
        kernlap.tune(source, global_size=("m", 2), **settings)
