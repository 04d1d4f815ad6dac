"""`kernlap bench` on a .cu file, through NVRTC."""

import importlib.util
import json
from pathlib import Path

from step import Skipped, expect

KERNEL = Path(__file__).with_name("tuned.cu")
ELEMENTS = 1 << 22
SETTINGS = [
    *("--problem", f"n={ELEMENTS}", "--global", "n / WPT", "--shared", "4 * local"),
    *("--arg", "a=2.5", "--arg", "x=n", "--arg", "y=n", "--arg", "bias=1:one"),
    *("--reference", "FAULT=0,WPT=1", "--time-limit", "100ms"),
]


def wheel_variables():
    """Names the NVRTC of NVIDIA's Python packages, for a machine that has no toolkit."""
    packages = importlib.util.find_spec("nvidia")
    for folder in packages.submodule_search_locations if packages else ():
        for library in Path(folder).glob("*/lib/libnvrtc.so.*"):
            return {"KERNLAP_NVRTC": library}
    return {}


def tune(step, name, *options, status):
    if step.setup.is_stand_in:
        raise Skipped("its kernels need a GPU")
    command = [step.kernlap, "bench", KERNEL, *SETTINGS, *options, "--device", "0"]
    step.run(*command, "-o", f"{name}.json", env=wheel_variables(), statuses=(status,))
    return json.loads((step.folder / f"{name}.json").read_text())


def tuning(step):
    space = ["-D", "FAULT=0", "-D", "WPT=1..8:x2", "--local", "32,128,512,1024"]
    results = tune(step, "sizes", *space, status=0)
    (outcome,) = results["tuning"]
    skipped = [row["axes"]["local"] for row in results["benchmarks"] if row.get("cause") == "limit"]
    expect(
        skipped == ["1024"] * 4, f"only blocks beyond the launch bounds are too large: {skipped}"
    )
    expect(outcome["local_size"] != [32], "the smallest block cannot be the fastest")
    # It moves 12 bytes for each element, and no GPU's cache or memory is outside these speeds.
    bytes_per_ns = 12 * ELEMENTS / outcome["median_ns"]
    expect(50 < bytes_per_ns < 20_000, f"the winner would move {bytes_per_ns:.0f} GB/s")
    return f"{outcome['winner']} moves {bytes_per_ns:.0f} GB/s"


def tuning_faults(step):
    space = ["-D", "FAULT=1,2,3,4,0", "-D", "WPT=2", "--local", "256", "--timeout", "3s"]
    results = tune(step, "faults", *space, status=1)
    causes = [row.get("cause") for row in results["benchmarks"]]
    expect(causes == ["build", "wrong", "launch", "hang", None], f"the causes are {causes}")
    expect(results["tuning"][0]["defines"]["FAULT"] == "0", "the sound variant must win")
