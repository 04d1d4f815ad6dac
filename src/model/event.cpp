#include "model/event.hpp"

#include <xxhash.h>

namespace kernlap::model {

std::string_view to_string(Kind kind) {
  switch (kind) {
    case Kind::kernel:
      return "kernel";
    case Kind::transfer:
      return "transfer";
    case Kind::build:
      return "build";
    case Kind::wait:
      return "wait";
    case Kind::range:
      return "range";
    case Kind::instant:
      return "instant";
    case Kind::counter:
      return "counter";
    case Kind::unrecorded:
      return "unrecorded";
    case Kind::host_sample:
      return "host_sample";
    case Kind::call:
      return "call";
  }
  return "unknown";
}

std::string_view to_string(DependencyKind kind) {
  switch (kind) {
    case DependencyKind::wait_list:
      return "wait_list";
    case DependencyKind::marker:
      return "marker";
    case DependencyKind::barrier:
      return "barrier";
    case DependencyKind::event:
      return "event";
    case DependencyKind::semaphore:
      return "semaphore";
    case DependencyKind::host_wait:
      return "host_wait";
  }
  return "unknown";
}

std::string_view to_string(Direction direction) {
  switch (direction) {
    case Direction::none:
      return "";
    case Direction::to_device:
      return "to_device";
    case Direction::to_host:
      return "to_host";
    case Direction::on_device:
      return "on_device";
    case Direction::on_host:
      return "on_host";
  }
  return "unknown";
}

std::string_view to_string(Status status) {
  switch (status) {
    case Status::timed:
      return "timed";
    case Status::unfinished:
      return "unfinished";
    case Status::failed:
      return "failed";
    case Status::suspect:
      return "suspect";
  }
  return "unknown";
}

std::size_t SiteHash::operator()(const Site& site) const {
  return XXH3_64bits(&site, sizeof site);
}

}  // namespace kernlap::model
