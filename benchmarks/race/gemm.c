/* c = a b for n by n matrices, in blocks of block_k by block_n, with rows by columns sums in registers.
 * It returns its own time in milliseconds, which is how Kernel Tuner times C. */
#include <string.h>
#include <time.h>

static double now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e3 * now.tv_sec + 1e-6 * now.tv_nsec;
}

static void whole_tile(float* c, const float* a, const float* b, int n, int depth) {
  float sums[rows][columns] = {{0}};
  for (int p = 0; p < depth; ++p) {
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < columns; ++j) sums[i][j] += a[i * n + p] * b[p * n + j];
    }
  }
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < columns; ++j) c[i * n + j] += sums[i][j];
  }
}

static void edge_tile(float* c, const float* a, const float* b, int n, int depth, int height, int width) {
  for (int i = 0; i < height; ++i) {
    for (int p = 0; p < depth; ++p) {
      for (int j = 0; j < width; ++j) c[i * n + j] += a[i * n + p] * b[p * n + j];
    }
  }
}

static int least(int a, int b) { return a < b ? a : b; }

extern "C" float gemm(float* c, const float* a, const float* b, int n) {
  const double start = now_ms();
  memset(c, 0, sizeof(float) * n * n);
  for (int p = 0; p < n; p += block_k) {
    const int depth = least(block_k, n - p);
    for (int left = 0; left < n; left += block_n) {
      for (int i = 0; i < n; i += rows) {
        for (int j = left; j < least(left + block_n, n); j += columns) {
          if (i + rows <= n && j + columns <= n) {
            whole_tile(c + i * n + j, a + i * n + p, b + p * n + j, n, depth);
          } else {
            edge_tile(c + i * n + j, a + i * n + p, b + p * n + j, n, depth, least(rows, n - i), least(columns, n - j));
          }
        }
      }
    }
  }
  return now_ms() - start;
}
