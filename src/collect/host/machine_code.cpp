#include "collect/host/machine_code.hpp"

#include <algorithm>
#include <cstring>
#include <string_view>

namespace kernlap::collect {
namespace {

#if defined(__x86_64__)
constexpr bool is_x86 = true;
#else
constexpr bool is_x86 = false;
#endif

/// Empty unless there are that many bytes.
std::string_view instructions_at(const base::ModuleImage& image, std::uint64_t address,
                                 std::size_t count) {
  const base::Bytes bytes = image.from(address);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size() >= count ? count : 0};
}

std::int32_t leading_number(std::string_view code) {
  std::int32_t number = 0;
  std::memcpy(&number, code.data(), std::min(code.size(), sizeof number));
  return number;
}

/// Whether the code ends with a call through a register or through memory.
bool ends_with_indirect_call(std::string_view code) {
  for (const std::size_t length : {2, 3, 4, 6, 7}) {
    const std::string_view call = code.substr(code.size() - length);
    const auto operand = static_cast<std::uint8_t>(call[1]);
    const int mode = operand >> 6;
    const std::size_t index_bytes = mode != 3 && (operand & 7) == 4 ? 1 : 0;
    const std::size_t offset_bytes = (mode == 1 ? 1 : 0) + (mode == 2 ? 4 : 0);
    if (call[0] == '\xff' && (operand >> 3 & 7) == 2 && 2 + index_bytes + offset_bytes == length) {
      return true;
    }
  }
  return false;
}

/// A stub jumps through a pointer that the loader has filled in.
std::uint64_t past_stub(SampledProcess& process, const SampledProcess::Code& code,
                        std::uint64_t target) {
  const std::string_view stub = instructions_at(code.module->elf->image(), target, 16);
  const auto length_if = [&](std::size_t at, std::string_view start, std::size_t length) {
    return stub.substr(at).starts_with(start) ? length : 0;
  };
  std::size_t at = length_if(0, "\xf3\x0f\x1e\xfa", 4);  // endbr64
  at += length_if(at, "\x41\xbb", 6);                    // mov $INDEX, %r11d
  at += length_if(at, "\xf2", 1);                        // bnd
  if (length_if(at, "\xff\x25", 6) == 0) {               // jmp *OFFSET(%rip)
    return code.bias + target;
  }
  return process.memory.load<std::uint64_t>(code.bias + target + at + 6 +
                                            leading_number(stub.substr(at + 2)));
}

}  // namespace

std::optional<std::uint64_t> callee_before(SampledProcess& process, std::uint64_t address) {
  constexpr std::size_t longest_call = 7;
  const SampledProcess::Code code = process.known_code_at(address);
  if (!is_x86 || !code.is_readable()) {
    return std::nullopt;
  }
  const std::string_view before =
      instructions_at(code.module->elf->image(), address - code.bias - longest_call, longest_call);
  if (before.empty()) {
    return std::nullopt;
  }
  const std::uint64_t target = address + leading_number(before.substr(3));
  if (before[2] == '\xe8' && process.known_code_at(target).module == code.module) {
    return past_stub(process, code, target - code.bias);
  }
  if (before.substr(1).starts_with("\xff\x15")) {  // call *OFFSET(%rip)
    return process.memory.load<std::uint64_t>(target);
  }
  return ends_with_indirect_call(before) ? std::optional(unknown_callee) : std::nullopt;
}

std::uint64_t bytes_of_locals(const base::ModuleImage& image, std::uint64_t function) {
  constexpr std::size_t prologue_bytes = 48;
  const base::Bytes bytes = image.from(function);
  std::string_view code =
      instructions_at(image, function, is_x86 ? std::min(bytes.size(), prologue_bytes) : 0);
  for (; code.size() > 3; code.remove_prefix(1)) {
    if (code.starts_with("\x48\x83\xec")) {  // sub $BYTE, %rsp
      return static_cast<std::uint8_t>(code[3]);
    }
    if (code.starts_with("\x48\x81\xec")) {  // sub $NUMBER, %rsp
      return static_cast<std::uint32_t>(leading_number(code.substr(3)));
    }
    if (code.starts_with("\x48\x83\xc4\x80")) {  // add $-128, %rsp
      return 128;
    }
  }
  return 0;
}

}  // namespace kernlap::collect
