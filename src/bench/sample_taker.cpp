#include "bench/sample_taker.hpp"

#include <fmt/core.h>

#include "base/clock.hpp"
#include "base/text/names.hpp"

namespace kernlap::bench {

SampleTaker::SampleTaker(Device& device, bool is_cold) : device_(device), is_cold_(is_cold) {
  if (device.has_captured_kernels) {
    kernels_.emplace(KernelInstrument::Report::durations, kernlap::detail::CaptureIsSetUp());
    // From now on the instrument counts this queue as ours, whichever thread launches on it.
    device.touch_queue();
  }
}

CallTimes SampleTaker::take(const std::function<void()>& call, std::uint64_t calls) {
  if (is_cold_) {
    device_.flush_cache();
  }
  if (is_cold_ || taken_ == 0) {
    device_.mark().synchronize();
  }
  if (kernels_) {
    kernels_->start();
  }
  // The first call may launch kernels that later ones do not, so the second decides too.
  const bool is_settled = taken_ >= 2;
  const Marker begin = kernels_ && is_settled ? Marker() : device_.mark();
  const std::int64_t began_ns = base::monotonic_ns();
  for (std::uint64_t count = 0; count < calls; ++count) {
    call();
  }
  const Marker end = device_.mark();
  end.synchronize();
  const auto each = [&](std::int64_t ns) {
    return static_cast<double>(ns) / static_cast<double>(calls);
  };
  CallTimes sample{.host_ns = each(base::monotonic_ns() - began_ns)};
  for (const KernelLaunch& launch : own_launches()) {
    const std::optional<Duration> time = launch.duration();
    if (!time) {
      throw Error(fmt::format("a launch of {} is {}, and has no time", base::bare_name(launch.name),
                              launch.status));
    }
    sample.ns += each(time->count());
    sample.kernels_ns[launch.name] += each(time->count());
  }
  if (sample.kernels_ns.empty() && !is_settled) {
    kernels_.reset();
  }
  ++taken_;
  sample.ns = kernels_ ? sample.ns : each((end - begin).count());
  return sample;
}

std::vector<KernelLaunch> SampleTaker::own_launches() {
  if (!kernels_) {
    return {};
  }
  kernels_->stop();
  try {
    KernelInstrument::OwnLaunches found = kernels_->own_launches();
    foreign_launches_ += found.others;
    return std::move(found.launches);
  } catch (const Error&) {
    if (taken_ != 0) {
      throw;
    }
    return {};  // nothing is captured here, and markers take over
  }
}

}  // namespace kernlap::bench
