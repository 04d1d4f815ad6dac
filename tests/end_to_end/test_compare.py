"""`kernlap compare`, on every kind of input."""

import json
import re
from pathlib import Path

import pytest
from harness import BUILD, KERNLAP, LAUNCHER, MS, ROOT, example, execute, kernlap, scripted
from test_outputs import make_trace

COLD, BATCH, HOST = "cold/time/gpu", "batch/time/gpu", "cold/time/cpu"


def google(**times):
    """Five repetitions of each, in nanoseconds, that scatter by half a percent."""
    rows = [
        {
            "name": name,
            "run_name": name,
            "run_type": "iteration",
            "real_time": ns * (1 + step / 400),
            "time_unit": "ns",
        }
        for name, ns in times.items()
        for step in range(-2, 3)
    ]
    return {"context": {"host_name": "größe"}, "benchmarks": rows}


def save(path, content, encoding="utf-8"):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(
        json.dumps(content, indent=1, ensure_ascii=False), encoding=encoding, newline="\r\n"
    )
    return path


def compare(*arguments, status=0, **more):
    result = json.loads(
        kernlap("compare", *arguments, "--format", "json", status=status, **more).stdout
    )
    return {row["name"]: row for row in result["rows"]}, result


def test_each_verdict_the_exit_code_and_every_format():
    sides = (
        save("a.json", google(up=100, down=100, flat=0.25, gone=1)),
        save("b.json", google(up=150, down=50, flat=0.25, fresh=1)),
    )
    rows, result = compare(*sides, status=1)
    assert {name: row["verdict"] for name, row in rows.items()} == {
        "up": "slower",
        "down": "faster",
        "flat": "same",
        "gone": "removed",
        "fresh": "added",
    }
    assert (rows["up"]["change"], rows["flat"]["new_ns"], rows["gone"]["new_ns"]) == (
        0.5,
        0.25,
        None,
    )
    assert rows["up"]["low"] < 0.5 < rows["up"]["high"]
    assert result["geometric_mean_change"] == pytest.approx(0.75 ** (1 / 3) - 1)
    assert compare(*sides, "--threshold", "60%")[0]["up"]["verdict"] == "same"
    assert (
        "| up | 100ns | 150ns | +50.0% |"
        in kernlap("compare", *sides, "--format", "markdown", status=1).stdout
    )


def test_runs_that_drift_are_inconclusive_however_steady_each_is():
    for side, times in (("a", (100, 120, 90, 105)), ("b", (125, 100, 130, 110))):
        for number, ns in enumerate(times):
            save(f"{side}/{number}.json", google(k=ns))
    for arguments in (["a", "b"], ["--base", *Path("a").iterdir(), "--new", *Path("b").iterdir()]):
        rows, result = compare(*arguments)
        assert (rows["k"]["verdict"], result["base_runs"]) == ("inconclusive", 4)
        assert f"about {rows['k']['more_runs']} more runs of each side" in rows["k"]["note"]
        assert result["headline"] == "Possible regression: 1 inconclusive"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_files_as_people_save_them(encoding):
    content = google(größe=100)
    clean = save("clean.json", content)
    for row in content["benchmarks"]:
        row.update(
            real_time=row["real_time"] / 1e6, time_unit="ms", rate=float("nan"), note='"NaN"'
        )
    saved = Path(save("saved.json", content, encoding))
    if encoding == "utf-16-be":
        saved.write_bytes(b"\xfe\xff" + saved.read_bytes())
    rows, result = compare(clean, saved)
    assert (rows["größe"]["new_ns"], rows["größe"]["verdict"]) == (pytest.approx(100), "same")
    assert not any("differs" in warning for warning in result["warnings"])


