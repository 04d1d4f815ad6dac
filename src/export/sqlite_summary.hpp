// Writes the figures of a report into a database, beside its events.
#pragma once

#include <string>
#include <vector>

#include "analyze/summary.hpp"
#include "export/database.hpp"

namespace kernlap::exports {

inline constexpr const char* place_columns = "function TEXT, file TEXT, line INTEGER, module TEXT";
/// Appends the values of those columns.
void append_place(std::vector<SqlValue>& values, const analyze::Place& place);

void write_summary_tables(const Database& database, const analyze::TraceSummary& summary);

}  // namespace kernlap::exports
