// A Document as the data of a page, which web/blocks.js shows.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "report/document.hpp"
#include "report/json.hpp"

namespace kernlap::report {

/// What the tables of a page may take together, in bytes.
inline constexpr std::size_t page_tables_bytes = 3'000'000;

/// The blocks in their order. Where the tables would take more than `most_bytes`, the longest lose
/// their last rows, and say how many.
Json document_json(const Document& document, std::size_t most_bytes = page_tables_bytes);

/// Printable, and cut in the middle only where it is longer than anybody reads.
std::string page_text(std::string_view text);

/// How many bytes some JSON takes in a page.
std::size_t bytes_in_page(const Json& json);
std::size_t bytes_of_text_in_page(std::string_view json);

}  // namespace kernlap::report
