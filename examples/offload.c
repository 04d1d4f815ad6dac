/* An ordinary OpenMP program that offloads a loop. docs/frameworks.md shows how to build it. */
enum { size = 1 << 20 };
static float values[size];

int main(void) {
#pragma omp target data map(tofrom : values)
  for (int step = 0; step < 10; ++step) {
#pragma omp target teams distribute parallel for
    for (int index = 0; index < size; ++index) {
      values[index] += 1;
    }
  }
  return values[0] == 10 ? 0 : 1;
}
