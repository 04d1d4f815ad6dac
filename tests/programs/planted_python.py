"""The Python twin of planted_causes.cpp: `planted_python.py [cured]`."""

import os
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "end_to_end"))

import cl


def decode_batch():
    total = 0
    for index in range(150_000):
        total += (index * index) % 7 + (index * 3) % 5 + (index * 5) % 3  # cause: python_function
    return total


def main():
    kernel = cl.new_kernel("spin", 15_000)
    cl.launch(kernel, size=(64,), local=(1,))
    cl.finish()
    began_ns = time.perf_counter_ns()
    for _ in range(int(os.environ.get("PLANTED_STEPS", "20"))):
        cl.launch(kernel, size=(64,), local=(1,))
        cl.finish()
        if "cured" not in sys.argv:
            decode_batch()
    print(time.perf_counter_ns() - began_ns)


main()
