"""How fast traces are read, and in how much memory."""

import json
import os
import resource
import subprocess
from pathlib import Path

from tools import BIN, KERNLAP, ROOT, execute, in_turns, show

SIZES = [int(word) for word in os.environ.get("KERNLAP_MILLIONS", "1 10 100").split()]


def outputs() -> None:
    targets = {"report": 40, "perfetto": 5, "chrome": 1}
    for millions in SIZES:
        execute(BIN / "make_trace", "t.klap", millions * 10**6, 10)
        commands = {
            "report": ["report"],
            "page": ["report", "-o", "t.html"],
            "sqlite": ["export", "-o", "t.db"],
        }
        commands |= {
            form: ["export", "--format", form, "-o", os.devnull]
            for form in ("perfetto", "chrome", "csv", "folded")
        }
        for name, words in commands.items():
            done = execute(KERNLAP, *words, "t.klap")
            show(
                f"{millions} million events, {name}: millions a second",
                millions / done.seconds,
                least=targets.get(name),
            )
            show(f"{millions} million events, {name}: MiB", done.peak_mib, most=256)
        Path("t.db").unlink()


def window() -> None:
    execute(BIN / "make_trace", "t.klap", 20 * 10**6, 10)
    wall_ns = execute(KERNLAP, "report", "t.klap", "--format", "json").json["time"]["wall_ns"]
    one_percent = ["--from", f"{wall_ns // 2}ns", "--to", f"{wall_ns // 2 + wall_ns // 100}ns"]

    def cpu_seconds(*options: str) -> float:
        # `time` counts hundredths of a second, which is about all that the window takes.
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([KERNLAP, "report", "t.klap", *options], check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    seconds = in_turns(3, {"whole": cpu_seconds, "window": lambda: cpu_seconds(*one_percent)})
    show("20 million launches: seconds for the whole", seconds["whole"])
    show(
        "20 million launches: a window of 1% over the whole",
        seconds["window"] / seconds["whole"],
        most=0.1,
    )


def ms_to_open(tab: str) -> float:
    """From asking Chromium for t.html until it has drawn that tab."""
    requests = [
        ["open", f"{Path('t.html').resolve().as_uri()}#{tab}", 1280, 900, False, False],
        ["evaluate", "performance.now()"],
    ]
    Path("requests").write_text("".join(json.dumps(request) + "\n" for request in requests))
    command = 'node "$0" chrome "$(command -v chromium)" light <requests | tail -n 1'
    return float(execute("sh", "-c", command, ROOT / "tests/end_to_end/browser.mjs").json["value"])


def page() -> None:
    execute(BIN / "make_trace", "t.klap", 10**7, 10_000)
    show(
        "10,000 kernels: MiB to make the page",
        execute(KERNLAP, "report", "t.klap", "-o", "t.html").peak_mib,
        most=256,
    )
    show("10,000 kernels: MB of page", Path("t.html").stat().st_size / 1e6, most=10)
    for tab in ("summary", "kernels", "timeline"):
        show(f"10,000 kernels: ms until the {tab} tab is usable", ms_to_open(tab), most=2000)
