#include "cli/summary_file.hpp"

#include <utility>

#include "analyze/totals/stored_totals.hpp"
#include "base/text/output.hpp"
#include "kernlap/error.hpp"
#include "klap/totals_codec.hpp"
#include "klap/writer.hpp"

namespace kernlap::cli {

void SummaryFile::on_progress(const model::Catalog& catalog, const model::Progress& progress) {
  // The progress may tell of an unrecorded stretch, which the totals must leave out.
  accumulator_.on_progress(catalog, progress);
  if (progress.ended || progress.now_ns >= next_write_ns_) {
    // With this period, the collector's next round still comes within the second.
    constexpr std::int64_t period_ns = 750'000'000;
    next_write_ns_ = progress.now_ns + period_ns;
    try {
      replace_file(catalog, progress);
      error_.clear();
    } catch (const Error& error) {
      error_ = error.what();
    }
  }
  if (!error_.empty()) {
    model::Progress with_warning = progress;
    with_warning.notices.push_back(
        {"write_failed", error_ + ". This summary is whole, but the file is out of date."});
    accumulator_.on_progress(catalog, with_warning);
  }
}

void SummaryFile::replace_file(const model::Catalog& catalog, const model::Progress& progress) {
  base::Output output(path_);
  klap::TraceWriter writer([&](std::string_view bytes) { output.write(bytes); });
  writer.write_totals(
      catalog,
      analyze::store_totals(accumulator_.totals(catalog, progress.in_flight), klap::encoded_size));
  writer.on_progress(catalog, progress);
  base::File version(output.draft_path(), base::File::Mode::read);
  static_cast<void>(version.try_lock());
  output.commit();
  previous_version_ = std::exchange(current_version_, std::move(version));
}

}  // namespace kernlap::cli
