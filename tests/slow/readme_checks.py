"""The README's first commands, in a fresh clone. scripts/test.sh readme runs this."""

import re
import subprocess

from harness import POCL, ROOT
from manual import samples
from test_install import assert_profiles_a_real_program


def test_the_demo_prints_a_table_and_the_build_gives_the_program(tmp_path, monkeypatch):
    subprocess.run(["git", "clone", "--quiet", ROOT, tmp_path / "a clone"], check=True)
    monkeypatch.chdir(tmp_path / "a clone")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(POCL["OCL_ICD_VENDORS"]))
    (commands,) = (text for text in samples("bash") if text.startswith("scripts/demo.sh"))
    # The last of them is what runs this test.
    result = subprocess.run(
        ["bash", "-ec", commands.partition("scripts/test.sh")[0]], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"(?m)^diffuse +[\d.]+% +200 ", result.stderr)
    assert_profiles_a_real_program("build/bin/kernlap")
