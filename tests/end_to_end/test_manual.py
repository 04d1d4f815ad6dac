"""The manual's samples work."""

import os
import re
import sqlite3
from pathlib import Path

import pytest
from harness import BUILD, LAUNCHER, POCL, ROOT, example, kernlap, require
from test_library import output_of

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MPI_ON_LOOPBACK = {
    "OMPI_ALLOW_RUN_AS_ROOT": 1,
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
    "OMPI_MCA_rmaps_base_oversubscribe": 1,
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}


def samples(*languages):
    found = (re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page.read_text()) for page in PAGES)
    return [text for blocks in found for language, text in blocks if language in languages]


@pytest.fixture(autouse=True)
def _workplace(_private_folder):
    scripted = f"OCL_ICD_VENDORS={BUILD}/scripted.icd SCRIPTED= {LAUNCHER} work=20000"
    for name, command in {
        "app": scripted,
        "old": scripted,
        "new": scripted,
        "bench": f'{example("bench_cpu")} "$@"',
    }.items():
        Path(name).write_text(f"#!/bin/sh\n{command}\n")
        Path(name).chmod(0o755)
    Path("examples").symlink_to(ROOT / "examples")
    kernlap("run", "--", "./app")


@pytest.mark.parametrize("text", samples("sh"), ids=lambda text: text[:40])
def test_commands(text):
    if "mpirun" in text:
        require("mpirun")
    output_of(
        "sh",
        "-ec",
        text,
        env=POCL | MPI_ON_LOOPBACK | {"PATH": f"{BUILD}/bin:{os.environ['PATH']}"},
    )


def test_queries():
    kernlap("export", "app.klap", "-o", "app.db")
    assert [sqlite3.connect("app.db").execute(text).fetchone()[0] for text in samples("sql")] == [
        "spin"
    ] * 2


def test_code_is_quoted_from_the_examples():
    code = "".join("".join(path.read_text().split()) for path in (ROOT / "examples").iterdir())
    assert [text for text in samples("cpp", "c") if "".join(text.split()) not in code] == []


def test_every_warning_has_its_remedy_and_every_link_its_page():
    source = "".join(path.read_text() for path in (ROOT / "src").rglob("*.[ch]pp"))
    codes = set(
        re.findall(
            r'(?:warn\(|problem_code = |(?:notices|warnings)\.push_back\(\s*\{)\s*"(\w+)"', source
        )
    )
    assert len(codes) > 20
    assert [
        code for code in codes if f"`{code}`" not in (ROOT / "docs/guarantees.md").read_text()
    ] == []
    links = [
        page.parent / link
        for page in PAGES
        for link in re.findall(r"\]\(([^:)#]*)(?:#[\w-]+)?\)", page.read_text())
    ]
    assert [link for link in links if not link.exists()] == []
