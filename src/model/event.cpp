#include "model/event.hpp"

#include <xxhash.h>

namespace kernlap::model {
namespace {

template <class Enum, class... Names>
std::string_view pick(Enum value, Names... names) {
  const std::array<std::string_view, sizeof...(Names)> all{names...};
  const auto index = static_cast<std::size_t>(value);
  return index < all.size() ? all[index] : "unknown";
}

}  // namespace

std::string_view to_string(Kind kind) {
  return pick(kind, "kernel", "transfer", "build", "wait", "range", "instant", "counter",
              "unrecorded", "host_sample");
}

std::string_view to_string(DependencyKind kind) {
  return pick(kind, "wait_list", "marker", "barrier", "event", "semaphore", "host_wait");
}

std::string_view to_string(Direction direction) {
  return pick(direction, "", "to_device", "to_host", "on_device", "on_host");
}

std::string_view to_string(Status status) {
  return pick(status, "timed", "unfinished", "failed", "suspect");
}

std::size_t SiteHash::operator()(const Site& site) const {
  return XXH3_64bits(&site, sizeof site);
}

}  // namespace kernlap::model
