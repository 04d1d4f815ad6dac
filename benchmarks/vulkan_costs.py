"""What the Vulkan layer costs: over a null driver, over a million submits, and in llama.cpp."""

import os
import platform
import re
import statistics
from pathlib import Path

from tools import BIN, BUILD, PROFILE, PROFILE_WITH_TABLE, ROOT, execute, in_turns, report_of, show

NULL_DRIVER = {
    "VK_DRIVER_FILES": str(BUILD / "scripted_vulkan.json"),
    "NODEVICE_SELECT": "1",
    "SCRIPTED": "instant=1",
}
LOOP = [BIN / "vulkan_program", "loop"]


def loop_ns(*command: object) -> float:
    output = execute(*command, "submits=3000", "dispatches=100", env=NULL_DRIVER).stdout
    return float(re.findall(r"each ([\d.]+)", output)[0])


def vulkan_dispatch() -> None:
    ns = in_turns(
        7,
        {
            "alone": lambda: loop_ns(*LOOP),
            "by hand": lambda: loop_ns(*LOOP, "by_hand=1"),
            "kernlap": lambda: loop_ns(*PROFILE_WITH_TABLE, *LOOP),
        },
    )
    assert report_of("t.klap")["launches"]["timed"] == 300_000
    for name, value in ns.items():
        show(f"Vulkan dispatch on a null driver, {name} (ns)", value)
    show("Vulkan dispatch, kernlap / stamps by hand", ns["kernlap"] / ns["by hand"], most=1.5)


def vulkan_memory() -> None:
    def peak_mib(submits: int, simultaneous: int) -> float:
        options = [f"submits={submits}", "dispatches=1", f"simultaneous={simultaneous}"]
        measured = ["/usr/bin/time", "-f", "%M", "-o", "program", *LOOP, *options]
        execute(*PROFILE, *measured, env=NULL_DRIVER)
        assert report_of("t.klap")["launches"]["timed"] == submits
        return int(Path("program").read_text()) / 1024

    for simultaneous, sort in enumerate(["ordinary", "simultaneous"]):
        growth = peak_mib(1_000_000, simultaneous) - peak_mib(100_000, simultaneous)
        # The smallest allocation that was left behind at each submit would add 27 MiB.
        show(f"program's growth, 0.1 to 1 million {sort} submits (MiB)", growth, most=4)


def vulkan_llama() -> None:
    """It needs the programs that `scripts/test.sh vulkan_programs` installs."""
    tools = ROOT / os.environ.get("KERNLAP_TEST_VULKAN_PROGRAMS", ".tools/vulkan-programs") / "bin"
    execute(tools / "python", ROOT / "tests/backends/vulkan/make_tiny_llama.py", "tiny.gguf")
    options = "-m tiny.gguf -p 0 -n 32 -r 2 -ngl 99 -t 1 -o json".split()
    lavapipe = {
        "VK_DRIVER_FILES": f"/usr/share/vulkan/icd.d/lvp_icd.{platform.machine()}.json",
        "GGML_VK_VISIBLE_DEVICES": "0",
    }

    def tokens_a_second(*before: object, **env: str) -> float:
        done = execute(*before, tools / "llama-bench", *options, env=lavapipe | env)
        return float(done.json[0]["avg_ts"])

    rates = in_turns(
        7,
        {
            "alone": tokens_a_second,
            "its own logger": lambda: tokens_a_second(GGML_VK_PERF_LOGGER="1"),
            "kernlap": lambda: tokens_a_second(*PROFILE),
        },
        choose=statistics.median,
    )
    for name, rate in rates.items():
        show(f"llama.cpp on lavapipe, {name} (tokens a second)", rate)
    show("llama.cpp, kernlap / its own logger", rates["kernlap"] / rates["its own logger"], least=1)
