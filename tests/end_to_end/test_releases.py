"""What earlier releases have promised: their traces open, and their programs build and run."""

import csv
import json
import re
from pathlib import Path

import pytest
from harness import BUILD, LAUNCHER, POCL, ROOT, Trace, execute, kernlap

SAMPLES = ROOT / "tests/samples"
FORMATS = pytest.mark.parametrize("folder", ["format-1", "format-2"])
OLD_HEADERS = SAMPLES / "release-1/include"
OLD_EXAMPLES = SAMPLES / "release-1/examples"
OPENCL = ["-DCL_TARGET_OPENCL_VERSION=300", "-DCL_USE_DEPRECATED_OPENCL_1_2_APIS"]

# The first release left the host's wait in a blocking transfer out of its table of waits.
ADDED_WAITS = {"format-1": "clEnqueueReadBuffer"}


def flattened(value, path=""):
    """Gives each number or text of a JSON value by its path, and the length of each list."""
    if isinstance(value, dict):
        parts = [flattened(item, f"{path}.{key}") for key, item in value.items()]
    elif isinstance(value, list):
        parts = [flattened(item, f"{path}[{index}]") for index, item in enumerate(value)]
        parts.append({f"{path}.length": len(value)})
    else:
        return {path: value}
    return {key: item for part in parts for key, item in part.items()}


def output_for(folder, *arguments):
    return kernlap(*arguments, cwd=SAMPLES / folder).stdout


def exported(folder, form):
    kernlap("export", SAMPLES / folder / "events.klap", "--format", form, "-o", "out")
    return Path("out").read_text()


def saved(folder, name):
    return (SAMPLES / folder / name).read_text()


def assert_has_the_old_columns(text, old_text):
    old_rows = list(csv.DictReader(old_text.splitlines()))
    rows = csv.DictReader(text.splitlines())
    assert [{column: row[column] for column in old_rows[0]} for row in rows] == old_rows


@FORMATS
@pytest.mark.parametrize(
    ("trace", "report"), [("events.klap", "report.json"), ("totals.klap", "report-of-totals.json")]
)
def test_an_old_trace_gives_the_figures_that_its_release_gave(folder, trace, report):
    today = json.loads(output_for(folder, "report", trace, "--format", "json"))
    today["waits"] = [row for row in today["waits"] if row["name"] != ADDED_WAITS.get(folder)]
    found = flattened(today)
    expected = {
        path: value
        for path, value in flattened(json.loads(saved(folder, report))).items()
        # Messages are for people, and may be worded anew.
        if not path.endswith(".message")
    }
    assert {path: found.get(path, "absent") for path in expected} == expected


@FORMATS
def test_an_old_trace_gives_the_tables_and_exports_that_its_release_gave(folder):
    by_size = output_for(folder, "report", "events.klap", "--format", "csv", "--by", "size")
    by_size = re.sub(rf"(?m)^wait,{ADDED_WAITS.get(folder)},.*\n", "", by_size)
    assert_has_the_old_columns(by_size, saved(folder, "report-by-size.csv"))
    assert_has_the_old_columns(exported(folder, "csv"), saved(folder, "export.csv"))
    assert exported(folder, "folded") == saved(folder, "export.folded")
    assert json.loads(exported(folder, "chrome")) == json.loads(saved(folder, "export.chrome.json"))


@pytest.mark.parametrize("sample", ["v1.klap", "v1-summary.klap"])
def test_traces_that_a_recorder_of_the_first_release_wrote_still_open(sample):
    trace = Trace(SAMPLES / sample)
    assert trace.report["complete"]
    assert (trace.kernel("spin")["count"], trace.kernel("spin")["total_ns"]) == (2, 4000)
    assert {zone["path"] for zone in trace.report["ranges"]} == {
        "request",
        "conv1",
        "conv2",
        "conv1/im2col",
        "conv2/im2col",
    }


def output_of(*command, **options):
    result = execute(*command, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def compile_against(headers, source, *flags, env=None):
    compiler = ["cc", "-std=c99"] if source.suffix == ".c" else ["c++", "-std=c++20"]
    output_of(*compiler, *OPENCL, "-I", headers, source, *flags, env=env)


# Each is a unit of its own, as only that shows a header that no longer includes what it did.
@pytest.mark.parametrize(
    "source",
    sorted([*OLD_EXAMPLES.glob("*.c"), *OLD_EXAMPLES.glob("*.cpp")]),
    ids=lambda it: it.name,
)
def test_an_example_of_the_first_release_compiles_unchanged(source):
    compile_against(ROOT / "include", source, "-fsyntax-only")


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("from_c.c", [], r"that took [1-9]\d* ns"),
        ("zones.cpp", [], r"im2col: [1-9]\d* ns on the device"),
        ("timers.cpp", [], r"running takes [1-9]\d* ns"),
        ("markers.cpp", [], r"first [1-9]\d* ns, second [1-9]\d* ns"),
        ("stages.cpp", [], r"3 invocations"),
        ("instruments.cpp", [], r"gemm/Xgemm"),
        (
            "bench_cpu.cpp",
            ["--filter", "*float*256*plain*", "--format", "json"],
            r'"real_time": *\d',
        ),
    ],
)
def test_a_program_built_with_the_first_releases_headers_runs_with_todays_libraries(
    name, arguments, expected
):
    environment = POCL | {"LD_LIBRARY_PATH": BUILD / "lib"}
    libraries = ["-L", BUILD / "lib", "-lkernlap_bench", "-lkernlap", "-lOpenCL", "-lclblast"]
    compile_against(
        OLD_HEADERS, OLD_EXAMPLES / name, "-O0", "-Wl,--as-needed", *libraries, env=environment
    )
    assert re.search(expected, output_of("./a.out", *arguments, env=environment))


def test_a_program_that_brings_the_first_releases_runtime_keeps_its_kernels(profile):
    name = "libkernlap_runtime.so.1"
    Path("old.c").write_text("void* kernlap_runtime(unsigned version) { return 0; }")
    output_of("cc", "-shared", "-fPIC", "old.c", f"-Wl,-soname,{name}", "-o", name)
    trace = profile(LAUNCHER, "count=5", env=POCL | {"LD_PRELOAD": Path(name).resolve()}).trace
    assert trace.launches == {"timed": 5}
    assert "older_library" in trace.warnings
