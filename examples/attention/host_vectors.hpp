// The types in which the CPU stores keys and values, and the vectors of floats in which it computes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

/// The upper half of a float.
struct bfloat16 {
  std::uint16_t bits = 0;

  bfloat16() = default;
  explicit bfloat16(float value) : bits(static_cast<std::uint16_t>(__builtin_bit_cast(std::uint32_t, value) >> 16U)) {}
  explicit operator float() const { return __builtin_bit_cast(float, std::uint32_t{bits} << 16U); }
};

/// A number from -1 to 1, in steps of 1/128.
struct fixed8 {
  std::int8_t steps = 0;

  fixed8() = default;
  explicit fixed8(float value) : steps(static_cast<std::int8_t>(std::clamp(value * 128, -128.0F, 127.0F))) {}
  explicit operator float() const { return static_cast<float>(steps) / 128; }
};

namespace simd {

#if defined(__AVX512F__)
inline constexpr int width = 16;
#elif defined(__AVX__)
inline constexpr int width = 8;
#else
inline constexpr int width = 4;
#endif

template <class T, int Width>
struct vector_of {
  // NOLINTNEXTLINE(modernize-use-using): g++ drops the attribute from an alias
  typedef T type __attribute__((vector_size(Width * sizeof(T))));
};

template <class T, int Width = width>
using vector = typename vector_of<T, Width>::type;
using floats = vector<float>;

template <class T, int Width = width>
vector<T, Width> read(const void* from) {
  vector<T, Width> items;
  std::memcpy(&items, from, sizeof items);
  return items;
}

inline floats load(const float* from) { return read<float>(from); }

inline floats load(const bfloat16* from) {
  return __builtin_bit_cast(floats, __builtin_convertvector(read<std::uint16_t>(from), vector<std::uint32_t>) << 16U);
}

inline floats load(const fixed8* from) {
  const auto shorts = __builtin_convertvector(read<std::int8_t>(from), vector<std::int16_t>);
  return __builtin_convertvector(__builtin_convertvector(shorts, vector<std::int32_t>), floats) / 128;
}

inline void store(float* to, floats items) { std::memcpy(to, &items, sizeof items); }

inline floats max(floats a, floats b) { return a > b ? a : b; }

template <int Width = width>
float sum(vector<float, Width> items) {
  if constexpr (Width == 2) {
    return items[0] + items[1];
  } else {
    vector<float, Width / 2> halves[2];
    std::memcpy(halves, &items, sizeof items);
    return sum<Width / 2>(halves[0] + halves[1]);
  }
}

/// For x <= 0: a power of two, times a Taylor series of the rest. It is never under e^-60, so no product is denormal.
inline floats exp(floats x) {
  x = max(x, floats{} - 60);
  const auto power = __builtin_convertvector(x * 1.44269504F - 0.5F, vector<std::int32_t>);
  const floats rest = x - __builtin_convertvector(power, floats) * 0.69314718F;
  floats series = floats{} + 1.0F / 720;
  for (const float factor : {1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F}) series = series * rest + factor;
  return series * __builtin_bit_cast(floats, (power + 127) << 23);
}

}  // namespace simd
