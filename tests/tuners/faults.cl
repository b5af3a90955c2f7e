// y = 2x, or one of several ways to fail at it.
__kernel void twice(__global float* y, __global const float* x, __local float* staged, int n) {
  const int i = get_global_id(0);
#if kind == 1
#error this one does not build
#elif kind == 2
  if (i == 0) y[n] = 1;
#elif kind == 3
  if (i >= n / 64 * 64) return;
#elif kind == 4
  y[1L << 44] = 1;
#elif kind == 5
  __local volatile float hoard[1 << 24];
  hoard[i] = 1;
#elif kind == 8
  while (((volatile __global const float*)x)[0] < 5) y[0] = 1;
#endif
  if (i < n) staged[get_local_id(0)] = x[i];
  if (i < n) y[i] = FACTOR * staged[get_local_id(0)];
}