def test_aggregates_alone_and_failed_benchmarks():
    aggregates = [
        {
            "name": f"k_{name}",
            "run_name": "k",
            "run_type": "aggregate",
            "aggregate_name": name,
            "real_time": value,
            "time_unit": "us",
        }
        for name, value in (("mean", 0.21), ("median", 0.2), ("stddev", 0.001), ("cv", 0.005))
    ]
    failed = {"name": "broken", "error_occurred": True, "error_message": "no data", "real_time": 0}
    rows, _ = compare(
        save("a.json", google(k=100, broken=5)),
        save("b.json", {"benchmarks": [*aggregates, failed]}),
        status=1,
    )
    assert rows["k"]["change"] == pytest.approx(1)
    assert (rows["broken"]["verdict"], rows["broken"]["new_ns"]) == ("failed", None)
    assert "it failed: no data" in rows["broken"]["note"]


def nvbench(*states, devices=None):
    """Each state is (device, its other axes, its seconds by sort of time or why it is skipped)."""

    def summary(tag, value):
        return {"tag": tag, "data": [{"name": "value", "type": "float64", "value": str(value)}]}

    def state(device, axes, times):
        named = {"name": f"Device={device} {axes}", "device": device}
        if isinstance(times, str):
            return named | {"is_skipped": True, "skip_reason": times, "summaries": None}
        summaries = [summary("nv/cold/sample_size", 400)]
        for sort, seconds in times.items():
            summaries.append(summary(f"nv/{sort}/mean", seconds))
            if sort != BATCH:
                summaries.append(summary(f"nv/{sort}/stdev/relative", 0.1))
        return named | {"summaries": summaries}

    return {
        "devices": [{"id": id, "name": name} for id, name in (devices or {0: "A100"}).items()],
        "benchmarks": [{"name": "copy", "states": [state(*it) for it in states]}],
    }


def verdicts(rows):
    return {name: row["verdict"] for name, row in rows.items()}


def test_nvbench_results_and_a_warning_when_devices_differ():
    rows, result = compare(
        save("a.json", nvbench((0, "N=2", {COLD: 2e-6}))),
        save("b.json", nvbench((0, "N=2", {COLD: 1e-6}), devices={0: "H100"})),
    )
    assert [(row["base_ns"], row["verdict"]) for row in rows.values()] == [(2000, "faster")]
    assert "A100 against H100" in result["warnings"][0]


def test_a_gpu_is_matched_by_its_model_and_not_by_its_number():
    both = [(0, "N=2", {COLD: 1}), (1, "N=2", {COLD: 2})]
    base = save("a.json", nvbench(*both, devices={0: "H100", 1: "A100"}))
    swapped = [(0, "N=2", {COLD: 2}), (4, "N=2", {COLD: 1})]
    rows, _ = compare(base, save("b.json", nvbench(*swapped, devices={0: "A100", 4: "H100"})))
    assert verdicts(rows) == {"copy Device=0 N=2": "same", "copy Device=1 N=2": "same"}
    rows, _ = compare(base, save("c.json", nvbench((0, "N=2", {COLD: 2}))))
    assert verdicts(rows) == {"copy Device=0 N=2": "removed", "copy Device=1 N=2": "same"}


def test_each_shared_time_is_compared_unless_one_is_picked():
    base = save("a.json", nvbench((0, "N=2", {COLD: 1e-5, BATCH: 2e-6, HOST: 2e-5})))
    changed = save("b.json", nvbench((0, "N=2", {COLD: 1e-5, BATCH: 6e-6, HOST: 1e-5})))
    (row,) = compare(base, changed, status=1)[0].values()
    assert {it["metric"]: (it["verdict"], it["decides"]) for it in row["measures"]} == {
        "cold": ("same", False),
        "batch": ("slower", True),
        "cold_real": ("faster", False),
    }
    assert (row["change"], row["note"]) == (0, "its batch GPU time went from 2.00µs to 6.00µs")
    for metric, verdict in {"cold": "same", "GPU": "same", "cpu": "faster"}.items():
        assert [*verdicts(compare(base, changed, "--metric", metric)[0]).values()] == [verdict]
    _, result = compare(base, save("c.json", nvbench((0, "N=2", {COLD: 1e-5, HOST: 2e-5}))))
    assert "Only the base side has batch GPU time" in result["warnings"][0]
    assert "choose from gpu" in kernlap("compare", base, base, "--metric", "x", status=2).stderr


