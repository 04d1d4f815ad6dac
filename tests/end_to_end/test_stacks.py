"""The stack of each launch, transfer, wait, build and allocation."""

import os
import platform
import shutil
import signal
import sys
from pathlib import Path

import pytest
from harness import POCL, execute, require, scripted
from stacks import SOURCES, Recording, build, marked, own_frames, place

LAUNCH = ("plain_launch", *marked("calls.c", "launch"))
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it has x86 instructions")
# The versions from 3.9 to 3.14 are tested where this names their programs, between colons.
PYTHONS = [sys.executable, *filter(None, os.environ.get("KERNLAP_TEST_PYTHONS", "").split(":"))]


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        ("gcc", "-O0 -g"),
        ("gcc", "-O2 -g"),
        ("gcc", "-O2 -gdwarf-4 -gz -no-pie"),
        ("gcc", "-O2 -g -gsplit-dwarf"),
        ("clang-19", "-O2 -g"),
    ],
)
def test_every_kind_of_call_has_its_function_file_and_line(compiler, flags):
    run = Recording(build("calls.c", flags, compiler))
    assert [place(frame) for frame in own_frames(run.one("kernel"))] == [
        ("inlined_launch", *marked("calls.c", "inlined")),
        ("every_kind", *marked("calls.c", "inlining")),
        ("main", *marked("calls.c", "main")),
    ]
    for event, mark in [
        (run.one("transfer"), "transfer"),
        (run.all("wait")[0], "wait"),
        (run.one("call", "clCreateBuffer"), "allocation"),
        (run.one("call", "clReleaseMemObject"), "free"),
    ]:
        assert place(event.stack[0]) == ("every_kind", *marked("calls.c", mark))
    assert place(run.one("build").stack[0]) == ("set_up", *marked("device.h", "build"))


def test_memory_is_freed_with_the_last_reference_on_a_real_driver():
    run = Recording(build("calls.c"), env=POCL)
    allocation = run.one("call", "clCreateBuffer")
    releases = run.all("call", "clReleaseMemObject")
    assert [event.value for event in [allocation, *releases]] == [4096, 0, -4096]
    assert allocation.device == releases[1].device == run.one("kernel").device != ""
    assert own_frames(run.one("kernel"))[0].function == "inlined_launch"
    assert run.one("call", "clCreateContext").end_ns <= allocation.begin_ns


def test_the_site_lies_outside_the_wrapper_and_exceptions_still_unwind():
    kernel = Recording(build("wrappers.cpp", "-O0 -g", "g++"), status=7).one("kernel")
    assert kernel.stack[0].function == "cl::CommandQueue::enqueueNDRangeKernel"
    site = own_frames(kernel)[0]
    assert place(site) == ("solver::Grid<int>::relax", *marked("wrappers.cpp", "wrapped"))


def test_sampling_does_not_fall_into_step_with_a_loop_and_misses_no_rare_call():
    run = Recording(build("calls.c"), "loop")
    sites = [event.stack[0].function for event in run.all("kernel")[2000:] if event.stack]
    assert 500 < len(sites) < 47_000
    assert 1 / 200 < sites.count("plain_launch") / len(sites) < 1 / 12  # it makes one launch in 32
    assert run.one("transfer").stack
    assert run.one("call", "clCreateBuffer").stack


def test_all_gives_every_launch_its_stack_and_off_gives_none():
    program = build("calls.c")
    run = Recording(program, "loop", options=["--stacks", "all"])
    sites = [event.stack[0].function for event in run.all("kernel")]
    assert (sites.count("loop"), sites.count("plain_launch")) == (93_000, 3000)
    run = Recording(program, options=["--stacks", "off", "--no-host-samples"])
    assert run.all("kernel")
    assert not any(event.stack for event in run.events)


@pytest.mark.parametrize("python", PYTHONS)
def test_python_frames_have_their_lines(python):
    env = scripted() | {"PYTHONPATH": Path(__file__).parent}
    run = Recording(python, "-S", SOURCES / "script.py", env=env)
    assert [place(frame) for frame in own_frames(run.one("kernel", "first"))][2:4] == [
        ("größe", *marked("script.py", "generator")),
        ("main", *marked("script.py", "main")),
    ]
    made = [place(own_frames(event)[2]) for event in run.all("kernel", "again")]
    assert made == [("<module>", "made.py", line) for line in (1, 2, 3)]
    assert place(own_frames(run.one("wait"))[-1]) == ("<lambda>", *marked("script.py", "thread"))

    samples = [sample for sample in run.all("host_sample") if own_frames(sample)]
    sleeps = [sample for sample in samples if sample.name == "sleep"]
    assert {place(own_frames(sample)[0]) for sample in sleeps} == {
        ("rest", *marked("script.py", "rest"))
    }
    running = [sample for sample in samples if not sample.is_blocked]
    assert sum("compute" in [frame.function for frame in each.stack] for each in running) > 10


