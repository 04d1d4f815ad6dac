#include "backends/vulkan/agent/spirv.hpp"

#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <string_view>
#include <unordered_map>

namespace kernlap::vulkan_agent {
namespace {

// The numbers are those of the SPIR-V specification.
enum class Opcode : std::uint32_t {
  source = 3,
  name = 5,
  string = 7,
  entry_point = 15,
  execution_mode = 16,
  constant = 43,
  constant_composite = 44,
  spec_constant = 50,
  spec_constant_composite = 51,
  function = 54,
  decorate = 71,
  execution_mode_id = 331,
};
constexpr std::uint32_t spirv_magic = 0x07230203;
constexpr std::size_t header_words = 5;
constexpr std::uint32_t compute_model = 5;
constexpr std::uint32_t local_size_mode = 17;
constexpr std::uint32_t local_size_id_mode = 38;
constexpr std::uint32_t spec_id_decoration = 1;
constexpr std::uint32_t built_in_decoration = 11;
constexpr std::uint32_t workgroup_size_built_in = 25;

using Triple = std::array<std::uint32_t, 3>;

/// Words that need not be aligned. One past the end reads as 0, which is no valid id.
class Words {
 public:
  explicit Words(std::span<const std::byte> bytes) : bytes_(bytes) {}

  [[nodiscard]] std::size_t size() const { return bytes_.size() / 4; }
  [[nodiscard]] Words part(std::size_t first, std::size_t count) const {
    return Words(bytes_.subspan(4 * first, 4 * count));
  }
  std::uint32_t operator[](std::size_t index) const {
    std::uint32_t word = 0;
    if (index < size()) {
      std::memcpy(&word, &bytes_[4 * index], sizeof word);
    }
    return word;
  }
  [[nodiscard]] Triple triple_at(std::size_t first) const {
    return {(*this)[first], (*this)[first + 1], (*this)[first + 2]};
  }
  [[nodiscard]] std::string_view text_at(std::size_t first) const {
    if (first >= size()) {
      return {};
    }
    const std::string_view rest(reinterpret_cast<const char*>(&bytes_[4 * first]),
                                4 * (size() - first));
    return rest.substr(0, rest.find('\0'));
  }

 private:
  std::span<const std::byte> bytes_;
};

class ModuleReader {
 public:
  void read(Opcode opcode, const Words& operands) {
    switch (opcode) {
      case Opcode::source:
        source_file_ = source_file_ != 0 ? source_file_ : operands[2];
        break;
      case Opcode::name:
      case Opcode::string:
        texts_[operands[0]] = operands.text_at(1);
        break;
      case Opcode::entry_point:
        entry_functions_[operands[1]] = {};
        if (operands[0] == compute_model) {
          compute_entries_.emplace_back(operands[1], operands.text_at(2));
        }
        break;
      case Opcode::execution_mode:
      case Opcode::execution_mode_id:
        read_execution_mode(operands);
        break;
      case Opcode::constant:
      case Opcode::spec_constant:
        constants_[operands[1]].items = operands[2];
        break;
      case Opcode::constant_composite:
      case Opcode::spec_constant_composite:
        if (operands[1] == group_size_constant_) {
          group_size_ids_ = operands.triple_at(2);
        }
        break;
      case Opcode::function:
        if (first_helper_.empty() && !entry_functions_.contains(operands[1])) {
          first_helper_ = texts_[operands[1]];
        }
        break;
      case Opcode::decorate:
        read_decoration(operands);
        break;
    }
  }

  void fill(ShaderFacts& facts) {
    for (const auto& [function, name] : compute_entries_) {
      facts.entry_points.push_back({std::string(name), group_of(entry_functions_[function])});
    }
    std::string_view file = source_file_ != 0 ? texts_[source_file_] : "";
    file.remove_prefix(file.find_last_of("/\\") + 1);
    file = file.substr(0, file.find('.'));
    // A compiler of GLSL puts the types of a function's parameters after its name.
    const std::string_view helper = first_helper_.substr(0, first_helper_.find('('));
    constexpr std::size_t max_hint_bytes = 100;
    facts.hint = (file.empty() ? helper : file).substr(0, max_hint_bytes);
  }

 private:
  struct LocalSize {
    Triple values{};
    bool are_ids = false;
  };

  void read_execution_mode(const Words& operands) {
    if (operands[1] == local_size_mode || operands[1] == local_size_id_mode) {
      entry_functions_[operands[0]] = {operands.triple_at(2), operands[1] == local_size_id_mode};
    }
  }

  void read_decoration(const Words& operands) {
    if (operands[1] == spec_id_decoration) {
      constants_[operands[0]].constant_id = operands[2];
    } else if (operands[1] == built_in_decoration && operands[2] == workgroup_size_built_in) {
      group_size_constant_ = operands[0];
    }
  }

  std::array<GroupExtent, 3> group_of(LocalSize size) {
    // A constant that is decorated as the group's size overrides every execution mode.
    if (group_size_ids_) {
      size = {*group_size_ids_, true};
    }
    std::array<GroupExtent, 3> group;
    std::ranges::transform(size.values, group.begin(), [&](std::uint32_t value) {
      return size.are_ids ? constants_[value] : GroupExtent{.items = value};
    });
    return group;
  }

  std::unordered_map<std::uint32_t, std::string_view> texts_;
  std::unordered_map<std::uint32_t, GroupExtent> constants_;
  std::unordered_map<std::uint32_t, LocalSize> entry_functions_;
  std::vector<std::pair<std::uint32_t, std::string_view>> compute_entries_;
  std::optional<std::uint32_t> group_size_constant_;
  std::optional<Triple> group_size_ids_;
  std::uint32_t source_file_ = 0;
  std::string_view first_helper_;
};

}  // namespace

ShaderFacts read_spirv(std::span<const std::byte> code) {
  ShaderFacts facts{.hash = XXH64(code.data(), code.size(), 0)};
  const Words words(code);
  if (words[0] != spirv_magic) {
    return facts;
  }
  ModuleReader reader;
  for (std::size_t index = header_words; index < words.size();) {
    const std::size_t length = words[index] >> 16;
    if (length == 0 || length > words.size() - index) {
      break;
    }
    reader.read(static_cast<Opcode>(words[index] & 0xffff), words.part(index + 1, length - 1));
    index += length;
  }
  reader.fill(facts);
  return facts;
}

}  // namespace kernlap::vulkan_agent
