"""The builds for other systems, in their emulators. scripts/test.sh arm and windows run this."""

import json
import os
import re
import shutil
import sqlite3
from pathlib import Path

import pytest
from harness import KERNLAP, POCL, ROOT, Trace, execute, kernlap

PORT = os.environ["KERNLAP_PORT"]
BUILD = ROOT / "build" / PORT
TOOLS = ROOT / ".tools" / PORT
SAMPLE = ROOT / "tests/samples/v1.klap"

if PORT == "arm":
    LIBRARIES = f"LD_LIBRARY_PATH={TOOLS}/usr/lib/aarch64-linux-gnu"
    EMULATOR, SUFFIX, ENV = (
        ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-E", LIBRARIES],
        "",
        {},
    )
else:
    FOLDERS = [TOOLS / "Library/bin", "/usr/x86_64-w64-mingw32/lib"]
    FOLDERS += Path("/usr/lib/gcc/x86_64-w64-mingw32").glob("*-posix")
    EMULATOR, SUFFIX = ["wine"], ".exe"
    ENV = POCL | {"WINEPATH": ";".join(map(str, FOLDERS)), "LC_ALL": "C.UTF-8"}

on_arm = pytest.mark.skipif(PORT != "arm", reason="it needs the agents")
on_windows = pytest.mark.skipif(PORT != "windows", reason="it is about Windows")


@pytest.fixture(autouse=True)
def _private_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command_for(program):
    return [*EMULATOR, BUILD / "bin" / (program + SUFFIX)]


def there(program, *arguments, status=0, env=None, **options):
    result = execute(*command_for(program), *arguments, env=ENV | (env or {}), **options)
    assert result.returncode == status, f"{result.stdout}{result.stderr}"
    return result


@pytest.mark.parametrize("folder", ["trace", "collect", "analyze", "report", "timing"])
def test_the_unit_tests_pass(folder):
    assert re.search(r"PASSED  \] [1-9]", there(f"{folder}_test").stdout)


@pytest.mark.parametrize(
    "words",
    [f"report --format {form}" for form in ("table", "json", "csv", "markdown", "html")]
    + [f"export --format {form} -o -" for form in ("perfetto", "chrome", "csv", "folded")]
    + ["compare größe-核.klap --format markdown"],
)
def test_the_standard_output_has_the_same_bytes_as_here(words):
    shutil.copy(SAMPLE, "größe-核.klap")
    with open("there", "wb") as theirs, open("here", "wb") as ours:
        there("kernlap", *words.split(), "größe-核.klap", stdout=theirs)
        kernlap(*words.split(), "größe-核.klap", stdout=ours)
    assert Path("there").read_bytes() == Path("here").read_bytes() != b""


def test_top_shows_a_trace_that_has_ended():
    assert there("kernlap", "top", SAMPLE).stdout == kernlap("top", SAMPLE).stdout


def test_an_export_replaces_a_file_and_leaves_no_draft():
    Path("核.db").write_text("old")
    there("kernlap", "export", SAMPLE, "-o", "核.db")
    kernlap("export", SAMPLE, "-o", "here.db")
    theirs, ours = (list(sqlite3.connect(name).iterdump()) for name in ("核.db", "here.db"))
    assert theirs == ours
    assert sorted(os.listdir()) == ["here.db", "核.db"]


def test_a_regression_and_bad_input_give_their_statuses():
    for side, ns in (("älter", 100), ("new", 200)):
        Path(side).mkdir()
        for run in range(5):
            text = json.dumps({"benchmarks": [{"name": "k", "real_time": ns + run}]})
            Path(f"{side}/{run}.json").write_text(text, encoding="utf-16")
    assert "slower" in there("kernlap", "compare", "älter", "new", status=1).stdout
    assert "No such file" in there("kernlap", "report", "none.klap", status=2).stderr
    assert "No such file" in there("kernlap", "report", SAMPLE, "-o", "no/a.csv", status=2).stderr
    shutil.copy(SAMPLE, "älter/核.klap")
    words = ["report", "älter", "-o", "älter/核.klap"]
    assert "would replace" in there("kernlap", *words, status=2).stderr
    assert "not a kernlap trace" in there("kernlap", "report", KERNLAP, status=2).stderr


def test_a_recorders_trace_opens_here():
    scripted = {"OCL_ICD_VENDORS": BUILD / "scripted.icd"} if PORT == "arm" else {}
    there("example_zones", env=scripted)
    trace = Trace("zones.klap")
    assert trace.report["complete"]
    assert sorted(row["name"] for row in trace.rows("range")) == [
        "conv1",
        "conv2",
        "im2col",
        "im2col",
        "request",
    ]
    assert trace.counts == ({"spin": 2} if PORT == "arm" else {})
    assert ("kernels_need_linux" in trace.warnings) == (PORT != "arm")


@on_arm
def test_a_profiled_programs_trace_opens_here_with_its_own_total():
    program = [*command_for("launcher"), "count=50000", "threads=3", "work=700", "wait=by_hand"]
    env = {"OCL_ICD_VENDORS": BUILD / "scripted.icd"}
    result = there("kernlap", "run", "--no-preload", "-o", "t.klap", "--", *program, env=env)
    (kernel,) = Trace("t.klap").report["kernels"]
    assert (kernel["timed"], kernel["total_ns"]) == (150_000, json.loads(result.stdout)["total_ns"])


@on_windows
def test_markers_and_timers_time_real_kernels():
    first, second = map(int, re.findall(r"(-?\d+) ns", there("example_markers").stdout))
    assert min(first, second) > 0
    assert int(re.search(r"running takes (-?\d+) ns", there("example_timers").stdout)[1]) > 0


@on_windows
@pytest.mark.parametrize(
    ("words", "status"),
    [("run -o t.klap -- app.exe", 125), ("compare --run a --run b", 2), ("doctor", 2)],
)
def test_what_needs_linux_says_so(words, status):
    assert "needs Linux" in there("kernlap", *words.split(), status=status).stderr
    assert os.listdir() == []
