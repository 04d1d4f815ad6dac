"""Every format, read back by a real reader."""

import csv
import io
import json
import re
import signal
import sqlite3
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from harness import (
    BUILD,
    KERNLAP,
    MS,
    Trace,
    example,
    execute,
    finish,
    kernlap,
    scripted,
    start,
    wait_until,
)
from viewers import query_timeline

NAMES = [
    'say "hi"',
    "back\\slash",
    "two\nlines",
    "</script><b>",
    "\x1b[2Jclear",
    "=1+1",
    "a|b;c,d",
    "x" * 10_000,
    "内核",
]
HOSTILE = f"""
for name in [*{NAMES!r}, b"bad\\xff"]: launch(new_kernel(name, 3000))
launch(new_kernel("timeless", fault=ZEROS)); finish()"""
EXPECTED = {*NAMES, "bad\\xff", "timeless"}
TIMELINES = pytest.mark.parametrize("form", ["perfetto", "chrome"])


def make_trace(path, *arguments):
    assert execute(BUILD / "bin/make_trace", path, *arguments).returncode == 0
    return Trace(path)


def export(trace, form, *options):
    kernlap("export", *trace.paths, "--format", form, "-o", f"out.{form}", *options)
    return Path(f"out.{form}")


@pytest.fixture
def hostile(script):
    return script(HOSTILE, env=scripted(offset=2**62)).trace


def test_any_name_stays_text_in_json_csv_and_sqlite(hostile):
    assert set(hostile.counts) == EXPECTED
    in_spreadsheets = EXPECTED - {"=1+1"} | {"'=1+1"}
    assert {row["name"] for row in hostile.rows("kernel")} == in_spreadsheets
    summary = csv.DictReader(io.StringIO(kernlap("report", hostile.path, "--format", "csv").stdout))
    least = {row["name"]: row["min_ns"] for row in summary if row["kind"] == "kernel"}
    assert least == dict.fromkeys(in_spreadsheets, "3000") | {"timeless": ""}
    rows = sqlite3.connect(export(hostile, "sqlite")).execute(
        "SELECT name, duration_ns FROM events WHERE kind = 'kernel'"
    )
    assert dict(rows) == dict.fromkeys(EXPECTED, 3000) | {"timeless": None}


def test_any_name_stays_text_in_tables_and_stacks(hostile):
    for options in ([], ["--stages"]):
        table = kernlap("report", hostile.path, *options).stdout
        assert "\x1b" not in table
        assert "two\\nlines" in table
        assert max(map(len, table.splitlines())) <= 80
    assert re.search(r"(?m)^timeless( +-| +1){9}$", kernlap("report", hostile.path).stdout)
    markdown = kernlap("report", hostile.path, "--format", "markdown").stdout
    assert "<" not in markdown
    rows = markdown.split("\n\n")[1].splitlines()
    assert [len(re.findall(r"(?<!\\)\|", row)) for row in rows] == [11] * (len(EXPECTED) + 2)
    stacks = export(hostile, "folded").read_text().splitlines()
    assert all(re.fullmatch(r"[a-z]+(;[^;]+)+ \d+", stack) for stack in stacks)
    stacks = [stack for stack in stacks if stack.startswith("device;")]
    assert len(stacks) == len(EXPECTED) - 1
    assert all(re.fullmatch(r"device;[^;]+ 3000", stack) for stack in stacks)


@TIMELINES
def test_any_name_stays_text_in_a_timeline(hostile, form):
    (rows,) = query_timeline(
        export(hostile, form), ("name, dur", "slice WHERE category = 'kernel'")
    )
    assert dict(rows) == dict.fromkeys(EXPECTED - {"timeless"}, 3000)


