// Sorts the kinds of events into groups. The switches have no default, so that the compiler points
// here when a kind is added.
#pragma once

#include "model/event.hpp"

namespace kernlap::model {

/// Whether events of this kind are Commands. The others are Spans.
constexpr bool is_device_command(Kind kind) {
  return kind == Kind::kernel || kind == Kind::transfer;
}

/// Whether the site's events only account for time that the recording left out.
constexpr bool marks_an_omission(const Site& site) {
  return site.kind == Kind::unrecorded || (site.flags & Site::hidden) != 0;
}

// A file of a later release may hold values that these enumerations do not name.

constexpr bool is_known(Kind kind) {
  switch (kind) {
    case Kind::kernel:
    case Kind::transfer:
    case Kind::build:
    case Kind::wait:
    case Kind::range:
    case Kind::instant:
    case Kind::counter:
    case Kind::unrecorded:
    case Kind::host_sample:
    case Kind::call:
      return true;
  }
  return false;
}

constexpr bool is_known(Direction direction) {
  switch (direction) {
    case Direction::none:
    case Direction::to_device:
    case Direction::to_host:
    case Direction::on_device:
    case Direction::on_host:
      return true;
  }
  return false;
}

constexpr bool is_known(DependencyKind kind) {
  switch (kind) {
    case DependencyKind::wait_list:
    case DependencyKind::marker:
    case DependencyKind::barrier:
    case DependencyKind::event:
    case DependencyKind::semaphore:
    case DependencyKind::host_wait:
      return true;
  }
  return false;
}

}  // namespace kernlap::model
