"""The installed Python package reads other profilers' traces."""

import kernlap
import pytest
from foreign_traces import samples

SAMPLES = samples()


@pytest.mark.parametrize("name", SAMPLES)
def test_load_takes_every_format(name, tmp_path):
    for file, content in SAMPLES[name].items():
        (tmp_path / file).write_bytes(content)
    events = kernlap.load(tmp_path)
    durations_ns = events["duration_ns"][events["kind"] == "kernel"]
    assert sorted(durations_ns.tolist()) == [5_003, 7_000, 10_000]
