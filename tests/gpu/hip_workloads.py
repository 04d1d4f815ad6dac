"""The programs of hip_steps.py. usage: hip_workloads.py NAME"""

import sys
from ctypes import c_size_t, create_string_buffer

from hip_api import (
    TO_DEVICE,
    TO_HOST,
    allocate,
    elapsed_ns,
    event_on,
    graph_of,
    hip,
    kernel,
    launch,
    load_module,
    new_stream,
    sync,
)

MS = 1_000_000
SPIN = kernel("spin", load_module())


def known():
    """Prints the time of its kernels as HIP's events have it."""
    launch(SPIN, 40 * MS)  # the others are enqueued while it runs, and so leave no gap
    start = event_on()
    for _ in range(20):
        launch(SPIN, 2 * MS, grid=(2, 1, 1))
    print(elapsed_ns(start, event_on()))


def streams():
    for stream in (new_stream(), new_stream()):
        launch(SPIN, 50 * MS, stream)


def graphs():
    stream = new_stream()
    graph = graph_of(stream, lambda: [launch(SPIN, 10_000, stream) for _ in range(3)])
    for _ in range(5):
        hip.hipGraphLaunch(graph, stream)


def transfers():
    size = c_size_t(8 << 20)
    device, host = allocate(size.value), create_string_buffer(size.value)
    hip.hipMemcpy(device, host, size, TO_DEVICE)
    hip.hipMemsetAsync(device, 1, size, None)
    hip.hipMemcpy(host, device, size, TO_HOST)
    hip.hipFree(device)


def refused():
    print(launch(SPIN), launch(SPIN, block=(4096, 1, 1)), hip.hipGetLastError())


def many():
    for _ in range(int(sys.argv[2])):
        launch(SPIN, 0)


globals()[sys.argv[1]]()
sync()
