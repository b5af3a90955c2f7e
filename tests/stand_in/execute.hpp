// Runs a grid on the CPU, one cluster after another. All blocks of a cooperative grid take turns.
#pragma once

#include "machine.hpp"

namespace stand_in {

struct launch {
  const kernel_code* code = nullptr;
  dim3 grid;
  dim3 block;
  std::size_t dynamic_shared_bytes = 0;
  std::vector<unsigned char> parameters;
  dim3 cluster;
  bool cooperative = false;
  bool dependent = false;
};

/// What a run did, from which the clock's model makes a time.
struct activity {
  std::uint64_t instructions = 0;
  std::uint64_t sectors = 0;
  std::uint64_t slept_ns = 0;
  std::uint64_t uncached_bytes = 0;
  bool read_host_memory = false;
};

/// Throws `fault`.
activity execute(const launch& work, device_memory& memory, std::uint64_t start_ns, std::uint64_t cycle_ns);

}  // namespace stand_in
