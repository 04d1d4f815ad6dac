// A tiled product of two 512 by 512 matrices, for tuning.py. A work-group covers a tile of the
// result, and each of its work-items computes ROWS by COLUMNS elements of that tile.
//
// The global size is that of the smallest share, 2 by 2, and the work-items that a larger one does
// not need return at once. That lets a kernlap whose sizes are no expressions run the same variants.
#define N 512

kernel void gemm(global const float* a, global const float* b, global float* c) {
  const int column = get_global_id(0) * COLUMNS;
  const int row = get_global_id(1) * ROWS;
  if (column >= N || row >= N) {
    return;
  }
  float sums[ROWS][COLUMNS] = {{0}};
  for (int k = 0; k < N; ++k) {
#pragma unroll
    for (int y = 0; y < ROWS; ++y) {
#pragma unroll
      for (int x = 0; x < COLUMNS; ++x) {
        sums[y][x] += a[(row + y) * N + k] * b[k * N + column + x];
      }
    }
  }
  for (int y = 0; y < ROWS; ++y) {
    for (int x = 0; x < COLUMNS; ++x) {
      c[(row + y) * N + column + x] = sums[y][x];
    }
  }
}
