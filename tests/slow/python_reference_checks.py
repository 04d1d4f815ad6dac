"""The manual's reference lists exactly the names that the installed module has."""

from collections.abc import Mapping

import kernlap
from manual import reference_table

# Their classes set these when an object is made, so only an object shows them.
SET_ON_OBJECTS = {"Profile.path", "Summary.data", "Events.count", "Events.complete", "Timer.label"}
SET_ON_OBJECTS |= {"BenchResult.rows", "BenchResult.data", "TuneResult.data"}


def public_members(cls):
    names = set(dir(cls)) | set(getattr(cls, "__dataclass_fields__", ()))
    names -= set(dir(Mapping)) | set(dir(RuntimeError))
    return {name for name in names if not name.startswith("_")}


def test_the_reference_has_every_public_name_and_no_other():
    real = set(kernlap.__all__) | SET_ON_OBJECTS
    for name in kernlap.__all__:
        if isinstance(cls := getattr(kernlap, name), type):
            real |= {f"{name}.{member}" for member in public_members(cls)}
    assert set(reference_table("Python")) == real
