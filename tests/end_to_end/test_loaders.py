"""Programs that bundle a loader, hold several, or only look for one."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from harness import BUILD, LAUNCHER, POCL, cl_script, execute, scripted


def system_loader():
    return Path(re.search(r"libOpenCL\.so\.1 => (\S+)", execute("ldd", LAUNCHER).stdout)[1])


def copy_with(source, target, replacements):
    data = Path(source).read_bytes()
    for old, new in replacements.items():
        assert old in data
        data = data.replace(old, new)
    Path(target).write_bytes(data)
    Path(target).chmod(0o755)


def bundle_loader(name, has_layers):
    """Copies the real loader under another name, as a wheel does. `name` has 14 characters."""
    changes = {b"libOpenCL.so.1": name.encode()}
    if not has_layers:
        changes[b"OPENCL_LAYERS"] = b"NO_SUCH_THING"
    copy_with(system_loader(), name, changes)


layers_or_none = pytest.mark.parametrize("has_layers", [True, False], ids=["layers", "no_layers"])


@layers_or_none
@pytest.mark.parametrize("binding", [{}, {"LD_BIND_NOW": 1}], ids=["lazy", "now"])
def test_a_program_linked_to_a_bundled_loader(profile, tmp_path, has_layers, binding):
    bundle_loader("libOpenCL-1.so", has_layers)
    copy_with(LAUNCHER, "app", {b"libOpenCL.so.1": b"libOpenCL-1.so"})
    run = profile("./app", "count=30", env=scripted() | binding | {"LD_LIBRARY_PATH": tmp_path})
    assert run.trace.launches == {"timed": 30}


@layers_or_none
@pytest.mark.parametrize("system_first", [False, True], ids=["alone", "after_the_systems"])
def test_pyopencl_as_its_wheel_has_it(profile, tmp_path, has_layers, system_first):
    package = execute(sys.executable, "-c", "import pyopencl; print(pyopencl.__path__[0])").stdout
    shutil.copytree(package.strip(), "pyopencl")
    (module,) = Path("pyopencl").glob("_cl*.so")
    copy_with(module, module, {b"libOpenCL.so.1": b"libOpenCL-1.so"})
    bundle_loader("libOpenCL-1.so", has_layers)
    text = """
import pyopencl
context = pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1])
kernel = pyopencl.Program(context, "kernel void bundled() {}").build().bundled
bundled_queue = pyopencl.CommandQueue(context)
for _ in range(20):
    pyopencl.enqueue_nd_range_kernel(bundled_queue, kernel, (1,), None)
bundled_queue.finish()"""
    first = f"import sys; sys.path.append({str(Path(__file__).parent)!r}); import cl\n"
    first += "cl.launch(cl.new_kernel('systems'), 5); cl.finish()"
    run = profile(
        sys.executable,
        "-c",
        (first if system_first else "") + text,
        env=POCL | {"LD_LIBRARY_PATH": tmp_path},
    )
    assert run.trace.counts == {"bundled": 20} | ({"systems": 5} if system_first else {})
    assert set(run.trace.launches) == {"timed"}


@layers_or_none
def test_one_queue_used_through_two_loaders(script, tmp_path, has_layers):
    bundle_loader("libOpenCL-2.so", has_layers)
    run = script(
        f"""
        import cl
        kernel = new_kernel(work=1000); launch(kernel, 3)
        cl.lib = ctypes.CDLL("{tmp_path}/libOpenCL-2.so")
        do("GetPlatformIDs", 1, byref(platform), None)
        launch(kernel, 4); finish(); os._exit(0)"""
    )
    assert run.trace.launches == {"timed": 7}


def test_a_program_that_sets_its_own_list_of_layers(profile):
    command = cl_script("launch(new_kernel(), 6); finish()")
    command[-1] = "import os; os.environ['OPENCL_LAYERS'] = ''\n" + command[-1]
    assert profile(*command, env=scripted()).trace.launches == {"timed": 6}


def test_the_users_preload_in_front_of_a_loader_without_layers(profile, tmp_path):
    bundle_loader("libOpenCL.so.1", has_layers=False)
    tools = {"LD_PRELOAD": BUILD / "lib/libcounting_layer.so", "LD_LIBRARY_PATH": tmp_path}
    run = profile(LAUNCHER, "count=7", env=scripted() | tools)
    assert "layer 0 preload 7" in run.stdout
    assert run.trace.launches == {"timed": 7}


def test_a_program_that_looks_for_opencl_finds_what_it_finds_alone(profile):
    host = BUILD / "bin/probing_host"
    found = profile(host).stdout
    assert found == execute(host).stdout
    assert "weak: nothing" in found
    assert f"loader: {system_loader()}" in found
    assert "pointer was empty: 1" in found


def test_a_plug_in_that_is_loaded_without_any_lookup(profile, tmp_path):
    bundle_loader("libOpenCL.so.1", has_layers=False)
    run = profile(
        BUILD / "bin/plug_in_host",
        BUILD / "lib/liblaunching_plug_in.so",
        env=scripted() | {"LD_LIBRARY_PATH": tmp_path},
    )
    assert run.trace.launches == {"timed": 50}
