// The formats are those of "Call Frame Information" in the DWARF standard, and of "Exception
// Frames" in the Linux Standard Base.
#include "base/stacks/unwind_table.hpp"

#include <array>
#include <cstring>
#include <string>

namespace kernlap::base {
namespace {

// DWARF's numbers for the registers.
#if defined(__aarch64__)
constexpr std::uint64_t frame_pointer_number = 29;
constexpr std::uint64_t stack_pointer_number = 31;
#else
constexpr std::uint64_t frame_pointer_number = 6;
constexpr std::uint64_t stack_pointer_number = 7;
#endif

/// Reads values in turn. Past the end it gives zeros, and is no longer sound.
class TableCursor {
 public:
  TableCursor() = default;
  TableCursor(Bytes bytes, std::uint64_t address) : bytes_(bytes), address_(address) {}

  [[nodiscard]] bool is_sound() const { return is_sound_; }
  [[nodiscard]] bool has_more() const { return is_sound_ && !bytes_.empty(); }
  [[nodiscard]] std::uint64_t address() const { return address_; }

  /// Passes over some bytes, and gives a cursor for them.
  TableCursor take(std::uint64_t count) {
    is_sound_ = is_sound_ && count <= bytes_.size();
    TableCursor part(bytes_.first(is_sound_ ? count : 0), address_);
    part.is_sound_ = is_sound_;
    bytes_ = bytes_.subspan(part.bytes_.size());
    address_ += part.bytes_.size();
    return part;
  }

  template <class Value>
  Value fixed() {
    Value value{};
    if (const TableCursor part = take(sizeof value); is_sound_) {
      std::memcpy(&value, part.bytes_.data(), sizeof value);
    }
    return value;
  }
  std::uint8_t byte() { return fixed<std::uint8_t>(); }

  /// A number in LEB128. A negative one comes in two's complement, so that sums simply wrap.
  std::uint64_t number(bool is_signed = false) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint8_t part = byte();
      value |= std::uint64_t{part & 0x7fU} << shift;
      if ((part & 0x80) == 0) {
        const bool is_negative = is_signed && (part & 0x40) != 0 && shift + 7 < 64;
        return is_negative ? value | ~std::uint64_t{0} << (shift + 7) : value;
      }
    }
    is_sound_ = false;
    return 0;
  }
  std::uint64_t signed_number() { return number(true); }

  /// A value in one of the encodings DW_EH_PE_*.
  std::uint64_t pointer(std::uint8_t encoding) {
    constexpr std::uint8_t relative_to_itself = 0x10;
    const std::uint64_t origin = (encoding & 0x70) == relative_to_itself ? address_ : 0;
    switch (encoding & 0x0f) {
      case 0x00:
      case 0x04:
      case 0x0c:
        return origin + fixed<std::uint64_t>();
      case 0x03:
        return origin + fixed<std::uint32_t>();
      case 0x0b:
        return origin + fixed<std::int32_t>();
      default:
        is_sound_ = false;
        return 0;
    }
  }

 private:
  Bytes bytes_;
  std::uint64_t address_ = 0;
  bool is_sound_ = true;
};

/// The content of the record at an address, which starts with its length.
TableCursor record_at(const ModuleImage& image, std::uint64_t address) {
  TableCursor cursor(image.from(address), address);
  return cursor.take(cursor.fixed<std::uint32_t>());
}

