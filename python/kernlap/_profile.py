"""A recording for notebooks, which shows its table and gives data frames."""

import importlib
import os
import sys
import tempfile
import weakref
from pathlib import Path
from typing import Any

from ._events import Events, load
from ._results import Recording, StrPath


class Profile(Recording):
    """A recording that shows its table at the end of its `with` block, and keeps its events.

    `path` names its trace. Unless you gave one, that file is removed together with this object.
    """

    def __init__(self, path: StrPath | None = None) -> None:
        if path is None:
            descriptor, path = tempfile.mkstemp(prefix="kernlap-", suffix=".klap")
            os.close(descriptor)
            weakref.finalize(self, _remove_own_file, Path(path), os.getpid())
        self.path = Path(path).absolute()
        super().__init__(self.path)

    def __enter__(self) -> "Profile":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        super().__exit__(error)
        if error is not None:
            return
        if "IPython" in sys.modules:
            importlib.import_module("IPython.display").display(self.summary())
        else:
            print(self.summary())

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def to_pandas(self, table: str = "kernels") -> Any:
        """One of the summary's tables as a DataFrame, as `Summary.to_pandas` gives it."""
        return self.summary().to_pandas(table)

    def events(self) -> Events:
        """Every event of the block. Call it after the block has ended."""
        return load(self.path)


def _remove_own_file(path: Path, owner: int) -> None:
    """A forked child inherits the finalizer, and must leave its parent's file alone."""
    if os.getpid() == owner:
        path.unlink(missing_ok=True)


def profile(path: StrPath | None = None) -> Profile:
    """`with profile() as p:` times the block's kernels, waits for them, and shows their table."""
    return Profile(path)
