// Times the calls that may take long but concern no memory. Those that a program makes several
// times for each launch, such as clSetKernelArg, take less time than recording them would.
#include "backends/opencl/agent/api_calls.hpp"

#include "backends/opencl/agent/enqueue.hpp"

namespace kernlap::opencl_agent {
namespace {

/// Puts a hook around an entry of the table, which may be another hook or empty.
template <auto Entry, Text Name>
void time_calls_of(cl_icd_dispatch& table) {
  static const auto inner = table.*Entry != nullptr ? table.*Entry : next.*Entry;
  static const record::Id operation = record::define_api_call(backend, Name.characters);
  table.*Entry = [](auto... arguments) {
    const Ticks begin = begin_api_call();
    const auto result = inner(arguments...);
    record_api_call(operation, begin, record::now(), is_failure(result));
    return result;
  };
}

}  // namespace

void install_api_call_hooks(cl_icd_dispatch& table) {
#define KERNLAP_TIME(call) time_calls_of<&cl_icd_dispatch::call, #call>(table)
  KERNLAP_TIME(clCreateCommandQueue);
  KERNLAP_TIME(clCreateCommandQueueWithProperties);
  KERNLAP_TIME(clCreateContext);
  KERNLAP_TIME(clCreateContextFromType);
  KERNLAP_TIME(clCreateKernel);
  KERNLAP_TIME(clCreateKernelsInProgram);
  KERNLAP_TIME(clCreateProgramWithBinary);
  KERNLAP_TIME(clCreateProgramWithIL);
  KERNLAP_TIME(clCreateProgramWithSource);
  KERNLAP_TIME(clFlush);
  KERNLAP_TIME(clReleaseCommandQueue);
  KERNLAP_TIME(clReleaseContext);
  KERNLAP_TIME(clReleaseProgram);
#undef KERNLAP_TIME
}

}  // namespace kernlap::opencl_agent
