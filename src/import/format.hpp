// What a format of traces must provide, so that every command can read it. A format defines one
// Format in a file of its own, and formats.cpp lists it. Its `read` usually makes a model::Builder
// on the Receiver, adds the file's events to it, and calls `finish`.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "import/input_file.hpp"
#include "model/extent.hpp"
#include "model/sink.hpp"
#include "model/stored_totals.hpp"

namespace kernlap::imports {

/// What a reader has learned about a file, beside its events.
struct FileFacts {
  bool complete = true;  ///< false if the file is cut or damaged
  std::uint64_t damaged_chunks = 0;
  std::vector<model::Notice> notices;         ///< warnings about what had to be left out
  std::optional<model::StoredTotals> totals;  ///< if it holds totals in place of events
  model::Extent skipped;  ///< of the events that were passed over, as outside the wanted window
};

/// Takes the run that a file holds. A reader calls on_batch for the events, and on_progress exactly
/// once, as its last call. It need not call the methods below.
class Receiver : public model::Sink {
 public:
  /// Which times of this run are wanted, on the file's own clock. The reader may pass over the
  /// other events. If the result is empty, no part of the run is wanted, and it may just return.
  virtual std::optional<model::Window> wanted_window(const model::Run& run) = 0;
  /// Tells how much of the file has been read, for the line of progress.
  virtual void on_bytes_read(std::uint64_t bytes) = 0;
  /// Comes before on_progress. Without it, the file counts as complete.
  virtual void on_file_facts(FileFacts facts) = 0;
};

struct Format {
  std::string_view name;  ///< of one file, such as "kernlap trace"
  /// How its files' names end. This only decides which files of a folder are read.
  std::vector<std::string_view> endings;
  /// Whether a file is of this format, judging by InputFile::head().
  bool (*recognises)(std::string_view head) = nullptr;
  /// Reads the whole file. Throws an Error that names the file and the cause.
  void (*read)(InputFile& file, Receiver& receiver) = nullptr;
  /// Reads only the description of the run, by which copies are told and ranks are ordered in time.
  /// It may be null.
  std::optional<model::Run> (*read_run)(InputFile& file) = nullptr;
  /// For a format that writes a run as several files: what the paths of those have in common.
  /// `read` gets the first of them, and the others as its companions.
  std::string (*run_prefix)(const std::string& path) = nullptr;
  /// Whether another program writes it. Its endings, such as ".json", then say little, and its
  /// `read_run` costs as much as reading the file, so it is called only to relate several files.
  bool is_foreign = false;
};

using Formats = std::span<const Format>;

/// The table of the formats that kernlap reads.
Formats all_formats();

/// The first format that recognises the file, or null.
const Format* find_format(const InputFile& file, Formats formats = all_formats());
/// Likewise, but throws an Error that names the file if there is none.
const Format& format_of(const InputFile& file, Formats formats = all_formats());

}  // namespace kernlap::imports
