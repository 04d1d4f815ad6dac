"""The `kernlap` command."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    """Becomes the real program, with the environment and the signals that Python was given."""
    pairs = (entry.split(b"=", 1) for entry in Path("/proc/self/environ").read_bytes().split(b"\0"))
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = Path(__file__).parent / "bin" / "kernlap"
    os.execve(program, ["kernlap", *sys.argv[1:]], {it[0]: it[1] for it in pairs if len(it) == 2})


if __name__ == "__main__":
    main()
