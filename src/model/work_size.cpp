#include "model/work_size.hpp"

namespace kernlap::model {
namespace {

template <class Sizes>
std::string joined(const Sizes& sizes, std::size_t count) {
  std::string text;
  for (std::size_t index = 0; index < count; ++index) {
    text.append(index == 0 ? "" : "x").append(std::to_string(sizes[index]));
  }
  return text;
}

}  // namespace

std::string format_global_size(const Site& site) {
  return joined(site.global, site.dimensions);
}

std::string format_local_size(const Site& site) {
  return joined(site.local, site.local[0] != 0 ? site.dimensions : 0);
}

std::string format_work_size(const Site& site) {
  if (site.dimensions == 0) {
    return "other sizes";
  }
  const std::string local = format_local_size(site);
  return local.empty() ? format_global_size(site) : format_global_size(site) + '/' + local;
}

}  // namespace kernlap::model
