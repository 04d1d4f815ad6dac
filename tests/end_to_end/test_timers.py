"""The library's timers, markers and instruments, held against the driver's own stamps."""

from pathlib import Path

import pytest
from harness import BUILD, POCL, ROOT, Trace, execute, scripted
from test_library import C_API, output_of

CHECKS = BUILD / "bin/timer_checks"
# With one thread, PoCL would run an out-of-order queue's kernels one after the other.
PARALLEL_POCL = POCL | {"POCL_MAX_PTHREAD_COUNT": 2}


def lines_of(check):
    return output_of(CHECKS, check, env=PARALLEL_POCL).splitlines()


def numbers_in(line):
    return [int(word) for word in line.split()]


def test_on_an_out_of_order_queue_the_time_holds_the_kernel_and_neither_neighbour():
    rounds = [numbers_in(line) for line in lines_of("around_a_kernel_out_of_order")]
    assert len(rounds) == 40
    for own, measured, between_neighbours in rounds:
        assert 0 < own <= measured <= between_neighbours


def test_markers_on_two_queues_are_refused_and_the_commands_events_give_the_time():
    of_markers, of_marker_and_event, one_kernel, both_kernels = lines_of("across_two_queues")
    for refusal in (of_markers, of_marker_and_event):
        assert "two OpenCL queues" in refusal
        assert "start_of() and end_of()" in refusal
    for line in (one_kernel, both_kernels):
        own, measured = numbers_in(line)
        assert measured == own > 0


def test_a_commands_event_orders_nothing_and_a_bad_one_is_named():
    times, user_event, null, unprofiled = lines_of("events_order_nothing")
    own, measured, held_kernel_has_ended = numbers_in(times)
    assert (measured, held_kernel_has_ended) == (own, 0)
    assert "user event has no times" in user_event
    assert "event is null" in null
    assert "CL_QUEUE_PROFILING_ENABLE" in unprofiled


@pytest.mark.parametrize(
    ("fault", "settings", "answer"),
    [
        ("0", {}, "0 5000 "),
        ("BACKWARDS", {}, "1 -1 the time is unavailable"),
        ("ZEROS", {}, "1 -1 the time is unavailable"),
        ("ONES", {}, "1 -1 the time is unavailable"),
        ("0", {"frozen": 1}, "1 -1 the time is unavailable"),
        ("ERROR", {}, "1 -1 waiting for a marker failed"),
    ],
)
def test_from_c_a_commands_event_gives_its_time_or_the_cause(script, fault, settings, answer):
    program = f"""
event = launch(new_kernel(work=5000, fault={fault}), on=new_queue(PROFILING), event=True)
start, end, ns = c_void_p(), c_void_p(), c_int64(-1)
assert k.kernlap_mark_opencl_start_of(event, byref(start)) == 0
assert k.kernlap_mark_opencl_end_of(event, byref(end)) == 0
print(k.kernlap_marker_measure(start, end, byref(ns)), ns.value, k.kernlap_last_error().decode())
"""
    assert script(C_API + program, env=scripted(**settings)).stdout.startswith(answer)


def readings_in(trace, label):
    return [float(row["value"]) for row in trace.rows("counter", f"{label} (ns)")]


def test_unread_timers_reach_the_trace_once_and_never_block(profile):
    run = profile(CHECKS, "unread_timers", env=POCL)
    printed = {}
    for line in run.stdout.splitlines():
        label, ns = line.split()
        printed.setdefault(label, []).append(int(ns))
    assert printed["child"] == [0]
    for trace in (run.trace, Trace("own.klap")):
        for label in ("destroyed", "reused", "timer"):
            for reading, kernel in zip(readings_in(trace, label), printed[label], strict=True):
                assert reading >= kernel
        assert readings_in(trace, "read") == printed["read"]
        assert [(row["name"], row["count"]) for row in trace.report["ranges"]] == [("on host", 1)]
        assert "timer_missing" not in trace.warnings


