// The ways for a candidate to go wrong. Every faulty one does less work than the sound ones, so it would win unchecked.
#pragma once

#include <warptune/warptune.hpp>

enum class fault { slow, fast, crash, hang, nothing, past_end, before_start, nan, whole_tiles, spoils_input, refuses };

struct fault_config {
  fault kind = fault::slow;
};

constexpr auto fault_space = warptune::space(
    warptune::param("kind", &fault_config::kind,
                    {fault::slow, fault::fast, fault::crash, fault::hang, fault::nothing, fault::past_end,
                     fault::before_start, fault::nan, fault::whole_tiles, fault::spoils_input, fault::refuses}));

/// Item `i` of y = 2x.
template <fault Kind>
#ifdef __CUDACC__
__device__
#endif
    void faulty_item(volatile float* y, volatile float* x, int i, int n) {
  if constexpr (Kind == fault::crash) y[1L << 40] = 1;
  while (Kind == fault::hang && x[0] < 5) y[0] = 1;
  if constexpr (Kind != fault::nothing) {
    const int limit = Kind == fault::past_end ? n + 1 : Kind == fault::whole_tiles ? n / 64 * 64 : n;
    for (int repeat = 0; repeat < (Kind == fault::slow ? 40 : Kind == fault::fast ? 4 : 1); ++repeat) {
      if (i < limit) y[i] = Kind == fault::nan && i == 5 ? __builtin_nanf("") : 2 * x[i];
    }
  }
  if (Kind == fault::before_start && i == 0) y[-1] = 0;
  if (Kind == fault::spoils_input && i == 0) x[0] = 9;
}
