// PTX's types. A register holds 64 bits, and each instruction reads the part that its type names.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

namespace stand_in {

struct ptx_type {
  char kind = 'b';  // b, u, s, f, or h for bfloat16
  unsigned bits = 32;
  bool pair = false;  // two 16-bit values in 32 bits

  bool floating() const { return kind == 'f' || kind == 'h'; }
  std::size_t bytes() const { return pair ? 4 : bits / 8; }

  /// The value with its sign or with zeros above it.
  std::uint64_t extend(std::uint64_t raw) const {
    const unsigned spare = 64 - (pair ? 32 : bits);
    return kind == 's' ? static_cast<std::uint64_t>(static_cast<std::int64_t>(raw << spare) >> spare)
                       : raw << spare >> spare;
  }

  bool less(std::uint64_t a, std::uint64_t b) const {
    return kind == 's' ? static_cast<std::int64_t>(a) < static_cast<std::int64_t>(b) : a < b;
  }

  double real(std::uint64_t raw) const {
    if (bits == 32) return static_cast<double>(std::bit_cast<float>(static_cast<std::uint32_t>(raw)));
    if (bits == 64) return std::bit_cast<double>(raw);
    const int fraction = static_cast<int>(raw & ((1U << fraction_bits()) - 1));
    const int exponent = static_cast<int>((raw & 0x7fffU) >> fraction_bits());
    double magnitude = std::ldexp(fraction + (exponent > 0 ? 1 << fraction_bits() : 0),
                                  std::max(exponent, 1) - bias() - fraction_bits());
    if (exponent == 2 * bias() + 1) magnitude = fraction == 0 ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
    return (raw & 0x8000U) != 0 ? -magnitude : magnitude;
  }

  /// Rounds to the nearest, ties to even. A NaN of up to 32 bits becomes the GPU's one canonical NaN.
  std::uint64_t from_real(double value) const {
    if (bits == 32) return std::isnan(value) ? 0x7fffffffU : std::bit_cast<std::uint32_t>(static_cast<float>(value));
    if (bits == 64) return std::bit_cast<std::uint64_t>(value);
    if (std::isnan(value)) return 0x7fff;
    const std::uint64_t sign = std::signbit(value) ? 0x8000 : 0;
    const double infinite = (2 * bias() + 1) << fraction_bits();
    if (value == 0 || std::isinf(value)) return sign | static_cast<std::uint64_t>(value == 0 ? 0 : infinite);
    const int exponent = std::max(std::ilogb(value), 1 - bias());
    const double steps = std::nearbyint(std::ldexp(std::abs(value), fraction_bits() - exponent));
    return sign | static_cast<std::uint64_t>(std::min(infinite, ((exponent + bias() - 1) << fraction_bits()) + steps));
  }

  int fraction_bits() const { return kind == 'h' ? 7 : 10; }
  int bias() const { return kind == 'h' ? 127 : 15; }
};

inline std::optional<ptx_type> type_named(std::string_view name) {
  if (name == "pred") return ptx_type{'b', 1};
  if (name == "bf16" || name == "bf16x2") return ptx_type{'h', 16, name.ends_with("x2")};
  if (name == "f16x2") return ptx_type{'f', 16, true};
  if (name.empty() || std::string_view("busf").find(name[0]) == std::string_view::npos) return std::nullopt;
  for (const auto& [digits, bits] : {std::pair{"8", 8U}, {"16", 16U}, {"32", 32U}, {"64", 64U}}) {
    if (name.substr(1) == digits) return ptx_type{name[0], bits};
  }
  return std::nullopt;
}

}  // namespace stand_in
