// The worker's side: it is the only code of the search that touches a driver.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <sstream>

#include "bench/sample_taker.hpp"
#include "bench/tuning/arguments.hpp"
#include "bench/tuning/messages.hpp"

namespace kernlap::bench::tuning {
namespace {

/// Every buffer is followed by these bytes, so a write just past its end is noticed.
constexpr std::size_t guard_bytes = 4096;
constexpr std::byte guard_value{0xa5};

/// The line of a compiler's log that says best what is wrong.
std::string first_error_in(const std::string& log) {
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (line.find("error") != std::string::npos) {
      return line;
    }
  }
  return log.substr(0, log.find('\n'));
}

/// Runs `step`, and turns what it throws into a Fault that has `cause` unless it names another.
template <class Step>
auto blaming(Fault::Cause cause, const Step& step) {
  try {
    return step();
  } catch (const backends::BuildFailure& log) {
    throw Fault{Fault::Cause::build, "it does not build: " + first_error_in(log.what()),
                log.what()};
  } catch (const backends::LimitExceeded& error) {
    throw Fault{Fault::Cause::limit, error.what()};
  } catch (const std::bad_alloc&) {
    throw Fault{Fault::Cause::limit, "the host has too little memory for its buffers"};
  } catch (const std::exception& error) {
    throw Fault{cause, error.what()};
  }
}

/// How many leading bytes hold all differences between two stretches of one length.
std::size_t changed_bytes(const std::vector<std::byte>& now, const std::vector<std::byte>& before) {
  constexpr std::size_t block = 4096;
  std::size_t end = now.size();
  while (end >= block && std::memcmp(&now[end - block], &before[end - block], block) == 0) {
    end -= block;
  }
  while (end > 0 && now[end - 1] == before[end - 1]) {
    --end;
  }
  return end;
}

class WorkerService {
 public:
  WorkerService(const WorkerSetup& setup, const base::Channel& parent)
      : setup_(setup), plan_(*setup.plan), parent_(parent) {}

  void answer(const Request& request) {
    try {
      if (request.action == Request::Action::forget) {
        variants_.clear();
        return;
      }
      blaming(Fault::Cause::device, [&] { open(); });
      blaming(Fault::Cause::launch, [&] { perform(request); });
    } catch (const Fault& fault) {
      send_json(parent_, fault);
    }
  }

 private:
  struct ReadyVariant {
    std::unique_ptr<backends::SourceKernel> kernel;
    std::vector<BoundArgument> arguments;
    backends::KernelLaunchPlan launch;
  };
  struct Input {
    BufferRecipe recipe;
    std::vector<std::byte> bytes;  ///< with the guard
  };

  void open() {
    if (target_) {
      return;
    }
    const backends::SourceLanguage& language = *setup_.backend->source_language;
    if (!setup_.only_builds) {
      capture_kernels();
    }
    try {
      device_count_ = device_count(setup_.backend->harness_devices->backend);
    } catch (const Error& error) {
      if (language.open_without_device == nullptr) {
        throw;
      }
      if (!setup_.only_builds) {
        throw Error(std::string(error.what()) + "; --build-only compiles without a device");
      }
      target_ = language.open_without_device();
      return;
    }
    require_device(setup_.backend->harness_devices->backend, setup_.device_index, device_count_);
    target_ = language.open(setup_.device_index);
  }

  void perform(const Request& request) {
    if (request.action == Request::Action::describe) {
      reply(describe());
    } else if (request.action == Request::Action::build) {
      reply(build(request.point));
    } else if (request.action == Request::Action::first_call) {
      first_call(variants_.at(request.point));
    } else {
      reply(take(variants_.at(request.point), request.calls));
    }
  }

  void reply(const nlohmann::json& json) const {
    send_json(parent_, Fault());
    send_json(parent_, json);
  }

  [[nodiscard]] DeviceFacts describe() const {
    if (!target_->device) {
      return {.device_count = 1};
    }
    const Device& device = *target_->device;
    return {device_count_, device.name, device.driver, device.is_cpu, device.resolution_ns};
  }

  BuiltVariant build(const Point& point) {
    variants_.erase(point);
    ReadyVariant variant;
    variant.kernel = blaming(Fault::Cause::arguments,
                             [&] { return target_->build(plan_.build_request(point)); });
    variant.launch = {.global = plan_.space.global_size(point),
                      .local = plan_.space.local_size(point)};
    if (variant.launch.local.empty() && target_->device) {
      variant.launch.local = variant.kernel->usual_local_size(variant.launch.global);
    }
    variant.arguments = blaming(Fault::Cause::arguments, [&] {
      variant.launch.shared_bytes = plan_.amounts(point, variant.launch.local).shared_bytes;
      return bind_arguments(plan_, point, variant.kernel->parameters, variant.launch.local);
    });
    BuiltVariant built{variant.kernel->name, variant.launch.local};
    variants_[point] = std::move(variant);
    return built;
  }

