#include <algorithm>
#include <charconv>

#include "bench/runner.hpp"

namespace kernlap::bench {

const std::string& State::text(std::string_view axis) const {
  const compare::Pairs& axes = trial_.blank.axes;
  const auto found = std::ranges::find(axes, axis, &compare::Pairs::value_type::first);
  return found != axes.end() ? found->second
                             : throw Error("it has no axis named \"" + std::string(axis) + '"');
}

std::int64_t State::integer(std::string_view axis) const {
  const std::string& value = text(axis);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
  return error == std::errc() && *end == '\0'
             ? number
             : throw Error("its axis \"" + std::string(axis) + "\" holds no integers");
}

int State::device_index() const {
  return trial_.device.index;
}

void State::set_items(double items) {
  trial_.blank.items = items;
}

void State::set_bytes(double bytes) {
  trial_.blank.bytes = bytes;
}

void State::set_flops(double flops) {
  trial_.blank.flops = flops;
}

void State::skip(std::string reason) {
  trial_.blank.skipped = reason.empty() ? "no reason was given" : std::move(reason);
}

void State::check(std::function<bool()> is_right) {
  if (!trial_.results.empty()) {
    throw Error("check() must come before measure()");
  }
  trial_.is_right = std::move(is_right);
}

void State::measure(const std::function<void()>& call) {
  if (!trial_.results.empty()) {
    throw Error("it called measure() twice; use an axis for its variants");
  }
  if (trial_.blank.skipped.empty()) {
    trial_.results = sample(trial_.device, trial_.rules, trial_.blank, call, [&] {
      if (trial_.is_right && !trial_.is_right()) {
        throw Error("its result is wrong");
      }
    });
  }
}

}  // namespace kernlap::bench
