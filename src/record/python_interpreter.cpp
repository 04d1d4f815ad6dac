#include "record/python_interpreter.hpp"

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <string_view>

namespace kernlap::record {
namespace {

constinit std::atomic<const PythonInterpreter*> found_interpreter = nullptr;

PythonInterpreter describe_interpreter(void* handle) {
  // Its text begins as "3.12.4".
  const auto version = reinterpret_cast<const char* (*)()>(dlsym(handle, "Py_GetVersion"));
  if (version == nullptr || !std::string_view(version()).starts_with("3.") ||
      dlsym(handle, base::python_free_threading_symbol) != nullptr) {
    return {};
  }
  return {base::python_layout(std::atoi(version() + 2)),
          reinterpret_cast<std::uint64_t>(dlsym(handle, "PyCode_Type")),
          reinterpret_cast<int (*)()>(dlsym(handle, "Py_IsInitialized")),
          reinterpret_cast<void* (*)()>(dlsym(handle, "PyGILState_GetThisThreadState"))};
}

}  // namespace

void look_for_python(const char* library) {
  if (found_interpreter != nullptr) {
    return;
  }
  // The handle is never closed, so the interpreter's functions stay where they are.
  void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  const PythonInterpreter python =
      handle != nullptr ? describe_interpreter(handle) : PythonInterpreter{};
  dlerror();  // the program must not find a failure that is not its own
  if (python.layout != nullptr && python.code_type != 0 && python.is_initialized != nullptr &&
      python.state_of_this_thread != nullptr) {
    found_interpreter = new PythonInterpreter(python);
  }
}

const PythonInterpreter* python_interpreter() {
  return found_interpreter.load(std::memory_order_acquire);
}

}  // namespace kernlap::record