@TIMELINES
def test_overlapping_commands_all_show_with_their_arrows_and_sizes(script, form):
    trace = script(
        """
        loose = new_queue(OUT_OF_ORDER)
        for number in range(40): launch(new_kernel("k", 2 * MS + 1001 * number), on=loose, size=(64, 2), local=(8, 1))
        do("EnqueueWriteBuffer", queue, buffer, 1, 0, 500, None, 0, None, None); finish(loose)"""
    ).trace
    kernels, arrows, sizes = query_timeline(
        export(trace, form),
        ("dur, depth", "slice WHERE category = 'kernel'"),
        (
            "a.name, b.name, a.ts <= b.ts",
            "flow JOIN slice a ON a.id = slice_out JOIN slice b ON b.id = slice_in",
        ),
        (
            "key, display_value",
            "(SELECT DISTINCT key, display_value FROM args WHERE key GLOB '*_size' OR key GLOB '*bytes')",
        ),
    )
    assert sorted(kernels) == [[2 * MS + 1001 * number, 0] for number in range(40)]
    assert sorted(arrows) == [["clEnqueueNDRangeKernel", "k", 1]] * 40 + [
        ["clEnqueueWriteBuffer", "write buffer", 1]
    ]
    assert {key.split(".")[1]: value for key, value in sizes} == {
        "global_size": "64x2",
        "local_size": "8x1",
        "bytes": "500",
    }


@TIMELINES
def test_zones_counters_and_threads_in_a_timeline(profile, form):
    trace = profile(example("zones"), env=scripted()).trace
    zones, counters, threads = query_timeline(
        export(trace, form),
        ("name, depth", "slice WHERE category IN ('range', 'instant')"),
        ("name, value", "counter JOIN track ON track.id = track_id"),
        ("name", "thread"),
    )
    assert sorted(zones) == [
        ["answered", 0],
        ["conv1", 0],
        ["conv2", 0],
        ["im2col", 1],
        ["im2col", 1],
        ["request", 0],
    ]
    memory = [value for name, value in counters if "memory on device 0 (bytes)" in name]
    assert memory == [4096]
    assert [value for name, value in counters if "layers done" in name] == [1, 2]
    assert ["main"] in threads


@TIMELINES
def test_hosts_are_aligned_by_their_wall_clocks(form):
    trace = Trace(
        make_trace("a.klap", 1, 1, 0, "a", 9 * MS).path,
        make_trace("b.klap", 1, 1, 1, "b", 2 * MS).path,
    )
    (starts,) = query_timeline(export(trace, form), ("ts", "slice WHERE category = 'kernel'"))
    assert starts == [[500], [7 * MS + 500]]
    assert trace.warnings == {"hosts_aligned"}


def test_the_table_is_sorted_cut_and_regrouped(script):
    path = script(
        """
        slow, often, other = new_kernel("slow", MS), new_kernel("often", 1000), new_queue()
        launch(slow); launch(often, 2, size=(4,)); launch(often, 3, on=other); finish(); finish(other)"""
    ).trace.path

    def rows(*options):
        report = json.loads(kernlap("report", path, "--format", "json", *options).stdout)
        return [(row["name"], row.get("group", "")[:7], row["count"]) for row in report["kernels"]]

    assert rows() == [("slow", "", 1), ("often", "", 5)]
    assert rows("--sort", "count", "--top", "1") == [("often", "", 5)]
    assert rows("--by", "size")[1:] == [("often", "1", 3), ("often", "4", 2)]
    assert rows("--by", "queue")[1:] == [("often", "queue 2", 3), ("often", "queue 1", 2)]
    assert rows("--by", "process")[1:] == [("often", "python3", 5)]
    assert "… 1 more" in kernlap("report", path, "--top", "1").stdout


@pytest.mark.parametrize("form", ["json", "csv"])
def test_top_says_that_it_cut_the_rows_for_a_program(form):
    path = make_trace("t.klap", 50, 5).path
    result = kernlap("report", path, "--top", "2", "--format", form)
    if form == "json":
        report = json.loads(result.stdout)
        assert (len(report["kernels"]), report["kernels_left_out"]) == (2, 3)
        assert [warning["code"] for warning in report["warnings"]] == ["rows_left_out"]
    else:
        assert "left out 3 rows" in result.stderr


