"""What the tests of HIP share."""

import sys
import textwrap
from pathlib import Path

from harness import BUILD, ROOT, execute

TRACED = BUILD / "stand_ins/traced"
PROGRAMS = {"linked": BUILD / "bin/hip_program_linked", "late": BUILD / "bin/hip_program_late"}


def stand_in(**settings):
    """The environment for the stand-in, with a topology whose nodes are in another order."""
    folder = Path("topology").resolve()
    nodes = {0: (0, 0), 2: (1216, 0xC100), 3: (192, 0x0A00)}
    for node, (simd_count, location) in nodes.items():
        (folder / f"nodes/{node}").mkdir(parents=True, exist_ok=True)
        text = f"simd_count {simd_count}\nsimd_per_cu 4\nlocation_id {location}\ndomain 0\n"
        (folder / f"nodes/{node}/properties").write_text(text)
    text = ",".join(f"{name}={value}" for name, value in settings.items())
    return {"LD_LIBRARY_PATH": TRACED, "HSA_MODEL_TOPOLOGY": folder, "SCRIPTED": text}


def hip_script(text):
    """The command for a Python program that has the names of hip_api.py and of ctypes."""
    head = f"import os, sys, time; sys.path.insert(0, {str(ROOT / 'tests/gpu')!r})\n"
    imports = "from ctypes import *\nfrom hip_api import *\n"
    return [sys.executable, "-S", "-c", head + imports + textwrap.dedent(text)]


def profile_beside_alone(profile, *command, env):
    """Profiles a command, and checks that it prints what it prints alone."""
    alone = execute(*command, env=env)
    assert alone.returncode == 0, alone.stderr
    run = profile(*command, env=env)
    assert run.stdout == alone.stdout
    return run


def calls_of(trace):
    return {row["name"]: row["count"] for row in trace.report["calls"]}


ANNOTATIONS = """
from ctypes import *
roctx = CDLL("libroctx64.so.4")
roctx.roctxRangeStartA.restype = c_uint64
epoch = roctx.roctxRangeStartA(b"epoch")
other = roctx.roctxRangeStartA(b"never stopped")
roctx.roctxRangePushA(b"step")
roctx.roctxRangePushA(None)
roctx.roctxMarkA(b"halfway")
roctx.roctxRangePop()
roctx.roctxRangePop()
roctx.roctxRangePop()
roctx.roctxRangeStop(c_uint64(epoch))
"""


def check_annotations(trace):
    statuses = {row["name"]: row["status"] for row in trace.rows("range")}
    assert statuses == {
        "epoch": "timed",
        "never stopped": "unfinished",
        "step": "timed",
        "(unnamed)": "timed",
    }
    assert trace.report["instants"] == [{"name": "halfway", "count": 1}]
    assert {"range_never_began", "range_never_ended"} <= trace.warnings
