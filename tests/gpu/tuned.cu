// A kernel for `kernlap bench`, with a fault for each value of FAULT but 0.
#include <cuda_fp16.h>

#if FAULT == 1
#error "planted: this variant does not build"
#endif

using Real = float;

extern "C" __global__ void __launch_bounds__(512)
    saxpy(int n, Real a, const Real* __restrict__ x, const __half* bias, Real* y) {
  extern __shared__ Real staged[];
  for (int step = 0; step < WPT; ++step) {
    const int at = (blockIdx.x * WPT + step) * blockDim.x + threadIdx.x;
    if (at >= n || (FAULT == 2 && step == 1)) {  // a wrong result
      return;
    }
    staged[threadIdx.x] = a * x[at];
    y[FAULT == 3 ? at + (1LL << 40) : at] += staged[threadIdx.x] + __half2float(bias[0]);
  }
  while (FAULT == 4 && *static_cast<volatile Real*>(y) >= 0) {  // a hang
  }
}
