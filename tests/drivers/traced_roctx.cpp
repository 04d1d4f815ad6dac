// A stand-in for libroctx64, which only passes each annotation to the tool's hook.
#include <atomic>
#include <cstdint>

namespace {

std::atomic<int (*)(std::uint32_t, std::uint32_t, void*)> roctx_hook = nullptr;
std::atomic<std::uint64_t> started_ranges = 0;

void annotate(std::uint32_t operation, const char* message, std::uint64_t range = 0) {
  struct {
    const char* message;
    std::uint64_t range;
  } data{message, range};
  if (const auto tool = roctx_hook.load()) {
    tool(6, operation, &data);
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
// clang-format off
void roctxRegisterTracerCallback(int (*tool)(std::uint32_t, std::uint32_t, void*)) { roctx_hook = tool; }
void roctxMarkA(const char* message) { annotate(0, message); }
void roctxRangePushA(const char* message) { annotate(1, message); }
void roctxRangePop() { annotate(2, nullptr); }
void roctxRangeStop(std::uint64_t range) { annotate(4, nullptr, range); }
// clang-format on

std::uint64_t roctxRangeStartA(const char* message) {
  const std::uint64_t range = ++started_ranges;
  annotate(3, message, range);
  return range;
}
}
// NOLINTEND(readability-identifier-naming)
