"""The manual's samples work, its links lead somewhere, and its reference is true."""

import os
import re
import sqlite3
from pathlib import Path

import pytest
from harness import BUILD, LAUNCHER, POCL, ROOT, Trace, example, kernlap, require
from manual import CODE_BLOCK, PAGES, anchors, prose, reference_table, samples
from test_library import output_of
from vulkan_drivers import LAVAPIPE

MPI_ON_LOOPBACK = {
    "OMPI_ALLOW_RUN_AS_ROOT": 1,
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
    "OMPI_MCA_rmaps_base_oversubscribe": 1,
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}
HEADERS = ROOT / "include/kernlap"
# These are for looking things up or for working on kernlap, and need not open with an example.
WITHOUT_AN_OPENING = {"adding-a-backend", "architecture", "glossary", "installing", "page"}
WITHOUT_AN_OPENING |= {"performance", "testing", "trace-format"}


@pytest.fixture
def _workplace(_private_folder):
    """Looks like a checkout that has been built, and has the programs that stand for a user's."""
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
    Path("build").symlink_to(BUILD)
    kernlap("run", "--", "./app")


def run_the_commands_of(page):
    """Runs a page's blocks of the language sh in order. Those marked bash cannot run here."""
    path = {"PATH": f"{BUILD}/bin:{os.environ['PATH']}"}
    for text in samples("sh", pages=[page]):
        for program in ("mpirun", "ffmpeg", "clang-19"):
            if program in text:
                require(program)
        output_of("sh", "-ec", text, env=POCL | LAVAPIPE | MPI_ON_LOOPBACK | path)


@pytest.mark.usefixtures("_workplace")
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if samples("sh", pages=[page]) and page.stem != "first-steps"],
    ids=lambda page: page.stem,
)
def test_commands(page):
    run_the_commands_of(page)


@pytest.mark.usefixtures("_workplace")
def test_the_first_steps_lead_to_the_planted_cause():
    run_the_commands_of(ROOT / "docs/first-steps.md")
    trace = Trace("vignette.klap")
    (finding,) = (it for it in trace.report["findings"] if it["code"] == "host_busy")
    assert finding["function"] == "make_mask" or "no_host_samples" in trace.warnings


@pytest.mark.usefixtures("_workplace")
def test_queries():
    kernlap("export", "app.klap", "-o", "app.db")
    assert [sqlite3.connect("app.db").execute(text).fetchone()[0] for text in samples("sql")] == [
        "spin"
    ] * 2


def test_code_is_quoted_from_the_examples():
    code = "".join("".join(path.read_text().split()) for path in (ROOT / "examples").iterdir())
    assert [text for text in samples("cpp", "c") if "".join(text.split()) not in code] == []


def test_each_page_opens_with_a_command_and_its_output():
    for page in PAGES:
        if page.stem not in WITHOUT_AN_OPENING:
            languages = [language for language, _ in CODE_BLOCK.findall(page.read_text())]
            assert languages[:2] in (["sh", "text"], ["bash", "text"], ["python", "text"]), page


def test_every_link_has_its_page_and_its_heading():
    broken = []
    for page in PAGES:
        for name, anchor in re.findall(r"\]\(([^:)#]*)(?:#([^)]*))?\)", prose(page)):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_every_warning_has_its_remedy():
    source = "".join(path.read_text() for path in (ROOT / "src").rglob("*.[ch]pp"))
    codes = set(
        re.findall(
            r'(?:warn\(|problem_code = |(?:notices|warnings)\.push_back\(\s*\{)\s*"(\w+)"', source
        )
    )
    assert len(codes) > 20
    page = (ROOT / "docs/warnings.md").read_text()
    assert [code for code in codes if f"`{code}`" not in page] == []


def test_every_finding_is_explained():
    rules = {path.stem for path in (ROOT / "src/analyze/findings/rules").glob("*.cpp")}
    rows = re.findall(r"(?m)^\| `(\w+)` \| .* \| .* \|$", (ROOT / "docs/findings.md").read_text())
    assert set(rows) == rules


def test_the_reference_shows_the_real_overview_of_commands():
    assert kernlap("--help").stdout in (ROOT / "docs/reference.md").read_text()


def functions_said_to_block(header):
    """Those whose comment, which stands directly above them, says that they block."""
    found = re.findall(
        r"(?m)((?:^ *(?:///.*|/\*.*\*/)\n)+)(?:template.*\n)?[^;(/]*?(\w+)\(", header
    )
    return {name for comment, name in found if re.search(r"\b[Bb]locks\b|may block", comment)}


def test_the_reference_has_the_functions_of_the_c_header():
    header = (HEADERS / "kernlap.h").read_text()
    listed = reference_table("C")
    assert set(listed) == set(re.findall(r"(?m)^KERNLAP_API .*?(\w+)\(", header))
    blocking = {name for name, blocks in listed.items() if blocks != "no"}
    assert blocking == functions_said_to_block(header)


def test_the_reference_has_the_names_of_the_cpp_headers():
    headers = "".join(path.read_text() for path in HEADERS.glob("*.hpp"))
    # A namespace of one line ends without a comment.
    public = re.sub(r"namespace \S*detail \{\n(?:.*\n\}|(?s:.*?)\}  // namespace)", "", headers)
    listed = reference_table("C++")
    code = re.sub(r"//.*", "", public)
    assert {part for name in listed for part in name.split("::")} <= set(re.findall(r"\w+", code))
    types = re.findall(r"(?m)^(?:class|struct|enum class) (?:KERNLAP_API )?([A-Z]\w+)[^;]*\{", code)
    functions = re.findall(r"(?m)^KERNLAP_API [^(;]*?(\w+)\(", code)
    assert {*types, *functions} - set(listed) == set()
    blocking = {name.split("::")[-1] for name, blocks in listed.items() if blocks != "no"}
    assert {"elapsed", "wait"} <= functions_said_to_block(public) <= blocking
