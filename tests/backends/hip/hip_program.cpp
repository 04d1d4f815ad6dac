// A small HIP program, which registers and launches a kernel as the compiler's code would. It
// prints what each call returns, and runs alike on the stand-in and on a real runtime with no
// device.
#include <array>

#include "opened_hip.hpp"

namespace {

using opened_hip::call;
using opened_hip::Dim3;

void stub_of_scale() {}

void register_kernel() {
  static const std::array<char, 64> bundle{"__CLANG_OFFLOAD_BUNDLE__"};
  static const struct {
    unsigned magic = 0x48495046;
    unsigned version = 1;
    const void* binary = bundle.data();
    const void* unused = nullptr;
  } fat_binary;
  void* module = call<void*>("__hipRegisterFatBinary", &fat_binary);
  const char* symbol = "_Z5scalePfi";
  call<void>("__hipRegisterFunction", module, stub_of_scale, symbol, symbol, -1, nullptr, nullptr,
             nullptr, nullptr, nullptr);
}

void print(int status) {
  std::printf("%d %d\n", status, call("hipGetLastError"));
}

}  // namespace

int main() {
  register_kernel();
  int count = 0;
  print(call("hipGetDeviceCount", &count));
  void* memory = nullptr;
  std::array<char, 4096> host{};
  print(call("hipMalloc", &memory, host.size()));
  print(call("hipMemcpy", memory, host.data(), host.size(), 1));
  std::uint64_t ns = 20'000;
  void* argument = &ns;
  const auto launch = reinterpret_cast<int (*)(void (*)(), Dim3, Dim3, void**, std::size_t, void*)>(
      dlsym(dlopen("libamdhip64.so.7", RTLD_NOW), "hipLaunchKernel"));
  for (int round = 0; round < 5; ++round) {
    print(launch(stub_of_scale, {4, 2, 1}, {64, 1, 3}, &argument, 0, nullptr));  // the call site
  }
  print(opened_hip::launch(nullptr, ns));
  print(call("hipDeviceSynchronize"));
  print(call("hipFree", memory));
}
