"""Installed outside the checkout, and the interface that releases promise."""

import json
import re
import shutil
from pathlib import Path

import pytest
from harness import BUILD, LAUNCHER, POCL, ROOT, example, kernlap, require, scripted
from test_command_line import COMMANDS
from test_library import output_of

CLFFT = "clFFT-client -c -x 64 -y 64 -p 10".split()


def assert_profiles_a_real_program(program):
    output_of(program, "run", "-o", "real.klap", "--", require(CLFFT[0]), *CLFFT[1:], env=POCL)
    assert "44 seen, 44 timed" in output_of(program, "report", "real.klap")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed, and then moved to a path with a space."""
    folder = tmp_path_factory.mktemp("install")
    output_of("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "my tools")


def test_it_finds_its_agents_and_an_outside_project_finds_it(prefix):
    assert_profiles_a_real_program(prefix / "bin/kernlap")
    shutil.copytree(ROOT / "examples", "project")
    output_of("cmake", "-S", "project", "-B", "out", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    names = [
        f"example_{name}"
        for name in ("timers", "markers", "stages", "instruments", "zones", "from_c", "bench_cpu")
    ]
    output_of("cmake", "--build", "out", "--parallel", "2", "--target", *names)
    printed = [
        output_of(f"out/{name}", *(["--list"] if "bench" in name else []), env=POCL)
        for name in names
    ]
    assert all(printed)
    assert "gemm/Xgemm" in printed[3]


def test_pkg_config(prefix):
    Path("link").symlink_to(prefix)
    flags = output_of(
        "pkg-config", "--cflags", "--libs", "kernlap", env={"PKG_CONFIG_PATH": "link/lib/pkgconfig"}
    )
    output_of("cc", "-std=c99", "-pedantic-errors", ROOT / "examples/from_c.c", *flags.split())
    assert "that took" in output_of("./a.out", env={"LD_LIBRARY_PATH": prefix / "lib"})


def test_the_tarball_and_the_debian_package():
    output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", Path.cwd())
    output_of("tar", "xf", *Path().glob("*.tar.gz"))
    assert_profiles_a_real_program(*Path().glob("kernlap-*/bin/kernlap"))
    assert "libzstd1" in output_of("dpkg-deb", "--field", *Path().glob("*.deb"), "Depends")
    output_of("dpkg-deb", "--extract", *Path().glob("*.deb"), "root")
    assert_profiles_a_real_program("root/usr/bin/kernlap")


def test_the_man_page_and_the_completions(prefix):
    share = prefix / "share"
    assert "--summary-only" in output_of(
        require("groff"), "-man", "-Tascii", "-P-cbou", share / "man/man1/kernlap.1"
    )
    ask = 'source "$0"; COMP_WORDS=(kernlap "$@"); COMP_CWORD=$#; _kernlap; echo "${COMPREPLY[@]}"'
    for words, offered in (
        (["co"], "compare"),
        (["run", "--su"], "--summary-only"),
        (["export", "--format", "p"], "perfetto"),
    ):
        assert (
            output_of("bash", "-c", ask, share / "bash-completion/completions/kernlap", *words)
            == offered + "\n"
        )
    ask = "source $argv[1]; complete -C 'kernlap report --format ht'"
    assert output_of(
        require("fish"), "-N", "-c", ask, share / "fish/vendor_completions.d/kernlap.fish"
    ).startswith("html")
    output_of(require("zsh"), "-n", share / "zsh/vendor-completions/_kernlap")


def fields_of(value, path):
    if isinstance(value, list):
        return {field for item in value for field in fields_of(item, path)}
    items = value.items() if isinstance(value, dict) else ()
    return {path}.union(*(fields_of(item, f"{path}.{key}") for key, item in items))


def exported_by(library):
    lines = output_of("nm", "-DC", "--defined-only", BUILD / "lib" / library).splitlines()
    text = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
    return {line.split(" ", 2)[2].replace(text, "string") for line in lines}


def test_nothing_of_the_recorded_interface_is_gone_and_nothing_is_unrecorded(profile, tmp_path):
    found = {
        f"symbol {name}"
        for library in ("libkernlap.so", "libkernlap_bench.so")
        for name in exported_by(library)
    }
    for command in COMMANDS:
        flags = re.findall(r"(?m)^  (-[\w,-]+)", kernlap(command, "--help").stdout)
        found |= {f"flag {command} {flag}" for names in flags for flag in names.split(",")}
    trace = profile("sh", "-c", f"{example('zones')}; {LAUNCHER} wait=read", env=scripted()).trace
    # Whether these lists have entries depends on the timing of the run.
    varying = {"findings": [], "warnings": [], "host_functions": []}
    found |= fields_of(trace.report | varying, "field report")
    # The host's samples may miss so short a run's gaps, but not a sleep.
    sleeps = profile(BUILD / "bin/planted_causes", "sleep", env=POCL).trace.report
    found |= fields_of(sleeps["host_during_idle"], "field report.host_during_idle")
    found |= {f"column {name}" for name in trace.events[0]}
    found |= fields_of(
        json.loads(kernlap("compare", trace.path, trace.path, "--format", "json").stdout),
        "field compare",
    )
    results = output_of(
        BUILD / "bin/scripted_benchmarks",
        "--filter",
        "two_kernels",
        "--format",
        "json",
        env=scripted(),
    )
    found |= fields_of(json.loads(results), "field bench")
    (tmp_path / "interface.txt").write_text("".join(f"{line}\n" for line in sorted(found)))
    recorded = set((ROOT / "tests/samples/interface.txt").read_text().splitlines())
    assert recorded - found == set(), "a release has promised these"
    assert found - recorded == set(), (
        f"if these are meant to be public, record {tmp_path}/interface.txt"
    )
    assert "libkernlap.so.0" in output_of("objdump", "-p", BUILD / "lib/libkernlap.so")


@pytest.mark.parametrize("agent", ["opencl", "preload", "cuda", "nvtx", "vulkan"])
def test_an_agent_brings_no_library_or_name_into_the_program(agent):
    library = f"libkernlap_{agent}.so"
    needed = re.findall(r"NEEDED +(\S+)", output_of("objdump", "-p", BUILD / "lib" / library))
    assert [
        name
        for name in needed
        if not name.startswith(("libc.", "libm.", "ld-", "libkernlap_runtime"))
    ] == []
    assert [
        name
        for name in exported_by(library)
        if not name.startswith(("cl", "kernlap_", "dlsym", "__gmon_start__", "InitializeInjection"))
    ] == []
