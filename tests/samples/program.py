"""The program whose traces are the samples: two processes that use the scripted driver."""

import ctypes
import subprocess
import sys

import cl

kernlap = ctypes.CDLL("libkernlap.so.0")


def child():
    cl.launch(cl.new_kernel("blur", 70_000), 3, size=(32, 32), local=(8, 8))
    cl.launch(cl.new_kernel("timeless", fault=cl.ZEROS))
    cl.finish()


def step(number, blur, sum_up, second_queue):
    outer = kernlap.kernlap_zone_begin(b"step")
    cl.do("EnqueueWriteBuffer", cl.queue, cl.buffer, 0, 0, 1 << 16, None, 0, None, None)
    inner = kernlap.kernlap_zone_begin(b"filter")
    blurred = cl.launch(blur, 2, size=(64, 64), local=(8, 8), event=True)
    kernlap.kernlap_zone_end(inner)
    cl.launch(sum_up, on=second_queue, size=(256 * number,), after=blurred)
    cl.finish(second_queue)
    cl.do("EnqueueReadBuffer", cl.queue, cl.buffer, 1, 0, 512, None, 0, None, None)
    kernlap.kernlap_counter(b"loss", ctypes.c_double(1 / number))
    kernlap.kernlap_zone_end(outer)


def parent():
    kernlap.kernlap_name_thread(b"main")
    blur, sum_up = cl.new_kernel("blur", 50_000), cl.new_kernel("sum", 3000, options="-DWIDE")
    second_queue = cl.new_queue()
    for number in (1, 2, 3):
        step(number, blur, sum_up, second_queue)
    kernlap.kernlap_instant(b"trained")
    subprocess.run([sys.executable, "-S", "program.py", "child"], check=True)


if sys.argv[1:] == ["child"]:
    child()
else:
    parent()
