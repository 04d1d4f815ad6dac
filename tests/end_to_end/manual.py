"""Reads the pages of the manual."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CODE_BLOCK = re.compile(r"(?ms)^```([\w+]*)\n(.*?)^```")


def samples(*languages, pages=PAGES):
    """The text of each code block in one of these languages."""
    blocks = [block for page in pages for block in CODE_BLOCK.findall(page.read_text())]
    return [text for language, text in blocks if language in languages]


def prose(page):
    return CODE_BLOCK.sub("", page.read_text())


def anchors(page):
    """The names by which links reach a page's headings, as GitHub makes them."""
    names = []
    for heading in re.findall(r"(?m)^#+ (.*)", prose(page)):
        names.append(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-"))
    repeats = [names[:index].count(name) for index, name in enumerate(names)]
    return {f"{name}-{n}" if n else name for name, n in zip(names, repeats, strict=True)}


def reference_table(heading):
    """Each name in a section of the reference, with its cell in the column "blocks"."""
    section = (ROOT / "docs/reference.md").read_text().split(f"\n## {heading}\n")[1]
    rows = re.findall(r"(?m)^\| (`.*?) \| (.*?) \|", section.split("\n## ")[0])
    return {name: blocks for names, blocks in rows for name in re.findall(r"`(.*?)`", names)}
