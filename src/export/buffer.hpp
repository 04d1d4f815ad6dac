// Buffers the output of an export.
#pragma once

#include <charconv>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "base/text/output.hpp"

namespace kernlap::exports {

/// Gathers many small pieces into large writes.
class Buffer {
 public:
  explicit Buffer(base::Output& output) : output_(output) {}

  /// Inline, so that a literal is copied by a few moves.
  [[gnu::always_inline]] Buffer& operator<<(std::string_view text) {
    if (text.size() > capacity - used_) [[unlikely]] {
      flush();
      output_.write(text);
    } else if (!text.empty()) {
      std::memcpy(bytes_.data() + used_, text.data(), text.size());
      used_ += text.size();
    }
    return *this;
  }
  Buffer& operator<<(std::int64_t number) { return put_number(number); }
  Buffer& operator<<(double number) { return put_number(number); }

  /// Where the next `bytes` may be written, which are far fewer than the buffer holds. `keep_until`
  /// then says where they ended.
  char* room_for(std::size_t bytes) {
    if (bytes > capacity - used_) [[unlikely]] {
      flush();
    }
    return bytes_.data() + used_;
  }
  void keep_until(const char* end) { used_ = end - bytes_.data(); }

  [[gnu::noinline]] void flush() {
    output_.write({bytes_.data(), used_});
    used_ = 0;
  }

 private:
  static constexpr std::size_t capacity = std::size_t{1} << 18;

  template <class Number>
  Buffer& put_number(Number number) {
    constexpr std::size_t longest = 32;
    if (capacity - used_ < longest) [[unlikely]] {
      flush();
    }
    char* place = bytes_.data() + used_;
    used_ += std::to_chars(place, place + longest, number).ptr - place;
    return *this;
  }

  base::Output& output_;
  std::vector<char> bytes_ = std::vector<char>(capacity);
  std::size_t used_ = 0;
};

}  // namespace kernlap::exports
