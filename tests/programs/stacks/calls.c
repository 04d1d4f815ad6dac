/* Launches from known lines, in the way that its first argument names. */
#include "device.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

static inline __attribute__((always_inline)) void inlined_launch(void) {
  LAUNCH(); /* AT inlined */
}

NOT_INLINED static void plain_launch(void) {
  LAUNCH(); /* AT launch */
}

NOT_INLINED static void every_kind(void) {
  char bytes[64];
  cl_mem buffer = clCreateBuffer(context, 0, 4096, 0, 0);                       /* AT allocation */
  inlined_launch();                                                             /* AT inlining */
  errors += clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 64, bytes, 0, 0, 0); /* AT transfer */
  errors += clFinish(queue);                                                    /* AT wait */
  if (getenv("SCRIPTED") == 0) { /* that driver has no such call */
    clRetainMemObject(buffer);
    clReleaseMemObject(buffer);
  }
  errors += clReleaseMemObject(buffer); /* AT free */
}

/* Every 32nd launch comes from another line, which a sampler with that period would always or never
 * see. */
NOT_INLINED static void loop(void) {
  for (int round = 0; round < 3000; ++round) {
    for (int step = 0; step < 31; ++step) {
      LAUNCH(); /* AT often */
    }
    plain_launch();
    clFinish(queue);
  }
  every_kind();
}

NOT_INLINED static void recurse(int depth) {
  if (depth == 0) {
    plain_launch();
  } else {
    recurse(depth - 1);
  }
  ++errors;
}

NOT_INLINED static void through_plug_ins(char** paths) {
  for (; *paths != 0; ++paths) {
    void* library = dlopen(*paths, RTLD_NOW);
    ((void (*)(void (*)(void)))dlsym(library, "call_back"))(plain_launch);
    dlclose(library);
  }
}

NOT_INLINED static void on_coroutine(void) {
  static char stack[1 << 18];
  static ucontext_t outside, inside;
  getcontext(&inside);
  inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  inside.uc_link = &outside;
  makecontext(&inside, plain_launch, 0);
  swapcontext(&outside, &inside);
}

#if defined(__x86_64__)
NOT_INLINED static void through_generated_code(void) {
  static const char code[] = "\x50\xff\xd7\x58\xc3"; /* push, call the argument, pop, return */
  char* page = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON, -1, 0);
  memcpy(page, code, sizeof code);
  ((void (*)(void (*)(void)))page)(plain_launch);
}

/* Its unwind table says that its caller's frame lies a gigabyte away. */
void lying_frame(void (*function)(void));
__asm__(
    ".text; .type lying_frame, @function; lying_frame: .cfi_startproc; push %rax;"
    ".cfi_def_cfa_offset 0x40000000; call *%rdi; pop %rax; ret; .cfi_endproc;"
    ".size lying_frame, .-lying_frame");
#endif

int main(int count, char** words) {
  const char* way = count > 1 ? words[1] : "";
  if (strcmp(way, "deleted") == 0) {
    unlink(words[0]);
  }
  set_up();
  if (strcmp(way, "loop") == 0) {
    loop();
  } else if (strcmp(way, "recursion") == 0) {
    recurse(20000);
  } else if (strcmp(way, "plug-ins") == 0) {
    through_plug_ins(words + 2);
  } else if (strcmp(way, "coroutine") == 0) {
    on_coroutine();
#if defined(__x86_64__)
  } else if (strcmp(way, "generated") == 0) {
    through_generated_code();
  } else if (strcmp(way, "lying") == 0) {
    lying_frame(plain_launch);
#endif
  } else {
    every_kind(); /* AT main */
  }
  clFinish(queue);
  if (strcmp(way, "killed") == 0) {
    raise(SIGKILL);
  }
  return 0;
}
