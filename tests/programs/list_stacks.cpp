// Prints the stacks of a trace just as its file holds them: list_stacks TRACE.
//
// Each line is an event, in fields between tabs: its kind, name, thread, beginning, end, value,
// device, and whether it is blocked. Its frames follow, the innermost first, each as
// "FUNCTION|FILE|LINE|MODULE|OFFSET|IS_LIBRARY".
#include <cstdio>
#include <string>

#include "klap/reader.hpp"

namespace {

using namespace kernlap;

void print_event(const model::Catalog& catalog, const model::Site& site, const model::Span& span) {
  std::string line(model::to_string(site.kind));
  for (const std::string& field :
       {catalog.names[site.name], std::to_string(catalog.threads[site.thread].tid),
        std::to_string(span.begin_ns), std::to_string(span.end_ns), std::to_string(span.value),
        catalog.devices[site.device].name, std::to_string(site.flags & model::Site::blocked)}) {
    line.append("\t").append(field);
  }
  for (model::Id stack = site.stack; stack != 0; stack = catalog.stacks[stack].caller) {
    const model::Frame& frame = catalog.frames[catalog.stacks[stack].frame];
    line += '\t';
    for (const std::string& field :
         {catalog.names[frame.function], catalog.names[frame.file], std::to_string(frame.line),
          catalog.names[frame.module], std::to_string(frame.module_offset)}) {
      line.append(field).append("|");
    }
    line += frame.is_library ? '1' : '0';
  }
  std::puts(line.c_str());
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: list_stacks TRACE\n", stderr);
    return 2;
  }
  klap::TraceReader reader(argv[1]);
  for (model::Batch batch; reader.next(batch);) {
    for (const model::Command& command : batch.commands) {
      print_event(reader.catalog(), batch.sites[command.site],
                  {.begin_ns = command.call_begin_ns, .end_ns = command.call_end_ns});
    }
    for (const model::Span& span : batch.spans) {
      print_event(reader.catalog(), batch.sites[span.site], span);
    }
  }
}