/// The address of the record (FDE) of the last function that begins at or before `address`, or 0.
std::uint64_t search_index(const ModuleImage& image, std::uint64_t address) {
  const std::uint64_t origin = image.unwind_index();
  TableCursor index(image.from(origin), origin);
  const std::uint8_t version = index.byte();
  const std::uint8_t table_encoding = index.byte();
  const std::uint8_t count_encoding = index.byte();
  const std::uint8_t row_encoding = index.byte();
  index.pointer(table_encoding);
  std::uint64_t end = index.pointer(count_encoding);
  constexpr std::uint8_t four_bytes_from_origin = 0x3b;
  if (origin == 0 || version != 1 || row_encoding != four_bytes_from_origin) {
    return 0;
  }
  std::uint64_t found = 0;
  for (std::uint64_t first = 0; first < end;) {
    const std::uint64_t middle = first + ((end - first) / 2);
    TableCursor row = index;
    row.take(middle * 2 * sizeof(std::int32_t));
    if (origin + row.fixed<std::int32_t>() <= address && row.is_sound()) {
      found = origin + row.fixed<std::int32_t>();
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return found;
}

/// What the records of many functions share (a CIE).
struct CommonRecord {
  std::uint64_t code_factor = 0;
  std::uint64_t data_factor = 0;
  std::uint64_t return_address_number = 0;
  std::uint8_t address_encoding = 0;
  bool has_augmentation = false;
  TableCursor instructions;
};

std::optional<CommonRecord> read_common_record(TableCursor cursor) {
  const auto id = cursor.fixed<std::uint32_t>();
  const std::uint8_t version = cursor.byte();
  std::string letters;
  for (char letter = cursor.fixed<char>(); letter != 0 && letters.size() < 8;) {
    letters += letter;
    letter = cursor.fixed<char>();
  }
  CommonRecord common;
  common.code_factor = cursor.number();
  common.data_factor = cursor.signed_number();
  common.return_address_number = version == 1 ? cursor.byte() : cursor.number();
  common.has_augmentation = letters.starts_with('z');
  TableCursor augmentation = cursor.take(common.has_augmentation ? cursor.number() : 0);
  for (const char letter : letters) {
    if (letter == 'R') {
      common.address_encoding = augmentation.byte();
    } else if (letter == 'P') {
      augmentation.pointer(augmentation.byte());
    } else if (letter == 'L') {
      augmentation.byte();
    } else if (letter != 'z' && letter != 'B' && letter != 'G') {
      return std::nullopt;  // such as the frame of a signal, beyond which the stack is another
    }
  }
  common.instructions = cursor;
  const bool is_sound = id == 0 && (version == 1 || version == 3) && augmentation.is_sound();
  return is_sound ? std::optional(common) : std::nullopt;
}

/// Runs a function's call frame instructions up to one address.
class RuleMachine {
 public:
  RuleMachine(const CommonRecord& common, std::uint64_t function, std::uint64_t address)
      : common_(common), location_(function), address_(address) {}

  FrameRule run(TableCursor instructions) {
    const bool has_begun = run_all(common_.instructions);
    initial_ = rule_;
    if (!has_begun || !run_all(instructions) || rule_.return_address == Saved::at_frame_pointer) {
      return {};
    }
    return rule_.return_address == Saved::lost ? FrameRule{.base = Base::outermost} : rule_;
  }

 private:
  using Base = FrameRule::Base;
  using Saved = FrameRule::Saved;
  enum Instruction : std::uint8_t {
    nop = 0x00,
    advance_loc1 = 0x02,
    advance_loc2 = 0x03,
    advance_loc4 = 0x04,
    offset_extended = 0x05,
    restore_extended = 0x06,
    undefined = 0x07,
    same_value = 0x08,
    in_other_register = 0x09,
    remember_state = 0x0a,
    restore_state = 0x0b,
    def_cfa = 0x0c,
    def_cfa_register = 0x0d,
    def_cfa_offset = 0x0e,
    def_cfa_expression = 0x0f,
    expression = 0x10,
    offset_extended_sf = 0x11,
    def_cfa_sf = 0x12,
    def_cfa_offset_sf = 0x13,
    negate_ra_state = 0x2d,
    args_size = 0x2e,
    // These three hold an operand in their low six bits.
    advance_loc = 0x40,
    offset = 0x80,
    restore = 0xc0,
  };
  /// DW_OP_breg0, to which the number of a register is added.
  static constexpr std::uint8_t register_plus_offset = 0x70;
  static constexpr std::uint8_t dereference = 0x06;

  bool run_all(TableCursor cursor) {
    while (cursor.has_more() && location_ <= address_) {
      const std::uint8_t code = cursor.byte();
      const std::uint8_t operand = code & 0x3f;
      if ((code & 0xc0) == advance_loc) {
        location_ += operand * common_.code_factor;
      } else if ((code & 0xc0) == offset) {
        save(operand, Saved::by_frame_address, cursor.number() * common_.data_factor);
      } else if ((code & 0xc0) == restore) {
        restore_register(operand);
      } else if (!run_frame_instruction(code, cursor) && !run_register_instruction(code, cursor)) {
        return false;
      }
    }
    return cursor.is_sound();
  }

  bool run_frame_instruction(std::uint8_t code, TableCursor& cursor) {
    switch (code) {
      case nop:
      case negate_ra_state:
        return true;
      case args_size:
        cursor.number();
        return true;
      case advance_loc1:
        location_ += cursor.byte() * common_.code_factor;
        return true;
      case advance_loc2:
        location_ += cursor.fixed<std::uint16_t>() * common_.code_factor;
        return true;
      case advance_loc4:
        location_ += cursor.fixed<std::uint32_t>() * common_.code_factor;
        return true;
      case remember_state:
        if (depth_ == remembered_.size()) {
          return false;
        }
        remembered_[depth_++] = rule_;
        return true;
      case restore_state:
        if (depth_ == 0) {
          return false;
        }
        rule_ = remembered_[--depth_];
        return true;
      case def_cfa:
        set_base(cursor.number());
        set_base_offset(cursor.number());
        return true;
      case def_cfa_sf:
        set_base(cursor.number());
        set_base_offset(cursor.signed_number() * common_.data_factor);
        return true;
      case def_cfa_register:
        set_base(cursor.number());
        return true;
      case def_cfa_offset:
        set_base_offset(cursor.number());
        return true;
      case def_cfa_offset_sf:
        set_base_offset(cursor.signed_number() * common_.data_factor);
        return true;
      case def_cfa_expression:
        set_base_by_expression(cursor.take(cursor.number()));
        return true;
      default:
        return false;
    }
  }

  bool run_register_instruction(std::uint8_t code, TableCursor& cursor) {
    const std::uint64_t number = cursor.number();
    switch (code) {
      case offset_extended:
        save(number, Saved::by_frame_address, cursor.number() * common_.data_factor);
        return true;
      case offset_extended_sf:
        save(number, Saved::by_frame_address, cursor.signed_number() * common_.data_factor);
        return true;
      case restore_extended:
        restore_register(number);
        return true;
      case undefined:
        save(number, Saved::lost);
        return true;
      case same_value:
        save(number, Saved::in_register);
        return true;
      case in_other_register:
        cursor.number();
        save(number, Saved::lost);
        return number != common_.return_address_number;
      case expression: {
        TableCursor place = cursor.take(cursor.number());
        const bool is_at_frame_pointer =
            place.byte() == register_plus_offset + frame_pointer_number &&
            place.signed_number() == 0 && !place.has_more();
        save(number, is_at_frame_pointer ? Saved::at_frame_pointer : Saved::lost);
        return number != common_.return_address_number;
      }
      default:
        return false;
    }
  }

  void set_base(std::uint64_t number) {
    rule_.base = Base::unknown;
    if (number == stack_pointer_number) {
      rule_.base = Base::stack_pointer;
    } else if (number == frame_pointer_number) {
      rule_.base = Base::frame_pointer;
    }
  }
  void set_base_offset(std::uint64_t bytes) {
    rule_.base_offset = static_cast<std::int32_t>(bytes);
  }

  /// Compilers and linkers write only two expressions, which are known by their form.
  void set_base_by_expression(TableCursor cursor) {
    const std::uint8_t first = cursor.byte();
    const std::uint64_t bytes = cursor.signed_number();
    const std::uint8_t second = cursor.byte();
    rule_.base = Base::unknown;
    if (first == register_plus_offset + frame_pointer_number && second == dereference &&
        !cursor.has_more()) {
      rule_.base = Base::stored_by_frame_pointer;
      set_base_offset(bytes);
    } else if (first == register_plus_offset + stack_pointer_number &&
               second == register_plus_offset + common_.return_address_number) {
      // An entry of the procedure linkage table has 16 bytes, and has pushed a word after 11.
      rule_.base = Base::stack_pointer;
      set_base_offset(bytes + (address_ % 16 >= 11 ? 8 : 0));
    }
  }

  void save(std::uint64_t number, Saved where, std::uint64_t bytes = 0) {
    if (number == common_.return_address_number) {
      rule_.return_address = where;
      rule_.return_address_offset = static_cast<std::int32_t>(bytes);
    } else if (number == frame_pointer_number) {
      rule_.frame_pointer = where;
      rule_.frame_pointer_offset = static_cast<std::int32_t>(bytes);
    }
  }

  void restore_register(std::uint64_t number) {
    if (number == frame_pointer_number) {
      save(number, initial_.frame_pointer, initial_.frame_pointer_offset);
    } else {
      save(number, initial_.return_address, initial_.return_address_offset);
    }
  }

  const CommonRecord& common_;
  std::uint64_t location_;
  std::uint64_t address_;
  FrameRule rule_;
  FrameRule initial_;
  std::array<FrameRule, 8> remembered_;
  std::size_t depth_ = 0;
};

}  // namespace

UnwindEntry find_unwind_entry(const ModuleImage& image, std::uint64_t address) {
  const std::uint64_t found = search_index(image, address);
  if (found == 0) {
    return {};
  }
  TableCursor record = record_at(image, found);
  const std::uint64_t origin = record.address();
  const std::optional<CommonRecord> common =
      read_common_record(record_at(image, origin - record.fixed<std::uint32_t>()));
  if (!common) {
    return {};
  }
  const std::uint64_t function = record.pointer(common->address_encoding);
  const std::uint64_t function_bytes = record.pointer(common->address_encoding & 0x0f);
  record.take(common->has_augmentation ? record.number() : 0);
  if (!record.is_sound() || address < function || address - function >= function_bytes) {
    return {};
  }
  return {RuleMachine(*common, function, address).run(record), function};
}

}  // namespace kernlap::base
