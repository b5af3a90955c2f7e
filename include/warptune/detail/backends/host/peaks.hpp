// Short probes of what one core of this machine can do.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include <warptune/detail/support/clock.hpp>

namespace warptune::detail {

/// Bytes read and written in a second, by a copy that no cache holds.
inline double probe_bandwidth() {
  constexpr std::size_t bytes = std::size_t{128} << 20U;
  std::vector<char> memory(2 * bytes, 1);
  double best = 0;
  for (int round = 0; round < 4; ++round) {
    const stopwatch watch;
    std::memcpy(memory.data(), memory.data() + bytes, bytes);
    asm volatile("" : : "r"(memory.data()) : "memory");
    best = std::max(best, 2 * static_cast<double>(bytes) / watch.seconds());
  }
  return best;
}

/// Single-precision operations in a second; 0 on a processor that this does not know. It is assembly, so that the
/// flags which the engine is built with cannot change it.
inline double probe_flops() {
  double best = 0;
#if defined(__x86_64__)
  // Twelve independent sums cover the latency of two FMA units.
#define WARPTUNE_DETAIL_FMA_LOOP(width)                                                                           \
  asm volatile("vzeroall\n1:\n.irp n,0,1,2,3,4,5,6,7,8,9,10,11\nvfmadd231ps %%" width "14,%%" width "15,%%" width \
               "\\n\n.endr\ndec %0\njnz 1b\nvzeroupper"                                                           \
               : "+r"(left)                                                                                       \
               :                                                                                                  \
               : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",   \
                 "xmm11", "xmm12", "xmm13", "xmm14", "xmm15")
  const bool wide = __builtin_cpu_supports("avx512f") != 0;
  for (int round = 0; round < 5 && __builtin_cpu_supports("fma") != 0; ++round) {
    constexpr long turns = 2'000'000;
    long left = turns;
    const stopwatch watch;
    if (wide) {  // NOLINT(bugprone-branch-clone): the registers differ
      WARPTUNE_DETAIL_FMA_LOOP("zmm");
    } else {
      WARPTUNE_DETAIL_FMA_LOOP("ymm");
    }
    best = std::max(best, 2.0 * 12 * (wide ? 16 : 8) * turns / watch.seconds());
  }
#undef WARPTUNE_DETAIL_FMA_LOOP
#endif
  return best;
}

/// Instructions that do nothing run as fast as the core can issue any. So they slow down with its clock, and with any
/// other thread that shares the core, even one of another virtual machine.
inline double probe_issue_ms() {
  const stopwatch watch;
  for (int turn = 0; turn < 1000; ++turn) asm volatile(".p2align 6\n.rept 512\nnop\n.endr");
  return 1e3 * watch.seconds();
}

}  // namespace warptune::detail
