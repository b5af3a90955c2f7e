// A function that is written with macros, as kernels for other tuners often are.
void repeated_sum(float* total, const float* x, int n) {
  for (int repeat = 0; repeat < REPEATS; ++repeat) {
    volatile float sum = 0;
    for (int i = 0; i < n; ++i) sum = sum + x[i];
    *total = sum;
  }
#if REPEATS == 9
#error nine is not supported
#endif
}
