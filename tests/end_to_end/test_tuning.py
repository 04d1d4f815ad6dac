"""The search of `kernlap bench`: on PoCL where kernels must run, and else on scripted times."""

import json
import os
import re
import signal
import struct
from pathlib import Path

import pytest
from harness import (
    BUILD,
    KERNLAP,
    POCL,
    ROOT,
    execute,
    finish,
    kernlap,
    scripted,
    start,
    wait_until,
)

QUICK = ["--time-limit", "20ms"]
NO_DRIVER = {"OCL_ICD_VENDORS": "/nonexistent.icd"}


def sweep(*words, env=POCL, status=0):
    """Gives the rows and the outcomes."""
    said = kernlap("bench", *words, "--format", "json", env=env, status=status).stdout
    results = json.loads(said)
    return results["benchmarks"], results["tuning"]


def timed_as(nanoseconds):
    """The words for a kernel that takes this long on the scripted driver."""
    Path("k.cl").write_text("kernel void k(long ns) {}")
    return ["k.cl", "--kernel", "k", "--global", "1", "--arg", f"long:{nanoseconds}"]


def npy(values, code="<f8", shape=None, fortran=False):
    header = (
        f"{{'descr': '{code}', 'fortran_order': {fortran}, 'shape': {shape or (len(values),)}}}"
    )
    data = struct.pack(f"<{len(values)}d", *values)
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() + data


def test_the_manuals_example_finds_the_planted_bugs():
    page = (ROOT / "docs/tuning.md").read_text()
    assert (
        re.search(r"(?ms)^```toml\n(.*?)^```", page)[1] == (ROOT / "examples/gemm.toml").read_text()
    )
    command = re.search(r"(?ms)^```bash\n(.*?)^```", page)[1]
    Path("examples").symlink_to(ROOT / "examples")
    result = execute("sh", "-c", command, env=POCL | {"PATH": f"{BUILD}/bin:{os.environ['PATH']}"})
    said = " ".join(result.stdout.split())
    assert re.findall(
        r"failed: gemm/n:256/(\S+)/global\S+ (its output is wrong|it crashed)", said
    ) == [
        ("ROWS:2/COLUMNS:4/UNROLL:1", "it crashed"),
        ("ROWS:4/COLUMNS:4/UNROLL:3", "its output is wrong"),
    ]
    assert re.search(r"Defines: -DROWS=[14] -DCOLUMNS=[14] -DUNROLL=1$", said)
    assert result.returncode == 1


def test_a_reference_that_writes_only_zeros_proves_little():
    Path("k.cl").write_text(
        "kernel void k(global const uchar* x, global float* y) {"
        " y[get_global_id(0)] = x[get_global_id(0)] * V; }"
    )
    words = ["k.cl", "--global", "64", "-D", "V=2", "--reference", "V=2", *QUICK]
    assert "proves little" in sweep(*words, "--arg", "x=64:zero")[1][0]["notes"][0]


def test_integer_inputs_tell_a_wrong_variant_and_are_safe_as_indices():
    Path("k.cl").write_text(
        "kernel void k(global int* x, global int* counts) { atomic_add(&counts[x[get_global_id(0)]],"
        " 1 + V * x[get_global_id(0)]); }"
    )
    words = ["k.cl", "--global", "64", "-D", "V=2,3", "--reference", "V=2", "--arg", "counts=4"]
    rows, _ = sweep(*words, *QUICK, status=1)
    assert [row.get("cause") for row in rows] == [None, "wrong"]


def test_a_reference_beyond_a_limit_or_a_lack_of_variants_costs_only_its_problem():
    Path("k.cl").write_text("kernel void k(local int* scratch) {}")
    space = ["--problem", "n=1,2,3", "-D", "V=1,2", "-D", "W=1,2", "--restrict", "n + V < 4"]
    words = ["k.cl", "--global", "1", *space, "--arg", "scratch=1 + (n == 2 || W == 1) * 1G"]
    rows, outcomes = sweep(*words, "--reference", "V=1", *QUICK, status=1)
    assert [it["reference"] for it in outcomes] == ["k/n:1/V:1/W:2/global:1/local:auto", None]
    assert [it["winner"] is None for it in outcomes] == [False, True]
    assert "the reference variant exceeds a limit" in rows[-2]["skip_message"]
    assert rows[-1]["name"] == "k/n:3/global:1"
    assert "leave this problem no variant" in rows[-1]["skip_message"]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["-o", "r.json", "--journal", "./r.json"], "the output would replace the journal"),
        (["--device", "0,0"], "--device: 0 is listed twice"),
    ],
)
def test_flags_that_contradict_each_other_are_refused(words, complaint):
    assert complaint in kernlap("bench", *timed_as(1), *words, env=NO_DRIVER, status=2).stderr


