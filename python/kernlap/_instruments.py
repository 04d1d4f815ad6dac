"""Instruments, which measure a block of code from outside."""

from dataclasses import dataclass

from . import _native


@dataclass(frozen=True)
class Measurement:
    """`value` is None where it could not be measured, and `cause` then says why. Times are in ns."""

    instrument: str
    name: str
    value: float | None
    unit: str
    cause: str


@dataclass(frozen=True)
class KernelLaunch:
    """Its stamps are the device's, on the clock of `time.monotonic_ns`."""

    name: str
    zones: str
    device: str
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None  # None where the driver chose
    status: str
    start_ns: int | None
    end_ns: int | None

    @property
    def duration_ns(self) -> int | None:
        if self.start_ns is None or self.end_ns is None:
            return None
        return self.end_ns - self.start_ns


class Instruments:
    """Measures each `with` block as one iteration. For one thread at a time.

    The names are wall_clock, cpu_time, hardware_counters, device_memory and kernels. They start in
    the order given and stop in reverse, so the last is the closest to the work.
    """

    def __init__(self, *names: str) -> None:
        self._instruments = {
            name: _native.Instrument(name) for name in names or ("kernels", "wall_clock")
        }

    def __enter__(self) -> "Instruments":
        for instrument in self._instruments.values():
            instrument.start()
        return self

    def __exit__(self, *_: object) -> None:
        for instrument in reversed(self._instruments.values()):
            instrument.stop()

    def _gather(self, of_all_iterations: bool) -> list[Measurement]:
        return [
            Measurement(name, *row)
            for name, instrument in self._instruments.items()
            for row in instrument.measurements(of_all_iterations)
        ]

    def measurements(self) -> list[Measurement]:
        """Of the latest block. It waits for that block's kernels."""
        return self._gather(of_all_iterations=False)

    def totals(self) -> list[Measurement]:
        """Of all blocks together."""
        return self._gather(of_all_iterations=True)

    def launches(self) -> list[KernelLaunch]:
        """Every kernel that any thread launched in the latest block. It waits for them."""
        if "kernels" not in self._instruments:
            raise ValueError("launches() needs the instrument 'kernels'")
        rows = self._instruments["kernels"].launches()
        return [
            KernelLaunch(name, zones, device, tuple(size), tuple(group) or None, status, start, end)
            for name, zones, device, size, group, status, start, end in rows
        ]
