"""In CI every tool can be installed, so a test there may be skipped only for what the machine is."""

import os
import re

import pytest

FACTS_OF_THE_MACHINE = re.compile(
    "this machine|this driver|this system|this user|there is no CUDA device|built without nvcc"
    "|it needs the agents|it is about Windows"
)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI") == "true" and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2]
        if not FACTS_OF_THE_MACHINE.search(reason):
            report.outcome = "failed"
            report.longrepr = f"CI must not skip this test. {reason}"
