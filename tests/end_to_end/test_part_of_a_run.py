"""Recording or reading only a part, and reading while a trace is written."""

import json
from pathlib import Path

import pytest
from harness import KERNLAP, LAUNCHER, MS, Trace, finish, kernlap, scripted, wait_until
from test_outputs import make_trace
from test_processes import AWAIT_INPUT, HUNDRED, start_profile

THREE = "for name in ('gemm_a', 'gemm_b', 'copy'): launch(new_kernel(name, 1000), 2)\nfinish()"


def names_in(trace, *options):
    report = json.loads(kernlap("report", trace.path, "--format", "json", *options).stdout)
    rows = kernlap("export", trace.path, "--format", "csv", "-o", "-", *options).stdout.splitlines()
    names = {row["name"] for row in report["kernels"]}
    assert names == {row.split(",")[1] for row in rows if row.startswith("kernel,")}
    return names


@pytest.mark.parametrize(
    ("options", "names"),
    [
        (["--include", "gemm*"], {"gemm_a", "gemm_b"}),
        (["--exclude", "gemm_?"], {"copy"}),
        (["--include", "gemm*", "--include", "copy", "--exclude", "*_b"], {"gemm_a", "copy"}),
        (["--include", "gemm"], set()),
    ],
)
def test_name_filters_choose_alike_when_recording_and_reading(script, options, names):
    recorded = script(THREE, options=options).trace
    assert set(recorded.counts) == names
    assert recorded.report["launches"]["seen"] == 2 * len(names)
    assert recorded.report["partial"]
    assert names_in(script(THREE).trace, *options) == names


def test_a_delay_and_a_duration_bound_the_recording(script):
    text = "kernel = new_kernel()\nfor _ in range(150): launch(kernel); finish(); time.sleep(0.01)"
    trace = script(text, options=["--delay", "600ms", "--duration", "0.5"]).trace
    kernlap("export", trace.path, "-o", "t.json")
    calls = [
        it
        for it in json.loads(Path("t.json").read_text())["traceEvents"]
        if it.get("cat") == "enqueue"
    ]
    assert 0 < len(calls) <= 50
    assert all(599_990 < call["ts"] + call["dur"] < 1_100_010 for call in calls)


@pytest.mark.parametrize("options", [[], ["--summary-only"]])
def test_the_time_outside_a_delay_and_a_duration_is_not_idle(script, options):
    text = "kernel = new_kernel('k', 5 * MS)\nfor _ in range(160): launch(kernel); finish()"
    run = script(text, options=["--delay", "300ms", "--duration", "200ms", *options])
    time = run.trace.report["time"]
    assert time["wall_ns"] == pytest.approx(200 * MS, abs=MS)
    assert time["unrecorded_ns"] >= 600 * MS
    for table in (run.stderr, *(kernlap(it, run.trace.path).stdout for it in ("report", "top"))):
        assert "Wall time 200ms" in table
        assert "Part shown: from 300ms to 500ms after the start." in table
    if not options:
        assert {row["kind"] for row in run.trace.events} <= {"kernel", "wait", "build"}


def test_work_that_a_filter_hides_is_not_idle(script):
    text = "launch(new_kernel('long', 20 * MS), 5); launch(new_kernel('short', MS)); finish()"
    recorded = script(text, options=["--include", "short"]).trace
    read = kernlap("report", script(text).trace.path, "--include", "short", "--format", "json")
    for report in (recorded.report, json.loads(read.stdout)):
        assert report["time"]["kernels_ns"] == pytest.approx(101 * MS, abs=MS)
        assert [row["name"] for row in report["kernels"]] == ["short"]
        assert report["launches"]["seen"] == 1
    assert [row["name"] for row in recorded.rows("kernel")] == ["short"]


