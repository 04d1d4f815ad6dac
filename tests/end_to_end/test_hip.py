"""HIP and ROCTX on their stand-ins. hip_runtime_checks.py has the real runtimes."""

import json
import re
import shutil
import sys

import pytest
from harness import BUILD, MS, ROOT, Trace, execute, kernlap
from hip_harness import (
    ANNOTATIONS,
    PROGRAMS,
    TRACED,
    calls_of,
    check_annotations,
    hip_script,
    profile_beside_alone,
    stand_in,
)

ROCM_5_7, ROCM_7_2, UNKNOWN = 50_731_921, 70_253_211, 80_000_000
LIBRARY_CHECKS = BUILD / "bin/hip_library_checks"


@pytest.fixture
def hip(profile):
    def run(text, options=(), status=0, **settings):
        return profile(*hip_script(text), env=stand_in(**settings), options=options, status=status)

    return run


def check_call_site(trace):
    """Of the five launches in hip_program.cpp."""
    lines = (ROOT / "tests/backends/hip/hip_program.cpp").read_text().splitlines()
    (line,) = (number for number, text in enumerate(lines, 1) if text.endswith("// the call site"))
    (site,) = (row for row in trace.report["call_sites"] if row["kernel"].startswith("scale"))
    assert (site["function"], site["line"]) == ("main", line)


def duration_of(row):
    return row["end_ns"] - row["start_ns"]


@pytest.mark.parametrize(("way", "version"), [("linked", ROCM_5_7), ("late", ROCM_7_2)])
def test_a_program_is_recorded_whole_and_gets_its_own_errors(profile, way, version):
    trace = profile_beside_alone(profile, PROGRAMS[way], env=stand_in(version=version)).trace
    assert trace.launches == {"timed": 5, "failed": 1}
    row = trace.kernel("scale(float*, int)")
    assert (row["backend"], row["total_ns"]) == ("hip", 5 * 20_000)
    first = trace.rows("kernel")[0]
    assert (first["global_size"], first["local_size"]) == ("256x2x3", "64x1x3")
    (copy,) = trace.rows("transfer")
    assert (copy["name"], copy["bytes"], duration_of(copy)) == ("copy to device", 4096, 4096)
    assert [row["name"] for row in trace.rows("wait")] == ["hipDeviceSynchronize"]
    assert {"hipMalloc": 1, "hipFree": 1, "hipLaunchKernel": 5}.items() <= calls_of(trace).items()
    check_call_site(trace)
    assert trace.warnings == {"failed"}


def test_a_runtime_in_a_wheel_is_recorded_beside_the_systems(hip, tmp_path):
    bundled = shutil.copy(TRACED / "libamdhip64.so.7", tmp_path / "libamdhip64-1a2b.so")
    run = hip(f"""
        import hip_api
        launch(kernel('system')); sync()
        hip_api.hip = CDLL({str(bundled)!r})
        launch(kernel('wheel')); sync()
    """)
    assert (run.trace.counts, run.trace.warnings) == ({"system": 1, "wheel": 1}, set())


def test_streams_devices_and_transfers(hip):
    trace = hip("""
        load_module()
        one, two = new_stream(), new_stream()
        launch(kernel('a'), 50_000_000, one); launch(kernel('b'), 50_000_000, two)
        hip.hipMemsetAsync(None, 0, c_size_t(300), one)
        hip.hipMemcpyAsync(None, None, c_size_t(200), TO_HOST, one)
        hip.hipMemcpyAsync(None, None, c_size_t(100), ON_DEVICE, one)
        hip.hipMemcpyAsync(None, None, c_size_t(0), ON_DEVICE, one)
        sync(); hip.hipSetDevice(1)
        hip.hipExtModuleLaunchKernel(kernel('__amd_rocclr_fillBufferAligned'), 640, 1, 1, 64, 1, 1,
                                     c_size_t(0), None, pointer(pointer(c_uint64(7))))
        sync()
    """).trace
    first, second, fill = trace.rows("kernel")
    assert first["queue_id"] != second["queue_id"]
    assert second["start_ns"] < first["end_ns"]
    assert (fill["name"], fill["global_size"]) == ("__amd_rocclr_fillBufferAligned", "640x1x1")
    devices = {row["name"]: row["compute_units"] for row in trace.report["devices"]}
    assert devices == {"Scripted MI300X": 304, "Scripted W7900": 48}
    transfers = [(row["name"], row["bytes"]) for row in trace.rows("transfer")]
    assert transfers == [("memset", 300), ("copy to host", 200), ("copy on device", 100)]
    assert [row["name"] for row in trace.rows("build")] == ["hipModuleLoad"]
    assert trace.warnings == set()


