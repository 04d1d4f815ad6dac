"""Finds the driver's handles inside the queues, streams and events of other packages."""

import sys
from typing import Any

from . import _native

# The null, the legacy and the per-thread stream. Each device has its own under the same handle.
_DEFAULT_STREAMS = (0, 1, 2)


def native_queue(queue: Any) -> _native.Queue:
    """Describes a PyOpenCL queue, a CUDA or HIP stream, or the CPU for None."""
    if queue is None:
        return _native.Queue("cpu", 0, None)
    if hasattr(queue, "int_ptr") and hasattr(queue, "finish"):
        return _native.Queue("opencl", queue.int_ptr, None)
    handle = _stream_handle(queue)
    device = _stream_device(queue) if handle in _DEFAULT_STREAMS else None
    return _native.Queue("hip" if _is_hip_stream(queue) else "cuda", handle, device)


def opencl_event(event: Any) -> int:
    """The cl_event inside a PyOpenCL event."""
    if not (hasattr(event, "int_ptr") and hasattr(event, "get_profiling_info")):
        raise TypeError(f"expected a PyOpenCL event, not {type(event).__name__}")
    return int(event.int_ptr)


def _stream_handle(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        version, handle = stream.__cuda_stream__()
        if version != 0:
            raise TypeError(f"kernlap knows version 0 of __cuda_stream__, not version {version}")
        return int(handle)
    # PyTorch has streams of the same class for devices that are neither CUDA's nor HIP's.
    device_type = getattr(getattr(stream, "device", None), "type", "cuda")
    if device_type != "cuda":
        raise TypeError(f"expected a stream of a CUDA or HIP device, not of {device_type!r}")
    if hasattr(stream, "native_handle"):
        return int(stream.native_handle)
    # These two are for versions of PyTorch and CuPy from before the protocol.
    if hasattr(stream, "cuda_stream"):
        return int(stream.cuda_stream)
    if _is_cupy_stream(stream):
        return int(stream.ptr)
    raise TypeError(
        "expected a PyOpenCL queue, a CuPy or PyTorch stream, or an object with __cuda_stream__, "
        f"not {type(stream).__name__}"
    )


def _stream_device(stream: Any) -> int | None:
    """The index of the stream's device; None where it belongs to whichever device is current."""
    # In turn: PyTorch's name, CuPy's, and those of a device object of PyTorch and of cuda.core.
    for path in ("device_index", "device_id", "device.index", "device.device_id"):
        value = stream
        for name in path.split("."):
            value = getattr(value, name, None)
        if isinstance(value, int):
            return value if value >= 0 else None
    return None


def _is_cupy_stream(stream: Any) -> bool:
    return hasattr(stream, "ptr") and hasattr(stream, "synchronize")


def _is_hip_stream(stream: Any) -> bool:
    """The ROCm builds of PyTorch and CuPy keep CUDA's names, so only the package can tell."""
    if hasattr(stream, "native_handle") or hasattr(stream, "cuda_stream"):
        torch_version = getattr(sys.modules.get("torch"), "version", None)
        return bool(getattr(torch_version, "hip", None))
    if _is_cupy_stream(stream):
        return bool(getattr(sys.modules.get("cupy.cuda.runtime"), "is_hip", False))
    return False
