// The number format inside a buffer's items, which decides how they are filled and compared.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

// Declared here so that a tuner pays for CUDA's headers only if it uses them.
// NOLINTBEGIN(bugprone-reserved-identifier)
struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;
// NOLINTEND(bugprone-reserved-identifier)

namespace warptune::detail {

enum class element : std::uint8_t { opaque, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64 };

template <class T, class... Options>
inline constexpr bool one_of = (std::is_same_v<T, Options> || ...);

template <class T>
constexpr element element_of() {
  if constexpr (one_of<T, ::__half, ::__half2>) {
    return element::f16;
  } else if constexpr (one_of<T, ::__nv_bfloat16, ::__nv_bfloat162>) {
    return element::bf16;
  } else if constexpr (one_of<T, float, double>) {
    return sizeof(T) == 4 ? element::f32 : element::f64;
#ifdef __CUDACC__
  } else if constexpr (one_of<T, ::float2, ::float3, ::float4, ::double2, ::double3, ::int2, ::int4, ::uint2, ::uint4,
                              ::uchar4>) {
    return element_of<decltype(T::x)>();
#endif
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
    constexpr int width = sizeof(T) == 1 ? 0 : sizeof(T) == 2 ? 1 : sizeof(T) == 4 ? 2 : 3;
    return static_cast<element>(1 + 2 * width + (std::is_unsigned_v<T> ? 1 : 0));
  } else {
    return element::opaque;
  }
}

constexpr bool is_floating(element type) { return type >= element::f16; }

constexpr std::size_t bytes_of(element type) {
  constexpr std::size_t bytes[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8};
  return bytes[static_cast<std::size_t>(type)];
}

}  // namespace warptune::detail
