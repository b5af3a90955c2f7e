// c = a b, for row-major matrices of any size. The config's fields arrive as definitions.
//
// A work-group of group_x by group_y items computes one tile of c, through slices of a and b in local memory that are
// depth deep. Each item keeps rows by columns sums in registers.
#define tile_m (group_y * rows)
#define tile_n (group_x * columns)

__kernel __attribute__((reqd_work_group_size(group_x, group_y, 1)))
void sgemm(__global float* c, __global const float* a, __global const float* b, int m, int n, int k) {
  __local float a_slice[tile_m][depth];
  __local float b_slice[depth][tile_n];
  const int x = get_local_id(0);
  const int y = get_local_id(1);
  const int top = get_group_id(1) * tile_m;
  const int left = get_group_id(0) * tile_n;
  float sums[rows][columns] = {{0}};

  for (int start = 0; start < k; start += depth) {
    for (int at = y * group_x + x; at < tile_m * depth; at += group_x * group_y) {
      const int i = top + at / depth;
      const int p = start + at % depth;
      a_slice[at / depth][at % depth] = i < m && p < k ? a[i * k + p] : 0;
    }
    for (int at = y * group_x + x; at < depth * tile_n; at += group_x * group_y) {
      const int p = start + at / tile_n;
      const int j = left + at % tile_n;
      b_slice[at / tile_n][at % tile_n] = p < k && j < n ? b[p * n + j] : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int p = 0; p < depth; ++p) {
#pragma unroll
      for (int i = 0; i < rows; ++i) {
#pragma unroll
        for (int j = 0; j < columns; ++j) sums[i][j] += a_slice[y * rows + i][p] * b_slice[p][x * columns + j];
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  for (int i = 0; i < rows && top + y * rows + i < m; ++i) {
    for (int j = 0; j < columns && left + x * columns + j < n; ++j) {
      c[(top + y * rows + i) * n + left + x * columns + j] = sums[i][j];
    }
  }
}
