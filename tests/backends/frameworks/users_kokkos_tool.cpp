// A Kokkos tool of the user's, which prints what it has seen. Like many, it relies on the fences
// that Kokkos makes by default, and on getting its own ids back, and one of its callbacks calls
// another.
#include <cstdint>
#include <cstdio>

namespace {

int begun = 0;
int ended = 0;
int allocations = 0;

}  // namespace

extern "C" {

void kokkosp_begin_parallel_for(const char* /*label*/, std::uint32_t /*device*/,
                                std::uint64_t* id) {
  *id = 1000 + ++begun;
}

[[gnu::noinline]] void kokkosp_end_parallel_for(std::uint64_t id) {
  ended += id == 1000U + begun ? 1 : 0;
}

void kokkosp_begin_parallel_scan(const char* label, std::uint32_t device, std::uint64_t* id) {
  kokkosp_begin_parallel_for(label, device, id);
}

void kokkosp_end_parallel_scan(std::uint64_t id) {
  kokkosp_end_parallel_for(id);
}

void kokkosp_allocate_data() {
  ++allocations;
}

void kokkosp_finalize_library() {
  std::printf("the tool saw %d begin, %d end, %d allocations\n", begun, ended, allocations);
}
}
