#include <cmath>

#include "report/buffer.hpp"
#include "report/event_columns.hpp"
#include "report/exporter.hpp"
#include "report/text.hpp"

namespace kernlap::report {
namespace {

class CsvExporter final : public Exporter {
 public:
  explicit CsvExporter(Output& output) : out_(output) {
    for (const Column& column : site_columns) {
      out_ << column.name << ",";
    }
    for (const char* column : time_columns) {
      out_ << column << ",";
    }
    out_ << "value,status\n";
  }

  void begin_run(const trace::Catalog& /*catalog*/, const analyze::RunFacts& /*facts*/) override {}

  void on_batch(const trace::Catalog& catalog, const trace::Batch& batch) override {
    std::vector<std::string> starts;
    for (const trace::Site& site : batch.sites) {
      std::string& start = starts.emplace_back();
      for (const Cell& cell : describer_.describe(catalog, site)) {
        if (const auto* text = std::get_if<std::string>(&cell)) {
          start += csv_field(*text);
        } else if (const auto* number = std::get_if<std::int64_t>(&cell)) {
          start += std::to_string(*number);
        }
        start += ',';
      }
    }
    for_each_event(
        batch, [&](std::uint32_t site, trace::Status status, const TimeCells& times, double value) {
          out_ << starts[site];
          for (const std::int64_t time : times) {
            (time != trace::missing ? out_ << time : out_) << ",";
          }
          const bool shows_value = has_value(batch.sites[site]) && std::isfinite(value);
          (shows_value ? out_ << value : out_) << "," << trace::to_string(status) << "\n";
        });
  }

  void end_run(const trace::Catalog& catalog, analyze::RunFacts& /*facts*/) override {
    describer_.end_run(catalog);
  }
  void finish() override { out_.flush(); }

 private:
  Buffer out_;
  SiteDescriber describer_;
};

}  // namespace

std::unique_ptr<Exporter> csv_exporter(Output& output) {
  return std::make_unique<CsvExporter>(output);
}

}  // namespace kernlap::report
