#include "export/event_columns.hpp"

#include <algorithm>

#include "analyze/places.hpp"
#include "base/text/escaping.hpp"
#include "base/text/units.hpp"
#include "model/attribute_keys.hpp"
#include "model/selection.hpp"
#include "model/work_size.hpp"

namespace kernlap::exports {
namespace {

Cell text_cell(std::string_view text) {
  return text.empty() ? Cell() : Cell(base::valid_utf8(text));
}

Cell number_if(bool is_known, auto number) {
  return is_known ? Cell(static_cast<std::int64_t>(number)) : Cell();
}

Cell attribute_cell(const model::AttributeSet& set, std::string_view key) {
  const auto found = std::ranges::find(set.attributes, key, &model::Attribute::key);
  return found != set.attributes.end() ? text_cell(found->value) : Cell();
}

}  // namespace

SiteCells SiteDescriber::describe(const model::Catalog& catalog, const model::Site& recorded) {
  const model::Site site = as_exported(recorded);
  const model::Thread& thread = catalog.threads[site.thread];
  const model::Id process = site.thread != 0 ? thread.process : catalog.queues[site.queue].process;
  const model::Run& run = catalog.runs[1];
  const model::Id enclosing =
      site.kind == model::Kind::range ? catalog.zones[site.zone].parent : site.zone;
  const analyze::Place place =
      analyze::place_of(catalog, analyze::call_site_frame(catalog, site.stack));
  return {
      text_cell(model::to_string(site.kind)),
      text_cell(catalog.names[site.name]),
      text_cell(catalog.backends[site.backend].name),
      text_cell(run.host),
      number_if(run.rank.has_value(), run.rank.value_or(0)),
      number_if(process != 0, catalog.processes[process].pid),
      number_if(thread.tid != 0, thread.tid),
      number_if(site.device != 0, device_id(catalog, site.device).value_or(0)),
      number_if(site.queue != 0, queue_id(site.queue)),
      text_cell(model::zone_path(catalog, enclosing)),
      text_cell(catalog.names[site.call]),
      number_if(site.bytes != 0, site.bytes),
      text_cell(site.direction != model::Direction::none ? model::to_string(site.direction) : ""),
      text_cell(model::format_global_size(site)),
      text_cell(model::format_local_size(site)),
      number_if(site.registers != 0, site.registers),
      number_if(site.registers != 0, site.shared_bytes),
      text_cell(place.function),
      text_cell(place.file),
      number_if(place.line != 0, place.line),
      text_cell(place.module),
      attribute_cell(catalog.attribute_sets[site.attributes], model::attribute_keys::shapes)};
}

void SiteDescriber::end_run(const model::Catalog& catalog) {
  for (model::Id device = 1; device < catalog.devices.end_id(); ++device) {
    device_id(catalog, device);
  }
  earlier_queues_ += catalog.queues.end_id() - 1;
}

}  // namespace kernlap::exports
