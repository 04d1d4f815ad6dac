// Reads any bytes as a trace, and summarises it.
//
// Checksums would stop nearly every mutation at the door. So an input that is no file is taken as a
// recipe for one: a byte for the format's version, and then for each chunk a type, a length of two
// bytes and the payload. An odd-sized input is read through a window, which passes over batches.
#include <cstdio>
#include <string>

#include "analyze/summary_builder.hpp"
#include "analyze/totals/stored_totals.hpp"
#include "kernlap/error.hpp"
#include "klap/reader.hpp"

namespace {

using namespace kernlap;

std::string file_from_recipe(std::string_view recipe) {
  const auto take_byte = [&] {
    const auto byte = static_cast<std::uint8_t>(recipe.front());
    recipe.remove_prefix(1);
    return byte;
  };
  std::string bytes = klap::file_header(take_byte() % 4);
  klap::ChunkEncoder encoder;
  while (recipe.size() >= 3) {
    const auto type = static_cast<klap::ChunkType>(take_byte() % 8);
    const std::size_t low_byte = take_byte();
    const std::size_t length = low_byte + (std::size_t{256} * take_byte());
    const std::string_view payload = recipe.substr(0, length);
    encoder.append(bytes, type, payload);
    recipe.remove_prefix(payload.size());
  }
  return bytes;
}

void summarize(klap::TraceReader& reader) {
  analyze::TotalsAccumulator accumulator;
  for (model::Batch batch; reader.next(batch);) {
    accumulator.on_batch(reader.catalog(), batch);
  }
  static_cast<void>(reader.notices());
  const model::Catalog& catalog = reader.catalog();
  analyze::summarize(catalog,
                     reader.totals()
                         ? analyze::restore_totals(*reader.totals(), "input")
                         : accumulator.take_totals(catalog, reader.progress().in_flight),
                     reader.progress());
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) {
    return 0;
  }
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  std::string bytes = klap::starts_as_trace(input) ? std::string(input) : file_from_recipe(input);
  try {
    klap::TraceReader reader(fmemopen(bytes.data(), bytes.size(), "rb"), "input");
    if (size % 2 == 1 && reader.read_run()) {
      reader.limit_to({.to_ns = reader.catalog().runs[1].start_ns});
    }
    summarize(reader);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
  }
  return 0;
}
