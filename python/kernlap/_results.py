"""Recordings and summaries."""

import html
import importlib
import json
import os
from typing import Any

from . import _native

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

    def to_pandas(self, table: str = "kernels") -> Any:
        """One of the tables as a DataFrame, such as "kernels", "transfers" or "findings".

        A time that was not measured is `pandas.NA`.
        """
        tables = [name for name, rows in self.data.items() if isinstance(rows, list)]
        if table not in tables:
            raise ValueError(f"there is no table {table!r}; choose from {', '.join(tables)}")
        pandas = importlib.import_module("pandas")
        # As objects, so that a missing time does not turn its column's integers into floats.
        return pandas.DataFrame(self.data[table], dtype=object).convert_dtypes()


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
