"""CUDA against the stand-in driver and CUPTI, and NVTX for real."""

import sys
import textwrap
from pathlib import Path

import pytest
from harness import BUILD, LAUNCHER, MS, kernlap, require, scripted

STAND_INS = BUILD / "stand_ins"
DRIVER = STAND_INS / "libcuda.so.1"
pytestmark = pytest.mark.skipif(not DRIVER.exists(), reason="built without a CUDA 13 toolkit")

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
    assert (
        row["call_begin_ns"]
        <= row["queued_ns"]
        <= row["start_ns"]
        <= trace.rows("wait")[0]["call_end_ns"]
    )
    assert trace.warnings == set()
    assert "saxpy<…>" in kernlap("report", trace.path, "--stages", "--include", "saxpy").stdout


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


def test_a_device_reset_and_a_fork_lose_and_repeat_nothing(cuda):
    text = "launch(count=5); sync()\nif os.fork() == 0: sys.exit()\nos.wait(); launch(); cu.cuDevicePrimaryCtxReset_v2(0); os._exit(0)"
    assert cuda(text).trace.launches == {"timed": 6}


@pytest.mark.parametrize(
    ("env", "launches", "warning"),
    [
        (cuda_env(busy=1), {}, "cupti_busy"),
        (cuda_env(version=130100), {}, "cupti_version"),
        (cuda_env() | {"KERNLAP_CUPTI": "/no/such/libcupti.so"}, {}, "no_cupti"),
        (cuda_env() | {"CUDA_INJECTION64_PATH": "/no/such/tool.so"}, {}, "other_tool"),
        (cuda_env(drop=5), {"timed": 8, "dropped": 2, "failed": 1}, "cuda_records_dropped"),
        (cuda_env(zero=1), {"suspect": 10, "failed": 1}, "suspect"),
        (cuda_env(version=22), {"timed": 10, "failed": 1}, "failed"),
    ],
)
def test_the_program_runs_on_and_the_report_names_the_cause(cuda, env, launches, warning):
    run = cuda("print(launch(count=10), launch(grid=0)); sync()", env=env)
    assert (run.stdout, run.trace.launches) == ("0 1\n", launches)
    assert warning in run.trace.warnings


def test_the_real_cupti_without_a_driver_is_reported(profile):
    if Path("/dev/nvidiactl").exists():
        pytest.skip("this machine has a GPU")
    text = "import ctypes, os; print(ctypes.CDLL(os.environ['CUDA_INJECTION64_PATH']).InitializeInjection())"
    run = profile(sys.executable, "-c", text)
    assert (run.stdout, run.trace.warnings) == ("1\n", {"cupti_failed", "no_kernels"})


def test_cupti_is_found_beside_the_runtime_of_a_python_wheel(profile, tmp_path):
    for package, file, source in (
        ("cuda_runtime", "libcudart.so.13", "void cudaFree(void) {}"),
        ("cuda_cupti", "libcupti.so.13", ""),
    ):
        (tmp_path / package / "lib").mkdir(parents=True)
        Path("a.c").write_text(source)
        options = [
            "-shared",
            f"-Wl,-soname,{file},--no-as-needed",
            "-o",
            f"{package}/lib/{file}",
            "a.c",
            DRIVER,
        ]
        assert kernlap("run", "-q", "--", require("cc"), *options).returncode == 0
    text = f"import ctypes; ctypes.CDLL('{tmp_path}/cuda_runtime/lib/libcudart.so.13')\n{PRELUDE}launch(); sync()"
    assert profile(
        sys.executable, "-c", text, env=cuda_env() | {"KERNLAP_CUPTI": ""}
    ).trace.launches == {"timed": 1}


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
