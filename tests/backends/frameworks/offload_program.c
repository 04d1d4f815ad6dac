/* An ordinary OpenMP program that offloads, and knows nothing of kernlap. */
#include <stdio.h>

enum { size = 4096 };
static double values[size];

static void relax(void) {
#pragma omp target teams distribute parallel for
  for (int index = 0; index < size; ++index) {
    values[index] += index;
  }
}

int main(void) {
#pragma omp target enter data map(to : values)
  for (int step = 0; step < 5; ++step) {
    relax();
  }
  double total = 0;
#pragma omp target map(tofrom : total)
  for (int index = 0; index < size; ++index) {
    total += values[index];
  }
#pragma omp target exit data map(from : values)
  printf("%.0f %.0f\n", total, values[1]);
  return 0;
}
