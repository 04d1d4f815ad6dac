"""A timing profiler for compute kernels. Import it before the first OpenCL or CUDA call."""

from ._events import Events, load
from ._native import (
    Error,
    Marker,
    StageProfile,
    __version__,
    counter,
    instant,
    name_thread,
    pause,
    resume,
    zone,
)
from ._results import BenchResult, Recording, Summary, bench, record, summarize
from ._timing import Timer, end_of, mark, start_of

__all__ = [
    "BenchResult",
    "Error",
    "Events",
    "Marker",
    "Recording",
    "StageProfile",
    "Summary",
    "Timer",
    "__version__",
    "bench",
    "counter",
    "end_of",
    "instant",
    "load",
    "mark",
    "name_thread",
    "pause",
    "record",
    "resume",
    "start_of",
    "summarize",
    "zone",
]
