"""The Vulkan layer, on lavapipe under Khronos's validation layer and on a scripted GPU."""

import re
import statistics
from pathlib import Path

import pytest
from harness import BUILD, execute, kernlap
from vulkan_drivers import LAVAPIPE, PROGRAM, VALIDATION, scripted_gpu

US = 1000
COUNTS = {
    "commands": {"direct": 1, "based": 1, "indirect": 1},
    "reuse": {"again": 10, "long": 150, "after_reset": 2, "freed": 3},
    "pending_twice": {"twice": 16},
    "secondary": {"shared": 12, "single": 2, "outer": 4},
    "graphics": {"beside": 2},
    "labels": {"labelled": 4},
    "threads": {"threaded": 80},
}


def numbers_after(word, text):
    return [int(number) for number in re.findall(rf"{word} (\d+)", text)]


def durations(trace, name):
    return [row["end_ns"] - row["start_ns"] for row in trace.rows("kernel", name)]


def assert_all_timed(trace, counts):
    assert (trace.counts, trace.launches) == (counts, {"timed": sum(counts.values())})
    stamps = {(row["start_ns"], row["end_ns"]) for row in trace.rows("kernel")}
    assert len(stamps) == sum(counts.values()), "some stamps were read twice"


@pytest.mark.parametrize("scenario", COUNTS)
def test_on_lavapipe_each_dispatch_is_timed_and_validation_finds_nothing(profile, scenario):
    run = profile(PROGRAM, scenario, env=LAVAPIPE | VALIDATION)
    assert "Validation" not in run.stdout
    assert_all_timed(run.trace, COUNTS[scenario])
    if scenario != "commands":  # the shader counts in work-item 0, which a base leaves out
        assert sum(numbers_after("counted", run.stdout)) == sum(COUNTS[scenario].values())
    assert "first_dispatch_compiles" in run.trace.warnings
    assert ("vulkan_graphics" in run.trace.warnings) == (scenario == "graphics")


def test_the_validation_layer_is_there_and_checks_synchronisation(profile):
    assert "SYNC-HAZARD" in profile(PROGRAM, "hazard", env=LAVAPIPE | VALIDATION).stdout


@pytest.mark.parametrize("scenario", [name for name in COUNTS if name != "threads"])
def test_on_a_gpu_each_dispatch_is_timed_and_the_output_is_as_alone(profile, scenario):
    run = profile(PROGRAM, scenario, env=scripted_gpu())
    assert run.stdout == execute(PROGRAM, scenario, env=scripted_gpu()).stdout
    assert_all_timed(run.trace, COUNTS[scenario])


@pytest.mark.parametrize("minor", [0, 1, 2])
def test_each_version_of_vulkan_is_timed(profile, minor):
    trace = profile(PROGRAM, "reuse", f"minor={minor}", env=scripted_gpu()).trace
    assert_all_timed(trace, COUNTS["reuse"])
    assert set(durations(trace, "long")) == {1 * US}


def test_a_gpu_gets_no_barrier_submit_or_wait_that_it_would_not_get_alone(profile):
    env = scripted_gpu(count_calls=1)
    alone = execute(PROGRAM, "reuse", env=env).stdout
    assert "barriers" in alone
    assert profile(PROGRAM, "reuse", env=env).stdout == alone


def test_commands_have_their_sizes_and_the_host_has_its_calls(profile):
    trace = profile(PROGRAM, "commands", env=scripted_gpu()).trace
    assert [row["global_size"] for row in trace.rows("kernel")] == ["192x2", "160", None]
    transfers = {(row["name"], row["direction"], row["bytes"]) for row in trace.rows("transfer")}
    assert {(name, size) for name, _, size in transfers} == {
        ("fill buffer", 4000),
        ("update buffer", 12),
        ("copy buffer", 112),
    }
    assert len({direction for _, direction, _ in transfers}) == 3
    calls = {row["name"]: row["count"] for row in trace.report["calls"]}
    assert (calls["vkQueueSubmit2"], calls["vkWaitForFences"]) == (1, 1)
    assert (calls["vkCreateComputePipelines"], calls["vkAllocateMemory"]) == (3, 3)


