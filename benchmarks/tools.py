"""What the benchmarks and the stress runs share."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / os.environ.get("KERNLAP_BUILD_DIR", "build/dev")
BIN = BUILD / "bin"
KERNLAP = BIN / "kernlap"
LAUNCHER = BIN / "launcher"
POCL = {"OCL_ICD_VENDORS": "/etc/OpenCL/vendors/pocl.icd"}
SCRIPTED = {"OCL_ICD_VENDORS": str(BUILD / "scripted.icd"), "SCRIPTED": ""}
PROFILE: list[str | Path] = [KERNLAP, "run", "-q", "-o", "t.klap", "--"]
PROFILE_WITH_TABLE: list[str | Path] = [KERNLAP, "run", "-o", "t.klap", "--"]


@dataclass
class Done:
    stdout: str
    seconds: float
    peak_mib: float
    cpu_seconds: float

    @property
    def json(self) -> Any:
        return json.loads(self.stdout)


def execute(*command: object, env: Mapping[str, str] | None = None, check: bool = True) -> Done:
    """The peak memory is that of the largest process. `time` keeps Python's own out of it."""
    words = ["/usr/bin/time", "-q", "-f", "%M %U %S", "-o", "peak", *map(str, command)]
    began = time.perf_counter()
    result = subprocess.run(
        words, env={**os.environ, **(env or {})}, capture_output=True, text=True
    )
    seconds = time.perf_counter() - began
    if check and result.returncode != 0:
        sys.exit(f"{' '.join(words)} failed:\n{result.stderr}")
    kib, user, system = map(float, Path("peak").read_text().split())
    return Done(result.stdout, seconds, kib / 1024, user + system)


def report_of(*paths: object) -> Any:
    return execute(KERNLAP, "report", *paths, "--format", "json").json


def in_turns(
    rounds: int,
    variants: Mapping[str, Callable[[], float]],
    choose: Callable[[list[float]], float] = min,
) -> dict[str, float]:
    """The variants take turns. Noise only ever adds time, so the least is usually kept."""
    figures = [{name: variant() for name, variant in variants.items()} for _ in range(rounds)]
    return {name: choose([figure[name] for figure in figures]) for name in variants}


missed: list[str] = []


def show(what: str, value: float, most: float | None = None, least: float | None = None) -> None:
    is_met = (most is None or value <= most) and (least is None or value >= least)
    target = f"at most {most:g}" if most is not None else f"at least {least:g}" if least else ""
    print(f"{what:<62} {value:>10.4g}  {target}{'' if is_met else '  MISSED'}", flush=True)
    if not is_met:
        missed.append(what)
