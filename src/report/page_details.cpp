#include "report/page_details.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "report/cause_tables.hpp"
#include "report/cells.hpp"
#include "report/document_json.hpp"
#include "report/table_limits.hpp"

namespace kernlap::report {
namespace {

using analyze::CallSite;
using analyze::Place;
using analyze::Row;
using analyze::TraceSummary;

/// Up to 40 bars of equal width on a logarithmic axis.
Json histogram_json(const analyze::Distribution& time) {
  const double least = std::log(static_cast<double>(time.least_ns) + 1);
  const double span = std::log(static_cast<double>(time.most_ns) + 1) - least;
  // A bar narrower than two of the distribution's bins would show the bins' own pattern.
  const auto bars = static_cast<std::size_t>(std::clamp(span * 32, 1.0, 40.0));
  std::vector<std::uint64_t> counts(bars);
  for (const analyze::Distribution::Bin& bin : time.histogram()) {
    const double share = span > 0 ? (std::log(static_cast<double>(bin.ns) + 1) - least) / span : 0;
    counts[std::min(bars - 1, static_cast<std::size_t>(share * static_cast<double>(bars)))] +=
        bin.count;
  }
  return {{"min_ns", time.least_ns}, {"max_ns", time.most_ns}, {"counts", counts}};
}

Json trend_json(const std::vector<analyze::TrendSlice>& trend) {
  using analyze::TrendSlice;
  return {{"counts", list_of(trend, [](const TrendSlice& slice) { return slice.count; })},
          {"mean_ns", list_of(trend,
                              [](const TrendSlice& slice) {
                                return slice.total_ns / static_cast<std::int64_t>(slice.count);
                              })},
          {"min_ns", list_of(trend, [](const TrendSlice& slice) { return slice.least_ns; })}};
}

std::string describe_launches(const Row& kernel) {
  const analyze::EventTotals& totals = kernel.totals;
  std::string text =
      fmt::format("{}, {} timed", base::counted(totals.count(), "launch", "launches"),
                  base::format_count(totals.duration.count));
  text += kernel.runs > 1 ? fmt::format(", in {} traces together.", kernel.runs) : ".";
  if (totals.duration.count != 0) {
    text += fmt::format(" The first took {}.", base::format_time(totals.first_ns));
  }
  if (totals.registers != 0) {
    text += fmt::format(" It uses {} a thread and {} of shared memory.",
                        base::counted(totals.registers, "register", "registers"),
                        base::format_bytes(totals.shared_bytes));
  }
  if (const std::optional<double> occupancy = totals.occupancy.mean()) {
    text += fmt::format(" Its occupancy is {:.0f}%.", 100 * *occupancy);
  }
  if (totals.occupancy.small_grids != 0) {
    text += fmt::format(" {} too small to fill the device.",
                        base::counted(totals.occupancy.small_grids, "grid is", "grids are"));
  }
  return text;
}

Cell mean_cell(std::int64_t total_ns, std::uint64_t count) {
  return time_cell(static_cast<double>(total_ns) / static_cast<double>(count));
}

void add_kernel_stages(Document& document, const analyze::EventTotals& totals) {
  Table table{.header = {"stage", "total", "mean"}, .topic = "stages"};
  for (std::size_t index = 0; index < totals.stages.size(); ++index) {
    if (const analyze::StageTotals& stage = totals.stages.at(index); stage.count != 0) {
      table.rows.push_back({analyze::stage_names.at(index), time_cell(stage.total_ns),
                            mean_cell(stage.total_ns, stage.count)});
    }
  }
  add_table(document, std::move(table));
}

void add_kernel_sizes(Document& document, const analyze::EventTotals& totals) {
  Table table{.header = {"work size / group", "count", "total", "mean"}, .topic = "sizes"};
  for (const analyze::SizeTotals& size : totals.sizes) {
    const model::Site& site = size.site;
    std::string label =
        fmt::to_string(fmt::join(std::span(site.global).first(site.dimensions), "×"));
    if (site.local[0] != 0) {
      label += fmt::format(" / {}", fmt::join(std::span(site.local).first(site.dimensions), "×"));
    }
    table.rows.push_back({label, count_cell(size.count), time_cell(size.total_ns),
                          mean_cell(size.total_ns, size.count)});
  }
  add_table(document, std::move(table));
}

/// `sites` are the kernel's, the longest first. Several may share a place.
void add_kernel_sites(Document& document, std::span<const CallSite* const> sites) {
  constexpr std::size_t most_sites = 8;
  std::vector<CallSite> places;
  for (const CallSite* site : sites) {
    auto known = std::ranges::find(places, site->place, &CallSite::place);
    if (known == places.end()) {
      if (places.size() == most_sites) {
        continue;
      }
      known = places.insert(known, CallSite{.place = site->place});
    }
    known->count += site->count;
    known->is_estimated = known->is_estimated || site->is_estimated;
    if (site->total_ns) {
      known->total_ns = known->total_ns.value_or(0);
      analyze::add_to(*known->total_ns, *site->total_ns);
    }
  }
  Table table{.header = {"call site", "count", "total"}, .topic = "kernel_sites"};
  for (const CallSite& site : places) {
    table.rows.push_back({analyze::describe(site.place), count_cell(site.count, site.is_estimated),
                          time_cell(site.total_ns)});
  }
  add_table(document, std::move(table));
}

Json one_kernel_json(const Row& kernel, std::span<const CallSite* const> sites) {
  Document document{Paragraph{describe_launches(kernel)}};
  if (kernel.program && !kernel.program->options.empty()) {
    document.emplace_back(Paragraph{kernel.program->options, "Build options:"});
  }
  add_kernel_sites(document, sites);
  add_kernel_stages(document, kernel.totals);
  add_kernel_sizes(document, kernel.totals);
  Json json{{"blocks", document_json(document)}, {"runs", kernel.runs}};
  if (kernel.totals.duration.count != 0) {
    json["histogram"] = histogram_json(kernel.totals.duration);
    json["trend"] = trend_json(kernel.totals.trend);
  }
  return json;
}

/// Each frame is its function, where it is, and whether it belongs to a library.
Json stack_json(std::span<const Place> stack) {
  constexpr std::size_t most_frames = 64;
  return list_of(stack.first(std::min(stack.size(), most_frames)), [](const Place& frame) {
    const std::string& file = frame.file.empty() ? frame.module : frame.file;
    return Json::array({page_text(analyze::function_label(frame)),
                        page_text(frame.line != 0 ? fmt::format("{}:{}", file, frame.line) : file),
                        frame.is_library});
  });
}

/// The longest call site at a finding's place, or else of its kernel. Null if there is none.
const CallSite* call_site_of(const TraceSummary& summary, const analyze::Finding& finding) {
  const auto found = std::ranges::find_if(summary.call_sites, [&](const CallSite& site) {
    return finding.place ? site.place == *finding.place
                         : site.kind == model::Kind::kernel && site.name == finding.kernel;
  });
  return found != summary.call_sites.end() ? &*found : nullptr;
}

/// A place that calls no API has no call site, but the samples may know its callers.
std::vector<Place> sampled_stack_of(const TraceSummary& summary, const Place& place) {
  std::vector<Place> stack{place};
  for (const std::vector<analyze::Culprit>& culprits : summary.causes.culprits.values) {
    const auto culprit = std::ranges::find(culprits, place, &analyze::Culprit::place);
    if (culprit != culprits.end() && stack.size() == 1) {
      stack.insert(stack.end(), culprit->callers.begin(), culprit->callers.end());
    }
  }
  return stack;
}

void add_finding_place(Json& json, const TraceSummary& summary, const analyze::Finding& finding) {
  const CallSite* site = call_site_of(summary, finding);
  const std::optional<Place> place = site != nullptr ? site->place : finding.place;
  if (!place || *place == Place{}) {
    return;
  }
  if (site == nullptr && place->file.empty() && place->module.empty()) {
    json["range"] = page_text(place->function);
    return;
  }
  json["site"] = page_text(analyze::describe(*place));
  json["stack"] = stack_json(site != nullptr ? site->stack : sampled_stack_of(summary, *place));
}

}  // namespace

Json kernel_details_json(const TraceSummary& summary, std::size_t most_bytes) {
  std::map<std::string_view, std::vector<const CallSite*>> sites;
  for (const CallSite& site : summary.call_sites) {
    if (site.kind == model::Kind::kernel && site.place != Place{}) {
      sites[site.name].push_back(&site);
    }
  }
  Json list = Json::array();
  std::size_t bytes = 0;
  for (const Row& kernel : summary.kernels) {
    Json details = one_kernel_json(kernel, sites[kernel.name]);
    bytes += bytes_in_page(details);
    if (bytes > most_bytes) {
      break;
    }
    list.push_back(std::move(details));
  }
  return list;
}

Json site_stacks_json(const TraceSummary& summary, const Document& document,
                      std::size_t most_bytes) {
  Json stacks = Json::object();
  std::size_t bytes = 0;
  for (const auto& block : document) {
    const auto* table = std::get_if<Table>(&block);
    if (table == nullptr || table->topic != "call_sites") {
      continue;
    }
    for (const std::vector<Cell>& row : table->rows) {
      const std::size_t index = row.front().subject.value();
      Json stack = stack_json(summary.call_sites[index].stack);
      bytes += bytes_in_page(stack);
      if (bytes > most_bytes) {
        return stacks;
      }
      stacks[std::to_string(index)] = std::move(stack);
    }
  }
  return stacks;
}

Json finding_details_json(const TraceSummary& summary) {
  return list_of(summary.findings, [&](const analyze::Finding& finding) {
    Json json{{"code", finding.code},
              {"evidence", page_text(finding.evidence)},
              {"advice", finding.advice},
              {"gain", describe_gain(finding)},
              {"kernel", page_text(finding.kernel)}};
    add_finding_place(json, summary, finding);
    return json;
  });
}

}  // namespace kernlap::report