def test_a_timer_that_stops_just_before_exit_is_traced_and_adds_no_wait(profile):
    run = profile(CHECKS, "timer_at_exit", env=POCL)
    (reading,) = readings_in(run.trace, "last")
    assert reading >= int(run.stdout)
    # The program itself finishes its queue once, and reads two stamps.
    assert len(run.trace.rows("wait")) == 3


def test_a_timer_whose_work_never_ends_is_named_and_holds_nothing_up(profile):
    outside = profile(CHECKS, "timer_of_endless_work", env=POCL).trace
    for trace in (outside, Trace("own.klap")):
        (warning,) = (it for it in trace.report["warnings"] if it["code"] == "timer_missing")
        assert '"endless"' in warning["message"]
        assert trace.report["counters"] == []


def test_the_kernel_instrument_says_that_a_pause_hid_launches():
    lines = lines_of("instrument_across_a_pause")
    pause_inside, pause_around, no_pause, test_with_pauses, _, test_without, _ = lines
    for error in (pause_inside, pause_around):
        assert error.startswith("the launches are unavailable: recording was paused")
    assert no_pause == "2 launches, no error"
    assert test_with_pauses.startswith("other kernels: recording was paused")
    assert test_without == "spin [1/1]: "


@pytest.mark.asan
def test_global_objects_work_before_and_after_main():
    result = execute(BUILD / "bin/global_objects", env=scripted())
    assert result.returncode == 0, result.stderr
    assert result.stdout.splitlines() == [
        f"{when}: 1 launch, {count} in all, later, an argument is null"
        for count, when in enumerate(["before", "main", "after"], start=1)
    ]
    assert "whole program: " in result.stderr
    stage_rows = [line.split() for line in result.stderr.splitlines() if line.startswith("spin ")]
    assert {row[2] for row in stage_rows} == {"3"}
    trace = Trace("globals.klap")
    assert trace.launches == {"timed": 3}
    assert len(readings_in(trace, "never read")) == 3
    assert {row["path"]: row["timed"] for row in trace.report["ranges"] if row["count"]} == {
        "whole program": 1,
        "lifetime": 1,
        "use": 3,
        "use/spin: run": 3,
    }


def test_under_cudas_macro_a_null_stream_is_the_per_thread_stream():
    """The program defines the library's functions itself, to see what the headers pass to them."""
    Path("a.cpp").write_text("""
        #include <kernlap/kernlap.h>
        #include <kernlap/cuda.hpp>
        #include <cstdio>
        #include <cstdlib>
        void show(CUstream_st* stream) { std::printf("%zu ", (std::size_t)stream); }
        kernlap_status (kernlap_mark_cuda)(CUstream_st* stream, kernlap_marker**) { show(stream); return KERNLAP_OK; }
        kernlap_status (kernlap_timer_create_cuda)(int, CUstream_st* stream, kernlap_timer**) { show(stream); return KERNLAP_OK; }
        namespace kernlap::detail {
        Marker mark_cuda(CUstream_st* stream) { show(stream); return {}; }
        Timer cuda_timer(int, CUstream_st* stream, std::string) { show(stream); return cpu::Timer(); }
        }
        int main() {
          for (CUstream_st* stream : {(CUstream_st*)nullptr, (CUstream_st*)1}) {
            kernlap::cuda::mark(stream);
            kernlap::cuda::Timer timer(0, stream);
            kernlap_mark_cuda(stream, nullptr);
            kernlap_timer_create_cuda(0, stream, nullptr);
          }
        }""")
    flags = ["-std=c++20", "-Wall", "-Werror", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM"]
    library = [f"-I{ROOT}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lkernlap"]
    output_of("c++", *flags, "a.cpp", *library)
    # CU_STREAM_PER_THREAD is 2, and CU_STREAM_LEGACY is 1.
    assert output_of("./a.out").split() == ["2"] * 4 + ["1"] * 4