def test_sizes_past_the_limit_share_a_row_with_a_warning():
    path = make_trace("t.klap", 20_500, 1, "sizes=20500").path
    rows = kernlap("report", path, "--by", "size", "--format", "csv").stdout
    counts = {row["group"]: int(row["count"]) for row in csv.DictReader(io.StringIO(rows))}
    assert (len(counts), counts["other sizes"], sum(counts.values())) == (20_001, 500, 20_500)
    assert "[rows_merged]" in kernlap("report", path, "--by", "size").stdout


def test_the_value_of_a_mark_is_in_every_export():
    trace = make_trace("t.klap", 1, 1, "marks=2")
    assert [row["value"] for row in trace.rows("instant")] == ["0.5", "1.5"]
    query = "SELECT value FROM events WHERE kind = 'instant'"
    assert list(sqlite3.connect(export(trace, "sqlite")).execute(query)) == [(0.5,), (1.5,)]
    for form in ("perfetto", "chrome"):
        (values,) = query_timeline(
            export(trace, form),
            ("real_value", "slice JOIN args USING (arg_set_id) WHERE key GLOB '*.value'"),
        )
        assert sorted(values) == [[0.5], [1.5]]


def test_stage_tables_of_a_trace():
    tables = kernlap("report", make_trace("t.klap", 1000, 1).path, "--stages").stdout
    assert "enqueue  queued  submitted  running  total" in re.sub(" +", "  ", tables)
    enqueue, queued, submitted, running, total = map(
        float, re.findall(r"\d\.\d{3}", tables.split("Cumulative")[1])[:5]
    )
    assert (queued + submitted, running) == pytest.approx((0.4, 1.4995), abs=0.0011)
    assert total == pytest.approx(enqueue + 1.8995, abs=0.0011)


def test_a_timeline_too_large_for_its_viewer_is_warned_of_and_can_be_cut():
    path = make_trace("t.klap", 1_100_000, 1).path
    assert (
        "--from and --to" in kernlap("export", path, "--format", "chrome", "-o", "/dev/null").stderr
    )
    assert (
        kernlap("export", path, "--format", "chrome", "-o", "/dev/null", "--to", "1ms").stderr == ""
    )


@pytest.mark.parametrize("form", ["csv", "sqlite"])
def test_an_interrupted_export_leaves_the_old_file_and_no_draft(form):
    Path("out").write_text("old")
    process = start(
        KERNLAP, "export", make_trace("t.klap", 5_000_000, 1).path, "--format", form, "-o", "out"
    )
    wait_until(lambda: any(path.stat().st_size for path in Path().glob(".kernlap-*")))
    process.send_signal(signal.SIGINT)
    assert finish(process).returncode == -signal.SIGINT
    assert sorted(path.name for path in Path().iterdir()) == ["out", "t.klap"]
    assert Path("out").read_text() == "old"


def test_open_serves_the_timeline_once_under_a_secret_name():
    trace = make_trace("t.klap", 10, 1)
    process = start(KERNLAP, "open", trace.path, "--no-browser", "--port", "0")
    viewer, address = process.stdout.readline().strip().split("?url=")
    assert (viewer, address[:17]) == ("https://ui.perfetto.dev/#!/", "http://127.0.0.1:")
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError):
        browser.open(address + "x")
    assert browser.open(address).read() == export(trace, "perfetto").read_bytes()
    assert finish(process).returncode == 0


def test_a_damaged_trace_gives_the_rest_and_says_so():
    path = make_trace("t.klap", 3 * 16384, 1).path
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 4
    path.write_bytes(data)
    trace = Trace(path)
    assert (trace.launches, trace.warnings, trace.report["complete"]) == (
        {"timed": 2 * 16384},
        {"damaged"},
        False,
    )
