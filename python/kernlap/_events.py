"""A trace's events as columns."""

import importlib
import os
from collections.abc import Iterator, Mapping
from typing import Any

from . import _native
from ._results import StrPath

_MISSING = -(2**63)
_STATUSES = ["timed", "unfinished", "failed", "suspect"]


class Events(Mapping[str, Any]):
    """The columns of `kernlap export --format csv`, as NumPy arrays.

    Numbers are masked where they are missing. Text is an array of objects, with None.
    """

    def __init__(self, paths: list[str]) -> None:
        self._numpy = importlib.import_module("numpy")
        loaded = _native.read_events(paths)
        self._by_site, self._site, self._status, self._times, values, complete = loaded
        self._site_has_value, self._values = values
        self.complete: bool = complete
        self.count = len(self._site)

    def __iter__(self) -> Iterator[str]:
        # As in the CSV, the columns that the first release lacked come last.
        names = list(self._by_site)
        later = names.index("function")
        return iter([*names[:later], *self._times, "value", "status", *names[later:]])

    def __len__(self) -> int:
        return len(self._by_site) + len(self._times) + 2

    def _coded(self, name: str) -> tuple[Any, list[str]] | None:
        """A text column as a code for each event, -1 for none, and the texts."""
        if name == "status":
            return self._status.astype("int8"), _STATUSES
        is_text, cells = self._by_site.get(name, (False, []))
        if not is_text:
            return None
        codes = {text: code for code, text in enumerate(sorted(set(cells) - {None}))}
        by_site = self._numpy.array([codes.get(cell, -1) for cell in cells], "int32")
        return by_site[self._site], list(codes)

    def __getitem__(self, name: str) -> Any:
        numpy = self._numpy
        if coded := self._coded(name):
            return numpy.array([*coded[1], None], object)[coded[0]]
        if name == "value":
            values = numpy.ma.masked_all(self.count)
            values[self._site_has_value.astype(bool)[self._site]] = self._values
            return values
        numbers = self._times.get(name)
        if numbers is None:
            cells = [_MISSING if cell is None else cell for cell in self._by_site[name][1]]
            numbers = numpy.array(cells, "int64")[self._site]
        return numpy.ma.MaskedArray(numbers, numbers == _MISSING)

    def _work_sizes(self, name: str) -> Any:
        _, texts = self._by_site[name]
        by_site = self._numpy.zeros((len(texts), 3), "int64")
        for site, text in enumerate(texts):
            parts = [int(part) for part in (text or "").split("x") if part.isdigit()]
            by_site[site, : len(parts)] = parts
        return self._numpy.ma.masked_equal(by_site[self._site], 0)

    def global_sizes(self) -> Any:
        """Three numbers for each event, masked for a dimension that it does not have."""
        return self._work_sizes("global_size")

    def local_sizes(self) -> Any:
        """As global_sizes(). They are all masked where the driver chose."""
        return self._work_sizes("local_size")

    def to_pandas(self) -> Any:
        """A DataFrame with categories for text, and nullable numbers."""
        pandas = importlib.import_module("pandas")

        def column(name: str) -> Any:
            if coded := self._coded(name):
                return pandas.Categorical.from_codes(*coded)
            numbers = self[name]
            kind = pandas.arrays.FloatingArray if name == "value" else pandas.arrays.IntegerArray
            return kind(numbers.data, numbers.mask)

        return pandas.DataFrame({name: column(name) for name in self}, copy=False)

    def to_arrow(self) -> Any:
        """An Arrow table with dictionaries for text."""
        arrow = importlib.import_module("pyarrow")

        def column(name: str) -> Any:
            if coded := self._coded(name):
                codes = arrow.array(coded[0], mask=coded[0] < 0)
                return arrow.DictionaryArray.from_arrays(codes, arrow.array(coded[1], "string"))
            return arrow.array(self[name])

        return arrow.table({name: column(name) for name in self})


def load(path: StrPath, *more: StrPath) -> Events:
    """Every event of traces, or of folders of them. It needs NumPy."""
    return Events([os.fspath(it) for it in (path, *more)])
