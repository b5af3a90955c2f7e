// A trace of allocations, from whichever file it was read.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace warptune::detail {

inline bool is_alignment(std::uint64_t bytes) { return std::has_single_bit(bytes) && bytes <= std::uint64_t{2} << 20U; }

struct trace_step {
  static constexpr std::uint32_t no_stream = UINT32_MAX;

  std::size_t bytes = 0;
  std::uint32_t block = 0;  // numbered in the order of allocation
  std::uint32_t stream = 0;
  bool frees = false;
  std::uint32_t alignment = 0;  // 0 if the trace does not tell
};

struct allocation_trace {
  std::vector<trace_step> steps;
  std::size_t blocks = 0;
  std::size_t streams = 0;
  std::vector<std::uint32_t> graphs = {};  // for the first streams: not 0 if it was captured, and the same in one graph
};

}  // namespace warptune::detail
