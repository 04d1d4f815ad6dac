/* A program that marks its parts with NVTX. It needs no GPU, and knows nothing of kernlap. */
#include <nvtx3/nvToolsExt.h>
#include <threads.h>

static void work(const char* name, long milliseconds) {
  const struct timespec time = {.tv_nsec = milliseconds * 1000000};
  nvtxRangePushA(name);
  thrd_sleep(&time, NULL);
  nvtxRangePop();
}

int main(void) {
  for (int step = 0; step < 5; ++step) {
    nvtxRangePushA("step");
    work("load", 3);
    work("solve", 10);
    nvtxRangePop();
  }
  return 0;
}
