"""What scripts/package.sh wrote to build/dist. scripts/test.sh package and package_arm run this.

The old system is a sandbox that holds glibc 2.28 and GCC 8's libgcc and libstdc++, and none of this
machine's own programs or libraries. For Arm it is qemu-user over glibc 2.28 and that libstdc++.
"""

import json
import os
import sqlite3
import tempfile
import urllib.request
import zipfile
from pathlib import Path

import pytest
from harness import KERNLAP, ROOT, execute, finish, start

ARCHITECTURE = os.environ.get("KERNLAP_TEST_ARCHITECTURE", "x86_64")
TOOLS = (ROOT / ".tools").resolve()
TRIPLE = f"{ARCHITECTURE}-conda-linux-gnu"
COMPILER = TOOLS / f"portable-compiler-{ARCHITECTURE}"
LIBRARIES = TOOLS / f"portable-libraries-{ARCHITECTURE}/usr"
POCL = TOOLS / "old-system-pocl"
(TARBALL,) = (ROOT / "build/dist").glob(f"kernlap-*-linux-{ARCHITECTURE}.tar.gz")
WHEELS = {
    wheel.name.split("-")[2].replace("cp3", "3."): wheel
    for wheel in sorted((ROOT / "build/dist").glob(f"kernlap-*_{ARCHITECTURE}.whl"))
}
HEAT_COUNTS = {"diffuse": 200, "radiate": 50}
USERS_OUTPUT = """caught an Error
uncaught: 0
load: not started
the sink of store throws
uncaught: 0
"""
PYTHON_PROGRAM = """
import kernlap
with kernlap.record("zones.klap"):
    for _ in range(3):
        with kernlap.zone("step"):
            pass
(row,) = kernlap.summarize("zones.klap")["ranges"]
print(row["name"], row["count"])
try:
    kernlap.summarize("absent.klap")
except kernlap.Error:
    print("Error")
"""

on_x86 = pytest.mark.skipif(
    ARCHITECTURE != "x86_64", reason="this machine has no driver or Python for Arm"
)


