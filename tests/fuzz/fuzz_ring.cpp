// Reads any bytes as a process's definitions and ring. What comes out must be a valid batch.
#include <algorithm>

#include "collect/ring_decoder.hpp"
#include "klap/batch_codec.hpp"

namespace {

using namespace kernlap;

class Validator final : public model::Sink {
  void on_batch(const model::Catalog& /*catalog*/, const model::Batch& batch) override {
    klap::BatchCodec codec;
    model::Batch copy;
    klap::Omissions omissions;
    klap::BatchCodec().decode(codec.encode(batch).bytes(), copy, omissions);  // throws if it is not
  }
  void on_progress(const model::Catalog& /*catalog*/,
                   const model::Progress& /*progress*/) override {}
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) {
    return 0;
  }
  const std::span input = std::as_bytes(std::span(data + 1, size - 1));
  const std::size_t log_bytes = std::min<std::size_t>(data[0] * 8, input.size());
  Validator validator;
  collect::Assembler assembler({}, {}, base::TickSource::monotonic, validator);
  collect::RecordingWindow window(-model::time_limit_ns, model::time_limit_ns);
  static record::Control control{};
  window.update(control, assembler.ticks);
  collect::ProcessState process(assembler, window, {});
  collect::RingDecoder decoder(process, 1);
  process.definitions.read(input.first(log_bytes));
  decoder.look_ahead(input.subspan(log_bytes));
  decoder.decode(input.subspan(log_bytes));
  decoder.end_thread();
  process.work.end_pass();
  process.work.finish();
  process.ranges.finish();
  assembler.send_batch(true);
  assembler.send_progress();
  return 0;
}
