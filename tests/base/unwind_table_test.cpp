#include "base/stacks/unwind_table.hpp"

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

namespace kernlap::base {
namespace {

/// The headers of a file that is one segment, followed by the index and the table of one function
/// at 0x1000. Its frame has 8 bytes at first and 32 from its fifth byte on, and the return address
/// lies in the highest word.
std::string module_with_one_function() {
#if defined(__aarch64__)
  constexpr char stack_pointer = 31;
#else
  constexpr char stack_pointer = 7;
#endif
  constexpr std::uint32_t index = sizeof(Elf64_Ehdr) + (2 * sizeof(Elf64_Phdr));
  std::string file;
  const auto add = [&](const auto&... values) {
    (file.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
  };
  add(Elf64_Ehdr{.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64},
                 .e_phoff = sizeof(Elf64_Ehdr),
                 .e_phnum = 2},
      Elf64_Phdr{.p_type = PT_LOAD, .p_filesz = 0x2000},
      Elf64_Phdr{.p_type = PT_GNU_EH_FRAME, .p_vaddr = index});
  file += {1, 0x1b, 0x03, 0x3b};
  add(16U, 1U, 0x1000 - index, 42U);
  add(18U, 0U);
  file += {1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x03, 0x0c, stack_pointer, 8, '\x90', 1};
  add(16U, 26U, 0x1000U, 0x40U);
  file += {0, 0x44, 0x0e, 32};
  return file;
}

UnwindEntry entry_in(const std::string& file, std::uint64_t address) {
  // On the heap and of the exact size, so that a sanitizer sees any read past its end.
  const std::vector<char> bytes(file.begin(), file.end());
  return find_unwind_entry(ModuleImage::of_file(std::as_bytes(std::span(bytes))), address);
}

TEST(UnwindTable, GivesTheRuleOfEachInstructionAndNoneOutsideTheFunction) {
  const std::string file = module_with_one_function();
  EXPECT_EQ(entry_in(file, 0x1003).rule.base_offset, 8);
  EXPECT_EQ(entry_in(file, 0x1004).rule.base_offset, 32);
  EXPECT_EQ(entry_in(file, 0x103f).function, 0x1000U);
  EXPECT_EQ(entry_in(file, 0x0fff).rule.base, FrameRule::Base::unknown);
  EXPECT_EQ(entry_in(file, 0x1040).rule.base, FrameRule::Base::unknown);

  Registers registers{.stack_pointer = 800};
  ASSERT_TRUE(step_to_caller(entry_in(file, 0x1010).rule, registers,
                             [](std::uint64_t address) { return address == 824 ? 0x5555U : 0U; }));
  EXPECT_EQ(registers.program_counter, 0x5555U);
  EXPECT_EQ(registers.stack_pointer, 832U);
}

TEST(UnwindTable, GivesNoRuleFromAFileThatIsCutShort) {
  const std::string file = module_with_one_function();
  for (std::size_t bytes = 0; bytes < file.size(); ++bytes) {
    EXPECT_EQ(entry_in(file.substr(0, bytes), 0x1010).rule.base, FrameRule::Base::unknown) << bytes;
  }
}

TEST(UnwindTable, NeverPlacesAnAddressBeforeItsFunctionWhateverTheDamage) {
  std::mt19937 random(1);
  for (int round = 0; round < 20'000; ++round) {
    std::string file = module_with_one_function();
    for (int change = 0; change < 3; ++change) {
      file[file.size() - 1 - (random() % 62)] = static_cast<char>(random());
    }
    ASSERT_LE(entry_in(file, 0x1010).function, 0x1010U);
  }
}

}  // namespace
}  // namespace kernlap::base
