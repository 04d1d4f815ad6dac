// Reads what `nsys export --type sqlite` writes. Any of its tables may be absent.
#pragma once

#include "import/database/database.hpp"
#include "import/foreign/gathered_trace.hpp"

namespace kernlap::imports::nsight {

bool has_written(const Database& database);
void read_tables(Database& database, GatheredTrace& trace);

}  // namespace kernlap::imports::nsight
