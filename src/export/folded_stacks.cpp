// Writes the folded stacks that flame graph tools read.
#include <algorithm>
#include <map>
#include <utility>

#include "analyze/totals/distribution.hpp"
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

class FoldedExporter final : public Exporter {
 public:
  explicit FoldedExporter(base::Output& output) : out_(output) {}

  void begin_run(const model::Catalog& /*catalog*/, const model::RunFacts& /*facts*/) override {}

  void on_batch(const model::Catalog& /*catalog*/, const model::Batch& batch) override {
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
      if (model::is_device_command(site.kind)) {
        analyze::add_to(device_ns_[{site.zone, site.name}], sums[index]);
      } else if (site.kind == model::Kind::range && (site.flags & model::Site::unnested) == 0) {
        analyze::add_to(host_ns_[site.zone], sums[index]);
      }
    }
  }

  void end_run(const model::Catalog& catalog, model::RunFacts& /*facts*/) override {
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
    for (const auto& [stack, ns] : stacks_) {
      if (ns > 0) {
        out_ << stack << " " << ns << "\n";
      }
    }
    out_.flush();
  }

 private:
  Buffer out_;
  std::map<std::pair<model::Id, model::Id>, std::int64_t> device_ns_;  ///< by zone and name
  std::map<model::Id, std::int64_t> host_ns_;
  std::map<std::string, std::int64_t> stacks_;
};

}  // namespace

std::unique_ptr<Exporter> folded_exporter(base::Output& output) {
  return std::make_unique<FoldedExporter>(output);
}

}  // namespace kernlap::exports
