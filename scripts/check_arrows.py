#!/usr/bin/env python3
"""Checks that every include in src/ follows the arrows of src/arrows.txt.

The build already hides the other folders from each target. This also covers the sources of other
systems, headers that nothing includes, and the rule that no back end includes another.
"""

import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

INCLUDE = re.compile(r'^\s*#\s*include "([^"]+)"', re.MULTILINE)
ANY_BACK_END = "backends/*"


def read_arrows(source: Path) -> dict[str, set[str]]:
    lines = (line.partition("#")[0] for line in (source / "arrows.txt").read_text().splitlines())
    pairs = (line.partition(":") for line in lines if line.strip())
    return {folder.strip(): set(used.split()) for folder, _, used in pairs}


def node_of(path: Path) -> str:
    """The name under which arrows.txt lists a path that is relative to src/."""
    is_one_back_end = path.parts[0] == "backends" and len(path.parts) > 2
    return ANY_BACK_END if is_one_back_end else path.parts[0]


def fault_of(file: Path, included: Path, arrows: dict[str, set[str]]) -> str | None:
    user, used = node_of(file), node_of(included)
    if ".." in included.parts:
        return f"{file} includes {included} by a relative path"
    if used == ANY_BACK_END and file.parts[:2] != included.parts[:2]:
        return f"{file} includes {included}, which belongs to one back end"
    if used in arrows and used != user and used not in arrows[user]:
        return f"{file} includes {included}, but {user} may not use {used}"
    return None


def main() -> int:
    source = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent / "src"
    arrows = read_arrows(source)
    faults: list[str] = []
    try:
        TopologicalSorter(arrows).prepare()
    except CycleError as error:
        faults.append(f"the arrows form a cycle: {' -> '.join(error.args[1])}")
    for path in sorted(source.glob("*/**/*.[ch]pp")):
        file = path.relative_to(source)
        if "node_modules" in file.parts:
            continue
        if file.parts[0] not in arrows:
            faults.append(f"{file} is in a folder that arrows.txt does not list")
            continue
        for included in INCLUDE.findall(path.read_text()):
            if fault := fault_of(file, Path(included), arrows):
                faults.append(fault)
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
