"""Benchmarks of Python functions."""

import functools
import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from . import _native
from ._instruments import Instruments, Measurement
from ._queues import native_queue
from ._results import _Report
from ._timing import mark

# What one call gets done: a number, or a function of the axes' values.
Amount = float | Callable[..., float] | None


class BenchResult(_Report):
    """`data` is what a benchmark program writes as JSON, and `kernlap compare` reads.

    `rows` has the figures of the whole call for each combination of the axes. There, "axes" holds
    the values as they were given, and "measurements" those of the instruments.
    """

    def __init__(self, table: str, text: str) -> None:
        super().__init__(table, text)
        self.rows: list[dict[str, Any]] = [
            dict(row) for row in self.data["benchmarks"] if row["kernel"] is None
        ]

    def _only_row(self) -> dict[str, Any]:
        if len(self.rows) != 1:
            raise ValueError(f"this result has {len(self.rows)} rows; read them from `rows`")
        return self.rows[0]

    @property
    def median_ns(self) -> float:
        return float(self._only_row()["real_time"])

    @property
    def mean_ns(self) -> float:
        """Unlike the median, it includes work that only some of the calls do."""
        return float(self._only_row()["mean_ns"])

    @property
    def interval_ns(self) -> tuple[float | None, float | None]:
        """Holds the true median 95 times in 100; None where there were too few samples."""
        row = self._only_row()
        return row["low_ns"], row["high_ns"]


def _combinations(axes: Mapping[str, Iterable[object]]) -> list[dict[str, object]]:
    """The last axis changes fastest."""
    lists = []
    for name, values in axes.items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise TypeError(f"the axis {name!r} takes a list of values, not {values!r}")
        lists.append(list(values))
        if not lists[-1]:
            raise ValueError(f"the axis {name!r} has no values")
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*lists)]


def _amount_at(amount: Amount, point: Mapping[str, object]) -> float | None:
    if amount is None:
        return None
    return float(amount(**point) if callable(amount) else amount)


def _discarding_result(function: Callable[[], object]) -> Callable[[], None]:
    def call() -> None:
        function()

    return call


def _measure_once(
    call: Callable[[], object], queue: Any, names: Sequence[str]
) -> list[Measurement]:
    if not names:
        return []
    with Instruments(*names) as instruments:
        call()
        mark(queue).synchronize()
    return instruments.measurements()


def bench(
    function: Callable[..., object],
    queue: Any = None,
    *,
    precision: float = 0.01,
    time_limit: float = 2.0,
    cold: bool = False,
    axes: Mapping[str, Iterable[object]] | None = None,
    setup: Callable[..., object] | None = None,
    items: Amount = None,
    bytes: Amount = None,
    flops: Amount = None,
    instruments: Sequence[str] = (),
) -> BenchResult:
    """Calls `function` until its median is known to `precision`, or for `time_limit` seconds.

    With a queue or stream the time is that of the kernels which it launches; else the host's.

    It is measured for each combination of `axes`, and gets their values as keyword arguments. If
    there is a `setup`, that gets them instead, is not timed, and returns the function's argument.
    `items`, `bytes` and `flops` give a throughput. `instruments` measure one further call.
    """
    if not (0 <= precision < 1 and 0 <= time_limit < 1e9):
        raise ValueError("precision is a share such as 0.01, and time_limit is seconds")
    points = _combinations(axes or {})
    name = getattr(function, "__name__", "call")
    run = _native.BenchRun(native_queue(queue), precision, time_limit, cold)
    measurements = []
    for point in points:
        if setup is not None:
            call = functools.partial(function, setup(**point))
        else:
            call = functools.partial(function, **point)
        run.measure(
            _discarding_result(call),
            name,
            [(axis, str(value)) for axis, value in point.items()],
            _amount_at(items, point),
            _amount_at(bytes, point),
            _amount_at(flops, point),
        )
        measurements.append(_measure_once(call, queue, instruments))
        del call  # frees what the setup made before the next one runs
    result = BenchResult(*run.texts())
    for row, point, measured in zip(result.rows, points, measurements, strict=True):
        row.update(axes=point, measurements=measured)
    return result