def test_every_report_names_the_window_that_it_shows(browser):
    # The trace lasts 19.995 ms: its 10,000 launches take 1,999.5 ns each, with their delays.
    words = ["report", make_trace("t.klap", 10_000, 1).path, "--from", "2ms", "--to", "5ms"]
    time = json.loads(kernlap(*words, "--format", "json").stdout)["time"]
    assert (time["wall_ns"], time["unrecorded_ns"]) == (3 * MS, 16_995_000)
    kernlap(*words, "-o", "page.html")
    forms = ([], ["--format", "markdown"], ["--stages"])
    texts = [kernlap(*words, *form).stdout for form in forms] + [browser.open("page.html").text()]
    assert all("from 2.00ms to 5.00ms after the start" in text for text in texts)


def test_time_and_process_filters(script):
    run = script(
        """
        launch(new_kernel("early")); finish(); time.sleep(0.3)
        if os.fork() == 0:
            launch(new_kernel("late")); finish(); print(os.getpid()); sys.exit()
        os.wait()"""
    )
    kernlap("export", run.trace.path, "-o", "t.json")
    events = json.loads(Path("t.json").read_text())["traceEvents"]
    (between,) = (f"{it['ts'] + 1000}us" for it in events if it["name"] == "early")
    assert names_in(run.trace, "--from", between) == {"late"}
    assert names_in(run.trace, "--to", between) == {"early"}
    assert names_in(run.trace, "--pid", run.stdout.strip()) == {"late"}


def test_pause_and_resume_from_another_terminal():
    steps = "".join(f"launch(new_kernel('{name}')); finish()\n{AWAIT_INPUT}" for name in "abc")
    process, _ = start_profile(steps, "--paused")
    for command in ("resume", "pause"):
        kernlap(command, process.pid)
        print(file=process.stdin, flush=True)
        process.stdout.readline()
    finish(process, "\n")
    assert Trace("t.klap").counts == {"b": 1}
    assert "is neither" in kernlap("pause", process.pid, status=2).stderr


def test_a_script_can_pause_its_own_recording(profile):
    text = f"{LAUNCHER} count=1; {KERNLAP} pause; {LAUNCHER} count=2; {KERNLAP} resume; {LAUNCHER} count=4"
    assert profile("sh", "-c", text, env=scripted()).trace.launches == {"timed": 5}


def test_summary_only_keeps_exact_totals_in_constant_space(profile):
    few, many = (
        profile(
            LAUNCHER, f"count={count}", "work=150", options=["--summary-only"], env=scripted()
        ).trace
        for count in (1000, 1_000_000)
    )
    row = many.kernel("spin")
    assert (row["count"], row["total_ns"], row["median_ns"]) == (1_000_000, 150 * MS, 150)
    assert many.report["complete"]
    assert many.path.stat().st_size < few.path.stat().st_size + 4096
    assert "no events" in kernlap("export", many.path, "-o", "x.csv", status=2).stderr
    assert "no events" in kernlap("report", many.path, "--include", "x", status=2).stderr
    assert not Path("x.csv").exists()


@pytest.mark.parametrize("options", [[], ["--summary-only"]])
def test_report_and_top_follow_a_trace_that_is_being_written(options):
    text = HUNDRED + "launch(kernel, on=new_queue(), after=user_event())\n" + AWAIT_INPUT + HUNDRED
    process, _ = start_profile(text, *options)
    so_far = {"timed": 100, "unfinished": 1}
    wait_until(lambda: Path("t.klap").stat().st_size and Trace("t.klap").launches == so_far)
    assert not Trace("t.klap").report["complete"]
    view = kernlap("top", "t.klap", "--interval", "10ms", "-n", "2").stdout
    assert view.count("Recording.") == view.count("101 seen, 100 timed") == 2
    finish(process, "\n")
    view = kernlap("top", "t.klap").stdout
    assert "has ended" in view
    assert "201 seen, 200 timed" in view


def test_work_that_was_enqueued_during_a_pause_and_runs_after_it_is_not_idle_time(script):
    run = script(
        f"""
        gate = user_event()
        launch(new_kernel("early", 300 * MS), after=gate)
        os.system("{KERNLAP} resume"); do("SetUserEventStatus", gate, 0); finish()""",
        options=["--paused"],
    )
    assert run.trace.counts == {}
    assert run.trace.report["time"]["kernels_ns"] == 300 * MS
