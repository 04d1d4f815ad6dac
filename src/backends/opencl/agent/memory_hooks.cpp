// Records what the program allocates on devices, and what it frees.
#include "backends/opencl/agent/api_calls.hpp"
#include "backends/opencl/agent/enqueue.hpp"
#include "backends/opencl/agent/objects.hpp"

namespace kernlap::opencl_agent {
namespace {

/// Times `allocate()`, which gives null if it fails. `count_bytes(memory)` tells what it took.
template <Text Name>
auto allocation(cl_context context, auto allocate, auto count_bytes) {
  static const record::Id operation = record::define_api_call(backend, Name.characters);
  const Ticks begin = begin_api_call();
  auto* memory = allocate();
  const Ticks end = record::now();
  MemoryChange change;
  if (memory != nullptr) {
    const std::uint64_t bytes = count_bytes(memory);
    record::runtime->allocated_bytes->fetch_add(bytes, std::memory_order_relaxed);
    capture::without_throwing([&] {
      const Allocation made{only_device_of(context), bytes};
      note_allocation(memory, made);
      change = {made.device, static_cast<std::int64_t>(bytes)};
    });
  }
  record_api_call(operation, begin, end, memory == nullptr, change);
  return memory;
}

template <Text Name>
auto allocation_of_bytes(cl_context context, size_t bytes, auto allocate) {
  return allocation<Name>(context, allocate, [bytes](const void* /*memory*/) { return bytes; });
}

/// An image made from a buffer takes no memory of its own.
template <Text Name>
cl_mem allocation_of_image(cl_context context, const cl_image_desc* shape, auto allocate) {
  return allocation<Name>(context, allocate, [shape](cl_mem image) {
    return shape->buffer == nullptr ? info<size_t>(next.clGetMemObjectInfo, image, CL_MEM_SIZE) : 0;
  });
}

/// Times `release()`, which gives an error code. Memory counts as freed with the program's last
/// reference, although the driver keeps it until the commands that use it have ended.
template <Text Name>
cl_int release_of(const void* memory, auto release) {
  static const record::Id operation = record::define_api_call(backend, Name.characters);
  // Now, as the address may be another allocation's after the call.
  const Allocation freed = note_memory_release(memory);
  const Ticks begin = begin_api_call();
  const cl_int code = release();
  record_api_call(operation, begin, record::now(), is_failure(code),
                  {freed.device, -static_cast<std::int64_t>(freed.bytes)});
  return code;
}

}  // namespace

void install_memory_hooks(cl_icd_dispatch& table) {
  table.clCreateBuffer = [](auto context, auto flags, size_t bytes, auto... rest) {
    return allocation_of_bytes<"clCreateBuffer">(
        context, bytes, [&] { return next.clCreateBuffer(context, flags, bytes, rest...); });
  };
  table.clCreateBufferWithProperties = [](auto context, auto properties, auto flags, size_t bytes,
                                          auto... rest) {
    return allocation_of_bytes<"clCreateBufferWithProperties">(context, bytes, [&] {
      return next.clCreateBufferWithProperties(context, properties, flags, bytes, rest...);
    });
  };
  table.clCreateImage = [](auto context, auto flags, auto format, auto shape, auto... rest) {
    return allocation_of_image<"clCreateImage">(
        context, shape, [&] { return next.clCreateImage(context, flags, format, shape, rest...); });
  };
  table.clCreateImageWithProperties = [](auto context, auto properties, auto flags, auto format,
                                         auto shape, auto... rest) {
    return allocation_of_image<"clCreateImageWithProperties">(context, shape, [&] {
      return next.clCreateImageWithProperties(context, properties, flags, format, shape, rest...);
    });
  };
  table.clSVMAlloc = [](auto context, auto flags, size_t bytes, auto alignment) {
    return allocation_of_bytes<"clSVMAlloc">(
        context, bytes, [&] { return next.clSVMAlloc(context, flags, bytes, alignment); });
  };
  table.clSVMFree = [](cl_context context, void* memory) {
    release_of<"clSVMFree">(memory, [&] {
      next.clSVMFree(context, memory);
      return CL_SUCCESS;
    });
  };
  table.clRetainMemObject = [](cl_mem memory) {
    note_memory_retain(memory);
    return next.clRetainMemObject(memory);
  };
  table.clReleaseMemObject = [](cl_mem memory) {
    let_go_of_ended_commands();
    return release_of<"clReleaseMemObject">(memory,
                                            [&] { return next.clReleaseMemObject(memory); });
  };
}

}  // namespace kernlap::opencl_agent
