/* Many threads launch a kernel each, and only one of them lives at a time. */
#include "device.h"

#include <pthread.h>

static void* launch_once(void* unused) {
  LAUNCH();
  return unused;
}

int main(void) {
  set_up();
  for (int count = 0; count < 400; ++count) {
    pthread_t thread;
    pthread_create(&thread, 0, launch_once, 0);
    pthread_join(thread, 0);
  }
  return clFinish(queue);
}
