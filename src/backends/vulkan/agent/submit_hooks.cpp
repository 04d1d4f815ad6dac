// Passes each submit on, and starts to follow the runs of its command buffers.
#include <algorithm>

#include "backends/vulkan/agent/batches.hpp"
#include "backends/vulkan/agent/harvest.hpp"
#include "backends/vulkan/agent/live_devices.hpp"
#include "backends/vulkan/agent/submit_writer.hpp"
#include "base/clock.hpp"

namespace kernlap::vulkan_agent {
namespace {

/// One call of vkQueueSubmit or vkQueueSubmit2. `Info` is the type of its batches.
template <class Info>
class Submit {
 public:
  Submit(Queue& queue, std::span<const Info> batches) : queue_(queue), batches_(batches) {}

  VkResult run(VkFence fence) {
    capture::without_throwing([&] { prepare(); });
    Device& device = queue_.device;
    const std::span<const Info> passed_on = with_trailers_.empty() ? batches_ : with_trailers_;
    submit_ns_ = base::monotonic_ns();
    begin_ = record::now();
    const VkResult result = (device.next.*Batch<Info>::submit)(
        queue_.handle, static_cast<std::uint32_t>(passed_on.size()), passed_on.data(), fence);
    end_ = record::now();
    capture::without_throwing([&] { finish(result, fence); });
    if (result == VK_ERROR_DEVICE_LOST) {
      harvest_after(device, result);
    }
    return result;
  }

 private:
  using Buffer = typename Batch<Info>::Buffer;

  struct Run {
    std::size_t batch;
    std::size_t place_in_batch;
    Execution execution;
  };

  void prepare() {
    for (std::size_t batch = 0; batch < batches_.size(); ++batch) {
      const std::span<const Buffer> buffers = Batch<Info>::buffers(batches_[batch]);
      for (std::size_t place = 0; place < buffers.size(); ++place) {
        const CommandBuffer* buffer = command_buffers.find(Batch<Info>::handle_of(buffers[place]));
        if (buffer != nullptr && buffer->recording != nullptr && !buffer->recording->is_empty()) {
          runs_.push_back({batch, place, {.recording = buffer->recording}});
          prepare_execution(queue_, runs_.back().execution);
        }
      }
    }
    // Going backwards keeps the places of the earlier buffers valid.
    std::for_each(runs_.rbegin(), runs_.rend(), [&](Run& run) { add_trailer(run); });
  }

  void add_trailer(Run& run) {
    const Recording& recording = *run.execution.recording;
    if (std::ranges::none_of(recording.segments, &Segment::awaits_copy)) {
      return;
    }
    std::shared_ptr<Trailer> trailer;
    if (Batch<Info>::can_take_more_buffers(batches_[run.batch])) {
      trailer = queue_.trailers.record_for(queue_, recording);
    }
    if (trailer == nullptr) {
      queue_.device.warn_untimed(
          "the stamps of a command buffer for simultaneous use could not be saved");
      return;
    }
    if (with_trailers_.empty()) {
      buffer_lists_.resize(batches_.size());
      with_trailers_.assign(batches_.begin(), batches_.end());
    }
    std::vector<Buffer>& buffers = buffer_lists_[run.batch];
    if (buffers.empty()) {
      const std::span<const Buffer> own = Batch<Info>::buffers(batches_[run.batch]);
      buffers.assign(own.begin(), own.end());
    }
    buffers.insert(buffers.begin() + static_cast<std::ptrdiff_t>(run.place_in_batch) + 1,
                   Batch<Info>::entry_for(trailer->commands));
    Batch<Info>::set_buffers(with_trailers_[run.batch], buffers);
    run.execution.trailer = std::move(trailer);
  }

  void finish(VkResult result, VkFence fence) {
    const bool was_refused = result != VK_SUCCESS;
    SubmitWriter writer(queue_, Batch<Info>::function, begin_, end_, was_refused);
    auto run = runs_.begin();
    for (std::size_t batch = 0; batch < batches_.size(); ++batch) {
      record::CallId first_call = 0;
      for (; run != runs_.end() && run->batch == batch; ++run) {
        const record::CallId call = writer.write(*run->execution.recording);
        first_call = first_call != 0 ? first_call : call;
        if (was_refused) {
          cancel_execution(queue_, run->execution);
        } else {
          start(std::move(run->execution), call);
        }
      }
      if (!was_refused) {
        follow_semaphores(batches_[batch], first_call);
      }
    }
    if (!was_refused && fence != VK_NULL_HANDLE) {
      queue_.device.signals.note(fence, queue_.last_call);
    }
    if (!writer.has_written_a_call() && record::is_recording()) {
      static const record::Id operation =
          record::define_api_call(backend, Batch<Info>::function_name);
      record::write_api_call({.backend = backend,
                              .operation = operation,
                              .begin = begin_,
                              .end = end_,
                              .has_failed = was_refused});
    }
  }

  void start(Execution execution, record::CallId first_call) {
    if (execution.trailer != nullptr) {
      Trailers::submit_fence(queue_, *execution.trailer);
    }
    if (first_call != 0) {
      queue_.last_call.store(first_call + execution.recording->commands.size() - 1,
                             std::memory_order_relaxed);
    }
    execution.first_call = first_call;
    execution.submit_tick = begin_;
    execution.submit_ns = submit_ns_;
    start_execution(queue_, std::move(execution));
    keep_polling();
  }

  /// A batch's first command stands for it where it waits, and the queue's last where it signals.
  void follow_semaphores(const Info& batch, record::CallId first_call) {
    Signals& signals = queue_.device.signals;
    Batch<Info>::for_each_wait(batch, [&](VkSemaphore semaphore, std::uint64_t value) {
      if (first_call != 0) {
        record::write_dependency(backend, model::DependencyKind::semaphore, first_call,
                                 signals.call_behind(semaphore, value), end_);
      }
    });
    Batch<Info>::for_each_signal(batch, [&](VkSemaphore semaphore, std::uint64_t value) {
      signals.note(semaphore, value, queue_.last_call);
    });
  }

  Queue& queue_;
  std::span<const Info> batches_;
  std::vector<Run> runs_;
  // These two stay empty unless some command buffer needs a trailer.
  std::vector<Info> with_trailers_;
  std::vector<std::vector<Buffer>> buffer_lists_;
  record::Ticks begin_ = record::no_ticks;
  record::Ticks end_ = record::no_ticks;
  std::int64_t submit_ns_ = 0;
};

template <class Info>
VKAPI_ATTR VkResult VKAPI_CALL submit(VkQueue handle, std::uint32_t count, const Info* batches,
                                      VkFence fence) {
  Queue* queue = find_queue(handle);
  if (queue == nullptr) {
    return (device_of(handle).next.*Batch<Info>::submit)(handle, count, batches, fence);
  }
  return Submit<Info>(*queue, {batches, count}).run(fence);
}

}  // namespace

void install_submit_hooks(Functions& hooks) {
  hooks.QueueSubmit = submit<VkSubmitInfo>;
  hooks.QueueSubmit2 = submit<VkSubmitInfo2>;
}

}  // namespace kernlap::vulkan_agent