def test_names_tell_kernels_apart_and_are_the_same_in_the_next_run(profile):
    def names():
        rows = profile(PROGRAM, "names", env=scripted_gpu()).trace.report["kernels"]
        return [row["name"] for row in sorted(rows, key=lambda row: row["count"])]

    first = names()
    assert [re.sub("_[0-9a-f]{6}", "_HASH", name) for name in first] == [
        *("blur", "blur", "sharpen", "scale", "spin_HASH", "churn_HASH"),
        *("shader_HASH_64x1x1", "shader_HASH_64x1x1", "shader_HASH_16x1x1"),
    ]
    assert first[6] != first[7]
    assert names() == first


def test_malformed_code_and_shaders_without_a_module_get_names(profile):
    counts = profile(PROGRAM, "unusual_shaders", env=scripted_gpu()).trace.counts
    found = sorted((re.sub("_[0-9a-f]{6}", "_HASH", name), count) for name, count in counts.items())
    assert found == [("scale", 2), ("shader_HASH", 1), ("shader_HASH", 1), ("spin_HASH", 1)]


def test_labels_are_zones_and_outlive_their_submit(profile):
    trace = profile(PROGRAM, "labels", env=scripted_gpu()).trace
    zones = [re.findall(r"\w+", row["range"] or "") for row in trace.rows("kernel")]
    assert sorted(zones) == [[], ["frame"], ["frame", "layer"], ["frame", "layer", "attention"]]


@pytest.mark.parametrize("late_barriers", [0, 1])
def test_overlapping_dispatches_keep_the_device_busy_once(profile, late_barriers):
    env = scripted_gpu(late_barriers=late_barriers)
    trace = profile(PROGRAM, "overlap", "groups=500", env=env).trace
    assert len({row["start_ns"] for row in trace.rows("kernel", "together")}) == 1
    assert trace.kernel("together")["total_ns"] == trace.kernel("in_turn")["total_ns"] == 2000 * US
    assert trace.report["devices"][0]["busy_ns"] == 2500 * US


@pytest.mark.parametrize("calibration", [0, 1, 2])
def test_the_period_and_a_counter_that_wraps_are_honoured(profile, calibration):
    env = scripted_gpu(period_ps=52083, bits=28, wrap_after_us=3000, calibration=calibration)
    trace = profile(PROGRAM, "own_stamps", "groups=2000", env=env).trace
    two_ticks_ns = 105  # the driver rounds each of the two stamps
    assert durations(trace, "stamped") == pytest.approx([2000 * US] * 9, abs=two_ticks_ns)
    assert "clock_jump" not in trace.warnings
    assert ("clock_query_wrong" in trace.warnings) == (calibration == 2)


def test_a_stamp_whose_low_half_is_all_ones_is_no_unwritten_one(profile):
    # Ticks are so long that the counter stands still, one tick before it wraps.
    env = scripted_gpu(period_ps=10**14, bits=36, wrap_after_us=190_000_000, calibration=0)
    trace = profile(PROGRAM, "killed", "minor=0", env=env, status=None).trace
    assert trace.launches["unfinished"] == 3


def test_asking_for_queries_with_the_wait_flag_is_a_wait(profile):
    trace = profile(PROGRAM, "own_stamps", env=scripted_gpu()).trace
    assert len(trace.rows("wait", "wait for queries")) == 9


def test_no_run_of_a_buffer_is_timed_while_it_is_also_pending_on_another_queue(profile):
    trace = profile(PROGRAM, "two_queues", env=scripted_gpu()).trace
    assert [row["status"] for row in trace.rows("kernel")] == ["suspect"] * 3 + ["timed"]
    assert "pending on two queues" in str(trace.report["warnings"])


