// Extension functions, which a program calls through pointers that bypass the loader.
#include <string_view>

#include "backends/opencl/agent/enqueue.hpp"
#include "backends/opencl/agent/queue_hooks.hpp"

namespace kernlap::opencl_agent {
namespace {

using model::Direction;

/// Each platform has its own function of a name. So each hook exists a few times over, and each
/// copy calls what its own slot holds.
template <Text Name, class Function, std::size_t Index>
struct Slot {
  static inline constinit std::atomic<void*> real = nullptr;
  static Function* get() {
    return reinterpret_cast<Function*>(real.load(std::memory_order_acquire));
  }
};

/// A hook for `real`, or null if all slots are taken. `Hook<Slot>::hook` is the hook.
template <Text Name, class Function, template <class> class Hook, std::size_t Index = 0>
void* bind(void* real) {
  if constexpr (Index < 3) {
    using Own = Slot<Name, Function, Index>;
    void* held = nullptr;
    if (Own::real.compare_exchange_strong(held, real) || held == real) {
      Function* hook = Hook<Own>::hook;
      return reinterpret_cast<void*>(hook);
    }
    return bind<Name, Function, Hook, Index + 1>(real);
  }
  return nullptr;
}

template <class... Parameters>
using Enqueue = cl_int(cl_command_queue, Parameters..., cl_uint, const cl_event*, cl_event*);
using Copy = Enqueue<cl_bool, void*, const void*, size_t>;
using Fill = Enqueue<void*, const void*, size_t, size_t>;

template <Text Call, Text Name, Direction Way, std::size_t BlockingAt, auto Bytes>
struct TransferHook {
  template <class Real>
  using Hook = Transfer<Real, Call, Name, Way, BlockingAt, Bytes>;
};

template <class Function, Text Call, Text Name, Direction Way, std::size_t BlockingAt, auto Bytes>
constexpr std::pair<std::string_view, void* (*)(void*)> transfer{
    Call.characters,
    bind<Call, Function, TransferHook<Call, Name, Way, BlockingAt, Bytes>::template Hook>};

template <class Real>
struct CreateQueueHook {
  static cl_command_queue hook(cl_context context, cl_device_id device,
                               const cl_queue_properties* properties, cl_int* code) {
    return create_queue_with_list(Real::get(), context, device, properties, code);
  }
};

// The extension is provisional and headers differ, so a command buffer is a void* here.
using CreateBuffer = void*(cl_uint, const cl_command_queue*, const void*, cl_int*);
using Replay = cl_int(cl_uint, cl_command_queue*, void*, cl_uint, const cl_event*, cl_event*);

template <class Real>
struct CreateBufferHook {
  static void* hook(cl_uint count, const cl_command_queue* own, const void* properties,
                    cl_int* code) {
    void* buffer = Real::get()(count, own, properties, code);
    if (buffer != nullptr && count > 0) {
      remember(buffer, reinterpret_cast<std::uintptr_t>(own[0]));
    }
    return buffer;
  }
};

template <class Real>
struct ReplayHook {
  static cl_int hook(cl_uint count, cl_command_queue* named, void* buffer, cl_uint wait_count,
                     const cl_event* wait_list, cl_event* event) {
    auto* queue = count > 0 && named != nullptr
                      ? named[0]
                      : reinterpret_cast<cl_command_queue>(recall(buffer));
    const auto describe = [](Description& description, bool /*accepted*/, cl_int /*result*/) {
      static const record::Id operation = [] {
        record::warn("command_buffer",
                     "OpenCL does not report the commands inside a command buffer. Each replay is "
                     "one launch, with a time only where the driver's event spans its work.");
        return define_operation(model::Kind::kernel, "(command buffer)",
                                "clEnqueueCommandBufferKHR", Direction::none, 0,
                                record::Operation::replay);
      }();
      description = {.operation = operation, .is_kernel = true, .is_replay = true};
    };
    return queue != nullptr ? enqueue(queue, describe, Real::get(), count, named, buffer,
                                      wait_count, wait_list, event)
                            : Real::get()(count, named, buffer, wait_count, wait_list, event);
  }
};

constexpr std::array<std::pair<std::string_view, void* (*)(void*)>, 11> extensions{{
    {"clCreateCommandQueueWithPropertiesKHR",
     bind<"queue", std::remove_pointer_t<CreateQueue>, CreateQueueHook>},
    {"clCreateCommandBufferKHR", bind<"buffer", CreateBuffer, CreateBufferHook>},
    {"clEnqueueCommandBufferKHR", bind<"replay", Replay, ReplayHook>},
    transfer<Copy, "clEnqueueMemcpyINTEL", "copy USM", Direction::none, 1, bytes_at<4>>,
    transfer<Fill, "clEnqueueMemFillINTEL", "fill USM", Direction::on_device, never_blocks,
             bytes_at<4>>,
    transfer<Enqueue<void*, cl_int, size_t>, "clEnqueueMemsetINTEL", "fill USM",
             Direction::on_device, never_blocks, bytes_at<3>>,
    transfer<Enqueue<const void*, size_t, cl_mem_migration_flags>, "clEnqueueMigrateMemINTEL",
             "migrate USM", Direction::none, never_blocks, bytes_at<2>>,
    transfer<Copy, "clEnqueueSVMMemcpyARM", "copy SVM", Direction::none, 1, bytes_at<4>>,
    transfer<Fill, "clEnqueueSVMMemFillARM", "fill SVM", Direction::on_device, never_blocks,
             bytes_at<4>>,
    transfer<Enqueue<cl_bool, cl_map_flags, void*, size_t>, "clEnqueueSVMMapARM", "map SVM",
             Direction::none, 1, mapped_at<3, 4>>,
    transfer<Enqueue<void*>, "clEnqueueSVMUnmapARM", "unmap SVM", Direction::none, never_blocks,
             unmapped_at<1>>,
}};

bool enqueues_work(std::string_view name) {
  constexpr std::array only_order{"Acquire", "Release", "Semaphore", "Marker",
                                  "Barrier", "Advise",  "Free"};
  return name.starts_with("clEnqueue") && std::ranges::none_of(only_order, [&](const char* word) {
           return name.find(word) != std::string_view::npos;
         });
}

void* wrap(const char* name, void* real) {
  if (real == nullptr) {
    return nullptr;
  }
  const auto* known = std::ranges::find(extensions, std::string_view(name),
                                        [](const auto& entry) { return entry.first; });
  if (void* hook = known != extensions.end() ? known->second(real) : nullptr) {
    return hook;
  }
  if (std::string_view(name).starts_with("clEnqueue")) {
    all_queues_may_depend = true;  // through its wait list, or through a semaphore
  }
  if (enqueues_work(name)) {
    capture::without_throwing([&] {
      record::warn("unseen_work", std::string("The program looked up ") + name +
                                      ". Any work that it enqueued with it went unseen.");
    });
  }
  return real;
}

}  // namespace

void install_extension_hooks(cl_icd_dispatch& table) {
  table.clGetExtensionFunctionAddress = [](const char* name) -> void* {
    if (name != nullptr && std::string_view(name) == kernlap_opencl_probe) {
      return &next;
    }
    return wrap(name, next.clGetExtensionFunctionAddress(name));
  };
  table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id platform, const char* name) {
    return wrap(name, next.clGetExtensionFunctionAddressForPlatform(platform, name));
  };
}

}  // namespace kernlap::opencl_agent
