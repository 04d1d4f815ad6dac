"""Recordings, summaries and benchmarks."""

import html
import json
import os
from collections.abc import Callable
from typing import Any

from . import _native
from ._queues import native_queue

StrPath = str | os.PathLike[str]


class _Report:
    """Shows as kernlap's table, in a terminal and in a notebook."""

    def __init__(self, table: str, text: str) -> None:
        self._table = table
        self.data: dict[str, Any] = json.loads(text)

    def __repr__(self) -> str:
        return self._table

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self._table)}</pre>"


class Summary(_Report):
    """`data`, and indexing, give the fields of `kernlap report --format json`."""

    def __getitem__(self, key: str) -> Any:
        return self.data[key]


class BenchResult(_Report):
    """`data` is what a benchmark program writes as JSON, and `kernlap compare` reads."""

    @property
    def median_ns(self) -> float:
        return float(self.data["benchmarks"][0]["real_time"])

    @property
    def interval_ns(self) -> tuple[float | None, float | None]:
        """Holds the true median 95 times in 100; None where there were too few samples."""
        row = self.data["benchmarks"][0]
        return row["low_ns"], row["high_ns"]


class Recording:
    """Records zones and kernels from its creation until the end of its `with` block."""

    def __init__(self, path: StrPath | None = None) -> None:
        self._recorder = _native.Recorder("" if path is None else os.fspath(path))

    def __enter__(self) -> "Recording":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error is None:
            self._recorder.wait()
        self._recorder.stop()

    def summary(self) -> Summary:
        """Of all that has ended so far."""
        return Summary(*self._recorder.summary())


def record(path: StrPath | None = None) -> Recording:
    """`with record() as r:` captures the block's kernels, and at its end waits for them."""
    return Recording(path)


def summarize(path: StrPath, *more: StrPath) -> Summary:
    """Of traces, or folders of them."""
    return Summary(*_native.summarize([os.fspath(it) for it in (path, *more)]))


def bench(
    function: Callable[[], object],
    queue: Any = None,
    *,
    precision: float = 0.01,
    time_limit: float = 2.0,
    cold: bool = False,
) -> BenchResult:
    """Calls `function` until its median is known to `precision`, or for `time_limit` seconds.

    With a queue or stream the time is that of the kernels which it launches; else the host's.
    """
    if not (0 <= precision < 1 and 0 <= time_limit < 1e9):
        raise ValueError("precision is a share such as 0.01, and time_limit is seconds")

    def call() -> None:
        function()

    name = getattr(function, "__name__", "call")
    return BenchResult(
        *_native.measure(call, name, native_queue(queue), precision, time_limit, cold)
    )
