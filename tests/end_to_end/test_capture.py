"""What is recorded of an OpenCL program."""

import itertools
import json
import os
import time
from pathlib import Path

import pytest
from harness import BUILD, LAUNCHER, MS, POCL, cl_script, execute, require, scripted

# A folder of .icd files for more drivers, such as Intel's CPU runtime.
MORE_DRIVERS = sorted(Path(os.environ.get("KERNLAP_TEST_ICDS", "/nonexistent")).glob("*.icd"))
REAL_DRIVERS = [POCL, *({"OCL_ICD_VENDORS": icd} for icd in MORE_DRIVERS)]
WITHOUT_LAYERS = ("env", "-u", "OPENCL_LAYERS")
real_drivers = pytest.mark.parametrize(
    "driver", REAL_DRIVERS, ids=[env["OCL_ICD_VENDORS"].stem for env in REAL_DRIVERS]
)


@real_drivers
def test_total_equals_the_programs_own_to_the_nanosecond(profile, driver):
    run = profile(LAUNCHER, "wait=by_hand", "count=500", "batch=7", "work=2000", env=driver)
    assert run.trace.kernel("spin")["total_ns"] == json.loads(run.stdout)["total_ns"] > 0
    assert run.trace.launches == {"timed": 500}
    # The fit, and not the clamp that backs it up, has put the commands inside their calls.
    assert run.trace.report["devices"][0]["clock"]["moved"] <= 5
    assert run.trace.warnings == set()


@real_drivers
@pytest.mark.parametrize(
    ("wait", "order"),
    # Out of order, a read tells nothing of the kernels before it.
    [("read", 1), *itertools.product(["finish", "events", "poll", "callback"], [0, 1])],
)
def test_every_way_of_learning_that_work_is_done(profile, driver, wait, order):
    run = profile(LAUNCHER, f"wait={wait}", f"order={order}", "count=300", "threads=2", env=driver)
    assert run.trace.launches == {"timed": 600}


def test_a_launch_has_its_sizes_queue_thread_and_call(script):
    run = script(
        """
        other = new_queue()
        kernel = new_kernel("shaped", 1000)
        launch(kernel, size=(8, 6, 4), local=(2, 3, 1))
        launch(kernel, size=(1 << 33,), on=other)
        finish(); finish(other); print(os.getpid())"""
    )
    first, second = run.trace.rows("kernel")
    assert (first["global_size"], first["local_size"]) == ("8x6x4", "2x3x1")
    assert (second["global_size"], second["local_size"]) == (str(1 << 33), None)
    assert first["queue_id"] != second["queue_id"]
    assert first["pid"] == first["tid"] == int(run.stdout)
    assert (first["call"], first["backend"]) == ("clEnqueueNDRangeKernel", "opencl")


def test_every_transfer_has_its_bytes(script):
    run = script(
        """
        host, other, none = ctypes.create_string_buffer(1 << 16), new_buffer(), (0, None, None)
        zero, box, flat = sizes(0, 0, 0), sizes(8, 4, 2), sizes(8, 4, 1)
        do("EnqueueWriteBuffer", queue, buffer, 1, 0, 101, host, *none)
        do("EnqueueReadBuffer", queue, buffer, 0, 0, 102, host, *none)
        do("EnqueueCopyBuffer", queue, buffer, other, 0, 0, 103, *none)
        do("EnqueueFillBuffer", queue, buffer, host, 4, 0, 104, *none)
        do("EnqueueWriteBufferRect", queue, buffer, 1, zero, zero, box, 0, 0, 0, 0, host, *none)
        do("EnqueueReadBufferRect", queue, buffer, 1, zero, zero, box, 0, 0, 0, 0, host, *none)
        do("EnqueueCopyBufferRect", queue, buffer, other, zero, zero, box, 0, 0, 0, 0, *none)
        address = make("EnqueueMapBuffer", queue, buffer, 1, 1, 0, 105, *none)
        do("EnqueueUnmapMemObject", queue, buffer, address, *none)
        do("EnqueueMigrateMemObjects", queue, 1, byref(buffer), 0, *none)
        rgba_floats, shape = array(c_uint, 0x10B5, 0x10DE), sizes(0x10F1, 16, 16, *[0] * 6)
        one, two = (make("CreateImage", context, 1, rgba_floats, shape, None) for _ in "12")
        do("EnqueueWriteImage", queue, one, 1, zero, flat, 0, 0, host, *none)
        do("EnqueueReadImage", queue, one, 1, zero, flat, 0, 0, host, *none)
        do("EnqueueCopyImage", queue, one, two, zero, zero, flat, *none)
        do("EnqueueFillImage", queue, one, host, zero, flat, *none)
        do("EnqueueCopyImageToBuffer", queue, one, buffer, zero, flat, 0, *none)
        do("EnqueueCopyBufferToImage", queue, buffer, one, 0, zero, flat, *none)
        make("EnqueueMapImage", queue, one, 1, 1, zero, flat, sizes(0), sizes(0), *none)
        lib.clSVMAlloc.restype = c_void_p
        shared = c_void_p(lib.clSVMAlloc(context, c_int64(1), c_int64(4096), 0))
        do("EnqueueSVMMemcpy", queue, 1, shared, host, 106, *none)
        do("EnqueueSVMMemFill", queue, shared, host, 4, 108, *none)
        do("EnqueueSVMMap", queue, 1, 1, shared, 109, *none)
        do("EnqueueSVMUnmap", queue, shared, *none)
        finish()""",
        env=POCL,
    )
    rows = run.trace.report["transfers"]
    pixels = 8 * 4 * 16
    assert {row["name"]: row["bytes"] for row in rows} == {
        "write buffer": 101,
        "read buffer": 102,
        "copy buffer": 103,
        "fill buffer": 104,
        **{f"{verb} buffer rect": 64 for verb in ("write", "read", "copy")},
        "map buffer": 105,
        "unmap": 105,
        "migrate": 1 << 16,
        **{f"{verb} image": pixels for verb in ("write", "read", "copy", "fill", "map")},
        "copy image to buffer": pixels,
        "copy buffer to image": pixels,
        "copy SVM": 106,
        "fill SVM": 108,
        "map SVM": 109,
        "unmap SVM": 109,
    }
    assert all(row["count"] == row["timed"] == 1 for row in rows)


