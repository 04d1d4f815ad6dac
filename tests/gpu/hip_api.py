"""The few functions of HIP that the tests' programs call. Each returns the runtime's status.

The stand-in takes a kernel's first argument as its duration in nanoseconds, and the real kernel of
hip_steps.py spins for about as long.
"""

import os
from ctypes import CDLL, byref, c_float, c_size_t, c_uint64, c_void_p, pointer

hip = CDLL(os.environ.get("HIP_RUNTIME", "libamdhip64.so.7"))
TO_DEVICE, TO_HOST, ON_DEVICE = 1, 2, 3


def made_by(function, *arguments):
    """The handle that a function gives through its first parameter."""
    handle = c_void_p()
    status = function(byref(handle), *arguments)
    assert status == 0, f"{function.__name__} failed with {status}"
    return handle


def load_module(path="kernels.hsaco"):
    return made_by(hip.hipModuleLoad, path.encode())


def kernel(name, module=None):
    return made_by(hip.hipModuleGetFunction, module, name.encode())


def launch(function, ns=1000, stream=None, grid=(1, 1, 1), block=(64, 1, 1)):
    arguments = pointer(pointer(c_uint64(ns)))
    return hip.hipModuleLaunchKernel(function, *grid, *block, 0, stream, arguments, None)


def new_stream():
    return made_by(hip.hipStreamCreate)


def event_on(stream=None):
    event = made_by(hip.hipEventCreate)
    hip.hipEventRecord(event, stream)
    return event


def elapsed_ns(start, end):
    ms = c_float()
    hip.hipEventSynchronize(end)
    hip.hipEventElapsedTime(byref(ms), start, end)
    return round(ms.value * 1e6)


def allocate(size):
    return made_by(hip.hipMalloc, c_size_t(size))


def graph_of(stream, enqueue):
    """Captures what `enqueue` puts on the stream."""
    graph = c_void_p()
    hip.hipStreamBeginCapture(stream, 0)
    enqueue()
    hip.hipStreamEndCapture(stream, byref(graph))
    return made_by(hip.hipGraphInstantiate, graph, None, None, c_size_t(0))


def sync():
    return hip.hipDeviceSynchronize()