def test_without_debug_information_there_is_a_function_or_else_an_offset():
    program = build("calls.c", "-O2 -g")
    execute(require("strip"), "--strip-debug", program, "-o", "symbols")
    assert place(Recording("./symbols").one("transfer").stack[0]) == ("every_kind", "", 0)

    execute("strip", program, "-o", "stripped")
    frame = Recording("./stripped").one("transfer").stack[0]
    assert (*place(frame), frame.module) == ("", "", 0, str(Path("stripped").resolve()))
    answer = execute(require("addr2line"), "-e", program, hex(frame.offset)).stdout
    assert answer.split()[0] == "{}:{}".format(*marked("calls.c", "transfer"))

    execute(require("objcopy"), "--only-keep-debug", program, "program.debug")
    execute("objcopy", "--add-gnu-debuglink=program.debug", "stripped")
    frame = Recording("./stripped").one("transfer").stack[0]
    assert place(frame) == ("every_kind", *marked("calls.c", "transfer"))


def test_a_deleted_program_has_only_its_module_and_offsets():
    program = build("calls.c")
    frame = Recording(program, "deleted").one("transfer").stack[0]
    assert (*place(frame), frame.module) == ("", "", 0, str(program))


def test_a_program_that_was_replaced_meanwhile_gets_no_line_of_the_new_one():
    build("calls.c", output="first")
    build("host_work.c", output="second")
    # While kernlap is stopped, it cannot name the frames.
    script = "kill -STOP $PPID; ./first; mv second first; kill -CONT $PPID"
    assert place(Recording("sh", "-c", script).one("transfer").stack[0]) == ("", "", 0)


def test_a_killed_program_still_has_names():
    run = Recording(build("calls.c"), "killed", status=128 + signal.SIGKILL)
    assert place(run.one("transfer").stack[0]) == ("every_kind", *marked("calls.c", "transfer"))


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_library_that_takes_the_place_of_an_unloaded_one_has_its_own_names(build_id):
    flags = f"-O2 -g -shared -fPIC -Wl,--build-id={build_id}"
    libraries = [
        build("plug_in.c", f"{flags} -DNAME={name}", output=f"{name}.so") for name in ("one", "two")
    ]
    run = Recording(build("calls.c"), "plug-ins", *libraries, *libraries)
    assert [event.stack[1].function for event in run.all("kernel")] == ["one", "two"] * 2


@pytest.mark.parametrize(
    ("way", "callers"),
    [
        ("recursion", {"recurse"}),
        ("coroutine", set()),
        pytest.param("generated", set(), marks=on_x86),
        pytest.param("lying", {"lying_frame"}, marks=on_x86),
    ],
)
def test_a_stack_that_cannot_be_followed_ends_early(way, callers):
    site, *others = own_frames(Recording(build("calls.c"), way).one("kernel"))
    assert place(site) == LAUNCH
    assert {frame.function for frame in others} == callers


@pytest.mark.parametrize("section", [".eh_frame", ".eh_frame_hdr", ".debug_info", ".debug_line"])
def test_a_damaged_section_gives_fewer_names_and_no_wrong_line(section):
    program = build("calls.c")
    table = execute(require("objdump"), "-h", program).stdout.split()
    size, _, _, offset = (int(word, 16) for word in table[table.index(section) + 1 :][:4])
    content = bytearray(program.read_bytes())
    content[offset + 12 : offset + size] = bytes(at * 73 % 256 for at in range(size - 12))
    shutil.copy(program, "damaged")
    Path("damaged").write_bytes(content)
    run = Recording("./damaged")
    frame = run.one("transfer").stack[0]
    assert frame.function == "every_kind"
    assert frame.line in (0, marked("calls.c", "transfer")[1])
    assert run.trace.launches == {"timed": 1}
