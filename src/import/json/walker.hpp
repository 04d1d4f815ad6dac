// Walks through a JSON file of any size, of which it holds only a small window. The caller follows
// the outer objects and arrays, and gets the values inside them one at a time. A broken value costs
// only itself, and a cut file gives all the values before the cut.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

#include "import/json/record.hpp"
#include "import/read_ahead.hpp"

namespace kernlap::imports::json {

/// The most that one record may take, or a stretch of blanks or of damage.
inline constexpr std::size_t max_record_bytes = std::size_t{16} << 20;

/// Every method throws Error when a limit is passed. The Error does not name the file.
class Walker {
 public:
  using OnRecord = std::function<void(Value)>;

  Walker(InputFile& file, OnBytesRead on_bytes_read);

  /// The first character of the next value, or 0 at the end of the file.
  char peek();

  /// Enters an object, and calls `on_member(key)` for each member with one of these keys. That
  /// must take the member's value with one of the methods here.
  void for_members(std::initializer_list<std::string_view> keys,
                   const std::function<void(std::string_view)>& on_member);
  /// Enters an array of large values. `on_element` must take each with one of the methods here.
  void for_elements(const std::function<void()>& on_element);
  /// Takes an array of small values. `on_broken` gets the beginning of each that cannot be read.
  void for_records(const OnRecord& on_record, const OnRecord& on_broken = {});
  /// Takes a small value, or as much of it as can be read. It is valid until the next call.
  Value read_value();
  void skip_value();
  /// Call it after the outermost value. It throws if another one follows, which would go unread.
  void require_end();

  /// Whether the file has ended inside a value.
  [[nodiscard]] bool is_cut() const { return is_cut_; }
  [[nodiscard]] std::uint64_t repaired_records() const { return repaired_records_; }

 private:
  [[nodiscard]] std::string_view window() const { return std::string_view(text_).substr(place_); }
  bool look_ahead(std::size_t bytes);
  bool look_further();
  bool take(char letter);
  bool enter(char bracket);
  bool parse_next();
  void recover_record(const OnRecord& on_record, const OnRecord& on_broken);
  bool seek_member(std::initializer_list<std::string_view> keys);

  ReadAhead input_;
  std::string text_;
  /// A copy of `text_`, which the parser overwrites. A broken record is searched in the original.
  std::string scratch_;
  std::string mended_;
  std::size_t place_ = 0;
  std::size_t overwritten_bytes_ = 0;  ///< of `scratch_`, by the latest parse
  std::size_t depth_ = 0;
  Record record_;
  bool has_read_all_ = false;
  bool is_cut_ = false;
  bool is_lost_ = false;  ///< a broken value was met, and the walk has not found its way again
  std::uint64_t repaired_records_ = 0;
};

}  // namespace kernlap::imports::json
