// Prints what waited for what in a trace: list_dependencies TRACE.
//
// Each line is "KIND WAITER AWAITED". A command or a wait goes by its name. A marker or a barrier
// has none, so they are numbered in the order in which they occur: point1, point2. A wait for a
// whole queue is "queue WAIT NUMBER".
#include <cstdio>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "klap/reader.hpp"

int main(int argc, char** argv) {
  using namespace kernlap;
  if (argc != 2) {
    std::fputs("usage: list_dependencies TRACE\n", stderr);
    return 2;
  }
  klap::TraceReader reader(argv[1]);
  const model::Catalog& catalog = reader.catalog();
  std::map<std::tuple<model::Id, model::BackendId, model::CallId>, std::string> names;
  std::vector<model::Dependency> dependencies;
  const auto note_name = [&](const model::Site& site, model::CallId id) {
    names[{catalog.threads[site.thread].process, site.backend, id}] = catalog.names[site.name];
  };
  for (model::Batch batch; reader.next(batch);) {
    for (const model::Command& command : batch.commands) {
      note_name(batch.sites[command.site], command.id);
    }
    for (const model::Span& span : batch.spans) {
      const model::Site& site = batch.sites[span.site];
      note_name(site, span.id);
      if (site.kind == model::Kind::wait && site.queue != 0) {
        std::printf("queue %s %s\n", catalog.names[site.name].c_str(),
                    std::to_string(catalog.queues[site.queue].number).c_str());
      }
    }
    dependencies.insert(dependencies.end(), batch.dependencies.begin(), batch.dependencies.end());
  }

  int points = 0;
  for (const model::Dependency& dependency : dependencies) {
    std::string line(model::to_string(dependency.kind));
    for (const model::CallId id : {dependency.waiter, dependency.awaited}) {
      std::string& name = names[{dependency.process, dependency.backend, id}];
      if (name.empty()) {
        name = "point" + std::to_string(++points);
      }
      line += ' ' + name;
    }
    std::puts(line.c_str());
  }
}
