// The default pool of cudaMallocAsync, as far as its costs go.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>

namespace stand_in {

/// It maps pieces as it needs them. Unless its release threshold is raised, it gives them back whenever the host waits.
class default_pool {
 public:
  std::uint64_t release_threshold = 0;

  /// Returns how many pieces it had to map.
  std::uint64_t take(std::uint64_t address, std::size_t bytes) {
    blocks_[address] = bytes;
    used_ += bytes;
    const std::uint64_t missing = pieces_for(used_) - std::min(pieces_, pieces_for(used_));
    pieces_ += missing;
    return missing;
  }

  void give_back(std::uint64_t address) {
    if (const auto block = blocks_.extract(address)) used_ -= block.mapped();
  }

  /// Returns how many pieces it released.
  std::uint64_t trim_to(std::uint64_t bytes) {
    const std::uint64_t kept = std::min(pieces_, std::max(pieces_for(used_), bytes / piece_bytes));
    return std::exchange(pieces_, kept) - kept;
  }

 private:
  static constexpr std::uint64_t piece_bytes = std::uint64_t{32} << 20U;

  static std::uint64_t pieces_for(std::uint64_t bytes) { return (bytes + piece_bytes - 1) / piece_bytes; }

  std::map<std::uint64_t, std::size_t> blocks_;
  std::uint64_t used_ = 0;
  std::uint64_t pieces_ = 0;
};

}  // namespace stand_in
