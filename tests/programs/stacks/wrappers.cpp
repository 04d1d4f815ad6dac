// Launches through the C++ bindings and the standard library, and then throws past that launch.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include "device.h"

#include <CL/opencl.hpp>

namespace solver {

template <class Number>
struct Grid {
  NOT_INLINED Number relax(const cl::CommandQueue& on, const cl::Kernel& what) const {
    errors = on.enqueueNDRangeKernel(what, cl::NullRange, cl::NDRange(1));  // AT wrapped
    throw Number{7};
  }
};

}  // namespace solver

int main() {
  set_up();
  try {
    solver::Grid<int>().relax(cl::CommandQueue(queue, true), cl::Kernel(kernel, true));
  } catch (const int number) {
    clFinish(queue);
    return number;
  }
}
