// Makes the data of a comparison's page, which web/comparison.js shows.
#include "report/comparison_formats.hpp"
#include "report/document_json.hpp"
#include "report/page.hpp"

namespace kernlap::report {

std::string comparison_page(const compare::Comparison& comparison) {
  constexpr std::size_t name_width = 120;
  const Json json{{"blocks", document_json(comparison_document(comparison, name_width, false))},
                  {"base", list_sources(comparison.base_sources)},
                  {"new", list_sources(comparison.new_sources)},
                  {"threshold", comparison.threshold},
                  {"is_regression", comparison.has_regression()}};
  return page("comparison", json.dump());
}

}  // namespace kernlap::report
