"""The library in whole programs, alone and under `kernlap run`."""

import ctypes.util
import json
import re
import sys
from pathlib import Path

import pytest
from harness import BUILD, MS, POCL, ROOT, Trace, example, execute, kernlap, require, scripted
from test_capture import real_drivers

CHECKS = BUILD / "bin/library_checks"


def output_of(*command, **options):
    result = execute(*command, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@real_drivers
@pytest.mark.parametrize("check", ["agree", "agree_out_of_order"])
def test_markers_timer_and_instrument_agree_with_the_drivers_stamps(driver, check):
    own, instrument, markers, backwards, timer, outer, ready = map(
        int, output_of(CHECKS, check, env=driver).split()
    )
    assert instrument == own > MS
    assert own <= markers <= timer <= outer
    assert (backwards, ready) == (-markers, 1)


@pytest.mark.parametrize("settings", [{"markers": 0}, {"frozen": 1}])
def test_markers_without_usable_stamps_are_unavailable_and_never_zero(settings):
    result = execute(example("markers"), env=scripted(**settings))
    assert result.stdout == ""
    assert "unavailable: the driver of" in result.stderr


C_API = f"""
import ctypes, sys
k, marker = ctypes.CDLL("{BUILD}/lib/libkernlap.so"), ctypes.c_void_p()
k.kernlap_last_error.restype = ctypes.c_char_p
def show(code): print(code, k.kernlap_last_error().decode())
"""


def test_a_queue_without_profiling_says_how_to_turn_it_on(script):
    run = script(C_API + "show(k.kernlap_mark_opencl(queue, byref(marker)))", env=POCL)
    assert re.fullmatch("1 .*CL_QUEUE_PROFILING_ENABLE\n", run.stdout)


@pytest.mark.parametrize(
    ("backend", "library", "cause"),
    [("cuda", "cuda", "cuInit failed"), ("hip", "amdhip64", r"hipErrorNoDevice \(100\)")],
)
def test_without_a_gpu_the_real_libraries_answer_is_passed_on(backend, library, cause):
    if Path("/dev/nvidiactl").exists() or Path("/dev/kfd").exists():
        pytest.skip("this machine has a GPU")
    real = Path("/usr/local/cuda/lib64/stubs/libcuda.so")  # the toolkit's answers as no driver does
    Path("libcuda.so.1").symlink_to(real)
    is_there = real.exists() if backend == "cuda" else ctypes.util.find_library(library)
    stub = {"LD_LIBRARY_PATH": Path.cwd()}
    text = output_of(
        sys.executable,
        "-c",
        C_API + f"show(k.kernlap_mark_{backend}(None, ctypes.byref(marker)))",
        env=stub,
    )
    assert re.match(f"1 .*{cause if is_there else 'is installed'}", text)


@pytest.mark.tsan
@pytest.mark.asan
@pytest.mark.parametrize("under_run", [False, True])
def test_the_kernel_instrument_keeps_launches_apart_and_leaves_others_out(profile, under_run):
    if under_run:
        run = profile(CHECKS, "instrument_window", env=scripted())
        assert run.trace.launches == {"timed": 7, "unfinished": 1}
    rows = json.loads(
        run.stdout if under_run else output_of(CHECKS, "instrument_window", env=scripted())
    )
    label = "conv1/im2col/spin [4/1]"
    second = {row["name"]: row["value"] for row in rows if row["iteration"] == 1}
    assert (len(second), second[f"{label} #1"], second[f"{label} #2"]) == (10, 5, 5)
    stamps = [second[f"{label} #2 {stamp}"] for stamp in ("queued", "submitted", "start", "end")]
    assert stamps == sorted(stamps)
    assert stamps[3] - stamps[2] == pytest.approx(5)
    assert {row["name"]: row["value"] for row in rows if row["iteration"] is None} == {
        label: 20,
        f"{label} launches": 4,
    }


def test_the_kernel_instrument_lists_clblasts_kernels():
    rows = json.loads(output_of(example("instruments"), "json", env=POCL))
    first = {row["name"]: row["value"] for row in rows if row["iteration"] == 1}
    assert [value > 0 for name, value in first.items() if name.startswith("gemm/Xgemm")] == [True]
    assert first["device memory allocated"] == 3 * 64 * 64 * 4


def test_kernels_belong_to_their_zones_alone_and_under_run(profile):
    outside = profile(example("zones"), env=scripted()).trace
    for trace in (outside, Trace("zones.klap")):
        zones = {zone["path"]: zone for zone in trace.report["ranges"]}
        assert [zones[path]["device_ns"] for path in ("conv1", "conv1/im2col", "request")] == [
            2000,
            2000,
            4000,
        ]
        assert (
            zones["conv1"]["self_ns"]
            == zones["conv1"]["total_ns"] - zones["conv1/im2col"]["total_ns"]
        )
        assert [row["range"] for row in trace.rows("kernel")] == [
            "conv1/im2col/request",
            "conv2/im2col/request",
        ]
        assert trace.report["counters"] == [
            {"name": "layers done", "count": 2, "min": 1, "max": 2, "last": 2}
        ]
        assert trace.kernel("spin")["backend"] == "opencl"
        assert trace.warnings == set()
    assert (
        "device;conv2;im2col;request;spin 2000\n"
        in kernlap("export", outside.path, "--format", "folded", "-o", "-").stdout
    )
    assert "1 seen" in kernlap("report", outside.path, "--zone", "conv2").stdout
    only = profile(example("zones"), options=["--zone", "conv2"], env=scripted()).trace
    assert [row["range"] for row in only.rows("kernel")] == ["conv2/im2col/request"]


@pytest.mark.parametrize(
    ("name", "printed", "traced"),
    [
        ("timers", "whole program: ", {"whole program", "enqueue", "spin (ns)"}),
        ("markers", "second ", {"markers (ns)"}),
        ("events", "one kernel ", {"markers (ns)"}),
        ("stages", "Cumulative times (ms)", {"spin: compile", "spin: upload", "spin: execute"}),
        ("from_c", "that took", {"greeting", "timer"}),
    ],
)
def test_each_example_works_alone_and_shows_in_a_trace(profile, name, printed, traced):
    alone = execute(example(name), env=POCL)
    assert (alone.returncode, printed in alone.stdout + alone.stderr) == (0, True)
    report = profile(example(name), env=POCL).trace.report
    assert {row["name"] for row in report["ranges"] + report["counters"]} == traced


@pytest.mark.tsan
@pytest.mark.parametrize("clock", ["", "monotonic"])
def test_zones_of_eight_threads(profile, clock):
    report = profile(CHECKS, "many_zones", env={"KERNLAP_CLOCK": clock}).trace.report
    assert [(zone["path"], zone["timed"]) for zone in report["ranges"]] == [
        ("outer", 400_000),
        ("outer/inner", 400_000),
    ]


@pytest.mark.asan
def test_stray_and_missing_ends_give_warnings_and_spoil_nothing(profile):
    trace = profile(CHECKS, "stray_ends").trace
    assert {zone["name"]: (zone["count"], zone["timed"]) for zone in trace.report["ranges"]} == {
        "whole": (1, 1),
        "endless range": (1, 0),
        "endless zone": (1, 0),
    }
    assert trace.warnings == {"range_never_began", "range_never_ended", "no_kernels"}


def test_pause_and_resume_from_the_program(profile):
    assert profile(CHECKS, "pausing").trace.report["instants"] == [
        {"name": "heard", "count": 10_000}
    ]


def test_a_forked_child_leaves_its_parents_recorder_alone():
    output_of(CHECKS, "forking")
    names = [
        {row["name"] for row in Trace(f"{who}.klap").report["instants"]}
        for who in ("parent", "child")
    ]
    assert names == [{"before", "after"}, {"in child"}]


def test_every_output_parses_in_a_locale_with_decimal_commas(profile, tmp_path):
    output_of(require("localedef"), "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8")
    german = {"LOCPATH": tmp_path, "LC_ALL": "de_DE.UTF-8"}
    run = profile(CHECKS, "in_locale", env=german)
    tables, measurements, summary = run.stdout.split("---\n")
    assert tables.startswith("1,5\n")
    assert tables.count("1234.567") == 6
    assert json.loads(measurements)[0]["value"] > 0
    for text in (summary, kernlap("report", run.trace.path, "--format", "json", env=german).stdout):
        assert 0.5 in [row["last"] for row in json.loads(text)["counters"]]


def test_one_macro_compiles_the_marks_out():
    Path("a.cpp").write_text(
        "#include <kernlap/zone.hpp>\n#include <kernlap/kernlap.h>\n"
        'int main() { KERNLAP_ZONE("secret"); kernlap::Range r("r"); kernlap::counter("c", 1); kernlap_zone_end(kernlap_zone_begin("z")); }'
    )
    output_of(
        "c++", "-std=c++20", "-Wall", "-Werror", "-DKERNLAP_DISABLE", f"-I{ROOT}/include", "a.cpp"
    )
    assert b"secret" not in Path("a.out").read_bytes()


def test_doctor_tells_what_works_and_why_the_rest_does_not(tmp_path):
    said = " ".join(
        kernlap(
            "doctor", env=scripted(offset=5000 * MS) | {"KERNLAP_CUPTI": "/no/cupti"}
        ).stdout.split()
    )
    assert "ok: the loader supports layers ok: device 0, Scripted GPU" in said
    assert re.search(r"on a clock (4\.\d\d|5\.00)s ahead of the host's", said)
    assert "CUPTI was not found (/no/cupti" in said
    assert "finds no device" in kernlap("doctor", env={"OCL_ICD_VENDORS": tmp_path}).stdout
