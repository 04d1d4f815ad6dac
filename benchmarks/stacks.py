"""What stacks, host samples and the naming of frames cost."""

import math
import statistics
from collections.abc import Callable
from pathlib import Path

from tools import BIN, KERNLAP, ROOT, SCRIPTED, Done, execute, in_turns, report_of, show

# Each copy of this unit that is linked into a program adds a function that launches.
LARGE_UNIT = """
#include <functional>
#include <regex>
extern std::vector<std::function<void()>> launchers;
void launch();
static const bool is_listed = (launchers.push_back([] {
  if (launchers.empty()) std::regex_match("", std::regex(""));
  launch();
}), true);
"""
LARGE_MAIN = """
#include <functional>
#include "opencl_device.hpp"
std::vector<std::function<void()>> launchers;
static const example::Device device;
static const cl_command_queue queue = device.queue();
static const cl_kernel kernel = device.kernel("", "nothing");
void launch() { example::launch(queue, kernel, 1); }
int main() { for (auto& launcher : launchers) launcher(); return clFinish(queue); }
"""


def _profile(options: str, *program: object) -> Done:
    words = [KERNLAP, "run", "-q", "-o", "t.klap", *options.split(), "--", *program]
    return execute(*words, env=SCRIPTED)


def _figure(options: str, mode: str, name: str) -> Callable[[], float]:
    return lambda: float(_profile(options, BIN / "stack_costs", mode).json[name])


def stacks() -> None:
    variants = {
        which: _figure(f"--no-host-samples --stacks {which}", "launch", "launch_ns")
        for which in ("off", "sampled", "all")
    }
    ns = in_turns(31, variants, statistics.median)
    assert report_of("t.klap")["launches"]["timed"] == 200_000
    show("a recorded launch without stacks, ns", ns["off"])
    show("sampled stacks, percent on top", 100 * (ns["sampled"] / ns["off"] - 1), most=15)
    show("all stacks of 15 frames, ns added to a launch", ns["all"] - ns["off"], most=500)


def host_samples() -> None:
    def compared(name: str, choose: Callable[[list[float]], float]) -> dict[str, float]:
        variants = {
            "without": _figure("--no-host-samples", "compute", name),
            "with": _figure("", "compute", name),
        }
        return in_turns(15, variants, choose)

    shares = compared("interrupted", statistics.median)
    lost = 100 * (shares["with"] - shares["without"])
    show("host samples, percent more time in interruptions", lost, most=2)
    ns = compared("ns", min)
    show("host samples, percent on the least time", 100 * (ns["with"] / ns["without"] - 1))


def _debug_bytes(path: str) -> int:
    rows = (line.split() for line in execute("size", "-A", path).stdout.splitlines())
    return sum(int(row[1]) for row in rows if row and row[0].startswith(".debug_"))


def naming() -> None:
    """The worst case: every unit of the program has a frame to name."""
    compiler = ["g++", "-std=c++20", "-g", "-DCL_TARGET_OPENCL_VERSION=120", f"-I{ROOT}/examples"]
    for name, source in (("unit", LARGE_UNIT), ("main", LARGE_MAIN)):
        Path(f"{name}.cpp").write_text(source)
        execute(*compiler, "-c", f"{name}.cpp")

    def link(units: int) -> int:
        execute("g++", "main.o", *["unit.o"] * units, "-lOpenCL", "-o", "large")
        return _debug_bytes("large")

    units = math.ceil(100e6 / (link(2) - link(1)))
    show(f"MB of debug information in {units} units", link(units) / 1e6, least=100)
    seconds = in_turns(
        3,
        {
            "off": lambda: _profile("--no-host-samples --stacks off", "./large").cpu_seconds,
            "all": lambda: _profile("--no-host-samples --stacks all", "./large").cpu_seconds,
        },
    )
    assert {site["line"] != 0 for site in report_of("t.klap")["call_sites"]} == {True}
    show("processor seconds to name a frame in each unit", seconds["all"] - seconds["off"], most=2)
