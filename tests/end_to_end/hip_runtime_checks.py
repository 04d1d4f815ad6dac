"""Real HIP runtimes on a machine without a device, where they refuse every launch.

KERNLAP_TEST_HIP_RUNTIMES lists folders between colons, each with a libamdhip64 and all that it needs.
A folder that has its own C library is run through that library's dynamic linker.
"""

import os
from pathlib import Path

import pytest
from harness import KERNLAP, execute
from hip_harness import PROGRAMS, calls_of, profile_beside_alone

FOLDERS = [Path(it).resolve() for it in os.environ["KERNLAP_TEST_HIP_RUNTIMES"].split(":")]


def runtime_in(folder):
    return max(folder.glob("libamdhip64.so.*"), key=lambda path: len(path.name))


def linker_of(folder):
    return list(folder.glob("ld-linux-*.so.*"))


@pytest.fixture(params=FOLDERS, ids=lambda folder: runtime_in(folder).name)
def runtime(request, tmp_path):
    """Gives the words that go before a program, and its environment."""
    if Path("/dev/kfd").exists():
        pytest.skip("this machine has an AMD GPU")
    folder = request.param
    (tmp_path / "libamdhip64.so.7").symlink_to(runtime_in(folder))
    if linker_of(folder):
        return [*linker_of(folder), "--library-path", f"{tmp_path}:{folder}"], {}
    return [], {"LD_LIBRARY_PATH": f"{tmp_path}:{folder}"}


@pytest.mark.parametrize("way", PROGRAMS)
def test_calls_are_recorded_and_refused_launches_are_counted(profile, runtime, way):
    words, env = runtime
    trace = profile_beside_alone(profile, *words, PROGRAMS[way], env=env).trace
    assert trace.launches == {"failed": 6}
    launches = [(it["name"], it["global_size"], it["local_size"]) for it in trace.rows("kernel")]
    assert launches == [("scale(float*, int)", "256x2x3", "64x1x3")] * 5 + [
        ("(unknown)", "256x1x1", "32x1x1")
    ]
    once = ("hipMalloc", "hipMemcpy", "hipModuleLaunchKernel", "hipDeviceSynchronize", "hipFree")
    assert calls_of(trace) == dict.fromkeys(once, 1) | {"hipLaunchKernel": 5}
    assert trace.warnings == {"failed", "no_hip_device"}


def test_doctor_knows_the_version_and_finds_no_device(runtime):
    words, env = runtime
    text = " ".join(execute(*words, KERNLAP, "doctor", env=env).stdout.split())
    assert "kernlap knows its hook" in text
    assert "hipErrorNoDevice" in text