def test_nothing_compared_ends_with_2_and_says_why():
    cold = save("a.json", nvbench((0, "N=2", {COLD: 1e-5})))
    for words, cause in (
        ([save("b.json", nvbench((0, "N=2", {BATCH: 1e-5})))], "the same sort of time"),
        ([save("c.json", google(other=1))], "no name in common"),
        ([save("d.json", nvbench((0, "N=2", "not today")))], "No name has a time on both"),
        ([save("e.json", nvbench((0, "N=4", "not today")))], "no name in common"),
        ([cold, "--metric", "batch"], "the time of --metric"),
    ):
        result = kernlap("compare", cold, *words, status=2)
        assert result.stdout.startswith("Nothing was compared")
        assert cause in result.stderr


def test_the_gate_fails_on_what_is_asked():
    steady = (0, "steady", {COLD: 1})
    base = save("a.json", nvbench(steady, (0, "other", {COLD: 1}), (0, "never", "too large")))
    all_faults = ["slower", "failed", "missing", "inconclusive"]
    for fault, other in {
        "slower": {COLD: 2},
        "failed": "Unexpected error: an illegal address",
        "missing": "not today",
        "inconclusive": {COLD: 1.049},
    }.items():
        sides = base, save("b.json", nvbench(steady, (0, "other", other), (0, "never", "no")))
        _, result = compare(*sides, "--fail-on", ",".join(all_faults), status=1)
        assert (result["failed_on"], result["skipped"]) == ([fault], ["copy Device=0 never"])
        compare(*sides, "--fail-on", ",".join({"wall", *all_faults} - {fault}), status=0)
        compare(*sides, status=int(fault in ("slower", "failed")))
    assert "choose from slower" in kernlap("compare", *sides, "--fail-on", "x", status=2).stderr


def test_markdown_fits_a_comment_and_names_the_sides():
    names = [f"{'_|*' * 200}{number}" for number in range(300)]
    base = save("main.json", google(**dict.fromkeys(names, 100)))
    changed = save("branch.json", google(**dict.fromkeys(names, 200)))
    text = kernlap("compare", base, changed, "--format", "markdown", status=1).stdout
    assert len(text) < 65_536 / 2
    assert text.startswith("### Regression: 300 slower")
    assert "260 more rows" in text
    assert "Base: main.json (1 run). New: branch.json (1 run)." in text
    assert text.count("noise between runs is unknown") == 1


def test_a_total_and_a_tail_are_seen_behind_a_steady_median(script):
    def trace(count, every, slow_ms, idle_s=0):
        return script(f"""
            kernel = new_kernel('k', MS)
            for index in range({count}):
                work = c_int64({int(slow_ms * MS)} if index % {every} == 0 else MS)
                do('SetKernelArg', kernel, 0, 8, byref(work))
                launch(kernel)
            finish()
            time.sleep({idle_s})
        """).trace.path

    base = trace(200, 1, 1)
    for tripled in (trace(200, 4, 9), trace(600, 1, 1)):
        rows, result = compare(base, tripled, status=1)
        (total,) = (it for it in rows["k"]["measures"] if it["decides"])
        assert (rows["k"]["change"], total["statistic"]) == (pytest.approx(0, abs=0.01), "total")
        assert (total["change"], result["headline"]) == (pytest.approx(2), "Regression: 1 slower")
    rows, result = compare(base, trace(200, 10, 1.4, idle_s=0.4))
    measures = {it["statistic"]: it["verdict"] for it in rows["k"]["measures"]}
    assert (measures["median"], measures["p95"]) == ("same", "slower")
    assert result["headline"].startswith("A slower tail")


def test_a_copy_of_a_result_is_no_second_run_and_files_have_no_rounds():
    for path, ns in (("a/1.json", 100), ("a/2.json", 100), ("a/3.json", 101), ("b/1.json", 100)):
        save(path, google(k=ns))
    _, result = compare("a", "b")
    assert (result["base_runs"], result["new_runs"]) == (2, 1)
    assert "a/2.json holds the same run as a/1.json, and was left out." in result["warnings"]
    assert "goes with --run" in kernlap("compare", "a", "b", "--rounds", "5", status=2).stderr


