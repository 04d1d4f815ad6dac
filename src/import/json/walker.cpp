#include "import/json/walker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "import/json/repair.hpp"
#include "kernlap/error.hpp"

namespace kernlap::imports::json {
namespace {

/// Nearly every record is shorter, so few are parsed twice for having met the window's end.
constexpr std::size_t usual_record_bytes = std::size_t{1} << 15;
constexpr std::size_t nowhere = std::string_view::npos;

[[noreturn]] void refuse_large_record() {
  throw Error(fmt::format("one event or value in its JSON is over the limit of {} MiB",
                          max_record_bytes >> 20));
}

std::string_view after_blanks(std::string_view text) {
  return text.substr(std::ranges::find_if_not(text, is_blank) - text.begin());
}

/// The first key of the object that `text` begins with.
std::string_view first_key_of(std::string_view text) {
  constexpr std::size_t longest_key_bytes = 64;
  const std::string_view inside = after_blanks(text.substr(1));
  return text.starts_with('{') && inside.starts_with('"')
             ? part_before(inside.substr(1, longest_key_bytes), "\"")
             : std::string_view();
}

/// Whether an array of records ends at the start of `text`, judging by what follows the bracket.
bool is_end_of_records(std::string_view text, bool is_end_of_file) {
  if (!text.starts_with(']')) {
    return false;
  }
  const std::string_view rest = after_blanks(text.substr(1));
  if (rest.starts_with(',')) {
    return after_blanks(rest.substr(1)).starts_with('"');
  }
  return rest.starts_with('}') || (rest.empty() && is_end_of_file);
}

/// Where the record after a broken one begins, or else their array ends. Quotes cannot be trusted
/// here, so a record is known by its place after another, or by the key that events begin with.
std::size_t end_of_broken_record(std::string_view text, bool is_end_of_file) {
  for (std::size_t place = text.find_first_of("{}", 1); place != nowhere;
       place = text.find_first_of("{}", place + 1)) {
    if (text[place] == '{') {
      if (first_key_of(text.substr(place)) == "ph") {
        return place;
      }
      continue;
    }
    std::string_view rest = after_blanks(text.substr(place + 1));
    if (is_end_of_records(rest, is_end_of_file)) {
      return text.size() - rest.size();
    }
    if (rest.starts_with(',')) {
      rest = after_blanks(rest.substr(1));
      if (!rest.empty() && !first_key_of(rest).empty()) {
        return text.size() - rest.size();
      }
    }
  }
  return nowhere;
}

}  // namespace

Walker::Walker(InputFile& file, OnBytesRead on_bytes_read)
    : input_(file, std::move(on_bytes_read)) {
  look_ahead(usual_record_bytes);
  place_ = text_.size() - without_byte_order_mark(text_).size();
}

/// Makes the window hold so many bytes, if the file has them. Returns whether it has grown.
bool Walker::look_ahead(std::size_t bytes) {
  if (text_.size() - place_ >= bytes || has_read_all_) {
    return false;
  }
  text_.erase(0, std::exchange(place_, 0));
  const std::size_t old_bytes = text_.size();
  while (text_.size() < bytes && !has_read_all_) {
    has_read_all_ = !input_.append_to(text_);
  }
  scratch_ = text_;
  return text_.size() > old_bytes;
}

/// Doubles the window. Returns false if the file has no more.
bool Walker::look_further() {
  if (window().size() > max_record_bytes && !has_read_all_) {
    refuse_large_record();
  }
  return look_ahead((2 * window().size()) + 1);
}

char Walker::peek() {
  for (std::size_t blanks = 0; blanks <= max_record_bytes; ++blanks, ++place_) {
    if (place_ == text_.size() && !look_ahead(1)) {
      return 0;
    }
    if (!is_blank(text_[place_])) {
      return text_[place_] != 0 ? text_[place_] : '?';
    }
  }
  refuse_large_record();
}

bool Walker::take(char letter) {
  const bool is_next = peek() == letter;
  place_ += is_next ? 1 : 0;
  return is_next;
}

/// Passes over a value that is not the container that was expected, and then returns false.
bool Walker::enter(char bracket) {
  if (!take(bracket)) {
    skip_value();
    return false;
  }
  if (++depth_ > max_depth) {
    refuse_deep_nesting();
  }
  return true;
}

/// Parses the next value into `record_`, and passes over it unless it is broken.
bool Walker::parse_next() {
  look_ahead(usual_record_bytes);
  for (;;) {
    const Record::Outcome outcome = record_.parse_in_place(scratch_.data() + place_);
    // The parser may stop a few bytes before the end, in an escape or a word that the end has cut.
    constexpr std::size_t longest_token_bytes = 16;
    const bool may_have_met_the_end = outcome.bytes + longest_token_bytes >= window().size();
    if (may_have_met_the_end && !has_read_all_) {
      look_further();
      continue;
    }
    overwritten_bytes_ = outcome.bytes + 1;
    place_ += outcome.is_whole ? outcome.bytes : 0;
    return outcome.is_whole;
  }
}

void Walker::recover_record(const OnRecord& on_record, const OnRecord& on_broken) {
  std::size_t end = end_of_broken_record(window(), has_read_all_);
  while (end == nowhere && !has_read_all_) {
    look_further();
    end = end_of_broken_record(window(), has_read_all_);
  }
  if (end == nowhere) {
    place_ = text_.size();  // The file is cut inside this record, as the caller will find.
    return;
  }
  mended_ = repaired(window().substr(0, end));
  const Record::Outcome outcome = record_.parse_in_place(mended_.data());
  // The failed parse may have overwritten the beginning of the next record.
  const std::string_view overwritten = window().substr(0, overwritten_bytes_);
  std::ranges::copy(overwritten, scratch_.begin() + static_cast<std::ptrdiff_t>(place_));
  place_ += end;
  const std::string_view rest = trimmed(std::string_view(mended_).substr(outcome.bytes));
  if (outcome.is_whole && (rest.empty() || rest == ",")) {
    ++repaired_records_;
    on_record(record_.root());
  } else if (on_broken) {
    on_broken(record_.root());
  }
}

void Walker::for_records(const OnRecord& on_record, const OnRecord& on_broken) {
  if (!enter('[')) {
    return;
  }
  while (!take(']')) {
    if (peek() == 0) {
      is_cut_ = true;
      break;
    }
    if (take(',')) {
      continue;
    }
    if (parse_next()) {
      on_record(record_.root());
    } else {
      recover_record(on_record, on_broken);
    }
  }
  --depth_;
}

void Walker::for_elements(const std::function<void()>& on_element) {
  if (!enter('[')) {
    return;
  }
  while (!is_lost_ && !take(']')) {
    if (peek() == 0) {
      is_cut_ = true;
      break;
    }
    if (!take(',')) {
      on_element();
    }
  }
  --depth_;
}

Value Walker::read_value() {
  peek();
  is_lost_ = !parse_next();
  return record_.root();
}

void Walker::skip_value() {
  if (peek() == '{') {
    for_members({}, {});
  } else if (peek() == '[') {
    for_elements([this] { skip_value(); });
  } else {
    read_value();
  }
}

void Walker::require_end() {
  if (peek() == 0) {
    return;
  }
  look_ahead(usual_record_bytes);
  // Other text, such as a line of a log, holds no events.
  if (window().find('{') != nowhere) {
    throw Error(
        "more JSON follows the end of the trace, as when files were joined; give each trace as a "
        "file of its own");
  }
}

/// After a broken value, goes on to the next of these keys. Returns false if there is none.
bool Walker::seek_member(std::initializer_list<std::string_view> keys) {
  constexpr std::size_t longest_key_bytes = 64;
  char last_letter = 0;
  for (std::size_t passed = 0; peek() != 0; ++place_, ++passed) {
    look_ahead(longest_key_bytes);
    const std::string_view rest = window().substr(1, longest_key_bytes);
    last_letter = text_[place_];
    if (last_letter == '"' && passed != 0 &&
        std::ranges::count(keys, part_before(rest, "\"")) != 0) {
      scratch_ = text_;
      is_lost_ = false;
      return true;
    }
    if (passed > max_record_bytes) {
      refuse_large_record();
    }
  }
  is_cut_ = is_cut_ || last_letter != '}';
  return false;
}

void Walker::for_members(std::initializer_list<std::string_view> keys,
                         const std::function<void(std::string_view)>& on_member) {
  if (!enter('{')) {
    return;
  }
  // Without keys to look for, finding the way again is left to the enclosing object.
  while ((!is_lost_ || (keys.size() != 0 && seek_member(keys))) && !take('}')) {
    if (peek() == 0) {
      is_cut_ = true;
      break;
    }
    if (take(',')) {
      continue;
    }
    const auto* wanted = std::ranges::find(keys, read_value().text());
    is_lost_ = is_lost_ || !take(':');
    if (is_lost_) {
      continue;
    }
    if (wanted != keys.end()) {
      on_member(*wanted);
    } else {
      skip_value();
    }
  }
  --depth_;
}

}  // namespace kernlap::imports::json
