#include "backends/hip/agent/hook_slot.hpp"

#include <vector>

namespace kernlap::hip_agent {
namespace {

/// The words between a library's variables are read too, which a sanitizer would report.
[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] void* read_word(void* const* address) {
  return *static_cast<void* const volatile*>(address);
}

}  // namespace

bool HookSlot::take(const backends::ElfImage& image, const char* function_name, abi::Hook hook) {
  std::vector<void*> words_before;
  image.for_each_data_segment([&](std::span<void*> words) {
    for (void*& word : words) {
      words_before.push_back(read_word(&word));
    }
  });

  image_ = image;
  function_name_ = function_name;
  hook_ = reinterpret_cast<void*>(hook);
  variable_ = nullptr;
  const auto register_hook = reinterpret_cast<void (*)(void*)>(image.function(function_name));
  register_hook(hook_);

  void* earlier_hook = nullptr;
  std::size_t index = 0;
  image.for_each_data_segment([&](std::span<void*> words) {
    for (void*& word : words) {
      if (read_word(&word) == hook_) {
        variable_ = &word;
        earlier_hook = words_before[index];
      }
      ++index;
    }
  });
  if (earlier_hook != nullptr && earlier_hook != hook_) {
    register_hook(earlier_hook);
    return false;
  }
  return true;
}

HookSlot::Holder HookSlot::holder() const {
  Holder found = Holder::unloaded;
  // The library cannot be unloaded during the search.
  backends::find_image([&](const backends::ElfImage& image, std::size_t /*position*/) {
    if (!is_in(image) || image.function(function_name_) == nullptr) {
      return false;
    }
    void* hook = variable_ != nullptr && image.contains(variable_) ? read_word(variable_) : hook_;
    if (hook == hook_) {
      found = Holder::kernlap;
    } else {
      found = hook == nullptr ? Holder::nobody : Holder::other_tool;
    }
    return true;
  });
  return found;
}

}  // namespace kernlap::hip_agent
