"""CUDA against the stand-in driver and CUPTI, and NVTX for real."""

import re
import sys
import textwrap
from pathlib import Path

import pytest
from harness import BUILD, LAUNCHER, MS, execute, kernlap, require, scripted

STAND_INS = BUILD / "stand_ins"
DRIVER = STAND_INS / "libcuda.so.1"
pytestmark = pytest.mark.skipif(not DRIVER.exists(), reason="built without the headers of CUDA 13")

PRELUDE = f"""
import ctypes, os, sys, threading, time
from ctypes import byref, c_int64, c_void_p
cu, k, MS, names = ctypes.CDLL("libcuda.so.1"), ctypes.CDLL("{BUILD}/lib/libkernlap.so"), 10**6, dict()
def use(device):
    context = c_void_p(); cu.cuDevicePrimaryCtxRetain(byref(context), device); cu.cuCtxPushCurrent_v2(context)
def new_stream():
    stream = c_void_p(); cu.cuStreamCreate(byref(stream), 0); return stream
def launch(name="k", ns=1000, count=1, stream=None, grid=4):
    text = names.setdefault(name, name.encode())
    return [cu.cuLaunchKernel(text, grid, 2, 1, 32, 1, 1, ns, stream, None, None) for _ in range(count)][-1]
sync = cu.cuCtxSynchronize
assert cu.cuInit(0) == 0; use(0)
"""


def cuda_env(**settings):
    return scripted(**settings) | {"LD_LIBRARY_PATH": STAND_INS, "KERNLAP_CUPTI": DRIVER}


@pytest.fixture
def cuda(profile):
    def run(text, env=None, **more):
        return profile(
            sys.executable,
            "-S",
            "-c",
            PRELUDE + textwrap.dedent(text),
            env=env or cuda_env(),
            **more,
        )

    return run


def test_a_kernel_has_its_name_shape_call_zone_and_stamps(cuda):
    trace = cuda(
        'z = k.kernlap_zone_begin(b"step"); launch("_Z5saxpyIfEvPT_", 3000); k.kernlap_zone_end(z); sync()'
    ).trace
    (row,) = trace.rows("kernel")
    wanted = {
        "name": "void saxpy<float>(float*)",
        "backend": "cuda",
        "global_size": "128x2x1",
        "local_size": "32x1x1",
        "registers": "24",
        "shared_bytes": "128",
        "call": "cuLaunchKernel",
        "range": "step",
        "duration_ns": 3000,
        "tid": row["pid"],
    }
    assert {key: row[key] for key in wanted} == wanted
    assert row["call_begin_ns"] <= row["start_ns"] <= trace.rows("wait")[0]["call_end_ns"]
    assert trace.warnings == set()
    assert "saxpy<…>" in kernlap("report", trace.path, "--stages", "--include", "saxpy").stdout


def test_latency_stamps_are_off_unless_asked_for_and_a_stale_one_is_not_used(cuda):
    text = "launch(); cu.cuGraphLaunch(c_void_p(1), None); sync(); print(cu.scripted_has_latency_stamps())"
    plain = cuda(text)
    asked = cuda(text, env=cuda_env() | {"KERNLAP_CUDA_LATENCY_STAMPS": 1})
    assert (plain.stdout, asked.stdout) == ("0\n", "1\n")
    assert [row["submit_ns"] for row in plain.trace.rows("kernel")] == [None, None]
    kernel, node = asked.trace.rows("kernel")
    assert kernel["queued_ns"] <= kernel["submit_ns"] <= kernel["start_ns"]
    assert (node["queued_ns"], node["submit_ns"]) == (None, None)


@pytest.mark.parametrize(
    ("copy", "blocks"),
    [
        ("cu.cuMemcpyDtoH_v2(None, None, four)", True),
        ("cu.cuMemcpyHtoD_v2(None, b'x', four)", True),
        ("cu.cuMemcpyDtoHAsync_v2(b'pageable', None, four, None)", True),
        ("cu.cuMemcpy(None, None, four)", True),
        ("cu.cuMemcpyDtoHAsync_v2(None, None, four, None)", False),
        ("cu.cuMemcpyHtoDAsync_v2(None, b'pageable', four, None)", False),
        ("cu.cuMemcpyDtoD_v2(None, None, four)", False),
        ("cu.cuMemcpy(c_int64(1), None, four)", False),
    ],
)
def test_the_time_that_a_copy_blocks_is_a_wait(cuda, copy, blocks):
    trace = cuda(f"four = c_int64(4)\nfor _ in range(40): launch(ns=5 * MS); {copy}\nsync()").trace
    (transfer,) = trace.report["transfers"]
    assert (transfer["count"], transfer["total_ns"]) == (40, 160)
    waits = [row for row in trace.report["waits"] if row["name"] != "cuCtxSynchronize"]
    assert [row["count"] for row in waits] == ([40] if blocks else [])
    if blocks:
        calls_ns = sum(row["call_end_ns"] - row["call_begin_ns"] for row in trace.rows("transfer"))
        assert waits[0]["total_ns"] == pytest.approx(calls_ns, rel=0.01)
        assert "tiny_transfers" not in trace.findings


