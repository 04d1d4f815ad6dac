"""Call sites, host samples, calls and memory of real recordings, in every output."""

import json
import re
import sqlite3
from pathlib import Path

from harness import MS, kernlap, scripted
from stacks import build, marked
from viewers import query_timeline


def export(trace, form):
    kernlap("export", trace.path, "--format", form, "-o", f"out.{form}")
    return Path(f"out.{form}")


def test_a_call_site_shows_in_every_output(profile):
    trace = profile(build("calls.c"), env=scripted()).trace
    file, line = marked("calls.c", "inlined")
    label = f"inlined_launch (calls.c:{line})"
    (site,) = (site for site in trace.report["call_sites"] if site["kind"] == "kernel")
    assert (site["function"], site["file"], site["line"]) == ("inlined_launch", file, line)
    assert (site["count"], site["estimated"]) == (1, False)
    assert label in kernlap("report", trace.path).stdout
    by_site = json.loads(kernlap("report", trace.path, "--by", "site", "--format", "json").stdout)
    assert [row["group"] for row in by_site["kernels"]] == [label]
    assert [row["line"] for row in trace.rows("kernel")] == [str(line)]

    database = sqlite3.connect(export(trace, "sqlite"))
    for table in ("events", "call_sites"):
        query = f"SELECT function, line FROM {table} WHERE kind = 'kernel'"
        assert database.execute(query).fetchall() == [("inlined_launch", line)]
    allocated = max(float(row["value"]) for row in trace.rows("call", "clCreateBuffer"))
    assert database.execute("SELECT peak_bytes >= ? FROM memory", [allocated]).fetchall() == [(1,)]
    ((accounted_ns,),) = database.execute(
        "SELECT busy_ns + sum(ns) FROM devices JOIN idle USING (device_id)"
    )
    assert accounted_ns == trace.report["time"]["wall_ns"]

    # The scripted driver gives a transfer a nanosecond for each byte.
    _, line = marked("calls.c", "transfer")
    stack = rf"(?m)^launches;.*;main .*;every_kind \(calls.c:{line}\);read buffer 64$"
    assert re.search(stack, export(trace, "folded").read_text())


def test_samples_and_idle_time_show_in_every_output(profile):
    trace = profile(build("host_work.c"), env=scripted()).trace
    _, line = marked("host_work.c", "rest")
    label = f"rest (host_work.c:{line})"
    # The program sleeps there for 150 ms.
    rows = [row for row in trace.report["host_functions"] if row["function"] == "rest"]
    blocked_ns = sum(row["blocked_ns"] for row in rows)
    assert blocked_ns > 75 * MS

    database = sqlite3.connect(export(trace, "sqlite"))
    query = "SELECT sum(end_ns - start_ns) FROM host_samples WHERE function = 'rest' AND blocked"
    assert database.execute(query).fetchall() == [(blocked_ns,)]
    assert re.search(
        rf"(?m)^samples;.*{re.escape(label)};.*\[blocked", export(trace, "folded").read_text()
    )
    samples, causes = query_timeline(
        export(trace, "perfetto"),
        ("name, dur", "slice WHERE category = 'host_sample'"),
        ("name, dur", "slice WHERE category = 'idle'"),
    )
    assert sum(ns for name, ns in samples if name == label) >= blocked_ns
    assert sum(ns for name, ns in causes if name == "host_late") > 250 * MS