def test_builds_links_and_every_way_to_make_and_launch_a_kernel(script):
    run = script(
        """
        part = new_program("kernel void linked() {}")
        do("CompileProgram", part, 0, None, b"", 0, None, None, None, None)
        whole = make("LinkProgram", context, 0, None, b"", 1, byref(part), None, None)
        kernel = c_void_p()
        do("CreateKernelsInProgram", whole, 1, byref(kernel), None)
        do("EnqueueTask", queue, kernel, 0, None, None)
        launch(make("CloneKernel", kernel))
        native = ctypes.CFUNCTYPE(None, c_void_p)(lambda _: None)
        do("EnqueueNativeKernel", queue, native, None, 0, 0, None, None, 0, None, None)
        notify = ctypes.CFUNCTYPE(None, c_void_p, c_void_p)(lambda _, data: print(data))
        do("BuildProgram", new_program("kernel void a() {}"), 0, None, b"", notify, 77)
        assert call("BuildProgram", new_program("nonsense"), 0, None, b"", None, None) == -11
        finish()""",
        env=POCL,
    )
    assert run.trace.counts == {"linked": 2, "(native kernel)": 1}
    builds = [(row["name"], row["status"]) for row in run.trace.rows("build")]
    assert builds == [
        ("compile", "timed"),
        ("link", "timed"),
        ("build", "timed"),
        ("build", "failed"),
    ]
    assert run.stdout == "77\n"


def test_two_devices_and_two_kernels_of_one_name_stay_apart(script):
    run = script(
        """
        second = new_queue(device=1)
        plain = new_kernel("same")
        launch(plain, 1); launch(plain, 2, on=second); launch(new_kernel("same"), 4)
        launch(new_kernel("same", options="-DFAST"), 8)
        launch(new_kernel("same", comment="// other\\n"), 16)
        finish(); finish(second)""",
        env=POCL | {"POCL_DEVICES": "pthread pthread"},
    )
    rows = run.trace.report["kernels"]
    assert sorted((row["device_id"], row["count"]) for row in rows) == [
        (0, 5),
        (0, 8),
        (0, 16),
        (1, 2),
    ]
    assert len({row["device"] for row in rows}) == 1
    assert "same [-DFAST]" in run.stderr
    assert (
        len({line[:20] for line in run.stderr.splitlines() if line.startswith("same [source")}) == 2
    )


@pytest.mark.parametrize("prefix", [(), WITHOUT_LAYERS], ids=["layer", "preload"])
@pytest.mark.parametrize("loading", ["linked", "dlopen"])
def test_each_call_counts_once_through_the_layer_or_the_preload(profile, prefix, loading):
    program = cl_script("launch(new_kernel(), 25); finish()")
    command = [LAUNCHER, "count=25"] if loading == "linked" else program
    assert profile(*prefix, *command, env=POCL).trace.launches == {"timed": 25}


def test_the_layer_works_without_the_preload(profile):
    run = profile("sh", "-c", f'echo "$LD_PRELOAD"; {LAUNCHER}', options=["--no-preload"], env=POCL)
    assert run.stdout.startswith("\n")
    assert run.trace.launches == {"timed": 100}


