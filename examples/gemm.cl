// Multiplies two n by n matrices, for the tuning example of docs/tuning.md. Each work-item computes
// a tile of ROWS by COLUMNS elements, and each turn of its loop adds UNROLL products to them.
//
// It has two bugs on purpose, which only some variants show.
kernel void gemm(int n, global const float* a, global const float* b, global float* c) {
  const int column = get_global_id(0) * COLUMNS;
  const int row = get_global_id(1) * ROWS;
  float sums[ROWS][COLUMNS] = {{0}};
  // The first bug: the last products are lost where UNROLL does not divide n.
  for (int start = 0; start + UNROLL <= n; start += UNROLL) {
    for (int k = start; k < start + UNROLL; ++k) {
      for (int y = 0; y < ROWS; ++y) {
        for (int x = 0; x < COLUMNS; ++x) {
          sums[y][x] += a[(row + y) * n + k] * b[k * n + column + x];
        }
      }
    }
  }
#if ROWS == 2 && COLUMNS == 4 && UNROLL == 1
  c += 1L << 44;  // The second bug: this variant writes to memory that does not exist.
#endif
  for (int y = 0; y < ROWS; ++y) {
    for (int x = 0; x < COLUMNS; ++x) {
      c[(row + y) * n + column + x] = sums[y][x];
    }
  }
}
