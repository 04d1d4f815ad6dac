"""Markers and timers, on the queues and streams of other packages."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from . import _native
from ._queues import native_queue, opencl_event

P = ParamSpec("P")
R = TypeVar("R")


def mark(queue: Any = None) -> _native.Marker:
    """Places a marker after all work so far, without blocking. `end - start` gives nanoseconds.

    On an out-of-order OpenCL queue it is a barrier, so later commands wait for all earlier ones.
    """
    return native_queue(queue).mark()


def start_of(event: Any) -> _native.Marker:
    """The moment at which the command of a PyOpenCL event started. It enqueues nothing."""
    return _native.start_of(opencl_event(event))


def end_of(event: Any) -> _native.Marker:
    """The moment at which the command of a PyOpenCL event ended. It enqueues nothing."""
    return _native.end_of(opencl_event(event))


def _require_plain(function: Callable[..., Any]) -> None:
    kinds = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
    if not callable(function) or any(is_kind(function) for is_kind in kinds):
        raise TypeError(
            "only a plain function can be timed: a call of this one does not run its body"
        )


def decorate_zone(zone: _native.zone, arguments: tuple[Callable[P, R]]) -> Callable[P, R]:
    (function,) = arguments
    _require_plain(function)

    @functools.wraps(function)
    def in_zone(*args: P.args, **kwargs: P.kwargs) -> R:
        with zone:
            return function(*args, **kwargs)

    return in_zone


class Timer:
    """Times a `with` block, or each call of a function that it decorates, on a queue or the CPU.

    During a recording its time goes into the trace, whether or not it is read. On an out-of-order
    OpenCL queue, its start and its stop are barriers.
    """

    def __init__(self, label: str = "timer", queue: Any = None) -> None:
        self.label = label
        self._queue = queue  # keeps the handle alive
        self._timer = _native.Timer(native_queue(queue), label)

    def start(self) -> None:
        self._timer.start()

    def stop(self) -> None:
        """Does not block."""
        self._timer.stop()

    @property
    def elapsed_ns(self) -> int:
        """Blocks until the timed work is done. Of a decorator: the call that ended last."""
        return self._timer.elapsed_ns()

    @property
    def seconds(self) -> float:
        return self.elapsed_ns / 1e9

    def __enter__(self) -> "Timer":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __call__(self, function: Callable[P, R]) -> Callable[P, R]:
        _require_plain(function)

        @functools.wraps(function)
        def timed(*args: P.args, **kwargs: P.kwargs) -> R:
            own = Timer(self.label, self._queue)  # calls may nest, or run on several threads
            try:
                with own:
                    return function(*args, **kwargs)
            finally:
                self._timer = own._timer

        return timed