def test_a_driver_that_replaces_the_loader(profile):
    command = [
        require("oclgrind"),
        BUILD / "bin/kernlap",
        "run",
        "-o",
        "grind.klap",
        "--",
        LAUNCHER,
    ]
    result = execute(*command, "count=5")
    assert "5 seen, 5 timed" in result.stderr
    assert "Oclgrind" in result.stderr


def test_the_users_own_layer_and_preload_are_kept_in_children_too(profile):
    tool = BUILD / "lib/libcounting_layer.so"
    parent = cl_script(f"os.system('{LAUNCHER} count=7')")
    run = profile(*parent, env=scripted() | {"OPENCL_LAYERS": tool, "LD_PRELOAD": tool})
    assert "layer 7 preload 7" in run.stdout
    assert run.trace.launches == {"timed": 7}


def test_two_mappings_of_one_address_each_unmap_their_bytes(script):
    run = script(
        """
        none = (0, None, None)
        addresses = [make("EnqueueMapBuffer", queue, buffer, 1, 1, 0, size, *none) for size in (100, 300)]
        assert addresses[0].value == addresses[1].value
        for address in addresses:
            do("EnqueueUnmapMemObject", queue, buffer, address, *none)
        finish()""",
        env=POCL,
    )
    assert {row["name"]: row["bytes"] for row in run.trace.report["transfers"]} == {
        "map buffer": 400,
        "unmap": 400,
    }


@pytest.mark.parametrize("names_queue", [False, True])
def test_a_command_buffer_is_one_row_without_a_time_on_pocl(script, names_queue):
    run = script(
        f"""
        commands = c_void_p(extension("clCreateCommandBufferKHR", c_void_p)(1, byref(queue), None, None))
        assert 0 == extension("clCommandNDRangeKernelKHR")(
            commands, None, None, new_kernel(work=100000), 1, None, sizes(1), None, 0, None, None, None)
        assert 0 == extension("clFinalizeCommandBufferKHR")(commands)
        for _ in range(3):
            queues = (1, byref(queue)) if {names_queue} else (0, None)
            assert 0 == extension("clEnqueueCommandBufferKHR")(*queues, commands, 0, None, None)
            finish()""",
        env=POCL,
    )
    row = run.trace.kernel("(command buffer)")
    assert (row["count"], row["total_ns"]) == (3, None)
    assert "command_buffer" in run.trace.warnings


def test_an_unknown_enqueue_extension_gives_a_warning(script):
    run = script('extension("clEnqueueWondersACME"); launch(new_kernel()); finish()')
    assert run.trace.warnings == {"unseen_work"}
    assert "clEnqueueWondersACME" in run.stderr


def test_busy_time_counts_overlap_once(script):
    began_ns = time.monotonic_ns()
    run = script(
        """
        began_ns = time.monotonic_ns()
        gate, other = user_event(), new_queue()
        launch(new_kernel("long", 40 * MS), after=gate)
        launch(new_kernel("inside", MS), 3, on=other, after=gate)
        do("SetUserEventStatus", gate, 0); finish(); finish(other)
        time.sleep(0.05); print(time.monotonic_ns() - began_ns)"""
    )
    outside_ns, inside_ns = time.monotonic_ns() - began_ns, int(run.stdout)
    spans = sorted((row["start_ns"], row["end_ns"]) for row in run.trace.rows("kernel"))
    covered = until = 0
    for start, end in spans:
        covered, until = covered + max(0, end - max(start, until)), max(until, end)
    split = run.trace.report["time"]
    assert split["kernels_ns"] == run.trace.report["devices"][0]["busy_ns"] == covered >= 40 * MS
    assert inside_ns < split["wall_ns"] < outside_ns
    assert 50 * MS < split["idle_ns"] < outside_ns - covered


@real_drivers
def test_intels_unified_memory_transfers_have_their_bytes(script, driver):
    run = script(
        """
        lib.clGetExtensionFunctionAddressForPlatform.restype = c_void_p
        if not lib.clGetExtensionFunctionAddressForPlatform(platform, b"clSharedMemAllocINTEL"):
            sys.exit(77)
        allocate = extension("clSharedMemAllocINTEL", c_void_p)
        one, two = (c_void_p(allocate(context, devices[0], None, 8192, 0, None)) for _ in "12")
        queue = new_queue()
        assert extension("clEnqueueMemFillINTEL")(queue, one, b"k", 1, 8192, 0, None, None) == 0
        assert extension("clEnqueueMemcpyINTEL")(queue, 1, two, one, 4096, 0, None, None) == 0
        print(ctypes.string_at(two, 3))
        """,
        env=driver,
        status=None,
    )
    if run.status == 77:
        pytest.skip("this driver has no unified shared memory")
    assert run.stdout == "b'kkk'\n"
    rows = [(row["name"], row["bytes"], row["status"]) for row in run.trace.rows("transfer")]
    assert rows == [("fill USM", 8192, "timed"), ("copy USM", 4096, "timed")]
