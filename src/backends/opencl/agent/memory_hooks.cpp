// Counts the bytes that the program allocates on devices.
#include "backends/opencl/agent/layer.hpp"
#include "record/writer.hpp"

namespace kernlap::opencl_agent {
namespace {

template <class Memory>
Memory counted(Memory memory, size_t bytes) {
  record::runtime->allocated_bytes->fetch_add(memory != nullptr ? bytes : 0,
                                              std::memory_order_relaxed);
  return memory;
}

/// An image made from a buffer takes no memory of its own.
cl_mem counted_image(cl_mem image, const cl_image_desc* shape) {
  const bool is_new = image != nullptr && shape->buffer == nullptr;
  return counted(image, is_new ? info<size_t>(next.clGetMemObjectInfo, image, CL_MEM_SIZE) : 0);
}

}  // namespace

void install_memory_hooks(cl_icd_dispatch& table) {
  table.clCreateBuffer = [](auto context, auto flags, size_t bytes, auto... rest) {
    return counted(next.clCreateBuffer(context, flags, bytes, rest...), bytes);
  };
  table.clCreateBufferWithProperties = [](auto context, auto properties, auto flags, size_t bytes,
                                          auto... rest) {
    return counted(next.clCreateBufferWithProperties(context, properties, flags, bytes, rest...),
                   bytes);
  };
  table.clCreateImage = [](auto context, auto flags, auto format, auto shape, auto... rest) {
    return counted_image(next.clCreateImage(context, flags, format, shape, rest...), shape);
  };
  table.clCreateImageWithProperties = [](auto context, auto properties, auto flags, auto format,
                                         auto shape, auto... rest) {
    return counted_image(
        next.clCreateImageWithProperties(context, properties, flags, format, shape, rest...),
        shape);
  };
  table.clSVMAlloc = [](auto context, auto flags, size_t bytes, auto alignment) {
    return counted(next.clSVMAlloc(context, flags, bytes, alignment), bytes);
  };
}

}  // namespace kernlap::opencl_agent
