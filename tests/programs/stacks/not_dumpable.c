/* Linked into a program, it closes its memory to other processes of the same user. */
#include <sys/prctl.h>

__attribute__((constructor)) static void close_memory(void) {
  prctl(PR_SET_DUMPABLE, 0);
}
