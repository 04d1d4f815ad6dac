"""The harness, and `kernlap bench`."""

import csv
import json
from pathlib import Path

import pytest
from harness import BUILD, MS, POCL, ROOT, example, execute, kernlap, scripted
from test_cuda import DRIVER, cuda_env

SCRIPTED = BUILD / "bin/scripted_benchmarks"
SAXPY = ROOT / "examples/saxpy.cl"
QUICK = ["--time-limit", "50ms"]


def results(*command, status=0, env=None):
    result = execute(*command, "--format", "json", env=env or scripted())
    assert result.returncode == status, result.stderr
    return {
        row["name"]: row
        for row in json.loads(result.stdout, parse_constant=pytest.fail)["benchmarks"]
    }


def test_device_time_leaves_out_latency_waits_and_the_first_call():
    rows = results(
        SCRIPTED,
        "--filter",
        "steady/ns:100000",
        "--filter",
        "synchronises",
        "--filter",
        "compiles*",
    )
    assert [(row["real_time"], row["low_ns"], row["stopped_by"]) for row in rows.values()] == [
        (100_000, 100_000, "precision")
    ] * 3
    assert max(rows["compiles_first"]["samples_ns"]) == 100_000
    assert rows["compiles_first"]["first_call_ns"] >= 30 * MS
    assert rows["steady/ns:100000"]["items_per_second"] == 1e7
    assert rows["synchronises"]["host_ns"] > 100_000


def test_a_call_whose_only_kernel_is_in_its_set_up_does_not_take_no_time():
    (row,) = results(SCRIPTED, "--filter", "launches_only_at_first", *QUICK).values()
    assert row["real_time"] >= MS
    assert "between markers" in " ".join(row["notes"])


def test_the_output_does_not_replace_the_source():
    Path("k.cl").write_text(SAXPY.read_text())
    words = ["bench", "k.cl", "--global", "64", "--arg", "a=1", "-o", "./k.cl"]
    assert "would replace" in kernlap(*words, env=POCL, status=2).stderr
    assert Path("k.cl").read_text() == SAXPY.read_text()


def test_each_kernel_of_a_call_gets_a_row():
    rows = results(SCRIPTED, "--filter", "two_kernels")
    assert {row["kernel"]: row["real_time"] for row in rows.values()} == {
        None: 120_000,
        "pack": 20_000,
        "multiply": 100_000,
    }


def test_short_kernels_are_batched_unless_cold():
    hot, cold = (
        results(SCRIPTED, "--filter", "steady", "--axis", "ns=1K", *more)["steady/ns:1024"]
        for more in ([], ["--cold", *QUICK])
    )
    assert (hot["batch"] > 10, cold["batch"], hot["real_time"], cold["real_time"]) == (
        True,
        1,
        pytest.approx(1024),
        1024,
    )


def test_one_sample_or_no_time_gives_nulls():
    zero, one = (
        results(SCRIPTED, "--filter", "steady", "--time-limit", "0")[f"steady/ns:{ns}"]
        for ns in (0, 100_000)
    )
    assert (zero["real_time"], zero["noise"], "items_per_second" in zero) == (0, None, False)
    assert (len(one["samples_ns"]), one["low_ns"], one["noise"], one["stopped_by"]) == (
        1,
        None,
        None,
        "time limit",
    )


def test_drift_is_said():
    (row,) = results(SCRIPTED, "--filter", "throttles", "--time-limit", "500ms").values()
    assert "as when a device throttles" in row["notes"][0]


def test_a_failure_does_not_end_the_others():
    rows = results(
        SCRIPTED, "--filter", "throws", "--filter", "is_wrong", "--filter", "two_kernels", status=1
    )
    assert [row.get("error_message") for row in rows.values()] == [
        "no input file",
        "its result is wrong",
        None,
        None,
        None,
    ]
    assert "real_time" not in rows["throws"]


@pytest.mark.skipif(not DRIVER.exists(), reason="built without a CUDA 13 toolkit")
def test_cuda_and_hip_on_each_device():
    rows = results(SCRIPTED, "--filter", "on_*", *QUICK, env=cuda_env())
    assert [rows[f"on_cuda/device:{device}"]["real_time"] for device in (0, 1)] == [
        100_000,
        200_000,
    ]
    assert rows["on_hip/device:1"]["min_ns"] >= MS
    assert (
        results(SCRIPTED, "--filter", "on_cuda", "--device", "1", "--cold", *QUICK, env=cuda_env())[
            "on_cuda"
        ]["real_time"]
        == 200_000
    )


