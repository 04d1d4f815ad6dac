/* Zones and a timer from C. */
#include <kernlap/kernlap.h>
#include <stdio.h>

int main(void) {
  kernlap_timer* timer = NULL;
  int64_t ns = 0;
  if (kernlap_timer_create_cpu(&timer) != KERNLAP_OK || kernlap_timer_start(timer) != KERNLAP_OK) {
    fprintf(stderr, "%s\n", kernlap_last_error());
    return 1;
  }
  const kernlap_zone zone = kernlap_zone_begin("greeting");
  puts("hello");
  kernlap_zone_end(zone);
  if (kernlap_timer_stop(timer) == KERNLAP_OK && kernlap_timer_elapsed(timer, &ns) == KERNLAP_OK) {
    printf("that took %lld ns\n", (long long)ns);
  }
  kernlap_timer_destroy(timer);
  return 0;
}
