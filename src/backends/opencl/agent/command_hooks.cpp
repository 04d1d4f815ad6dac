// The core API's calls that put a kernel or a transfer on a queue.
#include <numeric>

#include "backends/opencl/agent/enqueue.hpp"

namespace kernlap::opencl_agent {
namespace {

using model::Direction;

[[gnu::noinline]] record::Id launch_of_unknown(cl_kernel kernel, bool accepted) {
  return accepted
             ? add_kernel(kernel, nullptr, nullptr)
             : define_operation(model::Kind::kernel, "(invalid kernel)", "clEnqueueNDRangeKernel");
}

record::Id launch_of(cl_kernel kernel, bool accepted) {
  const record::Id known = kernels.find(kernel);
  return known != 0 ? known : launch_of_unknown(kernel, accepted);
}

[[gnu::flatten]] cl_int enqueue_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                      const size_t* offset, const size_t* global,
                                      const size_t* local, cl_uint wait_count,
                                      const cl_event* wait_list, cl_event* event) {
  const auto describe = [&](Description& description, bool accepted, cl_int /*result*/) {
    description.operation = launch_of(kernel, accepted);
    description.is_kernel = true;
    description.size_count = accepted && global != nullptr ? 2 * std::min(dimensions, 3U) : 0;
    for (std::size_t at = 0; at < 3 && 2 * at < description.size_count; ++at) {
      description.sizes[2 * at] = global[at];
      description.sizes[(2 * at) + 1] = local != nullptr ? local[at] : 0;
    }
  };
  return enqueue(queue, describe, next.clEnqueueNDRangeKernel, queue, kernel, dimensions, offset,
                 global, local, wait_count, wait_list, event);
}

cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                    const cl_event* wait_list, cl_event* event) {
  const auto describe = [&](Description& description, bool accepted, cl_int /*result*/) {
    description = {.operation = operation_for(launch_of(kernel, accepted), "clEnqueueTask"),
                   .is_kernel = true,
                   .size_count = 2,
                   .sizes = {1, 1}};
  };
  return enqueue(queue, describe, next.clEnqueueTask, queue, kernel, wait_count, wait_list, event);
}

template <class... Parameters>
cl_int enqueue_native(cl_command_queue queue, Parameters... arguments) {
  const auto describe = [](Description& description, bool /*accepted*/, cl_int /*result*/) {
    static const record::Id operation =
        define_operation(model::Kind::kernel, "(native kernel)", "clEnqueueNativeKernel");
    description = {.operation = operation, .is_kernel = true};
  };
  return enqueue(queue, describe, next.clEnqueueNativeKernel, queue, arguments...);
}

std::uint64_t volume(const size_t* region) {
  return region != nullptr ? std::uint64_t{region[0]} * region[1] * region[2] : 0;
}

template <std::size_t RegionAt>
constexpr auto region_at =
    [](auto /*result*/, const auto& all) { return volume(std::get<RegionAt>(all)); };

template <std::size_t ImageAt, std::size_t RegionAt>
constexpr auto pixels_at = [](auto /*result*/, const auto& all) {
  return volume(std::get<RegionAt>(all)) *
         info<size_t>(next.clGetImageInfo, std::get<ImageAt>(all), CL_IMAGE_ELEMENT_SIZE);
};

/// Of a call that returns the address that it mapped.
template <auto Bytes>
constexpr auto mapped = OfMapping{[](void* address, const auto& all) {
  const std::uint64_t bytes = Bytes(address, all);
  note_mapping(address, bytes);
  return bytes;
}};

constexpr auto migrated_objects = [](cl_int /*result*/, const auto& all) {
  std::uint64_t bytes = 0;
  for (cl_mem object : std::span(std::get<2>(all), std::get<1>(all))) {
    bytes += info<size_t>(next.clGetMemObjectInfo, object, CL_MEM_SIZE);
  }
  return bytes;
};

constexpr auto migrated_ranges = [](cl_int /*result*/, const auto& all) {
  const size_t* sizes = std::get<3>(all);
  return std::accumulate(sizes, sizes != nullptr ? sizes + std::get<1>(all) : sizes,
                         std::uint64_t{0});
};

template <auto Entry>
struct Below {
  static auto get() { return next.*Entry; }
};

}  // namespace

[[gnu::noinline]] void harvest_after_blocking_call(Queue& queue, cl_event event) {
  harvest_after_wait(queue, {Occasion::wait, {&event, 1}});
}

