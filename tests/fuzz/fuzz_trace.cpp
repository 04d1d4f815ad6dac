// Reads any bytes as a trace, and summarises it. Checksums would stop nearly every mutation at the
// door, so an input that is no file is cut into chunks, and those are packed properly.
#include <cstdio>
#include <span>

#include "analyze/summary_builder.hpp"
#include "analyze/totals_codec.hpp"
#include "kernlap/error.hpp"
#include "klap/reader.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace kernlap;
  std::string_view input(reinterpret_cast<const char*>(data), size);
  std::string bytes(input);
  if (!input.starts_with("\x89KLAP")) {
    bytes = klap::file_header();
    for (klap::ChunkEncoder encoder;
         input.size() >= 3;) {  // a type, a length of two bytes, a payload
      const std::string_view payload = input.substr(
          3, static_cast<std::uint8_t>(input[1]) + (256 * static_cast<std::uint8_t>(input[2])));
      encoder.append(bytes, static_cast<klap::ChunkType>(input[0] & 7), payload);
      input.remove_prefix(3 + payload.size());
    }
  }
  try {
    klap::TraceReader reader(fmemopen(bytes.data(), bytes.size(), "rb"), "input");
    analyze::TotalsAccumulator tallier;
    for (model::Batch batch; reader.next(batch);) {
      tallier.on_batch(reader.catalog(), batch);
    }
    const model::Catalog& catalog = reader.catalog();
    analyze::summarize(catalog,
                       reader.totals().empty()
                           ? tallier.take_totals(catalog, reader.progress().in_flight)
                           : analyze::decode_totals(reader.totals(), catalog),
                       reader.progress());
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
  }
  return 0;
}
