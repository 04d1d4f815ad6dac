"""Runs that are killed, and runs that are very large."""

import contextlib
import os
import random
import signal
import struct
import subprocess
import time
from pathlib import Path

from tools import BIN, KERNLAP, LAUNCHER, PROFILE, SCRIPTED, execute, report_of, show


def _kill_once(victim: str, after_s: float) -> bool:
    """Whether the trace holds all that it must."""
    Path("journal").write_bytes(bytes(16))
    script = f"echo $$; exec {LAUNCHER} count=1000000000 batch=7 work=3000 journal=journal"
    with subprocess.Popen(
        [*PROFILE, "sh", "-c", script], env=os.environ | SCRIPTED, stdout=subprocess.PIPE
    ) as kernlap:
        assert kernlap.stdout
        program = int(kernlap.stdout.readline())
        time.sleep(after_s)
        enqueued, waited = struct.unpack("QQ", Path("journal").read_bytes())
        if victim == "kernlap":
            time.sleep(1)  # only this last second may be lost
            kernlap.kill()
        with contextlib.suppress(ProcessLookupError):
            os.kill(program, signal.SIGKILL)
    if victim == "program":
        enqueued, waited = struct.unpack("QQ", Path("journal").read_bytes())
    report = report_of("t.klap")
    launches = report["launches"]
    return bool(
        launches["seen"] >= enqueued
        and launches["timed"] >= waited
        and report["complete"] == (victim == "program")
    )


def kills() -> None:
    moments = random.Random(1)
    for victim, count in (("program", 160), ("kernlap", 40)):
        good = sum(_kill_once(victim, moments.uniform(0, 0.25)) for _ in range(count))
        show(f"{count} kills of {victim}: traces that hold all they must", good, least=count)
    execute(*PROFILE, "true")
    show(
        "folders left in shared memory",
        len(list(Path("/dev/shm").glob(f"kernlap-{os.getuid()}-*"))),
        most=0,
    )


def scale() -> None:
    loop = f"for n in $(seq 1000); do {LAUNCHER} count=10 & done; wait"
    programs: tuple[tuple[str, int, list[object]], ...] = (
        ("100 million launches", 10**8, [LAUNCHER, "count=100000000"]),
        ("256 threads", 2_560_000, [LAUNCHER, "count=10000", "threads=256"]),
        ("1,000 processes", 10_000, ["sh", "-c", loop]),
    )
    for name, total, program in programs:
        show(f"{name}: MiB", execute(*PROFILE, *program, env=SCRIPTED).peak_mib, most=128)
        show(
            f"{name}: launches without a time",
            abs(total - report_of("t.klap")["launches"]["timed"]),
            most=0,
        )


def ranks() -> None:
    files = [f"rank{rank}.klap" for rank in range(1024)]
    for rank, file in enumerate(files):
        execute(BIN / "make_trace", file, 20_000, 50, rank, f"host{rank // 4}", 0)
    quarter, whole = (
        execute(KERNLAP, "report", "--format", "json", *part) for part in (files[:256], files)
    )
    assert whole.json["launches"]["timed"] == 1024 * 20_000
    show("1,024 rank files: MiB", whole.peak_mib, most=256)
    show("1,024 rank files: time against 256", whole.seconds / quarter.seconds, most=5)