def test_a_time_agrees_with_the_programs_own_stamps_around_it(profile):
    run = profile(PROGRAM, "own_stamps", "groups=20", "rounds=3000", env=LAVAPIPE)
    pairs = zip(durations(run.trace, "stamped"), numbers_after("own", run.stdout), strict=True)
    shares = [ours / own for ours, own in pairs]
    # A busy machine may interrupt the driver between the program's stamp and kernlap's.
    assert statistics.median(shares) <= 1
    assert max(shares[1:]) > 0.9


def test_every_queue_is_timed_and_one_without_stamps_says_why(profile):
    def statuses(**settings):
        trace = profile(PROGRAM, "queues", env=scripted_gpu(**settings)).trace
        assert trace.launches == {"timed": 2}
        return [row["status"] for row in trace.rows("transfer")], str(trace.report["warnings"])

    assert statuses()[0] == ["timed"] * 3
    found, warnings = statuses(transfer_bits=0)
    assert found == ["timed", "timed", "suspect"]
    assert "the queue has no timestamps" in warnings


@pytest.mark.parametrize(
    ("settings", "option", "launches", "warning"),
    [
        ({"no_query_pool": 1}, "minor=3", {"suspect": 165}, "vulkan_untimed"),
        ({"lose_at": 2}, "minor=3", {"timed": 2, "failed": 2}, "vulkan_device_lost"),
        ({"no_additions": 1}, "minor=3", {"timed": 165}, None),
        ({}, "unknown_structure=1", {"timed": 165}, None),
        ({}, "unknown_extension=1", {}, "no_kernels"),
    ],
)
def test_after_a_fault_the_program_gets_the_answers_it_would_get_alone(
    profile, settings, option, launches, warning
):
    env = scripted_gpu(**settings)
    alone = execute(PROGRAM, "reuse", option, env=env)
    run = profile(PROGRAM, "reuse", option, env=env, status=alone.returncode)
    assert (run.stdout, run.trace.launches) == (alone.stdout, launches)
    assert warning is None or warning in run.trace.warnings


@pytest.mark.parametrize("env", [LAVAPIPE, scripted_gpu()], ids=["lavapipe", "scripted"])
def test_a_kill_keeps_the_times_of_what_had_ended_and_counts_the_rest(profile, env):
    trace = profile(PROGRAM, "killed", env=env, status=None).trace
    assert trace.launches == {"timed": 2, "unfinished": 3}


def test_markers_measure_their_commands_and_misuse_is_explained():
    output = execute(PROGRAM, "markers", "capture=1", env=scripted_gpu()).stdout
    assert numbers_after("(?:ready|markers|timer)", output) == [0, 1000 * US, 3000 * US]
    assert "it is not being recorded" in output
    assert "submit its command buffer first" in output
    assert (
        "call kernlap::capture_kernels()" in execute(PROGRAM, "markers", env=scripted_gpu()).stdout
    )


def test_markers_enclose_the_dispatch_that_a_run_records(profile):
    run = profile(PROGRAM, "markers", env=LAVAPIPE | VALIDATION)
    assert "Validation" not in run.stdout
    assert numbers_after("markers", run.stdout)[0] >= durations(run.trace, "marked")[0] > 0


def test_the_layer_loads_although_the_user_has_turned_implicit_layers_off(profile):
    env = scripted_gpu() | {"VK_LOADER_LAYERS_DISABLE": "~implicit~", "XDG_DATA_DIRS": Path.cwd()}
    assert profile(PROGRAM, "commands", env=env).trace.launches == {"timed": 3}


def test_a_program_that_never_uses_vulkan_loads_nothing_of_it(profile):
    maps = profile("cat", "/proc/self/maps").stdout
    assert f"{BUILD}/lib/libkernlap_preload.so" in maps
    assert not re.search(r"lib\w*vulkan\w*\.so", maps)


def test_doctor_checks_the_loader_and_each_device():
    output = kernlap("doctor", env=scripted_gpu(bits=36, transfer_bits=0), status=None).stdout
    assert "the loader loads kernlap's layer" in output
    assert "Scripted GPU (Vulkan 1.3), stamps in steps of 1ns with 36 bits" in output
    assert "has no timestamps in queue family 2" in output
