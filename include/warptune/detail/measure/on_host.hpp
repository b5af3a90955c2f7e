// Fills, inspects and checksums numbers in host memory, at about the speed of that memory.
#pragma once

#include <algorithm>

#include <array>
#include <warptune/detail/measure/numbers.hpp>

namespace warptune::detail {

inline void fill_on_host(const filler& work) {
  for (std::uint64_t i = 0; i < work.target.count; ++i) work(i);
}

/// Only the numbers that a quick test cannot pass take the general way.
inline tally inspect_on_host(const inspector& work) {
  tally total;
  const std::size_t bytes = work.actual.count * bytes_of(work.actual.type);
  if (bytes == 0 || (work.expected != nullptr && std::memcmp(work.actual.data, work.expected, bytes) == 0))
    return total;
  const numbers expected{work.expected, work.actual.type, work.actual.count};
  const bool floats = work.expected != nullptr && work.actual.type == element::f32;
  for (std::uint64_t i = 0; i < work.actual.count; ++i) {
    if (floats) {
      const auto wanted = static_cast<double>(expected.at<float>(i));
      const double error = std::fabs(static_cast<double>(work.actual.at<float>(i)) - wanted);
      if (error < work.margin_at(i) + work.allowed.relative * std::fabs(wanted)) continue;
    }
    total = add_tallies{}(total, work(i));
  }
  return total;
}

/// Each step is a bijection, so a change to one word always shows.
inline std::uint64_t checksum_on_host(const void* data, std::size_t bytes) {
  const auto* next = static_cast<const unsigned char*>(data);
  const auto mixed = [](std::uint64_t sum, std::uint64_t word) {
    sum = (sum ^ word) * 0x9e3779b97f4a7c15U;
    return sum ^ (sum >> 29U);
  };
  std::uint64_t even = 1;
  std::uint64_t odd = 2;
  std::array<std::uint64_t, 2> words{};
  constexpr std::size_t step = sizeof words;
  for (; bytes >= step; bytes -= step, next += step) {
    std::memcpy(words.data(), next, step);
    even = mixed(even, words[0]);
    odd = mixed(odd, words[1]);
  }
  for (; bytes > 0; --bytes) even = mixed(even, *next++);
  return mixed(mixed(0, even), odd);
}

}  // namespace warptune::detail
