// Fills, compares and summarises one number of a buffer. The host and the GPU run this same code.
#pragma once

#include <cmath>
#include <cstring>

#include <warptune/detail/support/random.hpp>
#include <warptune/problem/description.hpp>

namespace warptune::detail {

template <class To, class From>
WARPTUNE_HOST_DEVICE To bits_as(From from) {
  To to;
  memcpy(&to, &from, sizeof to);  // NOLINT(bugprone-sizeof-expression): it may well be a pointer
  return to;
}

// Neither conversion passes through a subnormal float, which a project's --use_fast_math would flush to zero.
WARPTUNE_HOST_DEVICE inline float from_half(std::uint32_t bits) {
  const std::uint32_t sign = (bits & 0x8000U) << 16U;
  const std::uint32_t rest = bits & 0x7fffU;
  if (rest < 0x400U) return bits_as<float>(sign | bits_as<std::uint32_t>(static_cast<float>(rest) * 0x1p-24F));
  return bits_as<float>(sign | ((rest << 13U) + (rest >= 0x7c00U ? 0x70000000U : 0x38000000U)));
}

/// Rounds towards zero, which keeps a fill inside its range.
WARPTUNE_HOST_DEVICE inline std::uint16_t to_half(float value) {
  const auto bits = bits_as<std::uint32_t>(value);
  const float magnitude = fabsf(value);
  const std::uint32_t rest = magnitude < 0x1p-14F ? static_cast<std::uint32_t>(magnitude * 0x1p24F)
                                                  : ((bits & 0x7fffffffU) - 0x38000000U) >> 13U;
  return static_cast<std::uint16_t>(((bits >> 16U) & 0x8000U) | (rest < 0x7bffU ? rest : 0x7bffU));
}

/// `count` numbers in a backend's memory.
struct numbers {
  void* data = nullptr;
  element type = element::u8;
  std::uint64_t count = 0;

  template <class T>
  WARPTUNE_HOST_DEVICE T& at(std::uint64_t index) const {
    return static_cast<T*>(data)[index];
  }

  WARPTUNE_HOST_DEVICE std::uint64_t bits(std::uint64_t index) const {
    switch (type) {
      case element::i16:
      case element::u16:
      case element::f16:
      case element::bf16: return at<std::uint16_t>(index);
      case element::i32:
      case element::u32:
      case element::f32: return at<std::uint32_t>(index);
      case element::i64:
      case element::u64:
      case element::f64: return at<std::uint64_t>(index);
      default: return at<std::uint8_t>(index);
    }
  }
};

WARPTUNE_HOST_DEVICE inline double value_of(element type, std::uint64_t bits) {
  const auto word = static_cast<std::uint32_t>(bits);
  switch (type) {
    case element::f32: return static_cast<double>(bits_as<float>(word));
    case element::f64: return bits_as<double>(bits);
    case element::f16: return static_cast<double>(from_half(word));
    case element::bf16: return static_cast<double>(bits_as<float>(word << 16U));
    case element::i8: return static_cast<std::int8_t>(bits);
    case element::i16: return static_cast<std::int16_t>(bits);
    case element::i32: return static_cast<std::int32_t>(bits);
    case element::i64: return static_cast<double>(static_cast<std::int64_t>(bits));
    default: return static_cast<double>(bits);
  }
}

/// Writes number `index` of a seeded fill.
struct filler {
  numbers target;
  double low;
  double high;
  std::uint64_t seed;

  WARPTUNE_HOST_DEVICE void operator()(std::uint64_t index) const {
    const double unit = unit_interval(random_bits(seed, index));
    const double real = low + unit * (high - low);
    const auto whole = static_cast<std::int64_t>(low) + static_cast<std::int64_t>(unit * (high - low + 1));
    const auto single = static_cast<float>(real);
    switch (target.type) {
      case element::f64: target.at<double>(index) = real; break;
      case element::f32: target.at<float>(index) = single; break;
      case element::f16: target.at<std::uint16_t>(index) = to_half(single); break;
      case element::bf16:
        target.at<std::uint16_t>(index) = static_cast<std::uint16_t>(bits_as<std::uint32_t>(single) >> 16U);
        break;
      case element::i64:
      case element::u64: target.at<std::int64_t>(index) = whole; break;
      case element::i32:
      case element::u32: target.at<std::uint32_t>(index) = static_cast<std::uint32_t>(whole); break;
      case element::i16:
      case element::u16: target.at<std::uint16_t>(index) = static_cast<std::uint16_t>(whole); break;
      default: target.at<std::uint8_t>(index) = static_cast<std::uint8_t>(whole); break;
    }
  }
};

/// The sum of what an `inspector` finds.
struct tally {
  std::uint64_t count = 0;           // numbers that differ; with nothing expected, those that are finite and not zero
  std::uint64_t first = UINT64_MAX;  // the index of the first of them
  std::uint64_t checksum = 0;
  std::uint64_t unwritten = 0;
  double largest = 0;  // the largest finite magnitude
};

struct add_tallies {
  WARPTUNE_HOST_DEVICE tally operator()(const tally& a, const tally& b) const {
    return {a.count + b.count, a.first < b.first ? a.first : b.first, a.checksum + b.checksum,
            a.unwritten + b.unwritten, a.largest > b.largest ? a.largest : b.largest};
  }
};

/// Looks at number `index`: compares it with what is expected, or else summarises it.
struct inspector {
  numbers actual;
  void* expected = nullptr;
  tolerance allowed;
  std::uint64_t blank = 0;          // bits that count as nothing written
  const double* margins = nullptr;  // if given, each may raise `allowed.absolute` for 2^margin_shift numbers
  unsigned margin_shift = 0;

  WARPTUNE_HOST_DEVICE double margin_at(std::uint64_t index) const {
    const double own = margins != nullptr ? margins[index >> margin_shift] : 0;
    return own > allowed.absolute ? own : allowed.absolute;
  }

  WARPTUNE_HOST_DEVICE tally operator()(std::uint64_t index) const {
    const std::uint64_t bits = actual.bits(index);
    tally found;
    if (expected == nullptr) {
      const double magnitude = fabs(value_of(actual.type, bits));
      found.checksum = random_bits(bits, index);
      found.unwritten = bits == blank ? 1 : 0;
      if (!finite(magnitude) || magnitude == 0 || bits == blank) return found;
      found.largest = magnitude;
    } else if (agrees(bits, numbers{expected, actual.type, actual.count}.bits(index), margin_at(index))) {
      return found;
    }
    found.count = 1;
    found.first = index;
    return found;
  }

  WARPTUNE_HOST_DEVICE static bool finite(double value) { return fabs(value) <= 0x1.fffffffffffffp1023; }

  WARPTUNE_HOST_DEVICE bool agrees(std::uint64_t got_bits, std::uint64_t wanted_bits, double margin) const {
    if (got_bits == wanted_bits) return true;
    // A double cannot tell all 64-bit integers apart.
    if (actual.type < element::f16 && margin == 0 && allowed.relative == 0) return false;
    const double got = value_of(actual.type, got_bits);
    const double wanted = value_of(actual.type, wanted_bits);
    if (!finite(wanted)) return got != got && wanted != wanted;  // NOLINT(misc-redundant-expression): both are NaN
    return fabs(got - wanted) <= margin + allowed.relative * fabs(wanted);
  }
};

}  // namespace warptune::detail
