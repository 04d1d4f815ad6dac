"""How often `kernlap compare` decides rightly from result files, and from benchmark programs."""

import json
import os
import random
from collections import Counter
from pathlib import Path

from tools import BIN, KERNLAP, POCL, execute, show

TRIALS = int(os.environ.get("KERNLAP_TRIALS", "100"))
REPETITIONS = 20
NOISE = 0.04
HARNESS = [str(BIN / "one_kernel"), "--time-limit", "20ms"]


def _verdicts(*words: object) -> dict[str, str]:
    result = execute(KERNLAP, "compare", "--format", "json", *words, env=POCL, check=False)
    return {row["name"]: row["verdict"] for row in result.json["rows"]}


def _claims_a_change(verdicts: dict[str, str]) -> bool:
    return bool({"slower", "faster"} & set(verdicts.values()))


def _write_repetitions(path: str, times_ns: list[float], dice: random.Random) -> str:
    """A file as Google Benchmark writes it, with a benchmark for each of these true times."""
    rows = [
        {
            "name": f"b{family}",
            "run_name": f"b{family}",
            "family_index": family,
            "run_type": "iteration",
            "repetitions": REPETITIONS,
            "repetition_index": repetition,
            "real_time": (time_ns := dice.gauss(true_ns, NOISE * true_ns)),
            "cpu_time": time_ns,
            "time_unit": "ns",
        }
        for family, true_ns in enumerate(times_ns)
        for repetition in range(REPETITIONS)
    ]
    Path(path).write_text(json.dumps({"benchmarks": rows}))
    return path


def repetitions() -> None:
    dice = random.Random(1)
    for count in (1, 20):
        found = false = same = 0
        for _ in range(TRIALS):
            times_ns = [1000.0] * count
            base = _write_repetitions("base.json", times_ns, dice)
            slowed = _write_repetitions("slowed.json", [1100.0, *times_ns[1:]], dice)
            found += _verdicts(base, slowed)["b0"] == "slower"
            unchanged = _verdicts(base, _write_repetitions("again.json", times_ns, dice))
            false += _claims_a_change(unchanged)
            same += unchanged["b0"] == "same"
        show(f"one of {count} is 10% slower: found in {TRIALS}", found, least=0.95 * TRIALS)
        show(f"{count} unchanged: files with a false verdict in {TRIALS}", false, most=TRIALS / 20)
        show(f"{count} unchanged: the first is called the same in {TRIALS}", same)


def nvbench() -> None:
    """KERNLAP_NVBENCH_PAIR names two real results of one program, with a colon between them."""
    if pair := os.environ.get("KERNLAP_NVBENCH_PAIR"):
        counts = Counter(_verdicts(*pair.split(":")).values())
        show(f"nvbench: the same, of {counts.total()}", counts["same"], least=0.96 * counts.total())
        show("nvbench: slower or faster", counts["slower"] + counts["faster"], most=0)


def harness_files() -> None:
    """A real benchmark on PoCL against itself, with one file on each side."""
    false = 0
    for _ in range(TRIALS):
        for path in ("base.json", "again.json"):
            execute(*HARNESS, "-o", path, env=POCL)
        false += _claims_a_change(_verdicts("base.json", "again.json"))
    show(f"the harness, two files: false verdicts in {TRIALS}", false, most=TRIALS / 20)


def harness_runs() -> None:
    sides = ["--run", " ".join(HARNESS)] * 2
    false = sum(_claims_a_change(_verdicts(*sides)) for _ in range(TRIALS))
    show(f"the harness, --run: false verdicts in {TRIALS}", false, most=TRIALS / 20)


def noisy_runs() -> None:
    """--run on a made-up program, whose five benchmarks each vary by 10% from run to run."""
    dice = random.Random(2)
    # Every run prints the next line of a file, which is far quicker than a real benchmark.
    program = "read line < turn; echo $((line + 1)) > turn; sed -n ${line}p results"
    most_runs = 2 * 41
    false = 0
    for _ in range(TRIALS):
        runs = (
            [{"name": f"b{n}", "real_time": dice.lognormvariate(7, 0.1)} for n in range(5)]
            for _ in range(most_runs)
        )
        Path("results").write_text("".join(json.dumps({"benchmarks": it}) + "\n" for it in runs))
        Path("turn").write_text("1\n")
        false += _claims_a_change(_verdicts("--run", program, "--run", program))
    show(f"10% of noise, --run: false verdicts in {TRIALS}", false, most=TRIALS / 20)
