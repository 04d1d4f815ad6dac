"""A timing profiler for compute kernels. Import it before the first OpenCL or CUDA call."""

from ._bench import BenchResult, bench
from ._events import Events, load
from ._instruments import Instruments, KernelLaunch, Measurement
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
from ._profile import Profile, profile
from ._results import Recording, Summary, record, summarize
from ._timing import Timer, end_of, mark, start_of
from ._tuning import TuneResult, tune

__all__ = [
    "BenchResult",
    "Error",
    "Events",
    "Instruments",
    "KernelLaunch",
    "Marker",
    "Measurement",
    "Profile",
    "Recording",
    "StageProfile",
    "Summary",
    "Timer",
    "TuneResult",
    "__version__",
    "bench",
    "counter",
    "end_of",
    "instant",
    "load",
    "mark",
    "name_thread",
    "pause",
    "profile",
    "record",
    "resume",
    "start_of",
    "summarize",
    "tune",
    "zone",
]
