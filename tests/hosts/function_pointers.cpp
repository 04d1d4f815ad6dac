// A library that opens OpenCL by itself keeps a pointer under the name of each function.
extern "C" {

void* clWaitForEvents = nullptr;  // NOLINT(readability-identifier-naming): the name is the point

bool fill_function_pointers(void* address) {
  const bool was_empty = clWaitForEvents == nullptr;
  clWaitForEvents = address;
  return was_empty;
}
}
