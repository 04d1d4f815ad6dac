#include "backends/cuda/check.hpp"

#include <fmt/core.h>

#include "backends/cuda/cupti_search.hpp"
#include "backends/cuda/driver.hpp"
#include "backends/cuda/names.hpp"
#include "backends/streams.hpp"

namespace kernlap::cuda {
namespace {

void check_cupti(backends::Diagnosis& diagnosis) {
  const cuda_agent::FoundCupti cupti = cuda_agent::find_cupti();
  if (cupti.version != 0) {
    diagnosis.good(fmt::format("CUPTI version {} at {}", cupti.version, cupti.path));
  } else if (cupti.major != 0) {
    diagnosis.good(fmt::format("the CUPTI of CUDA {} is at {}", cupti.major, cupti.path));
  }
  if (cupti.is_usable) {
    diagnosis.good(cupti.warning_code != nullptr ? cupti.warning : "kernlap knows its records");
  } else {
    diagnosis.bad(cupti.warning);
  }
}

}  // namespace

void check_installation(backends::Diagnosis& diagnosis) {
  if (!diagnosis.agents().has(backend_name)) {
    diagnosis.bad(
        "this kernlap was built without its CUDA agent: timers and markers work, but kernels are "
        "not captured");
  }
  // The devices come first, so that they are shown even if CUPTI crashes.
  diagnosis.begin_step("asking the CUDA driver for its devices");
  diagnosis.attempt([&] { backends::list_devices(diagnosis, cuda_driver()); });
  diagnosis.begin_step("loading CUPTI and asking for its version");
  check_cupti(diagnosis);
}

}  // namespace kernlap::cuda
