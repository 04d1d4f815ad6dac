"""kernlap.profile() in a real IPython shell, with real PyOpenCL."""

import gc
import subprocess
import sys

import kernlap
import pandas
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from python_checks import launch, queue  # noqa: F401


@pytest.fixture
def shell(launch, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    made = InteractiveShell.instance(user_ns={"kernlap": kernlap, "launch": launch})
    yield made
    InteractiveShell.clear_instance()


def test_a_cell_shows_the_table_and_gives_data_frames(shell):
    with capture_output() as captured:
        shell.run_cell(
            "with kernlap.profile() as p, kernlap.zone('<b>step'):\n"
            "    events = [launch() for _ in range(3)]"
        ).raise_error()
    (shown,) = captured.outputs
    assert "3 seen, 3 timed" in shown.data["text/plain"]
    assert "&lt;b&gt;step" in shown.data["text/html"]

    profile = shell.user_ns["p"]
    durations_ns = [it.profile.end - it.profile.start for it in shell.user_ns["events"]]
    kernels = profile.to_pandas()
    assert kernels[["name", "count", "total_ns"]].values.tolist() == [
        ["spin", 3, sum(durations_ns)]
    ]
    assert kernels.total_ns.dtype == pandas.Int64Dtype()
    assert profile.to_pandas("ranges").name.tolist() == ["<b>step"]
    events = profile.events().to_pandas()
    assert events[events.kind == "kernel"].duration_ns.tolist() == durations_ns
    with pytest.raises(ValueError, match=r"no table 'kernel'; choose from .*kernels"):
        profile.to_pandas("kernel")


def test_a_block_that_raises_shows_nothing_and_keeps_its_launches(launch, capsys):  # noqa: F811
    def fail_after_a_launch():
        launch().wait()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), kernlap.profile() as profile:
        fail_after_a_launch()
    assert capsys.readouterr().out == ""
    assert profile.to_pandas()["count"].tolist() == [1]


def test_only_a_trace_that_was_named_outlives_its_profile(tmp_path):
    with kernlap.profile() as unnamed, kernlap.profile(tmp_path / "kept.klap") as named:
        paths = [unnamed.path, named.path]
    assert [path.exists() for path in paths] == [True, True]
    del unnamed, named
    gc.collect()
    assert [path.exists() for path in paths] == [False, True]


def test_a_plain_script_prints_the_table():
    script = "import kernlap\nwith kernlap.profile(), kernlap.zone('thinking'): pass"
    assert "thinking" in subprocess.check_output([sys.executable, "-c", script], text=True)
