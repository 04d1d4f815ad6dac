"""Just enough OpenCL for a test's program, through ctypes. So it loads the loader with dlopen.

A test passes a script to the `script` fixture, which runs it with these names imported.
"""

import ctypes
import os
from ctypes import byref, c_char_p, c_int, c_int64, c_size_t, c_uint, c_uint64, c_void_p

lib = ctypes.CDLL("libOpenCL.so.1")
SCRIPTED = "SCRIPTED" in os.environ
MS = 1_000_000
PROFILING, OUT_OF_ORDER = 2, 1
# The scripted driver's faults.
BACKWARDS, ZEROS, ONES, ANCIENT, ERROR, REFUSE, JUMP = range(1, 8)
SPIN = """kernel void NAME(long rounds, global float* data) {
    float x = data[get_global_id(0)];
    for (long round = 0; round < rounds; ++round) x = x * 0.999f + 0.001f;
    data[get_global_id(0)] = x; }"""


def _passed(arguments):
    return [c_int64(value) if isinstance(value, int) else value for value in arguments]


def call(name, *arguments):
    """Gives the error code. Whole numbers go as 64 bits, which suits every parameter."""
    return getattr(lib, "cl" + name)(*_passed(arguments))


def do(name, *arguments):
    code = call(name, *arguments)
    assert code == 0, f"cl{name} gave {code}"


def make(name, *arguments):
    """For a function that returns a handle, and its error code in a last parameter."""
    function = getattr(lib, "cl" + name)
    function.restype = c_void_p
    code = c_int()
    handle = function(*_passed(arguments), byref(code))
    assert code.value == 0, f"cl{name} gave {code.value}"
    return c_void_p(handle)


def array(kind, *values):
    return (kind * len(values))(*values)


def sizes(*values):
    return array(c_size_t, *values)


def info(what, handle, name, kind=c_uint64):
    value = kind()
    do(f"Get{what}Info", handle, name, ctypes.sizeof(value), byref(value), None)
    return value.value


platform = c_void_p()
do("GetPlatformIDs", 1, byref(platform), None)
_all, _count = (c_void_p * 8)(), c_uint()
do("GetDeviceIDs", platform, 0xFFFFFFFF, 8, _all, byref(_count))
devices = [c_void_p(device) for device in _all[: _count.value]]
context = make("CreateContext", None, len(devices), _all, None, None)


def extension(name, result=c_int):
    lib.clGetExtensionFunctionAddressForPlatform.restype = c_void_p
    function = ctypes.CFUNCTYPE(result)(
        lib.clGetExtensionFunctionAddressForPlatform(platform, name.encode())
    )
    function.argtypes = None
    return lambda *arguments: function(*_passed(arguments))


def new_queue(properties=0, device=0):
    return make("CreateCommandQueue", context, devices[device], properties)


def new_buffer(size=1 << 16):
    return make("CreateBuffer", context, 1, size, None)


def new_program(source):
    return make("CreateProgramWithSource", context, 1, array(c_char_p, source.encode()), None)


def new_kernel(name="spin", work=0, fault=0, options="", comment=""):
    """`work` is nanoseconds to the scripted driver, and rounds of a loop to a real one."""
    program = new_program(comment + ("" if SCRIPTED else SPIN.replace("NAME", name)))
    do("BuildProgram", program, 0, None, options.encode(), None, None)
    kernel = make("CreateKernel", program, name if isinstance(name, bytes) else name.encode())
    do("SetKernelArg", kernel, 0, 8, byref(c_int64(work)))
    do("SetKernelArg", kernel, 1, 8, byref(c_int64(fault) if SCRIPTED else buffer))
    return kernel


queue, buffer = new_queue(), new_buffer()


def launch(kernel, count=1, on=queue, size=(1,), local=None, after=None, event=False):
    """Gives the last event if asked, and else the last error code."""
    made = c_void_p()
    shape = (len(size), None, sizes(*size), local and sizes(*local))
    waits = (1, byref(after)) if after else (0, None)
    for _ in range(count):
        code = call(
            "EnqueueNDRangeKernel", on, kernel, *shape, *waits, byref(made) if event else None
        )
    return made if event else code


def finish(on=queue):
    do("Finish", on)


def wait(event):
    return call("WaitForEvents", 1, byref(event))


def user_event():
    return make("CreateUserEvent", context)


def duration(event):
    return info("EventProfiling", event, 0x1283) - info("EventProfiling", event, 0x1282)
