// Writes a line of CSV for each event.
#include <cmath>
#include <span>

#include "base/text/escaping.hpp"
#include "export/buffer.hpp"
#include "export/event_columns.hpp"
#include "export/exporter.hpp"
#include "export/site_cache.hpp"

namespace kernlap::exports {
namespace {

/// The parts of a line that all events of a site share.
struct SharedCells {
  std::string start;
  std::string end;
};

std::string csv_cell(const Cell& cell) {
  if (const auto* text = std::get_if<std::string>(&cell)) {
    return base::csv_field(*text);
  }
  const auto* number = std::get_if<std::int64_t>(&cell);
  return number != nullptr ? std::to_string(*number) : "";
}

class CsvExporter final : public Exporter {
 public:
  explicit CsvExporter(base::Output& output) : out_(output) {
    for (const Column& column : std::span(site_columns).first(leading_site_columns)) {
      out_ << column.name << ",";
    }
    for (const char* column : time_columns) {
      out_ << column << ",";
    }
    out_ << "value,status";
    for (const Column& column : std::span(site_columns).subspan(leading_site_columns)) {
      out_ << "," << column.name;
    }
    out_ << "\n";
  }

  void begin_run(const model::Catalog& /*catalog*/, const model::RunFacts& /*facts*/) override {}

  void on_batch(const model::Catalog& catalog, const model::Batch& batch) override {
    if (shared_.is_full()) {
      shared_.clear();
    }
    std::vector<const SharedCells*> shared;
    shared.reserve(batch.sites.size());
    for (const model::Site& site : batch.sites) {
      shared.push_back(&shared_.get(site, [&] { return shared_cells_of(catalog, site); }));
    }
    for_each_event(
        batch, [&](std::uint32_t site, model::Status status, const TimeCells& times, double value) {
          out_ << shared[site]->start;
          for (const std::int64_t time : times) {
            if (time != model::missing) {
              out_ << time;
            }
            out_ << ",";
          }
          if (has_value(batch.sites[site]) && std::isfinite(value)) {
            out_ << value;
          }
          out_ << "," << model::to_string(status) << shared[site]->end;
        });
  }

  void end_run(const model::Catalog& catalog, model::RunFacts& /*facts*/) override {
    describer_.end_run(catalog);
    shared_.clear();
  }
  void finish() override { out_.flush(); }

 private:
  SharedCells shared_cells_of(const model::Catalog& catalog, const model::Site& site) {
    const SiteCells cells = describer_.describe(catalog, site);
    SharedCells shared;
    for (const Cell& cell : std::span(cells).first(leading_site_columns)) {
      shared.start.append(csv_cell(cell)).append(",");
    }
    for (const Cell& cell : std::span(cells).subspan(leading_site_columns)) {
      shared.end.append(",").append(csv_cell(cell));
    }
    shared.end += '\n';
    shared_.add_bytes(shared.start.capacity() + shared.end.capacity());
    return shared;
  }

  Buffer out_;
  SiteDescriber describer_;
  SiteCache<SharedCells> shared_;
};

}  // namespace

std::unique_ptr<Exporter> csv_exporter(base::Output& output) {
  return std::make_unique<CsvExporter>(output);
}

}  // namespace kernlap::exports
