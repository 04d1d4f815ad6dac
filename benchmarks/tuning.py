"""How long `kernlap bench` takes to tune a matrix product, and how good its winner is.

KERNLAP_BASELINE names the kernlap program of the first release, which measures every variant in
full. Without it, this build's --measure-all stands in. KERNLAP_TUNING_VARIANTS=8 is a quick trial.
"""

import os
import statistics
from pathlib import Path
from typing import Any

from tools import KERNLAP, POCL, execute, show

KERNEL = [
    *("bench", str(Path(__file__).with_name("tiled_gemm.cl")), "--global", "256x256"),
    *("--arg", "a=256K", "--arg", "b=256K", "--arg", "c=256K", "--format", "json"),
]


def _space() -> list[str]:
    if os.environ.get("KERNLAP_TUNING_VARIANTS") == "8":
        return ["-D", "ROWS=2,4", "-D", "COLUMNS=2,16", "--local", "4x4,8x8"]
    groups = ",".join(f"{x}x{y}" for x in (1, 2, 4, 8, 16) for y in (1, 4, 8, 16))
    return ["-D", "ROWS=2,4,8", "-D", "COLUMNS=2,4,8,16", "--local", groups]


def _median_alone(axes: dict[str, str]) -> float:
    variant = [f"-DROWS={axes['ROWS']}", f"-DCOLUMNS={axes['COLUMNS']}", "--local", axes["local"]]
    done = execute(KERNLAP, *KERNEL, *variant, "--time-limit", "300ms", env=POCL)
    return float(done.json["benchmarks"][0]["real_time"])


def tuning() -> None:
    release = os.environ.get("KERNLAP_BASELINE")
    baseline: list[Any] = [release, *KERNEL] if release else [KERNLAP, *KERNEL, "--measure-all"]
    # These two fill PoCL's cache of kernels.
    execute(KERNLAP, *KERNEL, *_space(), "--time-limit", "0", env=POCL)
    execute(*baseline, *_space(), "--time-limit", "0", env=POCL)

    ours = execute(KERNLAP, *KERNEL, *_space(), env=POCL)
    theirs = execute(*baseline, *_space(), env=POCL)
    rows = {row["name"]: row for row in ours.json["benchmarks"]}
    our_winner = rows[ours.json["tuning"][0]["winner"]]["axes"]
    their_winner = min(theirs.json["benchmarks"], key=lambda row: float(row["real_time"]))["axes"]
    show(f"seconds to tune {len(rows)} variants", ours.seconds)
    show("seconds of the baseline", theirs.seconds)
    show("time to tune, as a share of the baseline's", ours.seconds / theirs.seconds, most=0.2)
    ratios = [_median_alone(our_winner) / _median_alone(their_winner) for _ in range(15)]
    show("our winner's time over the baseline's winner's", statistics.median(ratios), most=1.03)
