// Finds sizes near a problem's that fit no tile, where a kernel's edge handling shows.
#pragma once

#include <warptune/detail/kernels/problems.hpp>

namespace warptune::detail {

/// The largest prime that is at most `limit`, or 1.
inline std::int64_t prime_up_to(std::int64_t limit) {
  for (std::int64_t value = limit; value > 1; --value) {
    std::int64_t divisor = 2;
    while (divisor * divisor <= value && value % divisor != 0) ++divisor;
    if (divisor * divisor > value) return value;
  }
  return 1;
}

/// Each size becomes a prime, or a prime times the least power of two at which the default config is valid. Sizes
/// also shrink, to a few of the largest usual tiles, which keeps this extra check cheap.
inline size_row ragged_sizes(const description& problem, const void* default_config) {
  const auto free = std::count_if(problem.sizes.begin(), problem.sizes.end(),
                                  [](const size_spec& each) { return !each.exact && each.value > 8; });
  const std::int64_t ceiling = free <= 1 ? 20'000 : free == 2 ? 300 : 150;
  size_row sizes = size_values(problem);
  // A second pass frees the sizes that valid() ties to a later one.
  for (int pass = 0; pass < 2; ++pass) {
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      const std::int64_t declared = problem.sizes[i].value;
      if (problem.sizes[i].exact || declared <= 3 || sizes[i] != declared) continue;
      for (std::int64_t step = 1; step <= declared; step *= 2) {
        std::int64_t prime = prime_up_to(std::min(declared, std::max(ceiling, 3 * step)) / step);
        // Equal sizes would hide a swap of two.
        while (prime > 3 && std::count(sizes.begin(), sizes.begin() + static_cast<std::ptrdiff_t>(i), step * prime) > 0)
          prime = prime_up_to(prime - 1);
        sizes[i] = step * prime;
        if (problem.valid == nullptr || problem.valid(default_config, sizes.data())) break;
        sizes[i] = declared;
      }
    }
  }
  return sizes;
}

inline std::optional<description> describe_ragged(const kernel_view& kernel, const description& problem) {
  const size_row sizes = ragged_sizes(problem, kernel.config_bytes(kernel.space().default_config.data()).data());
  if (sizes == size_values(problem)) return std::nullopt;
  return describe(kernel, sizes);
}

}  // namespace warptune::detail