def test_each_fault_is_named_and_the_sound_variant_wins():
    Path("my kernels").mkdir()
    Path("my kernels/step.h").write_text("#define STEP 1\n")
    Path("my kernels/k.cl").write_text(
        """#include "step.h"
        kernel void k(global int* p, local int* scratch) {
          p[get_global_id(0) + (F == 2)] = STEP;
        #if F == 1
          no C
        #endif
        }"""
    )
    space = ["-D", "F=1,2,3,0", "--arg", "scratch=1 + (F == 3) * 1G", "--global", "64"]
    rows, (outcome,) = sweep("my kernels/k.cl", *space, *QUICK, status=1)
    assert [row.get("cause") for row in rows] == ["build", "overrun", "limit", None]
    assert "k.cl:5:" in rows[0]["error_message"]
    assert (outcome["options"], outcome["tried"]) == ("-DF=0", 4)


def test_a_hang_costs_one_variant():
    words = [*timed_as("NS"), "-D", "NS=100000000000,1000", "--timeout", "1s", *QUICK]
    rows, (outcome,) = sweep(*words, env=scripted(), status=1)
    assert (rows[0]["cause"], outcome["median_ns"]) == ("hang", pytest.approx(1000))


def test_files_feed_and_check_the_kernel_and_without_them_a_difference_is_noted():
    Path("k.cl").write_text(
        "kernel void k(global const float* x, global float* y) {"
        " y[get_global_id(0)] = x[get_global_id(0)] * G; }"
    )
    Path("x.npy").write_bytes(npy([1, 2, 3, 4], shape=(2, 2)))
    Path("y.npy").write_bytes(npy([2, 4, 6, 8]))
    words = ["k.cl", "--global", "4", "-D", "G=2.01f,2", "--arg", "x=x.npy", *QUICK]
    rows, (outcome,) = sweep(*words, "--reference", "y=y.npy", status=1)
    assert "y[0] is 2.01 instead of 2, and 4 of 4" in rows[0]["error_message"]
    assert (outcome["defines"], outcome["ties"], outcome["reference"]) == ({"G": "2"}, [], "y.npy")
    _, (outcome,) = sweep(*words)
    assert outcome["notes"][0].startswith("outputs differ: 1 variant did not")
    refusal = kernlap("bench", *words, "--reference", "x=y.npy", env=POCL, status=2).stderr
    assert "the kernel writes no such buffer" in refusal


def test_losers_get_few_samples_and_each_problem_and_device_has_its_winner_and_ties():
    words = [*timed_as("n * NS"), "--problem", "n=1,2", "-D", "NS=100000,400000,110000,100100"]
    kernlap("bench", *words, "-o", "r.json", env=scripted(devices=2))
    results = json.loads(Path("r.json").read_text())
    assert [(it["winner"], it["median_ns"], it["ties"]) for it in results["tuning"]] == [
        (name.format(100000), n * 100_000, [name.format(100100)])
        for device in (0, 1)
        for n in (1, 2)
        for name in [f"k/n:{n}/NS:{{}}/global:1/local:auto/device:{device}"]
    ]
    rows = results["benchmarks"][:4]
    assert [row["stopped_by"] for row in rows] == ["precision", "slower", "slower", "precision"]
    assert len(rows[1]["samples_ns"]) < len(rows[2]["samples_ns"]) < len(rows[0]["samples_ns"])
    assert not Path("r.json.journal").exists()


def test_measure_all_gives_a_loser_its_interval():
    words = [*timed_as("NS"), "-D", "NS=100000,400000", "--measure-all"]
    rows, _ = sweep(*words, env=scripted())
    assert (rows[1]["stopped_by"], rows[1]["low_ns"]) == ("precision", 400_000)


def test_a_budget_ends_the_search_of_a_space_too_large_to_walk():
    words = [*timed_as("100000 + A + B + C"), "-D", "A=1..100", "-D", "B=1..100", "-D", "C=1..100"]
    _, (outcome,) = sweep(*words, "--budget", "300ms", env=scripted())
    assert outcome["median_ns"] == 100_000 + sum(map(int, outcome["defines"].values()))
    assert outcome["variants"] is None
    assert "a faster one may be among the others" in outcome["notes"][0]


