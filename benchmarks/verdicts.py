"""How often the harness and `kernlap compare` are right, and whether each finding's cure works."""

import os
import statistics
import subprocess

from tools import BIN, KERNLAP, POCL, PROFILE, SCRIPTED, execute, report_of, show

TRIALS = int(os.environ.get("KERNLAP_TRIALS", "100"))
KERNEL = BIN / "one_kernel"


def _verdicts(percent: int) -> list[list[str]]:
    """For each trial, the verdicts on the changed kernel and on the other."""
    command = [
        KERNLAP,
        "compare",
        "--format",
        "json",
        "--run",
        f"{KERNEL} plain 100",
        "--run",
        f"{KERNEL} plain {percent}",
    ]
    results = (execute(*command, env=POCL, check=False).json["rows"] for _ in range(TRIALS))
    by_name = ({row["name"]: row["verdict"] for row in rows} for rows in results)
    return [[verdicts["changed"], verdicts["other"]] for verdicts in by_name]


def _false(trials: list[list[str]]) -> int:
    return sum(bool({"slower", "faster"} & set(verdicts)) for verdicts in trials)


def itself() -> None:
    show(f"false verdicts in {TRIALS}", _false(_verdicts(100)), most=TRIALS / 20)


def neighbour() -> None:
    with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as busy:
        try:
            show(
                f"false verdicts in {TRIALS}, with a busy neighbour",
                _false(_verdicts(100)),
                most=TRIALS / 20,
            )
        finally:
            busy.kill()


def slower() -> None:
    trials = _verdicts(110)
    show(
        f"10% more work: found in {TRIALS}",
        sum(it[0] == "slower" for it in trials),
        least=0.95 * TRIALS,
    )
    show(
        f"10% more work: the other kernel blamed in {TRIALS}",
        _false([it[1:] for it in trials]),
        most=TRIALS / 20,
    )


def harness() -> None:
    covered = 0
    for seed in range(100):
        command = [BIN / "scripted_benchmarks", "--filter", "steady/ns:100000", "--format", "json"]
        (row,) = execute(*command, env=SCRIPTED | {"SCRIPTED": f"noise=5000,seed={seed}"}).json[
            "benchmarks"
        ]
        covered += row["low_ns"] <= 100_000 <= row["high_ns"]
    show("intervals of 100 that hold the true median", covered, least=93)

    google = execute(
        KERNEL, "google", "--benchmark_repetitions=10", "--benchmark_format=json", env=POCL
    )
    times = [
        row["real_time"] for row in google.json["benchmarks"] if row["run_type"] == "iteration"
    ]
    margin = 2.262 * statistics.stdev(times) / len(times) ** 0.5 / statistics.mean(times)
    ours = execute(
        KERNEL, "--precision", margin, "--time-limit", "10s", "--format", "json", env=POCL
    )
    (row,) = ours.json["benchmarks"]
    show("Google Benchmark, 10 repetitions: interval, ±%", 100 * margin)
    show(
        "the harness: interval, ±%",
        50 * (row["high_ns"] - row["low_ns"]) / row["real_time"],
        most=100 * margin,
    )
    show("the harness's time against Google Benchmark's", ours.seconds / google.seconds, most=0.5)


def _try_twin(code: str, *cured: str) -> tuple[float, list[str]]:
    """Its wall time and its findings."""
    program = [BIN / "example_faults", code, *cured]
    env = (
        POCL | {"POCL_DEVICES": "pthread basic", "POCL_MAX_PTHREAD_COUNT": "1"}
        if "imbalance" in code
        else POCL
    )
    if code == "rank_imbalance":
        ranks = "mpirun --allow-run-as-root --oversubscribe --mca btl self,vader --mca oob_tcp_if_include lo -np 2"
        execute(*ranks.split(), *PROFILE, *program, env=env)
        report = report_of("t.rank0.klap", "t.rank1.klap")
    else:
        execute(*PROFILE, *program, env=env)
        report = report_of("t.klap")
    return max(run["time"]["wall_ns"] for run in report["runs"]), [
        it["code"] for it in report["findings"]
    ]


def findings() -> None:
    for code in execute(BIN / "example_faults").stdout.split():
        rounds = [(_try_twin(code), _try_twin(code, "cured")) for _ in range(2)]
        (fault_ns, found), (cure_ns, left) = (min(runs) for runs in zip(*rounds, strict=True))
        show(
            f"{code}: on the fault and not on its cure", code in found and code not in left, least=1
        )
        show(f"{code}: the cure's speed-up", fault_ns / cure_ns, least=1.05)
