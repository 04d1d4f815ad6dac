// Reads the databases of rocprofv3, whose schema is called rocpd.
#pragma once

#include "import/database/database.hpp"
#include "import/foreign/gathered_trace.hpp"

namespace kernlap::imports::rocprof {

bool has_written(const Database& database);
void read_tables(Database& database, GatheredTrace& trace);

}  // namespace kernlap::imports::rocprof
