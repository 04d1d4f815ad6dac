// SQLite files. Their tables tell which profiler has written them.
#include "import/database/database.hpp"
#include "import/foreign/foreign_format.hpp"
#include "import/foreign_formats.hpp"
#include "import/nsight/tables.hpp"
#include "import/rocprof/tables.hpp"

namespace kernlap::imports {
namespace {

void gather_database(InputFile& file, const OnBytesRead& /*on_bytes_read*/, GatheredTrace& trace) {
  Database database(file);
  if (nsight::has_written(database)) {
    nsight::read_tables(database, trace);
  } else if (database.tables().contains("rocpd_op")) {
    throw Error("it is a database of rpd, which kernlap does not read; record with rocprofv3");
  } else if (rocprof::has_written(database)) {
    rocprof::read_tables(database, trace);
  } else if (database.tables().contains("StringTable")) {
    throw Error("it is a database of nvprof, which kernlap does not read; record with `nsys`");
  } else {
    throw Error(database.is_damaged()
                    ? "the database is cut or damaged beyond reading"
                    : "it is an SQLite database, but not one of Nsight Systems or rocprofv3");
  }
  trace.losses.is_cut = database.is_damaged();
}

}  // namespace

Format database_format() {
  return foreign_format<gather_database>(
      {.name = "database of Nsight Systems or rocprofv3",
       .endings = {".sqlite", ".sqlite3", ".db", ".sqlite.gz", ".db.gz"},
       .recognises = [](std::string_view head) { return head.starts_with("SQLite format 3"); }});
}

}  // namespace kernlap::imports
