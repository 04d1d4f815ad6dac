#include "cli/summary_file.hpp"

#include "analyze/totals_codec.hpp"
#include "base/text/output.hpp"
#include "kernlap/error.hpp"
#include "klap/writer.hpp"

namespace kernlap::cli {

void SummaryFile::on_progress(const model::Catalog& catalog, const model::Progress& progress) {
  tallier_.on_progress(catalog, progress);  // it may tell of a stretch that the totals leave out
  if (progress.ended || progress.now_ns >= next_ns_) {
    next_ns_ = progress.now_ns + 750'000'000;  // the collector's next round comes within the second
    try {
      base::Output output(path_);
      klap::TraceWriter writer([&](std::string_view bytes) { output.write(bytes); });
      for (const std::string& part :
           analyze::encode_totals(tallier_.totals(catalog, progress.in_flight))) {
        writer.write_totals(catalog, part);
      }
      writer.on_progress(catalog, progress);
      base::File version(output.draft_path(), base::File::Mode::read);
      static_cast<void>(version.try_lock());
      output.commit();
      previous_version_ = std::exchange(current_version_, std::move(version));
      error_.clear();
    } catch (const Error& error) {
      error_ = error.what();
    }
  }
  if (!error_.empty()) {
    model::Progress told = progress;
    told.notices.push_back(
        {"write_failed", error_ + ". This summary is whole, but the file is out of date."});
    tallier_.on_progress(catalog, told);
  }
}

}  // namespace kernlap::cli
