// Tables that hold each distinct text or value once, so that an event need only hold an index.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <deque>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>

#include "kernlap/error.hpp"
#include "model/limits.hpp"

namespace kernlap::imports {

/// An index into a TextTable. 0 is the empty text.
using Text = std::uint32_t;

class TextTable {
 public:
  static constexpr std::size_t max_bytes = model::max_catalog_bytes / 2;

  TextTable() { add(""); }
  TextTable(const TextTable&) = delete;
  TextTable& operator=(const TextTable&) = delete;

  /// Throws Error past the limit.
  Text add(std::string_view text) {
    text = text.substr(0, model::max_name_bytes);
    // Most names have been seen before, and a guess from two of their bytes spares hashing them.
    Text& guess = guesses_[slot_of(text)];
    if (guess < size() && texts_[guess] == text) {
      return guess;
    }
    if (const auto found = indices_.find(text); found != indices_.end()) {
      return guess = found->second;
    }
    bytes_ += text.size() + sizeof(std::string);
    if (bytes_ > max_bytes) {
      throw Error("its names are over the limit of " + std::to_string(max_bytes >> 20) + " MiB");
    }
    const Text index = size();
    indices_.emplace(texts_.emplace_back(text), index);
    return index;
  }

  /// The result stays valid while the table lives.
  std::string_view operator[](Text index) const { return texts_[index]; }
  [[nodiscard]] Text size() const { return static_cast<Text>(texts_.size()); }

 private:
  static constexpr std::size_t guess_slots = 4096;
  static std::size_t slot_of(std::string_view text) {
    const auto byte_at = [text](std::size_t place) -> std::size_t {
      return place < text.size() ? static_cast<unsigned char>(text[place]) : 0;
    };
    return ((text.size() * 1021) + (byte_at(text.size() / 2) * 61) + byte_at(text.size() - 1)) %
           guess_slots;
  }

  std::array<Text, guess_slots> guesses_{};
  std::deque<std::string> texts_;
  std::unordered_map<std::string_view, Text> indices_;
  std::size_t bytes_ = 0;
};

/// Index 0 is the value that a default constructor gives.
template <class Value>
class Interner {
  static_assert(std::has_unique_object_representations_v<Value>, "values are compared as bytes");

 public:
  Interner() { add(Value{}); }
  Interner(const Interner&) = delete;
  Interner& operator=(const Interner&) = delete;

  std::uint32_t add(const Value& value) {
    if (const auto found = indices_.find(bytes_of(value)); found != indices_.end()) {
      return found->second;
    }
    const std::uint32_t index = size();
    indices_.emplace(bytes_of(values_.emplace_back(value)), index);
    return index;
  }

  /// The result stays valid while the table lives.
  const Value& operator[](std::uint32_t index) const { return values_[index]; }
  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(values_.size()); }

 private:
  static std::string_view bytes_of(const Value& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
  }

  std::deque<Value> values_;
  std::unordered_map<std::string_view, std::uint32_t> indices_;
};

}  // namespace kernlap::imports
