#!/usr/bin/env python3
"""Runs clang-tidy in parallel, and skips each file that has passed before just as it is now.

usage: tidy.py BUILD_DIR [FILE...]

A pass is remembered under a hash of the checks, the compile command, and the contents of the
source and of every header of the project that it includes. A header stands for the smallest
source that includes it.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-19"


@dataclass(frozen=True)
class Unit:
    source: Path
    directory: Path
    command: tuple[str, ...]

    def inputs(self) -> list[Path]:
        """The source and its headers, without the system's."""
        at = self.command.index("-o")
        command = [*self.command[:at], *self.command[at + 2 :], "-MM", "-MG", "-MT", "unit"]
        rule = subprocess.run(
            command, cwd=self.directory, stdout=subprocess.PIPE, text=True, check=True
        ).stdout
        paths = shlex.split(rule.replace("\\\n", " "))[1:]
        return [(self.directory / path).resolve() for path in paths]


def read_units(build: Path) -> list[Unit]:
    units = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        if source.suffix == ".cpp" and source.is_relative_to(ROOT):
            command = tuple(shlex.split(entry["command"]))
            units[source] = Unit(source, Path(entry["directory"]), command)
    return [unit for unit in units.values() if not unit.source.is_relative_to(build)]


def select(units: list[Unit], files: set[Path]) -> list[Unit]:
    """The units that cover `files`."""
    chosen = [unit for unit in units if unit.source in files]
    headers = {file for file in files if file.suffix == ".hpp"}
    others = [unit for unit in units if unit not in chosen]
    folders = {header.parent for header in headers}
    others.sort(key=lambda unit: (unit.source.parent not in folders, unit.source.stat().st_size))
    for unit in [*chosen, *others]:
        if not headers:
            break
        covered = headers.intersection(unit.inputs())
        headers -= covered
        if covered and unit not in chosen:
            chosen.append(unit)
    return chosen


def check(unit: Unit, build: Path, passes: Path, salt: bytes) -> bool:
    digest = hashlib.sha256(salt + repr(unit.command).encode())
    for path in unit.inputs():
        digest.update(path.read_bytes() if path.exists() else b"missing")
    stamp = passes / digest.hexdigest()
    if stamp.exists():
        return True
    # The compiler's own warnings are the build's to give.
    command = [TIDY, "--quiet", "-p", str(build), "--extra-arg=-w", str(unit.source)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout + result.stderr, end="", flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    units = read_units(build)
    if files := {Path(name).resolve() for name in sys.argv[2:]}:
        units = select(units, files)
    passes = build / "tidy-passes"
    passes.mkdir(exist_ok=True)
    salt = subprocess.check_output([TIDY, "--version"]) + (ROOT / ".clang-tidy").read_bytes()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda unit: check(unit, build, passes, salt), units))
    print(f"clang-tidy: {sum(results)} of {len(results)} files pass")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