def output_of(*command, **options):
    result = execute(*command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def compile_for_old_system(source, program, *flags):
    compiler = COMPILER / f"bin/{TRIPLE}-g++"
    output_of(
        compiler, "-std=c++20", source, "-o", program, f"-L{LIBRARIES}/lib", "-pthread", *flags
    )
    return Path(program).resolve()


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The one folder that the old system can write to."""
    return tmp_path_factory.mktemp("home")


@pytest.fixture(autouse=True)
def _private_folder(home, monkeypatch):
    monkeypatch.chdir(tempfile.mkdtemp(dir=home))


@pytest.fixture(scope="module")
def prefix(home):
    output_of("tar", "xf", TARBALL, "-C", home)
    return (home / TARBALL.name.removesuffix(".tar.gz")).rename(home / "my tools")


@pytest.fixture(scope="module")
def old_system(home):
    """The words that run a command in the old system."""
    sysroot = COMPILER / TRIPLE / "sysroot"
    if ARCHITECTURE != "x86_64":
        (libgcc,) = COMPILER.glob(f"lib/gcc/{TRIPLE}/*/libgcc_s.so.1")
        folders = f"{LIBRARIES}/lib:{libgcc.parent}"  # the first has GCC 8's libstdc++
        return [f"qemu-{ARCHITECTURE}", "-L", sysroot, "-E", f"LD_LIBRARY_PATH={folders}"]
    words = ["bwrap", "--clearenv", "--setenv", "HOME", home, "--proc", "/proc", "--dev", "/dev"]
    words += ["--ro-bind", "/sys", "/sys", "--tmpfs", "/tmp", "--bind", home, home]
    words += ["--ro-bind", sysroot / "lib64", "/lib64"]
    words += ["--ro-bind", TOOLS / "old-system-runtime/lib", "/usr/lib64"]
    words += ["--symlink", COMPILER / f"bin/{TRIPLE}-ld", "/usr/bin/ld"]  # PoCL links its kernels
    words += ["--setenv", "PATH", "/usr/bin"]
    for folder in (POCL, COMPILER, *TOOLS.glob("portable-python-*")):
        words += ["--ro-bind", folder, folder]
    return words


@pytest.fixture(scope="module")
def heat(home):
    """An OpenCL program on conda-forge's PoCL, which is a real driver that runs on glibc 2.28."""
    flags = ["-g", "-DCL_TARGET_OPENCL_VERSION=120", f"-I{LIBRARIES}/include", "-static-libstdc++"]
    flags += [POCL / "lib/libOpenCL.so", f"-Wl,-rpath,{POCL}/lib"]
    return compile_for_old_system(ROOT / "examples/heat.cpp", home / "heat", *flags)


def profile_heat(command, heat):
    """Runs the program under kernlap, which leaves heat.klap, and checks the report."""
    output_of(*command, "run", "--", heat)
    report = json.loads(output_of(*command, "report", "heat.klap", "--format", "json"))
    assert {row["name"]: row["timed"] for row in report["kernels"]} == HEAT_COUNTS
    assert all(row["total_ns"] > 0 for row in report["kernels"])
    return report


@on_x86
def test_the_old_system_has_glibc_2_28_and_cannot_run_this_machines_programs(old_system, home):
    assert "version 2.28" in output_of(*old_system, "/lib64/libc.so.6")
    output_of("cp", "/usr/bin/true", home)
    assert "GLIBC_2.34' not found" in execute(*old_system, home / "true").stderr


@on_x86
def test_the_tarball_profiles_reports_and_exports(old_system, prefix, heat):
    command = [*old_system, prefix / "bin/kernlap"]
    report = profile_heat(command, heat)
    assert {Path(site["file"]).name for site in report["call_sites"]} <= {
        "heat.cpp",
        "opencl_device.hpp",
    }
    assert {site["kernel"] for site in report["call_sites"]} >= set(HEAT_COUNTS)

    output_of(*command, "report", "heat.klap", "-o", "heat.html")
    assert "diffuse" in Path("heat.html").read_text()
    output_of(*command, "export", "heat.klap", "-o", "heat.pftrace")
    assert b"radiate" in Path("heat.pftrace").read_bytes()
    output_of(*command, "export", "heat.klap", "-o", "heat.db")
    query = "select name, count(*) from events where kind = 'kernel' group by name"
    assert dict(sqlite3.connect("heat.db").execute(query)) == HEAT_COUNTS


def test_it_reads_a_released_trace_as_this_machines_build_does(old_system, prefix):
    output_of("cp", ROOT / "tests/samples/v1.klap", ".")
    words = ["export", "v1.klap", "--format", "csv", "-o", "-"]
    expected = output_of(KERNLAP, *words)
    assert expected.count("\n") > 1
    assert output_of(*old_system, prefix / "bin/kernlap", *words) == expected


def test_open_serves_a_timeline_without_a_shared_http_library(old_system, prefix):
    output_of("cp", ROOT / "tests/samples/v1.klap", ".")
    command = [*old_system, prefix / "bin/kernlap"]
    expected = Path("expected.pftrace")
    output_of(*command, "export", "v1.klap", "-o", expected)
    process = start(*command, "open", "v1.klap", "--no-browser", "--port", "0")
    address = process.stdout.readline().strip().partition("?url=")[2]
    assert address.startswith("http://127.0.0.1:")
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert browser.open(address).read() == expected.read_bytes()
    assert finish(process).returncode == 0


def flags_for(prefix, *libraries):
    return [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", *libraries]


def test_exceptions_and_streams_cross_the_library_on_the_old_system(old_system, prefix):
    source = ROOT / "tests/slow/package_user.cpp"
    program = compile_for_old_system(source, "user", *flags_for(prefix, "-lkernlap"))
    assert output_of(*old_system, program) == USERS_OUTPUT


@on_x86
@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
def test_exceptions_and_streams_cross_the_library_on_this_system(prefix, compiler):
    source = ROOT / "tests/slow/package_user.cpp"
    output_of(compiler, "-std=c++20", source, *flags_for(prefix, "-lkernlap"))
    assert output_of("./a.out") == USERS_OUTPUT


def test_a_benchmark_program_runs_on_the_old_system(old_system, prefix):
    flags = flags_for(prefix, "-lkernlap_bench", "-lkernlap")
    program = compile_for_old_system(ROOT / "examples/bench_cpu.cpp", "bench", *flags)
    assert "sum/type:double" in output_of(*old_system, program, "--list")


@on_x86
@pytest.mark.parametrize("version", WHEELS)
def test_a_wheel_gives_the_command_and_the_module(old_system, heat, version):
    wheel = WHEELS[version]
    python = [*old_system, TOOLS / f"portable-python-{version}/bin/python"]
    programs = Path.cwd() / "venv/bin"
    output_of(*python, "-m", "venv", "--without-pip", "venv")
    output_of("cp", wheel, ".")
    output_of(
        *python, "-m", "pip", "--python", programs / "python", "install", "--no-index", wheel.name
    )
    profile_heat([*old_system, programs / "kernlap"], heat)
    assert output_of(*old_system, programs / "python", "-c", PYTHON_PROGRAM) == "step 3\nError\n"


@pytest.mark.parametrize("version", WHEELS)
def test_a_wheel_has_a_module_for_its_machine_and_the_modules_licences(version):
    names = [Path(name).name for name in zipfile.ZipFile(WHEELS[version]).namelist()]
    (module,) = (name for name in names if name.startswith("_native.") and name.endswith(".so"))
    assert module == f"_native.cpython-{version.replace('.', '')}-{ARCHITECTURE}-linux-gnu.so"
    assert {"nanobind.txt", "robin-map.txt", "libdw.txt"} <= set(names)


@pytest.mark.parametrize(
    ("file", "words"),
    [
        ("libdw.txt", "LGPL"),
        ("libiberty.txt", "LGPL"),
        ("common-licenses/LGPL-3", "GNU LESSER GENERAL PUBLIC LICENSE"),
        ("libboost1.74.txt", "Boost Software License"),
        ("libzstd.txt", "Redistribution and use"),
        ("cpp-httplib.txt", "MIT License"),
        ("nvtx.txt", "Apache License"),
        ("debian-versions.txt", "libdw-dev"),
    ],
)
def test_the_tarball_has_the_licences(prefix, file, words):
    assert words in (prefix / "share/doc/kernlap/licenses" / file).read_text()


def test_the_check_of_a_package_names_what_an_old_system_lacks():
    Path("new.c").write_text(
        "int zlibVersion(), missing(); int main() { return zlibVersion() + missing(); }"
    )
    output_of(
        "cc",
        "new.c",
        "-lz",
        "-Wl,-rpath,/opt/lib",
        "-Wl,--unresolved-symbols=ignore-all",
        "-rdynamic",
    )
    result = execute(ROOT / "scripts/check_portable.sh", ".")
    assert result.returncode == 1
    for fault in ("library libz.so.1", "version GLIBC_2.34", "symbol missing", "folder /opt/lib"):
        assert fault in result.stderr