def test_kernels_that_share_a_name_are_not_pooled(script):
    text = "launch(new_kernel('k', 90 * MS, options='-DA'), 9); launch(new_kernel('k', {}, options='-DB'), 9); finish()"
    rows, _ = compare(*(script(text.format(ns)).trace.path for ns in (1000, 3000)), status=1)
    assert verdicts(rows) == {"k [-DB]": "slower", "k [-DA]": "same"}


def test_a_renamed_kernel_and_a_failing_program_do_not_pass_for_fine(script):
    text = "launch(new_kernel('a', MS), 9); launch(new_kernel('{}', {} * MS), 9); finish()"
    base = script(text.format("old", 1)).trace.path
    renamed = script(text.format("new", 5)).trace.path
    assert re.match("(Possibly m|M)ore (kernel|wall) time", compare(base, renamed)[1]["headline"])
    failing = script(text.format("old", 1) + "; sys.exit(3)", status=3).trace.path
    assert compare(base, failing, status=1)[0]["(the program)"]["verdict"] == "failed"


def test_traces_match_kernels_by_name_when_the_source_changed(script):
    text = (
        "launch(new_kernel('a', {}, comment='{}'), {}); launch(new_kernel('b', 1000), 20); finish()"
    )
    paths = [
        script(text.format(*values)).trace.path
        for values in ((MS, "old", 20), (MS * 11 // 10, "new", 30))
    ]
    rows, _ = compare(*paths, status=1)
    assert [
        (row["verdict"], row["base_launches"], row["new_launches"]) for row in rows.values()
    ] == [("slower", 20, 30), ("same", 20, 20)]
    assert rows["a"]["change"] == pytest.approx(0.1)


def test_the_ranks_of_a_job_are_one_run():
    Path("jobs").mkdir()
    for job in range(2):
        for rank in range(4):
            make_trace(f"jobs/{job}.{rank}.klap", 10, 1, rank, "host", job * 1000 * MS + rank)
    rows, result = compare("jobs", "jobs")
    assert (result["base_runs"], result["new_runs"]) == (2, 2)
    assert [row["base_launches"] for row in rows.values()] == [40]


def test_traces_and_results_can_come_through_pipes():
    for path in (make_trace("t.klap", 10, 1).path, save("a.json", google(k=100))):
        words = f"{KERNLAP} compare <(cat {path}) <(cat {path}) --format json"
        result = execute("bash", "-c", words)
        assert result.returncode == 0, result.stderr
        assert [row["change"] for row in json.loads(result.stdout)["rows"]] == [0]


def test_a_second_work_size_does_not_set_a_mean_against_a_median(script):
    text = "launch(new_kernel('k', MS), 9); launch(new_kernel('k', 21 * MS), size=({},)); finish()"
    rows, _ = compare(*(script(text.format(size)).trace.path for size in (1, 2)))
    assert (rows["k"]["base_ns"], rows["k"]["new_ns"]) == (3 * MS, 3 * MS)


def test_two_programs_are_run_in_turn():
    old, new = (
        f"echo {work} >> order; {LAUNCHER} count=5 work={work}" for work in (100_000, 110_000)
    )
    rows, result = compare("--run", old, "--run", new, env=scripted(), status=1)
    assert (rows["spin"]["change"], result["new_runs"]) == (pytest.approx(0.1), 10)
    order = Path("order").read_text().split()
    assert [sorted(order[at : at + 2]) for at in range(0, 22, 2)] == [["100000", "110000"]] * 11
    assert (
        "status 3: oops"
        in kernlap(
            "compare", "--run", old, "--run", "echo oops; exit 3", env=scripted(), status=2
        ).stderr
    )


def test_the_harness_and_google_benchmark_are_asked_for_their_results():
    harness = f"{BUILD}/bin/scripted_benchmarks --filter steady --axis ns="
    words = ["--metric", "gpu", "--run", f"{harness}100000", "--run", f"{harness}100000"]
    rows, result = compare(*words, env=scripted())
    assert (verdicts(rows), result["new_runs"]) == ({"steady/ns:100000": "same"}, 4)
    google_program = f"{example('google_benchmark')} --benchmark_min_time=0.0001"
    words = ["--metric", "gpu", "--run", google_program, "--run", google_program]
    assert verdicts(compare(*words, env=scripted())[0]) == {
        "spin_on_device/1000/manual_time": "same"
    }
    words = ["--run", google_program, "--run", f"{LAUNCHER} count=1"]
    assert "only '" in kernlap("compare", *words, env=scripted(), status=2).stderr


@pytest.mark.parametrize(
    ("body", "arguments"),
    [
        ('echo "# Benchmark Results"; if [ "$2" = --json ]; then cp $1 "$3"; fi', ""),
        ('case $2 in --help) echo "--json <file>";; --json) cp $1 "$3";; esac', ""),
        ("echo noise >&2; cat $1", ""),
        ('cp $1 "$2"', "{results}"),
        ('cp $1 "$2"', '"{results}"'),
    ],
    ids=["nvbench's table", "nvbench's help", "printed", "placeholder", "quoted placeholder"],
)
def test_other_ways_in_which_a_program_gives_results(body, arguments):
    Path("bench.sh").write_text(body)
    old, new = (
        f"sh bench.sh {save(f'{seconds}.json', nvbench((0, 'N=2', {COLD: seconds})))} {arguments}"
        for seconds in (1, 2)
    )
    rows, result = compare("--run", old, "--run", new, status=1)
    assert ([row["change"] for row in rows.values()], result["new_runs"]) == ([pytest.approx(1)], 4)
    assert (result["base_sources"], result["new_sources"]) == ([old] * 4, [new] * 4)


def test_time_outside_the_kernels_is_shown_and_fails_no_build(browser):
    old = f"{LAUNCHER} count=5 work=100000"
    words = ["--run", old, "--run", f"sleep 0.5; {old}", "--rounds", "8"]
    rows, result = compare(*words, env=scripted())
    wall = result["wall_time"]
    assert (rows["spin"]["verdict"], wall["verdict"]) == ("same", "slower")
    assert (result["main_change"], result["headline"][:14]) == ("idle time", "More wall time")
    assert wall["new_ns"] > wall["base_ns"] + 250 * MS
    assert compare(save("a.json", google(k=1)), "a.json")[1]["wall_time"] is None
    kernlap("run", "-o", "a.klap", "--", *old.split(), env=scripted())
    assert "Wall time:" in kernlap("compare", "a.klap", "a.klap").stdout
    kernlap("compare", "a.klap", "a.klap", "-o", "a.html")
    assert "Wall time" in browser.open("a.html").text()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("a,b", "neither a trace nor JSON"),
        ("[]", "no list"),
        ('{"benchmarks": []}', "no kernel or benchmark"),
        ("[" * 10**5, "nests"),
        ('{"benchmarks": [{"name": "k", "stats": {"mean": 1}}]}', "layout that kernlap knows"),
        ('{"benchmarks": [{"name": "k", "states": {"s": {"summaries": 1}}}]}', "valid time"),
        (
            '{"benchmarks": [{"name": "k", "real_time": 1, "time_unit": "weeks"}]}',
            "unknown time unit",
        ),
    ],
    ids=range(8),
)
def test_bad_files_are_named_with_the_cause(text, cause):
    Path("bad.json").write_text(text)
    message = kernlap("compare", save("a.json", google(k=1)), "bad.json", status=2).stderr
    assert message.startswith("kernlap: bad.json: ")
    assert cause in message


def test_the_results_of_a_released_harness_still_open():
    sample = ROOT / "tests/samples/v1-bench.json"
    rows, _ = compare(sample, sample)
    assert {name: row["new_ns"] for name, row in rows.items()} == {
        "two_kernels": 120_000,
        "two_kernels/[pack]": 20_000,
        "two_kernels/[multiply]": 100_000,
    }