[[gnu::noinline]] void harvest_backlog(Queue& queue) {
  const base::UndisturbedScope undisturbed;
  queue.pending.harvest({Occasion::backlog});
}

[[gnu::noinline]] void drop_command(cl_event event, bool is_kernel, bool holds_event) {
  record::runtime->count_dropped(is_kernel ? 1 : 0, is_kernel ? 0 : 1);
  if (holds_event) {
    const OwnDriverCalls own_calls;
    next.clReleaseEvent(event);
  }
}

[[gnu::noinline]] void record_refusal(const Queue* queue, record::Id operation, bool is_kernel,
                                      Ticks begin, Ticks end) {
  if (!record::write_call({.backend = backend,
                           .operation = operation,
                           .begin = begin,
                           .end = end,
                           .owns = record::OwnedWork::as_described,
                           .flags = record::CallRecord::failed,
                           .queue = queue != nullptr ? queue->id : 0,
                           .stack = record::take_stack(operation)})) {
    drop_command(nullptr, is_kernel, false);
  }
}

void install_command_hooks(cl_icd_dispatch& table) {
  table.clEnqueueNDRangeKernel = enqueue_range;
  table.clEnqueueTask = enqueue_task;
  table.clEnqueueNativeKernel = enqueue_native;

#define KERNLAP_TRANSFER(call, name, way, blocking_at, ...)                                      \
  table.call = Transfer<Below<&cl_icd_dispatch::call>, #call, name, Direction::way, blocking_at, \
                        __VA_ARGS__>::hook
  KERNLAP_TRANSFER(clEnqueueReadBuffer, "read buffer", to_host, 2, bytes_at<4>);
  KERNLAP_TRANSFER(clEnqueueWriteBuffer, "write buffer", to_device, 2, bytes_at<4>);
  KERNLAP_TRANSFER(clEnqueueCopyBuffer, "copy buffer", on_device, never_blocks, bytes_at<5>);
  KERNLAP_TRANSFER(clEnqueueFillBuffer, "fill buffer", on_device, never_blocks, bytes_at<5>);
  KERNLAP_TRANSFER(clEnqueueReadBufferRect, "read buffer rect", to_host, 2, region_at<5>);
  KERNLAP_TRANSFER(clEnqueueWriteBufferRect, "write buffer rect", to_device, 2, region_at<5>);
  KERNLAP_TRANSFER(clEnqueueCopyBufferRect, "copy buffer rect", on_device, never_blocks,
                   region_at<5>);
  KERNLAP_TRANSFER(clEnqueueReadImage, "read image", to_host, 2, pixels_at<1, 4>);
  KERNLAP_TRANSFER(clEnqueueWriteImage, "write image", to_device, 2, pixels_at<1, 4>);
  KERNLAP_TRANSFER(clEnqueueCopyImage, "copy image", on_device, never_blocks, pixels_at<1, 5>);
  KERNLAP_TRANSFER(clEnqueueFillImage, "fill image", on_device, never_blocks, pixels_at<1, 4>);
  KERNLAP_TRANSFER(clEnqueueCopyImageToBuffer, "copy image to buffer", on_device, never_blocks,
                   pixels_at<1, 4>);
  KERNLAP_TRANSFER(clEnqueueCopyBufferToImage, "copy buffer to image", on_device, never_blocks,
                   pixels_at<2, 5>);
  KERNLAP_TRANSFER(clEnqueueMapBuffer, "map buffer", none, 2, mapped<bytes_at<5>>);
  KERNLAP_TRANSFER(clEnqueueMapImage, "map image", none, 2, mapped<pixels_at<1, 5>>);
  KERNLAP_TRANSFER(clEnqueueUnmapMemObject, "unmap", none, never_blocks, unmapped_at<2>);
  KERNLAP_TRANSFER(clEnqueueMigrateMemObjects, "migrate", none, never_blocks, migrated_objects);
  KERNLAP_TRANSFER(clEnqueueSVMMemcpy, "copy SVM", none, 1, bytes_at<4>);
  KERNLAP_TRANSFER(clEnqueueSVMMemFill, "fill SVM", on_device, never_blocks, bytes_at<4>);
  KERNLAP_TRANSFER(clEnqueueSVMMap, "map SVM", none, 1, mapped_at<3, 4>);
  KERNLAP_TRANSFER(clEnqueueSVMUnmap, "unmap SVM", none, never_blocks, unmapped_at<1>);
  KERNLAP_TRANSFER(clEnqueueSVMMigrateMem, "migrate SVM", none, never_blocks, migrated_ranges);
}

}  // namespace kernlap::opencl_agent
