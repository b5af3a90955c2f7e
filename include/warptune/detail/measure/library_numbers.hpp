// Fills and compares a library's number type, which the engine knows only by its conversions to and from float.
#pragma once

#include <algorithm>

#include <warptune/detail/measure/numbers.hpp>

namespace warptune::detail {

/// Host memory that is aligned for any item type.
class host_bytes {
 public:
  explicit host_bytes(std::size_t bytes) : blocks_(bytes / sizeof(block) + 1) {}
  std::byte* data() { return blocks_.front().bytes; }

 private:
  struct alignas(256) block {
    std::byte bytes[256];
  };
  std::vector<block> blocks_;
};

inline float round_trip(const buffer_spec& spec, float value) {
  host_bytes item(spec.item_bytes);
  spec.codec.write(item.data(), value);
  return spec.codec.read(item.data());
}

/// Whether the type's bits mean what those of `native` do, as is so for most half-precision types.
inline bool reads_like(const buffer_spec& spec, element native) {
  for (std::uint64_t probe = 0; spec.item_bytes == bytes_of(native); ++probe) {
    const std::uint64_t bits = random_bits(0, probe) >> (64 - 8 * spec.item_bytes);
    const double wanted = value_of(native, bits);
    if (std::fabs(wanted) > 1e-30 && inspector::finite(wanted) && static_cast<double>(spec.codec.read(&bits)) != wanted)
      return false;
    if (probe == 255) return true;
  }
  return false;
}

/// Ten steps of the type's precision, as `__half` has. A type as coarse as FP8 gets one step.
inline double relative_tolerance_of(const buffer_spec& spec) {
  float step = 1;
  while (step > 0x1p-23F && round_trip(spec, 1 + step / 2) == 1 + step / 2) step /= 2;
  const auto precision = static_cast<double>(step);
  return std::clamp(10 * precision, 1e-4, std::max(precision, 4e-2));
}

/// Decides how a buffer of a library's numbers is handled. One in a format that backends know stays on the device. Any
/// other is filled and compared on the host, and one that holds only whole numbers is compared exactly.
inline void settle_number_format(buffer_spec& spec) {
  if (spec.codec.read == nullptr) return;
  for (const element native : {element::f16, element::bf16, element::f32}) {
    if (reads_like(spec, native)) spec.type = native;
  }
  const bool fractional = round_trip(spec, 0.5F) == 0.5F || spec.codec.relative > 0;
  if (spec.type == element::opaque && !spec.write) spec.write_drawn = spec.codec.write;
  if (spec.type == element::opaque && fractional) {
    if (spec.codec.relative == 0) spec.codec.relative = relative_tolerance_of(spec);
  } else {
    spec.codec.read = nullptr;
  }
  spec.comparable = spec.comparable || fractional;
}

/// The byte whose repetition reads as NaN, or else as the largest magnitude.
inline int poison_byte_of(const buffer_spec& spec) {
  host_bytes item(spec.item_bytes);
  std::pair<double, int> worst = {0, 0xff};
  for (int byte = 0xff; byte >= 0; --byte) {
    std::memset(item.data(), byte, spec.item_bytes);
    const double magnitude = std::fabs(static_cast<double>(spec.codec.read(item.data())));
    if (!inspector::finite(magnitude)) return byte;
    worst = std::max(worst, {magnitude, byte});
  }
  return worst.second;
}

/// A seeded fill of a buffer that has `write_drawn`.
inline void fill_library_numbers(const buffer_spec& spec, std::byte* items, std::uint64_t seed) {
  for (std::uint64_t i = 0; i < static_cast<std::uint64_t>(spec.count); ++i) {
    const double value = spec.low + unit_interval(random_bits(seed, i)) * (spec.high - spec.low);
    spec.write_drawn(items + i * spec.item_bytes, static_cast<float>(value));
  }
}

/// What `work` would find among items on the host: a comparison, or with nothing expected a summary.
inline tally inspect_library_numbers(const buffer_spec& spec, const inspector& work) {
  const auto* actual = static_cast<const std::byte*>(work.actual.data);
  const auto* expected = static_cast<const std::byte*>(work.expected);
  tally total;
  for (std::size_t i = 0, at = 0; i < work.actual.count; ++i, at += spec.item_bytes) {
    if (expected != nullptr && std::memcmp(actual + at, expected + at, spec.item_bytes) == 0) continue;
    float got = spec.codec.read(actual + at);
    float wanted = expected != nullptr ? spec.codec.read(expected + at) : 0;
    const tolerance allowed{work.margin_at(i), work.allowed.relative};
    tally found = inspector{{&got, element::f32, 1}, expected != nullptr ? &wanted : nullptr, allowed, work.blank}(0);
    if (found.count > 0) found.first = i;
    total = add_tallies{}(total, found);
  }
  return total;
}

}  // namespace warptune::detail
