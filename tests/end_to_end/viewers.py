"""A real reader of what kernlap writes: Perfetto's trace processor."""

import json
import os
from pathlib import Path

import pytest
from harness import execute, require

HERE = Path(__file__).parent


def _node(script, *arguments):
    result = execute(require("node"), HERE / script, *arguments)
    assert result.returncode == 0, result.stderr[-2000:]
    return json.loads(result.stdout)


def query_timeline(path, *queries):
    """Each query is (COLUMNS, REST); gives its rows. The import must have had no errors."""
    dist = os.environ.get("KERNLAP_TEST_PERFETTO") or pytest.skip(
        "KERNLAP_TEST_PERFETTO is not set"
    )
    errors = ("name", "stats WHERE severity IN ('error', 'data_loss') AND value > 0")
    texts = [
        f"SELECT json_group_array(json_array({columns})) FROM {rest}"
        for columns, rest in (errors, *queries)
    ]
    problems, *results = map(json.loads, _node("trace_processor.mjs", dist, path, *texts))
    assert problems == []
    return results
