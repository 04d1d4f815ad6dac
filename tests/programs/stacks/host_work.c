/* Spends a known time in each way in which a host can keep a device waiting. */
#include "device.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static const long phase_ns = 150000000;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static long cpu_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

NOT_INLINED static void compute(void) {
  for (const long end_ns = cpu_ns() + phase_ns; cpu_ns() < end_ns;) {
    /* clang-format off */
    for (int step = 0; step < 200000; ++step) { errors += 0; } /* AT compute */
    /* clang-format on */
  }
}

/* Puts more on the stack than the kernel copies for a sample. */
NOT_INLINED static void descend(int levels) {
  volatile char room[1024];
  room[0] = 0;
  if (levels == 0) {
    compute();
  } else {
    descend(levels - 1);
  }
  errors += room[0];
}

NOT_INLINED static void rest(void) {
  /* A signal would end the sleep early, with an error. */
  errors += nanosleep(&(struct timespec){.tv_nsec = phase_ns}, 0); /* AT rest */
}

NOT_INLINED static void load(void) {
  static char bytes[32 << 20];
  const int file = open("/dev/zero", O_RDONLY);
  for (const long end_ns = cpu_ns() + phase_ns; cpu_ns() < end_ns;) {
    errors += read(file, bytes, sizeof bytes) < 0; /* AT load */
  }
}

NOT_INLINED static void* wait_for_lock(void* nothing) {
  LAUNCH();
  errors += pthread_mutex_lock(&mutex); /* AT lock */
  LAUNCH();
  return nothing;
}

int main(void) {
  set_up();
  LAUNCH();
  descend(40);
  load();
  pthread_t thread;
  pthread_mutex_lock(&mutex);
  pthread_create(&thread, 0, wait_for_lock, 0);
  rest(); /* AT main */
  pthread_mutex_unlock(&mutex);
  pthread_join(thread, 0);
  clFinish(queue);
  return errors != 0;
}