def test_allocations_are_calls_and_give_each_devices_peak(cuda):
    report = cuda(
        """
        address = c_int64()
        for size in (1000, 500): cu.cuMemAlloc_v2(byref(address), c_int64(size))
        cu.cuMemFree_v2(address); launch()
        use(1); cu.cuMemAlloc_v2(byref(address), c_int64(70)); launch(); sync()"""
    ).trace.report
    counts = {row["name"]: row["count"] for row in report["calls"]}
    assert (counts["cuMemAlloc"], counts["cuMemFree"], counts["cuLaunchKernel"]) == (3, 1, 2)
    memory = [(row["peak_bytes"], row["final_bytes"]) for row in report["memory"]]
    assert sorted(memory) == [(70, 70), (1500, 1000)]


def test_a_kernel_has_its_occupancy_and_its_call_site(cuda):
    report = cuda("launch(); sync()").trace.report
    # Blocks of one warp: a multiprocessor holds 32 of them, and has room for 64 warps.
    (kernel,) = report["kernels"]
    assert (kernel["occupancy"], kernel["small_grid_launches"]) == (0.5, 0)
    (site,) = [row for row in report["call_sites"] if row["kernel"] == "k"]
    assert (site["count"], site["estimated"]) == (1, False)
    assert "launch" in [frame["function"] for frame in site["stack"]]


def test_copies_memory_and_module_loading(cuda):
    report = cuda(
        """
        address = c_int64()
        for size in (1000, 500): cu.cuMemAlloc_v2(byref(address), c_int64(size))
        cu.cuMemFree_v2(address); cu.cuModuleLoadData(None, None)
        cu.cuMemcpyHtoD_v2(address, b"x", c_int64(100)); cu.cuMemcpyHtoD_v2(address, None, c_int64(200))
        cu.cuMemsetD8Async(address, 0, c_int64(300), None); sync()"""
    ).trace.report
    assert {
        row["name"]: (row["bytes"], row["total_ns"], row["direction"])
        for row in report["transfers"]
    } == {
        "copy to device (pageable)": (100, 100, "to_device"),
        "copy to device (pinned)": (200, 200, "to_device"),
        "memset": (300, 300, "on_device"),
    }
    assert [(row["max"], row["last"]) for row in report["counters"]] == [(1500, 1000)]
    builds = {row["name"]: row["total_ns"] for row in report["builds"]}
    assert (
        builds["cuModuleLoadData"]
        >= builds["just-in-time compilation"]
        == pytest.approx(2 * MS, rel=0.01)
    )


def test_pageable_copies_are_a_finding_and_pinned_ones_are_not(cuda):
    text = "for _ in range(5): cu.cuMemcpyHtoD_v2(None, {}, c_int64(100 * MS)); launch()\nsync()"
    assert "pageable_memory" in cuda(text.format("b'x'")).trace.findings
    assert "pageable_memory" not in cuda(text.format("None")).trace.findings


def test_a_graphs_kernels_count_for_each_replay_and_captured_launches_do_not(cuda):
    trace = cuda(
        """
        stream = new_stream()
        cu.cuStreamBeginCapture_v2(stream, 0); launch(count=3, stream=stream); cu.cuStreamEndCapture(stream, None)
        z = k.kernlap_zone_begin(b"replay")
        for _ in range(5): cu.cuGraphLaunch(c_void_p(3), stream)
        k.kernlap_zone_end(z); sync()"""
    ).trace
    assert (trace.counts, trace.launches) == ({"node": 15}, {"timed": 15})
    assert {(row["call"], row["range"]) for row in trace.rows("kernel")} == {
        ("cuGraphLaunch", "replay")
    }


@pytest.mark.parametrize("shuffle", [0, 1])
def test_devices_streams_and_threads_with_records_out_of_order(cuda, shuffle):
    trace = cuda(
        """
        def work(device): use(device); launch(count=6000, ns=100, stream=new_stream())
        threads = [threading.Thread(target=work, args=(n % 2,)) for n in range(4)]
        [it.start() for it in threads]; [it.join() for it in threads]; sync()""",
        env=cuda_env(shuffle=shuffle),
    ).trace
    assert sorted((row["device_id"], row["total_ns"]) for row in trace.report["kernels"]) == [
        (0, 1_200_000),
        (1, 1_200_000),
    ]
    assert len({(row["tid"], row["queue_id"]) for row in trace.rows("kernel")}) == 4


