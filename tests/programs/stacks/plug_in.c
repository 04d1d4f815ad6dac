/* Is compiled with different values of NAME, into libraries that have the same layout. */
static volatile int calls;

__attribute__((noinline)) static void NAME(void (*function)(void)) {
  function();
  ++calls;
}

void call_back(void (*function)(void)) {
  NAME(function);
  ++calls;
}
