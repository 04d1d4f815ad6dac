#include "report/timeline/page_reading.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <vector>

#include "report/timeline/exhibits.hpp"
#include "report/timeline/flame_graph.hpp"
#include "report/timeline/gatherer.hpp"
#include "report/timeline/timeline_json.hpp"

namespace kernlap::report::timeline {
namespace {

using Exhibits = std::vector<std::optional<View>>;

constexpr Budget first_budget;
/// With the flame graph and the rest, a page then stays under 10 MB.
constexpr std::size_t max_timeline_bytes = 6'500'000;

class FirstReading final : public model::RunVisitor {
 public:
  FirstReading(Gatherer& gatherer, FlameGraph& flame) : gatherer_(gatherer), flame_(flame) {}

  [[nodiscard]] bool accounts_for_all_time() const override { return true; }
  void begin_run(const model::Catalog& catalog, const model::RunFacts& facts) override {
    gatherer_.begin_run(catalog, facts);
  }
  void on_batch(const model::Catalog& catalog, const model::Batch& batch) override {
    gatherer_.on_batch(catalog, batch);
    flame_.on_batch(batch);
  }
  void end_run(const model::Catalog& catalog, model::RunFacts& facts) override {
    gatherer_.end_run(catalog, facts);
    flame_.end_run(catalog);
  }

 private:
  Gatherer& gatherer_;
  FlameGraph& flame_;
};

/// A window for each finding, and a last one for the run's usual work. They start larger than is
/// likely to fit, because a window can only shrink.
std::vector<Stretch> plan_windows(const Picture& picture, Exhibits views, double share_of_slices) {
  views.push_back(usual_work(picture));
  const std::int64_t usual_reach_ns = std::llround(std::min(share_of_slices, 1.0) *
                                                   static_cast<double>(picture.extent.length_ns()));
  std::vector<Stretch> windows;
  for (const std::optional<View>& view : views) {
    const std::int64_t middle_ns = view ? middle_of(view->time) : 0;
    const std::int64_t reach_ns = view ? std::max(usual_reach_ns, view->time.length_ns()) : 0;
    windows.push_back({middle_ns - reach_ns, middle_ns + reach_ns});
  }
  return windows;
}

/// A view that had only bundles to go by gets an event to select, now that its window has them all.
void sharpen(Exhibits& exhibits, const analyze::TraceSummary& summary, const Picture& picture) {
  for (std::size_t index = 0; index < exhibits.size(); ++index) {
    std::optional<View>& view = exhibits[index];
    if (!view || view->selected || index >= picture.events.windows.size()) {
      continue;
    }
    const Stretch window = picture.events.windows[index];
    const std::optional<View> sharper =
        exhibit_of(summary.findings[index], summary, picture, window);
    const bool is_about_whole_run = 2 * view->time.length_ns() > picture.extent.length_ns();
    if (sharper && sharper->selected && !is_about_whole_run) {
      view = sharper;
    }
  }
}

/// In the page, each '<' becomes an escape of six characters.
std::size_t bytes_in_page(const std::string& json) {
  return json.size() + (5 * std::ranges::count(json, '<'));
}

}  // namespace

PageReading read_for_page(const PageSource& source) {
  auto gatherer = std::make_unique<Gatherer>(source.grouping, SliceStore(first_budget));
  gatherer->list_steps();
  FlameGraph flame;
  FirstReading first(*gatherer, flame);
  source.read(first);
  PageReading page{.summary = gatherer->take_summary()};
  const analyze::TraceSummary& summary = page.summary;
  page.views.flame = flame.json(summary);
  const auto slices = static_cast<double>(gatherer->store().slices_seen());
  if (slices == 0 || summary.split.wall_ns() == 0) {
    return page;
  }

  Exhibits exhibits;
  std::vector<Stretch> windows;
  {
    const Picture picture = gatherer->picture(summary);
    for (const analyze::Finding& finding : summary.findings) {
      exhibits.push_back(exhibit_of(finding, summary, picture, picture.extent));
    }
    if (picture.events.bundles.empty()) {
      page.views.timeline = timeline_json(picture, summary, exhibits);
      if (bytes_in_page(page.views.timeline) <= max_timeline_bytes) {
        return page;
      }
    }
    windows =
        plan_windows(picture, exhibits, static_cast<double>(first_budget.window_slices) / slices);
  }
  if (source.can_read_again) {
    gatherer = std::make_unique<Gatherer>(source.grouping, SliceStore(first_budget, windows));
    source.read(*gatherer);
  }
  do {
    const Picture picture = gatherer->picture(summary);
    Exhibits views = exhibits;
    sharpen(views, summary, picture);
    page.views.timeline = timeline_json(picture, summary, views);
  } while (bytes_in_page(page.views.timeline) > max_timeline_bytes && gatherer->store().shrink());
  return page;
}

}  // namespace kernlap::report::timeline
