"""What waited for what, as a trace records it."""

import textwrap

import pytest
from harness import BUILD, POCL, cl_script, execute, scripted
from test_cuda import DRIVER, cuda  # noqa: F401

on_both_drivers = pytest.mark.parametrize("env", [POCL, scripted()], ids=["pocl", "scripted"])
with_cuda = pytest.mark.skipif(not DRIVER.exists(), reason="built without the headers of CUDA 13")

OPENCL_PRELUDE = """
a, b, c = (new_kernel(name) for name in "abc")
def point(kind, on, *after):
    event = c_void_p()
    waits = array(c_void_p, *after) if after else None
    do(f"Enqueue{kind}WithWaitList", on, len(after), waits, byref(event))
    return event
"""

CUDA_PRELUDE = """
def record(stream):
    event = c_void_p(); cu.cuEventCreate(byref(event), 0); cu.cuEventRecord(event, stream); return event
"""


def dependencies_in(run):
    listing = execute(BUILD / "bin/list_dependencies", run.trace.path)
    assert listing.returncode == 0, listing.stderr
    return listing.stdout.splitlines()


@pytest.fixture
def opencl(profile):
    def run(text, env, **more):
        script = cl_script(OPENCL_PRELUDE + textwrap.dedent(text))
        return dependencies_in(profile(*script, env=env, **more))

    return run


@on_both_drivers
def test_a_wait_list_and_the_hosts_waits_name_what_they_waited_for(opencl, env):
    text = """
        other, unused = new_queue(), new_queue()
        first = launch(a, event=True)
        finish()
        wait(launch(b, on=other, after=first, event=True))
        finish(other); finish(unused)
    """
    assert opencl(text, env) == [
        "queue clFinish 1",
        "queue clFinish 2",
        "wait_list b a",
        "host_wait clWaitForEvents b",
    ]


@on_both_drivers
def test_markers_and_barriers_link_queues_that_run_in_order(opencl, env):
    text = """
        other = new_queue()
        launch(a); launch(b, on=other)
        point("Barrier", other, point("Marker", queue))
        do("Flush", queue)
        last = launch(c, count=2, on=other, event=True)
        wait(point("Marker", queue, last))
    """
    assert opencl(text, env) == [
        "barrier point1 a",
        "barrier point1 b",
        "barrier c point1",
        "marker point2 c",
        "marker point2 a",
        "host_wait clWaitForEvents point2",
    ]


@on_both_drivers
def test_out_of_order_a_barrier_waits_for_all_before_it_and_holds_up_all_after_it(opencl, env):
    text = """
        loose = new_queue(OUT_OF_ORDER)
        launch(a, on=loose); launch(b, on=loose)
        point("Barrier", loose)
        launch(c, count=2, on=loose)
        finish(loose)
    """
    assert opencl(text, env) == [
        "queue clFinish 2",
        "barrier point1 a",
        "barrier point1 b",
        "barrier c point1",
        "barrier c point1",
        "host_wait clFinish point1",
    ]


def test_the_new_event_may_overwrite_the_wait_list(opencl):
    text = """
        event = launch(a, event=True)
        do("EnqueueNDRangeKernel", queue, b, 1, None, sizes(1), None, 1, byref(event), byref(event))
        wait(event)
    """
    assert opencl(text, scripted()) == ["wait_list b a", "host_wait clWaitForEvents b"]


def test_an_event_stands_for_its_command_until_its_last_release(opencl):
    text = """
        old = launch(a, event=True)
        do("RetainEvent", old); do("ReleaseEvent", old)
        wait(old)
        do("ReleaseEvent", old)
        gates = [user_event() for _ in range(100)]
        (gate,) = (gate for gate in gates if gate.value == old.value)
        do("SetUserEventStatus", gate, 0)
        launch(b, after=gate); wait(gate)
    """
    assert opencl(text, scripted()) == ["host_wait clWaitForEvents a"]


def test_dependencies_are_kept_under_a_cap_on_the_size_and_within_it(profile):
    text = """
        event = None
        for _ in range(COUNT): event = launch(a, after=event, event=True)
        wait(event)
    """
    for count, is_whole in ((10, True), (20_000, False)):
        script = cl_script(OPENCL_PRELUDE + textwrap.dedent(text.replace("COUNT", str(count))))
        run = profile(*script, env=scripted(), options=["--max-size", "16K"])
        assert run.trace.path.stat().st_size <= 16 << 10
        assert (len(dependencies_in(run)) == count) == is_whole


@with_cuda
def test_a_cuda_event_links_two_streams(cuda):  # noqa: F811
    text = """
        one, two = new_stream(), new_stream()
        launch("a", stream=one); event = record(one); launch("later", stream=one)
        launch("b", stream=two); cu.cuStreamWaitEvent(two, event, 0)
        launch("c", stream=two); launch("d", stream=two)
        cu.cuEventSynchronize(event); cu.cuStreamSynchronize(two)
    """
    assert dependencies_in(cuda(CUDA_PRELUDE + textwrap.dedent(text))) == [
        "event point1 a",
        "barrier point1 b",
        "barrier c point1",
        "host_wait cuEventSynchronize a",
        "host_wait cuStreamSynchronize d",
    ]


@with_cuda
def test_a_wait_for_a_cuda_context_names_the_new_work_of_its_own_streams(cuda):  # noqa: F811
    text = """
        stream = new_stream()
        launch("a"); cu.cuMemsetD8Async(0, 0, c_int64(8), stream)
        use(1); launch("elsewhere"); use(0)
        sync(); launch("b"); sync(); sync()
    """
    assert sorted(dependencies_in(cuda(text))) == [
        "host_wait cuCtxSynchronize a",
        "host_wait cuCtxSynchronize b",
        "host_wait cuCtxSynchronize memset",
    ]


@with_cuda
def test_an_event_in_a_captured_graph_stands_for_no_call(cuda):  # noqa: F811
    text = """
        stream = new_stream()
        launch("a", stream=stream); event = record(stream)
        cu.cuStreamBeginCapture_v2(stream, 0)
        launch("node", stream=stream); cu.cuEventRecord(event, stream)
        cu.cuStreamEndCapture(stream, None)
        cu.cuEventSynchronize(event); cu.cuStreamSynchronize(stream)
    """
    run = cuda(CUDA_PRELUDE + textwrap.dedent(text))
    assert dependencies_in(run) == ["host_wait cuStreamSynchronize a"]