  /// Variants that are ready together share their buffers. That saves memory, and none of them is
  /// luckier than another in where its buffers lie.
  std::shared_ptr<backends::SourceBuffer> buffer_for(std::size_t index, std::uint64_t bytes) {
    std::weak_ptr<backends::SourceBuffer>& known = buffers_[{index, bytes}];
    std::shared_ptr<backends::SourceBuffer> buffer = known.lock();
    if (!buffer) {
      target_->require_room(bytes + guard_bytes);
      known = buffer = target_->allocate(bytes + guard_bytes);
    }
    return buffer;
  }

  const std::vector<std::byte>& input_for(std::size_t index, const BufferRecipe& recipe) {
    Input& input = inputs_[index];
    if (input.recipe != recipe) {
      input.bytes = blaming(Fault::Cause::arguments, [&] { return recipe.make(); });
      input.bytes.resize(input.bytes.size() + guard_bytes, guard_value);
      input.recipe = recipe;
    }
    return input.bytes;
  }

  void fill_buffers(ReadyVariant& variant) {
    for (std::size_t index = 0; index < variant.arguments.size(); ++index) {
      const BoundArgument& bound = variant.arguments[index];
      backends::KernelArgument argument{.scalar = bound.scalar, .local_bytes = bound.local_bytes};
      if (bound.buffer) {
        argument.buffer = buffer_for(index, bound.buffer->bytes());
        argument.buffer->write(input_for(index, *bound.buffer));
      }
      variant.launch.arguments.push_back(std::move(argument));
    }
  }

  void first_call(ReadyVariant& variant) {
    fill_buffers(variant);
    blaming(Fault::Cause::arguments, [&] { variant.kernel->prepare(variant.launch); });
    FirstCallReply result{.host_ns = take(variant, 1).host_ns};
    std::vector<std::vector<std::byte>> contents;
    for (std::size_t index = 0; index < variant.arguments.size(); ++index) {
      const backends::KernelParameter& parameter = variant.kernel->parameters[index];
      const std::optional<BufferRecipe>& recipe = variant.arguments[index].buffer;
      if (!recipe || parameter.is_read_only) {
        continue;
      }
      std::vector<std::byte>& content = contents.emplace_back(recipe->bytes() + guard_bytes);
      variant.launch.arguments[index].buffer->read(content);
      const std::size_t changed = changed_bytes(content, input_for(index, *recipe));
      if (changed > recipe->bytes()) {
        throw Fault{Fault::Cause::overrun,
                    fmt::format("it writes past the {1} elements of {0}; if it needs more, give "
                                "--arg {0}=LENGTH",
                                parameter.name, recipe->elements)};
      }
      content.resize(recipe->bytes());
      const std::size_t element_bytes = recipe->type->bytes;
      result.outputs.push_back({parameter.name, std::string(recipe->type->name),
                                (changed + element_bytes - 1) / element_bytes});
    }
    reply(result);
    for (const std::vector<std::byte>& content : contents) {
      parent_.send(content);
    }
  }

  Sample take(const ReadyVariant& variant, std::uint64_t calls) {
    if (!taker_) {
      taker_.emplace(*target_->device, setup_.is_cold);
    }
    const CallTimes times = taker_->take([&] { variant.kernel->launch(); }, calls);
    return {times.ns, times.host_ns, taker_->uses_markers()};
  }

  const WorkerSetup& setup_;
  const Plan& plan_;
  const base::Channel& parent_;
  int device_count_ = 0;
  std::unique_ptr<backends::SourceTarget> target_;
  std::optional<SampleTaker> taker_;
  std::map<Point, ReadyVariant> variants_;
  /// By the parameter's index and the buffer's bytes.
  std::map<std::pair<std::size_t, std::uint64_t>, std::weak_ptr<backends::SourceBuffer>> buffers_;
  std::map<std::size_t, Input> inputs_;  ///< the latest of each parameter
};

}  // namespace

void serve_requests(const WorkerSetup& setup, const base::Channel& parent) {
  WorkerService service(setup, parent);
  std::vector<std::byte> message;
  while (parent.receive(message, std::chrono::nanoseconds::max()) ==
         base::Channel::Status::received) {
    service.answer(parse_message(message));
  }
}

}  // namespace kernlap::bench::tuning
