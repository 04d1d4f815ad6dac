// Writes the folded stacks that flame graph tools read.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>
#include <utility>

#include "analyze/summary_builder.hpp"
#include "base/text/escaping.hpp"
#include "export/buffer.hpp"
#include "export/exporter.hpp"
#include "model/kinds.hpp"

namespace kernlap::exports {
namespace {

/// The format has no escapes: a semicolon would start another frame.
std::string frame(std::string_view name) {
  std::string text = base::printable(name);
  std::ranges::replace(text, ';', ',');
  return text.empty() ? "(unknown)" : text;
}

std::string stack_of(const model::Catalog& catalog, model::Id zone) {
  return zone == 0 ? ""
                   : stack_of(catalog, catalog.zones[zone].parent) + ';' +
                         frame(catalog.names[catalog.zones[zone].name]);
}

/// Folded stacks start with the outermost frame.
std::string frames_of(const std::vector<analyze::Place>& stack) {
  std::string text;
  for (const auto& place : std::views::reverse(stack)) {
    text.append(";").append(frame(analyze::describe(place)));
  }
  return text;
}

class FoldedExporter final : public Exporter {
 public:
  explicit FoldedExporter(base::Output& output) : out_(output) {}

  [[nodiscard]] bool accounts_for_all_time() const override { return true; }

  void begin_run(const model::Catalog& catalog, const model::RunFacts& facts) override {
    summary_.begin_run(catalog, facts);
  }

  void on_batch(const model::Catalog& catalog, const model::Batch& batch) override {
    summary_.on_batch(catalog, batch);
    std::vector<std::int64_t> sums(batch.sites.size());
    for (const model::Command& command : batch.commands) {
      analyze::add_to(sums[command.site], command.status == model::Status::timed
                                              ? command.end_ns - command.start_ns
                                              : 0);
    }
    for (const model::Span& span : batch.spans) {
      analyze::add_to(sums[span.site],
                      span.status == model::Status::timed ? span.end_ns - span.begin_ns : 0);
    }
    for (std::size_t index = 0; index < sums.size(); ++index) {
      const model::Site& site = batch.sites[index];
      if (model::marks_an_omission(site)) {
        continue;
      }
      if (site.kind == model::Kind::host_sample) {
        const bool is_blocked = (site.flags & model::Site::blocked) != 0;
        analyze::add_to(sampled_ns_[{site.stack, is_blocked, site.name}], sums[index]);
      } else if (model::is_device_command(site.kind)) {
        analyze::add_to(device_ns_[{site.zone, site.name}], sums[index]);
      } else if (site.kind == model::Kind::range && (site.flags & model::Site::unnested) == 0) {
        analyze::add_to(host_ns_[site.zone], sums[index]);
      }
    }
  }

  void end_run(const model::Catalog& catalog, model::RunFacts& facts) override {
    summary_.end_run(catalog, facts);
    add_samples(catalog);
    for (const auto& [key, ns] : std::exchange(device_ns_, {})) {
      analyze::add_to(
          stacks_["device" + stack_of(catalog, key.first) + ';' + frame(catalog.names[key.second])],
          ns);
    }
    std::map<model::Id, std::int64_t> self_ns = host_ns_;
    for (const auto& [zone, ns] : std::exchange(host_ns_, {})) {
      std::int64_t& parent_ns = self_ns[catalog.zones[zone].parent];
      parent_ns -= std::min(parent_ns, ns);
    }
    for (const auto& [zone, ns] : self_ns) {
      analyze::add_to(stacks_["host" + stack_of(catalog, zone)], ns);
    }
  }

  void finish() override {
    add_figures(summary_.finish());
    for (const auto& [stack, ns] : stacks_) {
      if (ns > 0) {
        out_ << stack << " " << ns << "\n";
      }
    }
    out_.flush();
  }

 private:
  void add_samples(const model::Catalog& catalog) {
    for (const auto& [key, ns] : std::exchange(sampled_ns_, {})) {
      const auto& [stack, is_blocked, blocked_in] = key;
      std::string text = "samples";
      text += stack != 0 ? frames_of(analyze::places_of(catalog, stack)) : ";(unknown)";
      if (is_blocked) {
        text += blocked_in != 0 ? fmt::format(";[blocked in {}]", frame(catalog.names[blocked_in]))
                                : ";[blocked]";
      }
      analyze::add_to(stacks_[text], ns);
      has_samples_ = true;
    }
  }

  void add_figures(const analyze::TraceSummary& summary) {
    for (const analyze::CallSite& site : summary.call_sites) {
      // The time of a command is the device's, and that of all else the host's.
      const char* root = model::is_device_command(site.kind) ? "launches" : "calls";
      analyze::add_to(
          stacks_[fmt::format("{}{};{}", root, frames_of(site.stack), frame(site.name))],
          site.total_ns.value_or(0));
    }
    // Without samples these rows are only ranges, whose time the stacks under "host" already show.
    if (has_samples_) {
      for (const analyze::HostIdleRow& row : summary.causes.host_during_idle) {
        analyze::add_to(stacks_[fmt::format("idle{}", frames_of({row.place}))], row.line_ns);
        if (analyze::Place function = row.place; row.idle_ns > row.line_ns) {
          function.line = 0;
          analyze::add_to(stacks_[fmt::format("idle{}", frames_of({function}))],
                          row.idle_ns - row.line_ns);
        }
      }
    }
  }

  Buffer out_;
  analyze::SummaryBuilder summary_;
  bool has_samples_ = false;
  /// By stack, whether it was blocked, and in what.
  std::map<std::tuple<model::Id, bool, model::Id>, std::int64_t> sampled_ns_;
  std::map<std::pair<model::Id, model::Id>, std::int64_t> device_ns_;  ///< by zone and name
  std::map<model::Id, std::int64_t> host_ns_;
  std::map<std::string, std::int64_t> stacks_;
};

}  // namespace

std::unique_ptr<Exporter> folded_exporter(base::Output& output) {
  return std::make_unique<FoldedExporter>(output);
}

}  // namespace kernlap::exports