def test_allocations_have_their_sizes(hip):
    trace = hip("""
        first = allocate(1000); second = allocate(500); hip.hipFree(first); allocate(100)
        hip.hipMalloc(byref(c_void_p()), c_size_t(1 << 40))
    """).trace
    calls = [(row["name"], row["status"]) for row in trace.rows("call")]
    assert calls.count(("hipMalloc", "timed")) == 3
    assert calls.count(("hipMalloc", "failed")) == 1
    (memory,) = trace.report["memory"]
    assert memory["peak_bytes"] == 1500


@pytest.mark.parametrize("version", [ROCM_5_7, ROCM_7_2])
def test_a_graph_counts_when_it_runs_and_not_when_it_is_captured(hip, version):
    text = """
        stream = new_stream()
        graph = graph_of(stream, lambda: [launch(kernel(name), 700, stream) for name in 'aab'])
        for _ in range(4): hip.hipGraphLaunch(graph, stream)
        launch(kernel('too wide'), block=(2048, 1, 1)); sync()
    """
    trace = hip(text, version=version).trace
    assert trace.launches == {"timed": 12, "failed": 1}
    assert trace.kernel("a")["total_ns"] == 8 * 700
    assert {row["call"] for row in trace.rows("kernel", "b")} == {"hipGraphLaunch"}


def test_a_kernel_that_nothing_waited_for_is_unfinished(hip):
    trace = hip("launch(kernel('done')); sync(); launch(kernel('late')); os._exit(0)").trace
    assert [(row["name"], row["status"]) for row in trace.rows("kernel")] == [
        ("done", "timed"),
        ("late", "unfinished"),
    ]


def test_threads_keep_their_launches_apart(hip):
    trace = hip("""
        import threading
        def work(number):
            function, stream = kernel(f'k{number}'), new_stream()
            for _ in range(600): launch(function, 10, stream, grid=(number, 1, 1))
        threads = [threading.Thread(target=work, args=(it,)) for it in (1, 2, 3)]
        [it.start() for it in threads]; [it.join() for it in threads]; sync()
    """).trace
    assert trace.launches == {"timed": 1800}
    sizes = {(row["name"], row["global_size"]) for row in trace.rows("kernel")}
    assert sizes == {("k1", "64x1x1"), ("k2", "128x1x1"), ("k3", "192x1x1")}


def test_a_wait_for_another_streams_event_is_a_dependency(hip):
    trace = hip("""
        one, two = new_stream(), new_stream()
        launch(kernel('a'), 1000, one)
        hip.hipStreamWaitEvent(two, event_on(one), 0)
        launch(kernel('b'), 1000, two)
        hip.hipStreamSynchronize(two); sync()
    """).trace
    listed = execute(BUILD / "bin/list_dependencies", trace.path).stdout
    assert set(listed.splitlines()) == {
        "event point1 a",
        "barrier b point1",
        "host_wait hipStreamSynchronize b",
        "host_wait hipDeviceSynchronize a",
        "host_wait hipDeviceSynchronize b",
    }


def test_rccl_is_communication(hip):
    trace = hip("""
        launch(kernel('ncclDevKernel_Generic'), 3000); launch(kernel('rccl_main_kernel'), 2000)
        launch(kernel('gemm'), 700); sync()
    """).trace
    (device,) = trace.report["devices"]
    assert (device["communication_ns"], device["compute_ns"]) == (5000, 700)


def test_an_unknown_version_keeps_the_kernels_and_says_what_is_missing(profile):
    trace = profile_beside_alone(profile, PROGRAMS["late"], env=stand_in(version=UNKNOWN)).trace
    assert trace.kernel("scale(float*, int)")["total_ns"] == 5 * 20_000
    assert (trace.rows("wait"), trace.warnings) == ([], {"hip_version"})


def test_records_of_unknown_kinds_are_left_out_with_a_warning(hip):
    trace = hip("""
        launch(kernel('k'))
        hip.scripted_enqueue(0, 0x7777, c_void_p(8)); hip.scripted_enqueue(1, 0x7777, None)
        hip.scripted_enqueue(0, 0x11f1, None); sync()
    """).trace
    assert (trace.counts, trace.warnings) == ({"k": 1, "(unknown)": 1}, {"hip_unknown_record"})


