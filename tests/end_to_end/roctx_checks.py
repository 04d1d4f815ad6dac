"""The real ROCTX library, in the folder that KERNLAP_TEST_ROCTX names."""

import os
import sys
from pathlib import Path

from hip_harness import ANNOTATIONS, check_annotations


def test_roctx_ranges_are_zones(profile, tmp_path):
    library = Path(os.environ["KERNLAP_TEST_ROCTX"], "libroctx64.so.4").resolve(strict=True)
    (tmp_path / "libroctx64.so.4").symlink_to(library)
    env = {"LD_LIBRARY_PATH": tmp_path}
    check_annotations(profile(sys.executable, "-S", "-c", ANNOTATIONS, env=env).trace)
