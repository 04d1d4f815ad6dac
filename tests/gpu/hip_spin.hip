// The one kernel of the HIP steps. The counter of AMD's data-centre GPUs ticks every 10 ns. The steps
// do not rely on that, as they compare with the runtime's own events.
#include <hip/hip_runtime.h>

extern "C" __global__ void spin(unsigned long long ns) {
  const unsigned long long began = wall_clock64();
  while ((wall_clock64() - began) * 10 < ns) {
  }
}
