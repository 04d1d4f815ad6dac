#!/usr/bin/env python3
"""Runs clang-tidy on the folders of the files named, or on all.

usage: tidy.py BUILD_DIR [FILE...]

Most of clang-tidy's time goes to parsing the system's headers. So the sources of a folder are checked
as one unit, and names in their anonymous namespaces must differ. A unit that has passed before, as
it is now, is skipped.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# From release 22 on, it skips the system's headers, which makes it three times as fast.
TIDY = "clang-tidy-22"
# These define functions that their neighbours only declare, or declare otherwise.
ALONE = {
    "cupti_logger.cpp",
    "preload.cpp",
    "counting_layer.cpp",
    "scripted_hip.cpp",
    "traced_hip.cpp",
    "fuzz_import.cpp",
    "fuzz_ring.cpp",
    "planted_causes.cpp",
    "function_pointers.cpp",
    "probing_host.cpp",
}

MINGW = "/usr/lib/gcc/x86_64-w64-mingw32/12-posix/include/c++"
WINDOWS = [
    "--target=x86_64-w64-mingw32",
    f"-isystem{MINGW}",
    f"-isystem{MINGW}/x86_64-w64-mingw32",
    "-idirafter/usr/include",
]
# What a build for Linux leaves out, and the flags that it needs. Only macOS has macOS's headers.
ELSEWHERE: dict[str, list[str]] = {
    "src/cli/needs_linux.cpp": [],
    "src/base/no_counters.cpp": [],
    "src/base/windows": WINDOWS,
    "tests/library/windows_clock_test.cpp": WINDOWS,
}


@dataclass
class Unit:
    sources: set[Path] = field(default_factory=set)
    flags: dict[str, None] = field(default_factory=dict)

    def text(self) -> str:
        """Each program's `main` gets a name of its own."""
        return "".join(
            f'#define main main_{number}\n#include "{source}"\n#undef main\n'
            if re.search(r"int main\(|BENCHMARK_MAIN\(", source.read_text())
            else f'#include "{source}"\n'
            for number, source in enumerate(sorted(self.sources))
        )


def read_units(build: Path) -> dict[Path, Unit]:
    units: dict[Path, Unit] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        included = (
            re.findall('#include "(.*)"', source.read_text()) if "Unity" in source.parts else []
        )
        for part in map(Path, included or [source]):
            if part.suffix != ".cpp" or part.is_relative_to(build):
                continue
            unit = units.setdefault(part if part.name in ALONE else part.parent, Unit())
            unit.sources.add(part)
            words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
            wanted = (word for word in words if word.startswith(("-D", "-I", "-isystem")))
            unit.flags |= dict.fromkeys(word for word in wanted if word != "-DKERNLAP_DISABLE")
    for name, more in ELSEWHERE.items():
        sources = set((ROOT / name).glob("*.cpp")) or {ROOT / name}
        units[ROOT / name] = Unit(
            sources, dict.fromkeys([f"-I{ROOT}/src", f"-I{ROOT}/include", *more])
        )
    return units


def check(name: Path, unit: Unit, work: Path, salt: bytes) -> bool:
    source = work / ("-".join(name.relative_to(ROOT).parts) + ".cpp")
    source.write_text(unit.text())
    flags = ["-std=c++20", "-w", *unit.flags]
    rule = subprocess.check_output(
        ["clang++-19", *flags, "-MM", "-MG", "-MT", "unit", source], text=True
    )
    digest = hashlib.sha256(salt + repr(flags).encode())
    for path in map(Path, shlex.split(rule.replace("\\\n", " "))[1:]):
        digest.update(path.read_bytes() if path.exists() else b"missing")
    stamp = work / digest.hexdigest()
    if not stamp.exists():
        config = f"--config-file={ROOT / '.clang-tidy'}"
        command = [TIDY, "--quiet", config, str(source), "--", "-ferror-limit=0", *flags]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            print(result.stdout + result.stderr, end="", flush=True)
            return False
        stamp.touch()
    return True


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    units = read_units(build)
    if folders := {Path(name).resolve().parent for name in sys.argv[2:]}:
        units = {name: unit for name, unit in units.items() if {name, name.parent} & folders}
    work = build / "tidy"
    work.mkdir(exist_ok=True)
    salt = subprocess.check_output([TIDY, "--version"]) + (ROOT / ".clang-tidy").read_bytes()
    largest_first = sorted(units, key=lambda name: -len(units[name].sources))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda name: check(name, units[name], work, salt), largest_first))
    print(f"clang-tidy: {sum(results)} of {len(results)} units pass")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
