"""Which CUPTI the CUDA agent takes, and when."""

import os
import sys
import venv
from pathlib import Path

import pytest
from harness import BUILD, Trace, execute, require
from test_cuda import DRIVER, PRELUDE, cuda_env, message_of

pytestmark = pytest.mark.skipif(not DRIVER.exists(), reason="built without the headers of CUDA 13")

SEARCH = cuda_env() | {"KERNLAP_CUPTI": ""}
SITE_PACKAGES = f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
LAUNCH = f"{PRELUDE}launch(); sync()\n"


def make_library(path, source, *options):
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    command = [require("cc"), "-shared", "-fPIC", "-o", path, "-xc", "-", "-xnone"]
    linking = [f"-Wl,-soname,{path.name},--no-as-needed", *options]
    result = execute(*command, *linking, stdin_text=source)
    assert result.returncode == 0, result.stderr
    return path


def make_cupti(path, version=130900, more=""):
    """The stand-in under this name. Its version is untested, so that a warning names the file."""
    source = f"int cuptiGetVersion(int* version) {{ *version = {version}; return 0; }} {more}"
    return make_library(path, source, DRIVER)


def assert_used(run, cupti):
    assert run.trace.launches == {"timed": 1}
    named = message_of(run.trace, "cupti_untested").partition(" has version")[0]
    assert os.path.normpath(named) == str(cupti)


@pytest.fixture
def toolkit():
    """The environment of a machine whose toolkit has a CUPTI of its own."""
    folder = make_cupti("toolkit/lib64/libcupti.so.13").parent
    return SEARCH | {"CUDA_HOME": folder.parent}


@pytest.mark.parametrize("place", ["cu13/lib/libcupti.so.13", "cuda_cupti/lib/libcupti.so.12"])
def test_a_framework_that_is_imported_later_gets_its_own_cupti(profile, toolkit, place):
    venv.create("env", symlinks=True)
    cupti = make_cupti(f"env/{SITE_PACKAGES}/nvidia/{place}", more="int only_in_the_wheel;")
    framework = make_library(
        f"env/{SITE_PACKAGES}/torch/libtorch.so",
        "extern int only_in_the_wheel; int use(void) { return only_in_the_wheel; }",
        cupti,
        f"-Wl,-rpath,{cupti.parent}",
    )
    program = f"{LAUNCH}ctypes.CDLL('{framework}')"
    on_path = {"PATH": f"{Path('env/bin').absolute()}:{os.environ['PATH']}"}
    assert_used(profile("python", "-c", program, env=toolkit | on_path), cupti)
    script = Path("env/bin/train").absolute()
    script.write_text(f"#!{script.with_name('python')}\n{program}")
    script.chmod(0o755)
    assert_used(profile(script, env=toolkit), cupti)


@pytest.mark.parametrize(
    ("library", "options", "place"),
    [
        ("cuda_runtime/lib/libcudart.so.12", [], "cuda_cupti/lib/libcupti.so.12"),
        ("conda/lib/libcudart.so.13", [], "conda/lib/libcupti.so.13"),
        ("site-packages/jaxlib/plugin.so", [], "site-packages/nvidia/cu13/lib/libcupti.so.13"),
        ("app/libapp.so", ["-Wl,-rpath,$ORIGIN/../own"], "own/libcupti.so.13"),
        ("app/libapp.so", ["-Wl,--disable-new-dtags,-rpath,${ORIGIN}/a"], "app/a/libcupti.so.13"),
        ("torch/libcupti-ae79a72e.so.12", None, "torch/libcupti-ae79a72e.so.12"),
    ],
)
def test_the_programs_libraries_lead_to_cupti(profile, toolkit, library, options, place):
    cupti = make_cupti(place)
    loaded = cupti if options is None else make_library(library, "int unused;", *options)
    program = f"import ctypes; ctypes.CDLL('{loaded}')\n{LAUNCH}"
    assert_used(profile(sys.executable, "-c", program, env=toolkit), cupti)


def test_the_toolkits_cupti_is_one_that_the_driver_can_run(profile, toolkit):
    older = make_cupti("toolkit/lib64/libcupti.so.12")
    newer = older.with_name("libcupti.so.13")
    assert_used(profile(sys.executable, "-c", LAUNCH, env=toolkit), newer)
    old_driver = toolkit | {"SCRIPTED": "driver=12040"}
    assert_used(profile(sys.executable, "-c", LAUNCH, env=old_driver), older)
    trace = profile(sys.executable, "-c", LAUNCH, env=old_driver | {"KERNLAP_CUPTI": newer}).trace
    assert "needs a driver for CUDA 13" in message_of(trace, "cupti_failed")


@pytest.mark.parametrize(
    ("name", "version", "cause"),
    [("libcupti.so.11.8", 18, "CUDA 11"), ("libcupti.so.14", 140000, "a newer major version")],
)
def test_another_major_version_is_refused(profile, name, version, cause):
    program = f"import ctypes; ctypes.CDLL('{make_cupti(name, version)}')\n{LAUNCH}"
    trace = profile(sys.executable, "-c", program, env=SEARCH | {"SCRIPTED": "driver=14000"}).trace
    assert (trace.launches, cause in message_of(trace, "cupti_version")) == ({}, True)


LATE_RECORDER = BUILD / "bin/late_recorder"


def test_the_library_takes_no_cupti_until_something_records():
    result = execute(LATE_RECORDER, "late.klap", env=cuda_env())
    assert result.stdout == "taken before: 0, after: 1\n", result.stderr
    trace = Trace("late.klap")
    assert (trace.counts, trace.launches) == ({"during": 1}, {"timed": 1})
    assert trace.report["devices"][0]["name"] == "Scripted CUDA GPU"


def test_a_client_that_came_first_without_subscribing_keeps_cupti():
    assert execute(LATE_RECORDER, "late.klap", "second client", env=cuda_env()).returncode == 0
    assert "cupti_busy" in Trace("late.klap").warnings
