"""`kernlap compare`, on every kind of input."""

import json
from pathlib import Path

import pytest
from harness import KERNLAP, LAUNCHER, MS, ROOT, execute, kernlap, scripted
from test_outputs import make_trace
from viewers import drive_page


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
    kernlap("compare", *sides, "-o", "c.html", status=1)
    assert [row[-1] for row in drive_page("c.html")["rows"]] == [
        row["verdict"] for row in rows.values()
    ]


def test_runs_that_drift_are_inconclusive_however_steady_each_is():
    for side, times in (("a", (100, 120, 90, 105)), ("b", (125, 100, 130, 110))):
        for number, ns in enumerate(times):
            save(f"{side}/{number}.json", google(k=ns))
    for arguments in (["a", "b"], ["--base", *Path("a").iterdir(), "--new", *Path("b").iterdir()]):
        rows, result = compare(*arguments)
        assert (rows["k"]["verdict"], result["base_runs"]) == ("inconclusive", 4)
        assert "runs of each side" in rows["k"]["note"]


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
    assert (rows["broken"]["verdict"], rows["broken"]["new_ns"]) == ("inconclusive", None)
    assert "it failed: no data" in rows["broken"]["note"]


def test_nvbench_results_and_a_warning_when_devices_differ():
    def nvbench(seconds, device):
        summaries = [
            {
                "tag": f"nv/cold/time/gpu/{tag}",
                "data": [{"name": "value", "type": "float64", "value": value}],
            }
            for tag, value in (("mean", seconds), ("stdev/relative", "0.004"))
        ]
        return {
            "devices": [{"name": device}],
            "benchmarks": [
                {"name": "copy", "states": [{"name": "Device=0 N=2^20", "summaries": summaries}]}
            ],
        }

    rows, result = compare(
        save("a.json", nvbench("2e-06", "A100")), save("b.json", nvbench("1e-06", "H100"))
    )
    assert [(row["base_ns"], row["verdict"]) for row in rows.values()] == [(2000, "faster")]
    assert "A100 against H100" in result["warnings"][0]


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


def test_time_outside_the_kernels_is_shown_and_fails_no_build():
    old = f"{LAUNCHER} count=5 work=100000"
    words = ["--run", old, "--run", f"sleep 0.5; {old}", "--rounds", "8"]
    rows, result = compare(*words, env=scripted())
    wall = result["wall_time"]
    assert (rows["spin"]["verdict"], wall["verdict"]) == ("same", "slower")
    assert wall["new_ns"] > wall["base_ns"] + 250 * MS
    assert compare(save("a.json", google(k=1)), "a.json")[1]["wall_time"] is None
    kernlap("run", "-o", "a.klap", "--", *old.split(), env=scripted())
    assert "Wall time:" in kernlap("compare", "a.klap", "a.klap").stdout
    kernlap("compare", "a.klap", "a.klap", "-o", "a.html")
    assert "Wall time" in drive_page("a.html")["text"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("a,b", "neither a trace nor JSON"),
        ("[]", "no list"),
        ('{"benchmarks": []}', "no kernel or benchmark"),
        ("[" * 10**5, "nests"),
        (
            '{"benchmarks": [{"name": "k", "real_time": 1, "time_unit": "weeks"}]}',
            "unknown time unit",
        ),
    ],
    ids=range(6),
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
