#pragma once

#include <nanobind/nanobind.h>

namespace kernlap::python {

void add_zones(nanobind::module_& module);
void add_benchmarks(nanobind::module_& module);
void add_events(nanobind::module_& module);

}  // namespace kernlap::python
