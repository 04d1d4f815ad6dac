// Reads traces for Python: as columns for kernlap.load, and as a summary for kernlap.summarize.
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <unordered_map>

#include "analyze/summary_builder.hpp"
#include "export/event_columns.hpp"
#include "import/trace_set.hpp"
#include "kernlap/error.hpp"
#include "module.hpp"
#include "report/summary_document.hpp"
#include "report/summary_formats.hpp"

namespace kernlap::python {
namespace {

namespace nb = nanobind;

/// Hands a vector's memory to NumPy.
template <class Number>
nb::object as_array(std::vector<Number>& numbers) {
  auto* owned = new std::vector<Number>(std::move(numbers));
  const nb::capsule owner(
      owned, [](void* vector) noexcept { delete static_cast<std::vector<Number>*>(vector); });
  return nb::cast(
      nb::ndarray<nb::numpy, Number, nb::ndim<1>>(owned->data(), {owned->size()}, owner));
}

bool has_value(const model::Site& site) {
  return site.kind == model::Kind::counter || (site.flags & model::Site::has_value) != 0;
}

class ColumnGatherer final : public model::RunVisitor {
 public:
  void begin_run(const model::Catalog& /*catalog*/, const model::RunFacts& /*facts*/) override {
    places_.clear();
  }

  void on_batch(const model::Catalog& catalog, const model::Batch& batch) override {
    std::vector<std::uint32_t> indices;
    for (const model::Site& site : batch.sites) {
      const auto [place, is_new] = places_.try_emplace(site, sites_.size());
      indices.push_back(place->second);
      if (is_new) {
        sites_.push_back(describer_.describe(catalog, site));
        site_has_value_.push_back(has_value(site) ? 1 : 0);
      }
    }
    exports::for_each_event(batch, [&](std::uint32_t site, model::Status status,
                                       const exports::TimeCells& times, double value) {
      site_.push_back(indices[site]);
      status_.push_back(static_cast<std::uint8_t>(status));
      for (std::size_t column = 0; column < times.size(); ++column) {
        times_[column].push_back(times[column]);
      }
      if (has_value(batch.sites[site])) {
        values_.push_back(value);
      }
    });
  }

  void end_run(const model::Catalog& catalog, model::RunFacts& facts) override {
    if (facts.totals) {
      throw Error(facts.path +
                  ": a trace made with --summary-only has no events; use kernlap.summarize");
    }
    complete_ = complete_ && facts.complete;
    describer_.end_run(catalog);
  }

  /// Guesses the whole from a part, so that the columns need not be moved as they grow.
  void expect(double share) {
    if (share > 0.02 && site_.size() + 200'000 > site_.capacity()) {
      const auto count =
          static_cast<std::size_t>(1.1 * static_cast<double>(site_.size()) / share) + 200'000;
      site_.reserve(count);
      std::ranges::for_each(times_, [&](auto& column) { column.reserve(count); });
    }
  }

  nb::tuple take() {
    nb::dict by_site;
    for (std::size_t column = 0; column < exports::site_columns.size(); ++column) {
      nb::list cells;
      for (const exports::SiteCells& site : sites_) {
        cells.append(nb::cast(site[column]));
      }
      by_site[exports::site_columns[column].name] =
          nb::make_tuple(exports::site_columns[column].is_text, cells);
    }
    nb::dict times;
    for (std::size_t column = 0; column < times_.size(); ++column) {
      times[exports::time_columns[column]] = as_array(times_[column]);
    }
    return nb::make_tuple(by_site, as_array(site_), as_array(status_), times,
                          nb::make_tuple(as_array(site_has_value_), as_array(values_)), complete_);
  }

 private:
  exports::SiteDescriber describer_;
  std::unordered_map<model::Site, std::uint32_t, model::SiteHash> places_;
  std::vector<exports::SiteCells> sites_;
  std::vector<std::uint8_t> site_has_value_;
  std::vector<std::uint32_t> site_;
  std::vector<std::uint8_t> status_;
  std::array<std::vector<std::int64_t>, exports::time_columns.size()> times_;
  std::vector<double> values_;  ///< of the events whose site has one
  bool complete_ = true;
};

}  // namespace

void add_events(nb::module_& module) {
  module.def("read_events", [](const std::vector<std::string>& paths) {
    ColumnGatherer gatherer;
    {
      const nb::gil_scoped_release release;
      imports::read_traces(paths, {}, gatherer, [&](double share) { gatherer.expect(share); });
    }
    return gatherer.take();
  });
  module.def(
      "summarize",
      [](const std::vector<std::string>& paths) {
        analyze::SummaryBuilder builder;
        imports::read_traces(paths, {}, builder);
        const analyze::TraceSummary summary = builder.finish();
        return std::vector{report::to_text(report::summary_document(summary)),
                           report::summary_json(summary)};
      },
      nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace kernlap::python
