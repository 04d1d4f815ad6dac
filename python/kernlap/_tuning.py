"""The search of `kernlap bench`, as a function.

It runs the kernlap program, whose workers keep a variant that crashes or hangs away from this
interpreter and from the drivers that it has loaded.
"""

import contextlib
import importlib
import os
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ._native import Error
from ._results import StrPath, _Report

# A number or an expression; a tuple has one for each dimension.
Size = int | str | tuple[int | str, ...]


def _number_or_text(text: str) -> int | float | str:
    with contextlib.suppress(ValueError):
        return int(text)
    with contextlib.suppress(ValueError):
        return float(text)
    return text


class TuneResult(_Report):
    """`data` is what `kernlap bench` writes as JSON.

    The properties describe the winner. Where there are several problems or devices, each has a
    winner of its own, and they are in `data["tuning"]`.
    """

    def _outcome(self) -> dict[str, Any]:
        outcomes: list[dict[str, Any]] = self.data["tuning"]
        if len(outcomes) != 1:
            raise ValueError(f"there are {len(outcomes)} winners; read them from data['tuning']")
        return outcomes[0]

    @property
    def winner(self) -> str:
        return str(self._outcome()["winner"])

    @property
    def median_ns(self) -> float:
        return float(self._outcome()["median_ns"])

    @property
    def defines(self) -> dict[str, int | float | str]:
        return {name: _number_or_text(text) for name, text in self._outcome()["defines"].items()}

    @property
    def options(self) -> str:
        """The defines as a compiler takes them."""
        return str(self._outcome()["options"])

    @property
    def global_size(self) -> tuple[int, ...]:
        return tuple(self._outcome()["global_size"])

    @property
    def local_size(self) -> tuple[int, ...] | None:
        """None where the driver chose."""
        return tuple(self._outcome()["local_size"] or ()) or None

    @property
    def ties(self) -> list[str]:
        """The variants that were not shown to be slower than the winner."""
        return list(self._outcome()["ties"])

    @property
    def failures(self) -> dict[str, str]:
        """Why each variant that has no time has none."""
        return {
            row["name"]: row.get("error_message") or row["skip_message"]
            for row in self.data["benchmarks"]
            if "real_time" not in row
        }


def _text(value: object) -> str:
    return str(int(value) if isinstance(value, bool) else value)


def _values_text(values: object) -> str:
    if isinstance(values, str) or not isinstance(values, Iterable):
        return _text(values)
    return ",".join(_text(value) for value in values)


def _sizes_text(sizes: Size | list[Size]) -> str:
    if isinstance(sizes, list):
        return ",".join(_sizes_text(size) for size in sizes)
    if isinstance(sizes, tuple):
        return "x".join(f"({part})" if isinstance(part, str) else _text(part) for part in sizes)
    return _text(sizes)


def _value_text(value: object, path: Path) -> str:
    """An array is saved at `path`, and stands for that file."""
    if getattr(value, "ndim", 0) == 0:
        return _text(value)
    numpy = importlib.import_module("numpy")
    numpy.save(path, numpy.ascontiguousarray(value))
    return str(path)


def tune(
    source: StrPath,
    *,
    kernel: str | None = None,
    global_size: Size | list[Size] | None = None,
    local_size: Size | list[Size] | None = None,
    problem: Mapping[str, object] | None = None,
    defines: Mapping[str, object] | None = None,
    restrict: str | Iterable[str] = (),
    arguments: Mapping[str, object] | None = None,
    reference: Mapping[str, object] | None = None,
    **options: object,
) -> TuneResult:
    """Finds the fastest right variant of the kernel in a .cl or .cu file, or of a tuning file.

    A list holds sizes or values to try, and a tuple the dimensions of one size. `arguments` and
    `reference` also take NumPy arrays. Any other flag of `kernlap bench` is a keyword with
    underscores, as in `budget=60` or `measure_all=True`; times are seconds.

    Raises Error for bad input, and if a problem is left without a winner.
    """
    if {"output", "format"} & options.keys():
        raise TypeError("tune() writes no file; the JSON is the result's `data`")
    words = [] if kernel is None else [f"--kernel={kernel}"]
    for flag, sizes in (("global", global_size), ("local", local_size)):
        if sizes is not None:
            words.append(f"--{flag}={_sizes_text(sizes)}")
    for flag, axes in (("problem", problem), ("define", defines)):
        words += [f"--{flag}={name}={_values_text(it)}" for name, it in (axes or {}).items()]
    words += [f"--restrict={it}" for it in ([restrict] if isinstance(restrict, str) else restrict)]
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is not None and value is not False:
            words.append(flag if value is True else f"{flag}={_values_text(value)}")

    with tempfile.TemporaryDirectory(prefix="kernlap-tune-") as folder:
        for flag, values in (("arg", arguments), ("reference", reference)):
            for name, value in (values or {}).items():
                text = _value_text(value, Path(folder, f"{flag}-{len(words)}.npy"))
                words.append(f"--{flag}={name}={text}")
        results = Path(folder, "results.json")
        program = Path(__file__).parent / "bin" / "kernlap"
        done = subprocess.run(
            [str(program), "bench", *words, "-o", str(results), os.path.abspath(source)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if not results.exists():
            raise Error(done.stderr.strip() or f"kernlap bench ended with {done.returncode}")
        result = TuneResult(done.stdout, results.read_text())
    if any(outcome["winner"] is None for outcome in result.data.get("tuning", ())):
        raise Error(done.stdout.strip())
    return result
