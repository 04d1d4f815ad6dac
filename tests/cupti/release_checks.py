"""Real releases of CUPTI, with no GPU. scripts/test.sh cupti installs them and runs this."""

import re
import sys
from pathlib import Path

import pytest
from harness import ROOT, Trace, execute, kernlap

TOOLS = ROOT / ".tools"
RELEASES = ["12.1", "12.9", "13.0", "13.2"]
HEADERS = "targets/x86_64-linux/include"

without_a_driver = pytest.mark.skipif(
    Path("/dev/nvidiactl").exists(), reason="this machine has a GPU"
)


def library_of(release):
    return TOOLS / f"cupti-{release}/lib/libcupti.so.{release[:2]}"


@pytest.mark.parametrize("release", ["12.1", "12.9", "13.2"])
def test_kernlaps_declarations_match_the_headers(release):
    folder = TOOLS / f"cupti-{release}" / HEADERS
    text = "".join(header.read_text(errors="replace") for header in folder.glob("cupti_act*.h"))
    newest = []
    for record in ("Kernel", "Memcpy", "MemcpyPtoP", "Memset", "Memory", "Jit", "Overhead"):
        numbers = re.findall(rf"}} CUpti_Activity{record}(\d*);", text)
        number = max(numbers, key=lambda it: int(it or 1))
        newest.append(f"-D{record.upper()}=CUpti_Activity{record}{number}")
    includes = [f"-I{path}" for path in (ROOT / "src", folder, TOOLS / "cuda" / HEADERS)]
    source = Path(__file__).with_name("layout_check.cpp")
    result = execute("c++", "-std=c++20", "-fsyntax-only", *includes, *newest, source)
    assert result.returncode == 0, result.stderr


@without_a_driver
@pytest.mark.parametrize(
    ("release", "named_as"),
    [
        ("12.1", "CUPTI version 18 at"),
        ("12.9", "CUPTI version 28 at"),
        ("13.0", "the CUPTI of CUDA 13 is at"),
        ("13.2", "the CUPTI of CUDA 13 is at"),
    ],
)
def test_doctor_names_it_and_says_that_there_is_no_driver(release, named_as):
    said = " ".join(kernlap("doctor", env={"KERNLAP_CUPTI": library_of(release)}).stdout.split())
    assert f"ok: {named_as} {library_of(release)}" in said
    assert "no: CUDA kernels are not recorded: there is no CUDA driver" in said


@without_a_driver
@pytest.mark.parametrize("release", RELEASES)
def test_a_program_that_has_loaded_it_survives_the_agents_start(release, tmp_path):
    program = f"""
import ctypes, os
ctypes.CDLL("{library_of(release)}")
print(ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"]).InitializeInjection())"""
    run = kernlap("run", "-o", tmp_path / "t.klap", "--", sys.executable, "-c", program)
    warnings = {it["code"]: it["message"] for it in Trace(tmp_path / "t.klap").report["warnings"]}
    assert run.stdout == "1\n"
    assert "there is no CUDA driver" in warnings["cupti_failed"]
