"""Fixtures for the tests that run whole programs. KERNLAP_BUILD_DIR names the build to test."""

import itertools
import signal
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from browser import Browser, missing_part  # noqa: E402
from harness import Run, Trace, cl_script, kernlap, scripted  # noqa: E402

# A job in the background ignores it, and so would every program that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _private_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder, and not as a rank of the job that runs the tests."""
    monkeypatch.chdir(tmp_path)
    leaks = Path(__file__).with_name("leaks.supp")
    monkeypatch.setenv("LSAN_OPTIONS", f"suppressions='{leaks}':print_suppressions=0:symbolize=0")
    monkeypatch.delenv("COLUMNS", raising=False)
    for name in ("OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def profile(tmp_path):
    """profile(PROGRAM, ARG..., options=[], env={}, status=0) runs it under kernlap; gives a Run."""
    numbers = itertools.count()

    def run(*command, options=(), **more):
        path = tmp_path / f"trace{next(numbers)}.klap"
        result = kernlap("run", "-o", path, *options, "--", *command, **more)
        return Run(result.returncode, result.stdout, result.stderr, Trace(path))

    return run


@pytest.fixture
def script(profile):
    """script(TEXT, ...) profiles a program written with cl.py; on the scripted driver by default."""

    def run(text, env=None, **more):
        return profile(*cl_script(text), env=env or scripted(), **more)

    return run


@pytest.fixture(scope="session")
def _shared_browser():
    shared = Browser()
    yield shared
    shared.close()


@pytest.fixture
def browser(_shared_browser):
    """A Browser. The test fails if a page has an error, or asks a network for anything."""
    if reason := missing_part():
        pytest.skip(reason)
    yield _shared_browser
    assert _shared_browser.take_problems() == []
