"""Markers and timers, on the queues and streams of other packages."""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from . import _native

P = ParamSpec("P")
R = TypeVar("R")


def handle_of(queue: Any) -> tuple[str, int]:
    """The back end and the handle of a PyOpenCL queue, a CuPy or PyTorch stream, or None."""
    if queue is None:
        return "cpu", 0
    if hasattr(queue, "int_ptr") and hasattr(queue, "finish"):
        return "opencl", queue.int_ptr
    if hasattr(queue, "cuda_stream"):
        is_hip = getattr(getattr(sys.modules.get("torch"), "version", None), "hip", None)
        return "hip" if is_hip else "cuda", queue.cuda_stream
    if hasattr(queue, "ptr") and hasattr(queue, "synchronize"):
        is_hip = getattr(sys.modules.get("cupy.cuda.runtime"), "is_hip", False)
        return "hip" if is_hip else "cuda", queue.ptr
    raise TypeError(
        f"expected a PyOpenCL queue, or a CuPy or PyTorch stream, not {type(queue).__name__}"
    )


def mark(queue: Any = None) -> _native.Marker:
    """Places a marker after all work so far, without blocking. `end - start` gives nanoseconds."""
    return _native.mark(*handle_of(queue))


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
    """Times a `with` block, or each call of a function that it decorates, on a queue or the CPU."""

    def __init__(self, label: str = "timer", queue: Any = None) -> None:
        self.label = label
        self._queue = queue  # keeps the handle alive
        self._timer = _native.Timer(*handle_of(queue), label)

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
        if self._queue is None:
            self._timer.elapsed_ns()  # reading puts it into a trace, and here it cannot block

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