def test_an_interrupted_sweep_resumes_unless_its_source_has_changed():
    words = ["bench", *timed_as("NS"), "-D", "NS=1000,2000,300000000", "-j", "1", *QUICK]
    journal = Path("r.json.journal")
    process = start(KERNLAP, *words, "-o", "r.json", env=scripted())
    wait_until(lambda: journal.exists() and journal.read_text().count("\n") >= 3)
    os.killpg(process.pid, signal.SIGKILL)
    finish(process)
    # The last line was being written when the sweep was killed.
    kept = "".join(journal.read_text().splitlines(keepends=True)[:3]) + '{"device":"0 Scr'
    journal.write_text(kept)
    said = kernlap(*words, "-o", "r.json", env=scripted()).stdout
    assert "2 variants came from the journal" in said
    assert len(json.loads(Path("r.json").read_text())["benchmarks"]) == 3

    Path("kept").write_text(kept)
    Path("k.cl").write_text("kernel void k(long changed) {}")
    assert "another source" in kernlap(*words, "--journal", "kept", env=scripted(), status=2).stderr
    assert "is no journal" in kernlap(*words, "--journal", "k.cl", env=scripted(), status=2).stderr


def test_a_required_size_is_used_and_a_sweep_that_measures_nothing_fails():
    Path("k.cl").write_text("__attribute__((reqd_work_group_size(W, 2, 1))) kernel void k() {}")
    _, (outcome,) = sweep("k.cl", "--global", "8x8", "-D", "W=4", *QUICK)
    assert outcome["local_size"] == [4, 2]
    (row,), (outcome,) = sweep("k.cl", "--global", "8x8", "-D", "W=4", "--local", "2x2", status=1)
    assert row["skip_message"] == "the kernel requires the local size 4x2"
    assert outcome["winner"] is None


def test_flags_go_before_the_file_and_its_paths_start_beside_it():
    Path("in").mkdir()
    Path("in/k.cl").write_text("kernel void k(long ns) {}")
    Path("in/t.toml").write_bytes(
        b'\xef\xbb\xbfsource = "k.cl"\r\nkernel = "k"\r\nglobal = 1\r\n'
        b'[define]\r\nZ = [1, 2]\r\nA = "{Z * 1000}"\r\n[arg]\r\narg0 = "long:A"\r\n'
    )
    rows, _ = sweep("in/t.toml", "-D", "Z=3", "--global", "2", *QUICK, env=scripted())
    assert [row["name"] for row in rows] == ["k/Z:3/A:3000/global:2/local:auto"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('global = "n / 3"\n[problem]\nn = 8', "t.toml:2: this is 2.6666666666666665 for n=8, and"),
        ("global = [512, 512]", "t.toml:2: this size is listed twice"),
        ("global = 1\nglobl = 1", "t.toml:3: there is no setting 'globl'"),
        ("global = n * 2", "t.toml:2:11: this is not TOML"),
        ("global = 1\n[define]\nA = 1\nlocal = 1", "t.toml:5: 'local' is a setting, so it belongs"),
        ('global = 1\n[define]\nA = "8..1"', "ends before it starts\n  A=8..1\n       ^"),
        ('global = 1\nrestrict = "A > 1"\n[define]\nA = 1', "leave no variant"),
        ("global = 1\n[reference]\nB = 1", "t.toml:4: there is no define B"),
        ('global = 1\n[arg]\nx = "short.npy"', "short.npy: it has 8 bytes of data, but its header"),
        ('global = 1\n[arg]\nx = "objects.npy"', "its type |O is no plain"),
        ('global = 1\n[arg]\nx = "columns.npy"', "Fortran's order"),
    ],
)
def test_a_mistake_is_pointed_at_before_a_driver_is_needed(text, complaint):
    Path("k.cl").write_text("kernel void k() {}")
    Path("short.npy").write_bytes(npy([1], shape=(2**62, 2**62)))
    Path("objects.npy").write_bytes(npy([1], code="|O"))
    Path("columns.npy").write_bytes(npy([1, 2, 3, 4], shape=(2, 2), fortran=True))
    Path("t.toml").write_text(f'source = "k.cl"\n{text}\n')
    assert complaint in kernlap("bench", "t.toml", env=NO_DRIVER, status=2).stderr
