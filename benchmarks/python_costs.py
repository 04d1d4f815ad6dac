"""The installed Python package's costs. Run it with that package's Python."""

import os
import tempfile
import timeit

import kernlap
from tools import BIN, execute, in_turns, show


class Empty:
    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        pass


def _ns(statement: str) -> float:
    return (
        timeit.timeit(statement, globals={"Empty": Empty, "zone": kernlap.zone}, number=10**6)
        * 1000
    )


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    with kernlap.record():
        times = in_turns(
            5,
            {
                "empty": lambda: _ns("with Empty(): pass"),
                "zone": lambda: _ns("with zone('z'): pass"),
            },
        )
    show("a recorded zone against an empty with block", times["zone"] / times["empty"], most=2)
    execute(BIN / "make_trace", "t.klap", 10**7, 10)
    show(
        "seconds to load 10 million events",
        min(timeit.repeat(lambda: kernlap.load("t.klap"), number=1, repeat=3)),
        most=3,
    )
