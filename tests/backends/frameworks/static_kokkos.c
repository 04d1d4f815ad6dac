// Finds its tool as a statically linked Kokkos 3.7 or later does, and runs one kernel.
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
  const char* older = getenv("KOKKOS_PROFILE_LIBRARY");
  const char* newer = getenv("KOKKOS_TOOLS_LIBS");
  if (older != NULL && newer != NULL && strcmp(older, newer) != 0) {
    abort();
  }
  void* tool = dlopen(strtok(strdup(newer != NULL ? newer : older), ";"), RTLD_NOW | RTLD_GLOBAL);
  void (*init)(int, uint64_t, uint32_t, void*) = dlsym(tool, "kokkosp_init_library");
  void (*begin)(const char*, uint32_t, uint64_t*) = dlsym(tool, "kokkosp_begin_parallel_for");
  void (*end)(uint64_t) = dlsym(tool, "kokkosp_end_parallel_for");
  void (*finalize)(void) = dlsym(tool, "kokkosp_finalize_library");
  uint64_t id = 0;
  if (init != NULL) {
    init(0, 20211015, 0, NULL);
  }
  begin("relax", 0, &id);
  end(id);
  finalize();
}
