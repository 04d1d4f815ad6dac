"""Records the samples of a trace format, and saves the outputs that the same build gives for them.

usage: make_samples.py BUILD_FOLDER NEW_FOLDER

Run it once for each new format, with a build that writes that format. Samples are never made again.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
RECORDINGS = {"events.klap": [], "totals.klap": ["--summary-only"]}
OUTPUTS = {
    "report.json": "report events.klap --format json",
    "report-by-size.csv": "report events.klap --format csv --by size",
    "report-of-totals.json": "report totals.klap --format json",
    "export.csv": "export events.klap --format csv",
    "export.folded": "export events.klap --format folded",
    "export.chrome.json": "export events.klap --format chrome",
}


def main(build, folder):
    kernlap = build / "bin/kernlap"
    folder.mkdir()
    environment = os.environ | {
        "OCL_ICD_VENDORS": str(build / "scripted.icd"),
        "SCRIPTED": "",
        "LD_LIBRARY_PATH": str(build / "lib"),
    }
    # The program runs in a folder of its own, so that the traces hold no path of this checkout.
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(HERE / "program.py", scratch)
        shutil.copy(HERE.parent / "end_to_end/cl.py", scratch)
        for name, options in RECORDINGS.items():
            command = [kernlap, "run", "-q", "-o", folder / name, *options]
            command += ["--", "python3", "-S", "program.py"]
            subprocess.run(command, cwd=scratch, env=environment, check=True)
    for name, arguments in OUTPUTS.items():
        subprocess.run([kernlap, *arguments.split(), "-o", name], cwd=folder, check=True)


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
