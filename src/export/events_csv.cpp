// Writes a line of CSV for each event.
#include <cmath>

#include "base/text/escaping.hpp"
#include "export/buffer.hpp"
#include "export/event_columns.hpp"
#include "export/exporter.hpp"
#include "export/site_cache.hpp"

namespace kernlap::exports {
namespace {

class CsvExporter final : public Exporter {
 public:
  explicit CsvExporter(base::Output& output) : out_(output) {
    for (const Column& column : site_columns) {
      out_ << column.name << ",";
    }
    for (const char* column : time_columns) {
      out_ << column << ",";
    }
    out_ << "value,status\n";
  }

  void begin_run(const model::Catalog& /*catalog*/, const model::RunFacts& /*facts*/) override {}

  void on_batch(const model::Catalog& catalog, const model::Batch& batch) override {
    if (starts_.is_full()) {
      starts_.clear();
    }
    std::vector<std::string_view> starts;
    starts.reserve(batch.sites.size());
    for (const model::Site& site : batch.sites) {
      starts.emplace_back(starts_.get(site, [&] { return start_of_line(catalog, site); }));
    }
    for_each_event(
        batch, [&](std::uint32_t site, model::Status status, const TimeCells& times, double value) {
          out_ << starts[site];
          for (const std::int64_t time : times) {
            if (time != model::missing) {
              out_ << time;
            }
            out_ << ",";
          }
          if (has_value(batch.sites[site]) && std::isfinite(value)) {
            out_ << value;
          }
          out_ << "," << model::to_string(status) << "\n";
        });
  }

  void end_run(const model::Catalog& catalog, model::RunFacts& /*facts*/) override {
    describer_.end_run(catalog);
    starts_.clear();
  }
  void finish() override { out_.flush(); }

 private:
  /// The cells that all events of a site share.
  std::string start_of_line(const model::Catalog& catalog, const model::Site& site) {
    std::string start;
    for (const Cell& cell : describer_.describe(catalog, site)) {
      if (const auto* text = std::get_if<std::string>(&cell)) {
        start += base::csv_field(*text);
      } else if (const auto* number = std::get_if<std::int64_t>(&cell)) {
        start += std::to_string(*number);
      }
      start += ',';
    }
    starts_.add_bytes(start.capacity());
    return start;
  }

  Buffer out_;
  SiteDescriber describer_;
  SiteCache<std::string> starts_;
};

}  // namespace

std::unique_ptr<Exporter> csv_exporter(base::Output& output) {
  return std::make_unique<CsvExporter>(output);
}

}  // namespace kernlap::exports
