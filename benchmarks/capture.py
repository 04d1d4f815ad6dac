"""What recording costs a program, and what the library's tools cost."""

import os
import statistics
from pathlib import Path

from tools import (
    BIN,
    BUILD,
    LAUNCHER,
    POCL,
    PROFILE,
    PROFILE_WITH_TABLE,
    SCRIPTED,
    execute,
    in_turns,
    report_of,
    show,
)


def _loop_times(env: dict[str, str], count: int, batch: int) -> dict[str, float]:
    """Nanoseconds a launch, for each way of timing it: the median of 31 turns.

    The least would be the luck of one turn, as a loop on two cores has a fast and a slow mode.
    """
    program: list[object] = [LAUNCHER, f"count={count}", f"batch={batch}"]
    commands = {
        "alone": program,
        "by hand": [*program, "wait=by_hand"],
        "kernlap": [*PROFILE_WITH_TABLE, *program],
    }
    if peer := os.environ.get("KERNLAP_CLILOADER"):
        commands["Intercept Layer"] = [peer, "-q", "-d", "--dump-dir", "peer", *program]
        commands["Intercept Layer timeline"] = [
            peer,
            "-q",
            "-d",
            "-ckt",
            "--dump-dir",
            "peer",
            *program,
        ]
    variants = {
        name: lambda words=words: execute(*words, env=env).json["loop_ns"] / count
        for name, words in commands.items()
    }
    times = in_turns(31, variants, statistics.median)
    assert report_of("t.klap")["launches"]["timed"] == count
    return times


def launch() -> None:
    for batch, most in ((100, 2.5), (1, 3.5)):
        times = _loop_times(SCRIPTED, 300_000, batch)
        alone = times.pop("alone")
        for name, ns in times.items():
            show(f"a wait every {batch}: {name}, ns added to a launch", ns - alone)
        ratio = (times["kernlap"] - alone) / (times["by hand"] - alone)
        show(f"a wait every {batch}: kernlap against by hand", ratio, most=most)
        if peer_ns := times.get("Intercept Layer"):
            ratio = (times["kernlap"] - alone) / (peer_ns - alone)
            show(f"a wait every {batch}: kernlap against the Intercept Layer", ratio, most=0.6)


def pocl() -> None:
    times = _loop_times(POCL, 30_000, 100)
    for name in sorted(times.keys() - {"alone", "by hand"}):
        show(
            f"PoCL loop: {name} against by hand",
            times[name] / times["by hand"],
            most=1.15 if name == "kernlap" else None,
        )
    show("PoCL loop: bytes of trace a launch", Path("t.klap").stat().st_size / 30_000, most=11)
    execute(*PROFILE, LAUNCHER, "count=30000", "batch=1", env=POCL)
    show("PoCL loop: bytes a launch and its own wait", Path("t.klap").stat().st_size / 30_000)


def memory() -> None:
    alone_kib = execute(LAUNCHER, env=SCRIPTED).json["peak_kib"]
    for millions in (1, 10):
        done = execute(*PROFILE, LAUNCHER, f"count={millions}000000", env=SCRIPTED)
        show(
            f"{millions} million launches: MiB added to the program",
            (done.json["peak_kib"] - alone_kib) / 1024,
            most=16,
        )
        show(f"{millions} million launches: MiB in the collector", done.peak_mib, most=128)
    times = in_turns(
        20,
        {
            "alone": lambda: execute(LAUNCHER, env=SCRIPTED).seconds,
            "kernlap": lambda: execute(*PROFILE, LAUNCHER, env=SCRIPTED).seconds,
        },
    )
    show("ms added to start and exit", 1000 * (times["kernlap"] - times["alone"]), most=20)


def library() -> None:
    ns = execute(
        BIN / "library_costs", env=POCL | {"TRACY_ONLY_LOCALHOST": "1", "TRACY_NO_BROADCAST": "1"}
    ).json
    assert ns.pop("dropped") == 0
    for name, value in ns.items():
        show(f"{name.replace('_', ' ')}, ns", value, most=2 if name == "idle_zone" else None)
    show(
        "recorded zone against two clock reads",
        ns["recorded_zone"] / ns["two_clock_reads"],
        most=1.3,
    )
    show(
        "marker pair against the vendor's calls",
        ns["marker_pair"] / ns["vendor_marker_pair"],
        most=1.1,
    )


def cuda() -> None:
    driver = BUILD / "stand_ins/libcuda.so.1"
    env = {"LD_LIBRARY_PATH": str(driver.parent), "KERNLAP_CUPTI": str(driver)}
    flood = "import ctypes, sys, time; cu = ctypes.CDLL('libcuda.so.1'); cu.cuInit(0)\n"
    flood += "cu.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0); t = time.time()\n"
    flood += "cu.scripted_flood(ctypes.c_int64(int(sys.argv[1]))); print(time.time() - t)"
    for millions in (2, 20) if driver.exists() else ():
        done = execute(*PROFILE, "python3", "-c", flood, millions * 10**6, env=env)
        assert report_of("t.klap")["launches"]["timed"] == millions * 10**6
        show(f"{millions} million CUPTI records: millions a second", millions / done.json, least=5)
        show(f"{millions} million CUPTI records: MiB", done.peak_mib, most=128)
    # Alone, the stand-in writes no records, so this also counts what CUPTI's half of it costs.
    launches = 200_000
    loop: list[object] = [BIN / "scripted_cuda_checks", "loop", launches, 0]
    if driver.exists():
        seconds = in_turns(
            7,
            {
                "alone": lambda: float(execute(*loop, env=env).stdout),
                "kernlap": lambda: float(execute(*PROFILE, *loop, env=env).stdout),
            },
        )
        show("a launch on the CUDA stand-in, against alone", seconds["kernlap"] / seconds["alone"])
