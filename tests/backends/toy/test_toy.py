"""A back end that is only this folder and one line of the list works in every command.

Only kernlap_for_tests has the toy. Its traces are read by the real kernlap, which has never heard
of it.
"""

import json
import shutil
import sqlite3
from pathlib import Path

import pytest
from harness import BUILD, KERNLAP, ROOT, Trace, execute, kernlap, scripted

WITH_TOY = BUILD / "bin/kernlap_for_tests"
PROGRAM = BUILD / "bin/toy_program"
TOY_INSTALLED = {"LD_LIBRARY_PATH": BUILD / "toy"}


@pytest.fixture(autouse=True)
def _private_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def record(*options, tool=WITH_TOY, env=None):
    """Gives the table that the run printed, and its trace."""
    result = execute(tool, "run", "-o", "toy.klap", *options, "--", PROGRAM, env=env)
    assert result.returncode == 0, result.stderr
    return result.stderr, Trace("toy.klap")


def doctor(*options, env):
    result = execute(WITH_TOY, "doctor", *options, env=scripted() | env)
    assert result.returncode == 0, result.stderr
    return " ".join(result.stdout.split())


def test_run_times_its_kernels_and_prints_them():
    table, trace = record()
    assert all(word in table for word in ("blur", "sharpen", "Toy Engine"))
    rows = [(row["name"], row["backend"], row["total_ns"]) for row in trace.report["kernels"]]
    assert rows == [("blur", "toy", 600_000), ("sharpen", "toy", 500_000)]
    assert trace.launches == {"timed": 4}
    assert trace.warnings == set()


def test_every_export_has_its_kernels():
    _, trace = record()
    assert [(row["name"], row["end_ns"] - row["start_ns"]) for row in trace.rows("kernel")] == [
        *[("blur", 200_000)] * 3,
        ("sharpen", 500_000),
    ]

    for form in ("chrome", "perfetto", "sqlite", "folded"):
        kernlap("export", trace.path, "--format", form, "-o", form)
    events = json.loads(Path("chrome").read_text())["traceEvents"]
    assert [event["dur"] for event in events if event["name"] == "sharpen"] == [500]
    for timeline in ("chrome", "perfetto"):
        assert b"sharpen" in Path(timeline).read_bytes()
        assert b"lane 1 on device 0 (Toy Engine)" in Path(timeline).read_bytes()
    query = "SELECT name, count(*) FROM events WHERE kind = 'kernel' GROUP BY name ORDER BY name"
    assert sqlite3.connect("sqlite").execute(query).fetchall() == [("blur", 3), ("sharpen", 1)]
    assert "sharpen 500000" in Path("folded").read_text()


def test_its_flag_reaches_its_agent():
    assert record("--toy-skip-lane-0")[1].counts == {"sharpen": 1}


def test_another_tool_keeps_its_place():
    _, trace = record(env={"TOY_TOOL": "/no/such/tool.so"})
    assert trace.counts == {}
    assert "other_tool" in trace.warnings


def test_its_library_gives_it_away_when_its_agent_is_missing():
    shutil.copytree(BUILD / "lib", "lib", symlinks=True, ignore=shutil.ignore_patterns("*_toy.so"))
    Path("bin").mkdir()
    _, trace = record(tool=Path(shutil.copy(WITH_TOY, "bin")).resolve())
    assert "no_toy_agent" in trace.warnings


def test_doctor_shows_its_check():
    assert "ok: device 0, Toy Engine" in doctor(env=TOY_INSTALLED)
    assert "no: no Toy library is installed" in doctor(env={})


@pytest.mark.parametrize(
    ("fault", "options", "finding"),
    [
        ("crash", [], "the check crashed while asking Toy for its device (Segmentation fault)"),
        ("exit", [], "a library ended the check while asking Toy for its device (exit status 0)"),
        ("hang", ["--time-limit", "2s"], "the check got no answer in 2.00s while asking Toy"),
    ],
)
def test_doctor_survives_a_broken_library_and_keeps_what_it_found(fault, options, finding):
    said = doctor(*options, env=TOY_INSTALLED | {"TOY_FAULT": fault})
    assert f"ok: the Toy library loads no: {finding}" in said
    assert "ok: device 0, Scripted GPU" in said


def test_the_product_has_nothing_of_it():
    assert record(tool=KERNLAP)[1].counts == {}
    assert "toy" not in (BUILD / "cmake_install.cmake").read_text().replace(str(ROOT), "")
    for binary in (KERNLAP, BUILD / "lib/libkernlap.so"):
        assert b"TOY_TOOL" not in binary.read_bytes()


def test_one_line_of_the_sources_and_the_build_names_it():
    files = [
        ROOT / "CMakeLists.txt",
        ROOT / "tests/CMakeLists.txt",
        *(ROOT / "cmake").glob("*.cmake"),
        *(ROOT / "src").rglob("CMakeLists.txt"),
        *(ROOT / "src").rglob("*.[ch]pp"),
    ]
    lines = [
        line
        for file in files
        for line in file.read_text().splitlines()
        if "toy" in line.lower() and not line.lstrip().startswith("//")
    ]
    assert lines == ["kernlap_list_backend(${PROJECT_SOURCE_DIR}/tests/backends/toy FOR_TESTS)"]
