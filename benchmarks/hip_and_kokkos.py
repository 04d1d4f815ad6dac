"""What recording adds to a HIP launch and to a Kokkos region, and how many records it takes in."""

import os
import sys
from pathlib import Path

from tools import BIN, BUILD, KERNLAP, ROOT, execute, report_of, show

RECORD: list[str | Path] = [KERNLAP, "run", "-o", "t.klap", "--stacks", "off", "--"]


def hip() -> None:
    """The launches go to a real runtime, which refuses them without a device, but calls its hook."""
    folder = Path(os.environ.get("KERNLAP_HIP_RUNTIME", ROOT / ".tools/hip-6.3/lib"))
    if not (folder / "libamdhip64.so").exists():
        sys.exit(f"there is no HIP runtime in {folder}; run scripts/test.sh hip")
    Path("libamdhip64.so.7").symlink_to(folder / "libamdhip64.so")
    real = {"LD_LIBRARY_PATH": f"{Path.cwd()}:{folder}"}
    ns = execute(*RECORD, BIN / "hip_costs", "launch", env=real).json
    clock_ns, added_ns = ns["clock"] - ns["alone"], ns["kernlap"] - ns["alone"]
    show("HIP: ns that a hook adds which only reads the clock", clock_ns)
    show("HIP: ns that kernlap adds to a launch", added_ns)
    show("HIP: the second over the first", added_ns / clock_ns, most=2)
    show("HIP: launches dropped", report_of("t.klap")["launches"]["dropped"], most=0)

    stand_in = {"LD_LIBRARY_PATH": str(BUILD / "stand_ins/traced")}
    flood = execute(*RECORD, BIN / "hip_costs", "records", env=stand_in).json
    show("HIP: million device records a second", flood["records"] / flood["ns"] * 1e3, least=5)
    show("HIP: records lost", flood["records"] - report_of("t.klap")["launches"]["timed"], most=0)


def kokkos() -> None:
    ns = execute(*RECORD, BIN / "kokkos_costs").json
    added_ns = ns["kernlap"] - ns["alone"]
    show("Kokkos: ns of a zone", ns["zone"])
    show("Kokkos: ns that kernlap adds to a region", added_ns)
    show("Kokkos: the second over the first", added_ns / ns["zone"], most=2)