def test_a_runtime_that_is_unloaded_and_comes_back_is_recorded_again(hip):
    run = hip("""
        import _ctypes, hip_api
        for name in ('first', 'second'):
            launch(kernel(name)); sync()
            _ctypes.dlclose(hip_api.hip._handle)
            print('amdhip' in open('/proc/self/maps').read())
            hip_api.hip = CDLL('libamdhip64.so.7') if name == 'first' else None
    """)
    assert run.stdout == "False\nFalse\n"
    assert (run.trace.counts, run.trace.warnings) == ({"first": 1, "second": 1}, set())


OTHER_TOOL = """
seen = []
tool = CFUNCTYPE(c_int, c_uint, c_uint, c_void_p)(lambda *_: seen.append(1) or -1)
hip.hipRegisterTracerCallback(tool)
"""


def test_a_tool_that_takes_the_hook_later_is_named_and_leaves_no_idle_time(hip):
    text = "launch(kernel('seen')); sync()" + OTHER_TOOL
    text += "launch(kernel('unseen')); sync(); time.sleep(0.1); hip.hipRegisterTracerCallback(None)"
    trace = hip(text).trace
    assert (trace.counts, trace.warnings) == ({"seen": 1}, {"hip_hook_taken"})
    assert trace.report["time"]["unrecorded_ns"] >= 100 * MS


def test_a_tool_that_was_there_first_keeps_the_hook(profile):
    agent = BUILD / "lib/libkernlap_hip.so"
    text = OTHER_TOOL + f"CDLL('{agent}').kernlap_attach(); launch(kernel('k')); print(bool(seen))"
    text += "; hip.hipRegisterTracerCallback(None)"
    run = profile(*hip_script(text), env=stand_in(), options=["--no-preload"])
    assert (run.stdout, run.trace.counts) == ("True\n", {})
    assert "hip_hook_taken" in run.trace.warnings


def test_an_agent_that_cannot_be_loaded_is_reported(profile):
    broken = "KERNLAP_ATTACH=+hipFree=/no/agent.so"
    assert "agent_failed" in profile("env", broken, PROGRAMS["late"], env=stand_in()).trace.warnings


def test_roctx_ranges_are_zones(profile):
    check_annotations(profile(sys.executable, "-S", "-c", ANNOTATIONS, env=stand_in()).trace)


def test_a_kernel_is_in_its_roctx_range(hip):
    trace = hip("""
        roctx = CDLL('libroctx64.so.4')
        roctx.roctxRangePushA(b'step'); launch(kernel('k')); roctx.roctxRangePop(); sync()
    """).trace
    assert [row["range"] for row in trace.rows("kernel")] == ["step"]


def test_the_steps_of_the_gpu_kit_pass_on_the_stand_in():
    steps = [
        "hip_known_kernel",
        "hip_streams_overlap",
        "hip_graph_replays",
        "hip_transfers",
        "hip_refused_launch",
        "hip_many_launches",
    ]
    result = execute(
        sys.executable,
        ROOT / "tests/gpu/run.py",
        BUILD,
        "--stand-in",
        "--evidence",
        "kept",
        "--only",
        *steps,
    )
    assert re.findall(r"(?m)^passed +(hip_\w+)", result.stdout) == steps, result.stdout


def test_a_recorder_waits_for_its_kernels_and_leaves_the_last_error_alone():
    result = execute(LIBRARY_CHECKS, "recorder", "r.klap", env=stand_in())
    assert (result.returncode, result.stdout) == (0, "1 1\n"), result.stderr
    trace = Trace("r.klap")
    assert trace.launches == {"timed": 2, "failed": 1}
    assert trace.kernel("inside")["total_ns"] == 6 * MS


def test_a_recorder_says_that_the_runtime_came_after_it():
    assert execute(LIBRARY_CHECKS, "early_recorder", "r.klap", env=stand_in()).returncode == 0
    assert "loaded_while_recording" in Trace("r.klap").warnings


def test_the_kernel_instrument_alone_and_under_kernlap_run(profile):
    run = profile_beside_alone(profile, LIBRARY_CHECKS, "instrument", env=stand_in())
    assert (run.stdout, run.trace.warnings) == ("first 2000000 256\nsecond 5000 256\n", set())


def test_the_harness_times_kernels_and_not_the_pause_between_them():
    options = ["--time-limit", "100ms", "--format", "json"]
    result = execute(BUILD / "bin/hip_benchmarks", *options, env=stand_in())
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["benchmarks"][0]["real_time"] == 150_000


@pytest.mark.parametrize(
    ("version", "finding"),
    [(ROCM_7_2, "kernlap knows its hook"), (UNKNOWN, "calls are not recorded")],
)
def test_doctor_judges_the_version(version, finding):
    text = " ".join(kernlap("doctor", env=stand_in(version=version)).stdout.split())
    assert finding in text
    assert "device 1, Scripted W7900" in text
