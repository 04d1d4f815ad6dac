"""What the program's threads did, sampled from outside with the rights of an ordinary user."""

import itertools
from collections import Counter

import pytest
from harness import MS
from stacks import SOURCES, Recording, build, marked, own_frames, place


def time_by_site(run):
    """Nanoseconds by what a thread was blocked in, or "running", and by its own innermost frame."""
    times = Counter()
    for sample in run.all("host_sample"):
        if own_frames(sample):
            state = sample.name if sample.is_blocked else "running"
            times[(state, *place(own_frames(sample)[0]))] += sample.end_ns - sample.begin_ns
    return times


def site(state, function, mark):
    return (state, function, *marked("host_work.c", mark))


def skip_unless_allowed(run):
    if "no_host_samples" in run.trace.warnings:
        pytest.skip("this kernel forbids sampling")


@pytest.mark.parametrize("flags", ["-O0 -g", "-O2 -g"])
def test_a_loop_a_read_a_sleep_and_a_lock_are_named_with_their_lines(flags):
    run = Recording(build("host_work.c", flags))
    skip_unless_allowed(run)
    times = time_by_site(run)
    # Each takes 150 ms or more. A busy machine leaves gaps between the samples.
    assert times[site("running", "compute", "compute")] > 60 * MS
    assert times[site("running", "load", "load")] > 60 * MS
    assert times[site("sleep", "rest", "rest")] > 60 * MS
    assert times[site("lock", "wait_for_lock", "lock")] > 60 * MS

    # With frame pointers, the caller is found although the kernel withholds that register.
    sleep = run.all("host_sample", "sleep")[0]
    assert place(own_frames(sleep)[1]) == ("main", *marked("host_work.c", "main"))

    # The stack of `compute` is deeper than the kernel's copy of it.
    stacks = [own_frames(sample) for sample in run.all("host_sample") if own_frames(sample)]
    outermost = Counter(stack[-1].function for stack in stacks if stack[0].function == "compute")
    assert outermost.most_common(1)[0][0] == "main"

    by_thread = sorted(run.all("host_sample"), key=lambda sample: sample.tid)
    for earlier, later in itertools.pairwise(by_thread):
        assert earlier.tid != later.tid or earlier.end_ns <= later.begin_ns


def test_the_samples_of_a_nameless_function_share_its_offset():
    run = Recording(build("host_work.c", "-O2 -s"))
    skip_unless_allowed(run)
    leaves = [sample.stack[0] for sample in run.all("host_sample") if len(sample.stack) > 40]
    offsets = Counter(frame.offset for frame in leaves if not frame.is_library)
    assert len(offsets) == 1
    assert offsets.total() > 20


def test_a_process_that_a_script_starts_is_sampled_too():
    run = Recording("sh", "-c", f"{build('host_work.c')}; true")
    assert time_by_site(run)[site("sleep", "rest", "rest")] > 60 * MS


def test_where_the_kernel_forbids_perf_events_one_line_says_so_and_the_rest_works():
    run = Recording(build("host_work.c"), through=[build("without_perf.c", output="without_perf")])
    assert run.trace.warnings == {"no_host_samples"}
    assert run.stderr.count("perf_event_paranoid") == 1
    assert time_by_site(run)[site("sleep", "rest", "rest")] > 60 * MS
    assert all(event.stack for event in run.all("kernel"))


def test_a_program_that_cannot_be_read_gets_a_warning():
    run = Recording(build("host_work.c", f"-O2 -g {SOURCES / 'not_dumpable.c'}"))
    assert "no_host_samples" in run.trace.warnings
    assert all(event.stack for event in run.all("kernel"))


def test_many_threads_that_run_one_after_another_are_not_too_many():
    run = Recording(build("short_threads.c"))
    assert len({event.tid for event in run.all("kernel")}) == 400
    assert "threads use a device at once" not in str(run.trace.report["warnings"])


def test_the_host_can_be_left_unsampled():
    run = Recording(build("host_work.c"), options=["--no-host-samples"])
    assert run.all("kernel")
    assert not run.all("host_sample")