def test_two_contexts_with_the_same_stream_id_have_a_queue_each(cuda):
    text = "launch('a'); cu.cuCtxCreate_v4(byref(c_void_p()), None, 0, 0); launch('b'); sync()"
    first, second = cuda(text).trace.rows("kernel")
    assert first["device_id"] == second["device_id"]
    assert first["queue_id"] != second["queue_id"]


def test_a_symbol_of_thousands_of_characters_is_demangled(cuda):
    trace = cuda("launch('_Z4gemmI' + ('200' + 'T' * 200) * 20 + 'Evv'); sync()").trace
    assert trace.counts == {f"void gemm<{', '.join(['T' * 200] * 20)}>()": 1}


def test_both_apis_share_one_trace(cuda):
    rows = cuda(f"launch(); sync(); os.system('{LAUNCHER} count=1')").trace.rows("kernel")
    assert [row["backend"] for row in sorted(rows, key=lambda row: row["start_ns"])] == [
        "cuda",
        "opencl",
    ]


@pytest.mark.parametrize(
    ("ending", "status"), [("os.kill(os.getpid(), 9)", 137), ("sys.exit(0)", 0)]
)
def test_what_has_ended_survives_and_the_rest_is_unfinished(cuda, ending, status):
    run = cuda(
        f"launch(count=100); sync(); time.sleep(1); launch('slow', 2000 * MS, 2); {ending}",
        status=status,
    )
    assert run.trace.launches == {"timed": 100, "unfinished": 2}


def test_a_buffer_that_holds_a_running_kernel_comes_at_the_exit(cuda):
    run = cuda("launch('slow', 4000 * MS, stream=new_stream()); launch(count=9); time.sleep(0.5)")
    assert run.trace.launches == {"timed": 9, "unfinished": 1}
    assert run.trace.warnings == {"unfinished"}


def test_a_device_reset_and_a_fork_lose_and_repeat_nothing(cuda):
    text = "launch(count=5); sync()\nif os.fork() == 0: sys.exit()\nos.wait(); launch(); cu.cuDevicePrimaryCtxReset_v2(0); os._exit(0)"
    trace = cuda(text).trace
    assert trace.launches == {"timed": 6}
    assert [device["name"] for device in trace.report["devices"]] == ["Scripted CUDA GPU"]


@pytest.mark.parametrize(
    ("env", "launches", "warning"),
    [
        (cuda_env(busy=1), {}, "cupti_busy"),
        (cuda_env(version=17), {}, "cupti_version"),
        (cuda_env(kernel_bytes=128), {"dropped": 10, "failed": 1}, "cuda_records_dropped"),
        (cuda_env() | {"KERNLAP_CUPTI": "/no/such/libcupti.so"}, {}, "no_cupti"),
        (cuda_env() | {"CUDA_INJECTION64_PATH": "/no/such/tool.so"}, {}, "other_tool"),
        (cuda_env(drop=5), {"timed": 8, "dropped": 2, "failed": 1}, "cuda_records_dropped"),
        (cuda_env(zero=1), {"suspect": 10, "failed": 1}, "suspect"),
    ],
)
def test_the_program_runs_on_and_the_report_names_the_cause(cuda, env, launches, warning):
    run = cuda("print(launch(count=10), launch(grid=0)); sync()", env=env)
    assert (run.stdout, run.trace.launches) == ("0 1\n", launches)
    assert warning in run.trace.warnings


@pytest.mark.parametrize(
    ("version", "is_tested"), [(18, True), (130201, True), (130400, False), (140000, False)]
)
def test_a_newer_cupti_with_longer_and_unknown_records_is_read(cuda, version, is_tested):
    text = "launch(count=3000); cu.cuMemsetD8Async(None, 0, c_int64(300), None); sync()"
    trace = cuda(text, env=cuda_env(version=version, grow=24)).trace
    assert (trace.kernel("k")["total_ns"], trace.report["transfers"][0]["bytes"]) == (3 * MS, 300)
    assert trace.warnings == (set() if is_tested else {"cupti_untested"})


def message_of(trace, code):
    (message,) = (it["message"] for it in trace.report["warnings"] if it["code"] == code)
    return message


LOST_FROM_HALFWAY = """
launch("before", count=5); sync(); time.sleep(0.3)
{}
launch("after", count=7); sync()
{}"""