def test_axes_types_skips_and_every_format():
    program = [example("bench_cpu"), *QUICK, "--axis", "n=2^4,4K", "--axis", "type=double"]
    names = [
        f"sum/type:double/n:{n}/order:{order}" for n in (16, 4096) for order in ("plain", "tree")
    ]
    assert execute(*program, "--list").stdout.split() == names
    for file in ("r.json", "r.csv", "r.md", "r.html"):
        assert "skipped: sum/type:double/n:16/order:tree" in execute(*program, "-o", file).stdout
    assert [row["name"] for row in csv.DictReader(Path("r.csv").read_text().splitlines())] == names
    assert "| benchmark | median |" in Path("r.md").read_text()
    assert names[0] in Path("r.html").read_text()
    assert kernlap("compare", "r.json", "r.json").stdout.startswith("No regression")
    for bad in (["--axis", "m=1"], ["--filter", "none"], ["--axis", "n=x"], ["-o", "no/r.json"]):
        assert execute(*program, *bad).returncode == 2


def test_clblasts_gemm_passes_its_check():
    (row,) = results(example("bench_gemm"), "--filter", "gemm/n:64", *QUICK, env=POCL).values()
    assert row["flops_per_second"] == pytest.approx(2 * 64**3 / row["real_time"] * 1e9)


def test_google_benchmark_gets_device_time_and_compare_reads_its_file():
    execute(
        example("google_benchmark"),
        "--benchmark_min_time=0.001",
        "--benchmark_repetitions=3",
        "--benchmark_out=g.json",
        env=scripted(),
    )
    (row,) = json.loads(kernlap("compare", "g.json", "g.json", "--format", "json").stdout)["rows"]
    # The file also holds the host's time, which three repetitions may leave inconclusive.
    (device,) = [measure for measure in row["measures"] if measure["metric"] == "manual"]
    assert (row["base_ns"], device["verdict"]) == (pytest.approx(1000), "same")


def test_a_source_file_is_swept_and_the_fastest_named():
    Path("k.cl").write_bytes(
        b"\xef\xbb\xbfkernel void k(global float4* d, local int* s, int n) {\r\n for (int i = 0; i < R * n; ++i) d[get_global_id(0)] *= 1.01f; }"
    )
    sweep = [
        "--global",
        "1K",
        "--local",
        "64,100",
        "-D",
        "R=200,1",
        "--arg",
        "n=3",
        "--arg",
        "d=1K:one",
    ]
    said = " ".join(kernlap("bench", "k.cl", *sweep, *QUICK, env=POCL).stdout.split())
    assert "Fastest: k/R:1/global:1K/local:64," in said
    assert "skipped: k/R:1/global:1K/local:100: the local size" in said


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "give a value for a, as in --arg a=1; the kernel takes (float a, float* x, float* y)"),
        (["--arg", "b=1"], "no argument b; the kernel takes"),
        (["--arg", "a=lots"], "'lots' is not"),
        (["--kernel", "sax"], "saxpy.cl: saxpy"),
        (["--local", "4x4"], "as many dimensions"),
        (["-D", "at=1"], "does not build:\n  error"),
    ],
)
def test_bad_input_names_the_cause(options, cause):
    assert cause in kernlap("bench", SAXPY, "--global", "64", *options, env=POCL, status=2).stderr


def test_a_kernel_that_only_some_calls_launch_is_in_the_mean_and_in_a_note():
    row = results(SCRIPTED, "--filter", "slow_now*", "--time-limit", "300ms")["slow_now_and_then"]
    samples = row["samples_ns"]
    assert (row["real_time"], row["max_ns"]) == (100_000, 1_100_000)
    assert row["mean_ns"] == pytest.approx(200_000, abs=1_000_000 / len(samples))
    assert [note.split(":")[0].split(" in ")[0] for note in row["notes"]] == [
        "its calls are uneven",
        "save ran",
    ]


def test_another_threads_kernels_count_only_on_the_benchmarks_queue():
    (row,) = results(SCRIPTED, "--filter", "beside_a_stranger", *QUICK).values()
    assert set(row["samples_ns"]) == {100_000}
    assert "other threads made" in row["notes"][0]
