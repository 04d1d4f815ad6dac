"""Launches from known lines of Python, and spends a known time computing and sleeping."""

import threading
import time

import cl


def rest():
    time.sleep(0.15)  # AT rest


def compute():
    end = time.thread_time() + 0.15
    while time.thread_time() < end:
        sum(step * step for step in range(2000))


def größe(kernel):
    yield cl.launch(kernel)  # AT generator


def main():
    kernel = cl.new_kernel("first")
    for _ in größe(kernel):  # AT main
        compute()

    # Each piece of code is freed before the next is made, which then gets its address.
    again = cl.new_kernel("again")
    for blank_lines in range(3):
        source = "\n" * blank_lines + "launch(kernel)"
        exec(compile(source, "made.py", "exec"), {"launch": cl.launch, "kernel": again})

    thread = threading.Thread(target=lambda: (cl.finish(), rest()))  # AT thread
    thread.start()
    thread.join()


main()