@pytest.mark.parametrize(
    ("fault", "ending", "settings", "code"),
    [
        ("cu.scripted_raise_error(1)", "", {}, "cupti_stopped"),
        ("cu.scripted_raise_error(1)", "", {"no_state": 1}, "cupti_stopped"),
        ("cu.scripted_second_client_starts(0)", "", {}, "cupti_taken"),
        ("cu.scripted_second_client_starts(0)", "time.sleep(1.5); os._exit(0)", {}, "cupti_taken"),
        ("cu.scripted_second_client_starts(1)", "time.sleep(0.3); os._exit(0)", {}, "cupti_taken"),
        (
            "cu.scripted_second_client_starts(0); cu.scripted_second_client_ends()",
            "",
            {},
            "cupti_taken",
        ),
    ],
)
def test_the_report_says_from_when_on_nothing_was_recorded(cuda, fault, ending, settings, code):
    trace = cuda(LOST_FROM_HALFWAY.format(fault, ending), env=cuda_env(**settings)).trace
    # After a fatal error CUPTI tells of no calls either, so those launches cannot be counted.
    assert trace.launches == {"timed": 5} | ({"dropped": 7} if code == "cupti_taken" else {})
    number, unit = re.search(r"from ([\d.]+) ?(m?s)", message_of(trace, code)).groups()
    since_ns = float(number) * (MS if unit == "ms" else 1000 * MS)
    assert since_ns > 300 * MS
    assert trace.report["time"]["unrecorded_ns"] > 0


def test_kernels_in_a_buffer_that_a_second_client_got_are_not_called_unfinished(cuda):
    text = "launch(ns=200 * MS, count=3); cu.scripted_second_client_starts(0); sync()"
    trace = cuda(text).trace
    assert (trace.launches, "cupti_taken" in trace.warnings) == ({"dropped": 3}, True)


@pytest.mark.parametrize("no_state", [0, 1])
def test_recording_goes_on_after_an_error_that_is_not_fatal(cuda, no_state):
    text = "launch(); sync(); cu.scripted_raise_error(0); launch(); sync()"
    trace = cuda(text, env=cuda_env(no_state=no_state)).trace
    assert (trace.launches, trace.warnings) == ({"timed": 2}, {"cupti_error"})


def test_a_program_that_launches_nothing_gets_no_flush_and_no_false_alarm(cuda):
    assert cuda("sync(); time.sleep(0.2)").trace.warnings == {"no_kernels"}


def test_the_agent_keeps_errno_and_adds_no_cancellation_point(profile):
    Path("a.c").write_text(
        """
        #include <errno.h>
        #include <pthread.h>
        #include <stdio.h>
        int cuInit(unsigned);
        int seen = -1;
        void* start(void* unused) {
          pthread_cancel(pthread_self());
          errno = EDOM;
          cuInit(0);
          seen = errno;
          return unused;
        }
        int main(void) {
          pthread_t thread;
          pthread_create(&thread, 0, start, 0);
          pthread_join(thread, 0);
          printf("%d\\n", seen == EDOM);
        }"""
    )
    assert execute(require("cc"), "a.c", DRIVER, "-pthread").returncode == 0
    # The search for CUPTI tries files that are not there, and the warning creates one.
    env = cuda_env() | {"KERNLAP_CUPTI": "/no/such/libcupti.so"}
    run = profile("./a.out", env=env)
    assert (run.stdout, "no_cupti" in run.trace.warnings) == ("1\n", True)


def test_the_profiler_api_bounds_the_capture_only_when_asked(cuda):
    text = (
        "launch('a'); cu.cuProfilerStart(); launch('b'); cu.cuProfilerStop(); launch('c'); sync()"
    )
    assert set(cuda(text).trace.counts) == {"a", "b", "c"}
    assert set(cuda(text, options=["--cuda-profiler-api"]).trace.counts) == {"b"}


def test_a_hip_program_is_told_what_is_recorded(profile):
    library = STAND_INS / "libamdhip64.so.7"
    run = profile(sys.executable, "-c", f"import ctypes; ctypes.CDLL('{library}')")
    assert "hip_not_captured" in run.trace.warnings


def test_nvtx_labels_opencl_kernels(profile):
    run = profile(BUILD / "bin/nvtx_program", env=scripted())
    assert run.stdout == "0 1 1 0 -1\n"
    assert [row["range"] for row in run.trace.rows("kernel")] == [
        "step/größe €😀",
        "step/NCCL: allreduce",
        "NCCL: allreduce",
    ]
    assert [row["status"] for row in run.trace.rows("range", "epoch")] == ["timed"]
    assert run.trace.report["instants"] == [{"name": "halfway", "count": 1}]
    assert run.trace.warnings == {"range_never_began"}
    assert '"trainer"' in kernlap("export", run.trace.path, "--format", "chrome", "-o", "-").stdout
