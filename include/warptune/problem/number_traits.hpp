// How a library's number type, such as cutlass::half_t or an FP8 type, is filled and compared.
#pragma once

#include <concepts>

#include <warptune/problem/detail/element.hpp>

namespace warptune {

/// Any class that converts to and from `float` has these already. Specialise it for one that has other means. A
/// specialisation may add `static constexpr double relative`, to replace the tolerance that follows from its precision.
template <class T>
struct number_traits {};

template <class T>
  requires std::is_class_v<T> && requires(const T& value) {
    static_cast<float>(value);
    static_cast<T>(1.0F);
  }
struct number_traits<T> {
  static float to_float(const T& value) { return static_cast<float>(value); }
  static T from_float(float value) { return static_cast<T>(value); }
};

namespace detail {

template <class T>
concept library_number = element_of<T>() == element::opaque && requires(const T& value) {
  { number_traits<T>::to_float(value) } -> std::convertible_to<float>;
  { number_traits<T>::from_float(1.0F) } -> std::same_as<T>;
};

/// A type's traits with the type erased. The functions are null for any other type.
struct number_codec {
  float (*read)(const void* item) = nullptr;
  void (*write)(void* item, float value) = nullptr;
  double relative = 0;  // 0 if the traits do not say
};

template <class T>
number_codec codec_of() {
  number_codec made;
  if constexpr (library_number<T>) {
    made.read = [](const void* item) -> float { return number_traits<T>::to_float(*static_cast<const T*>(item)); };
    made.write = [](void* item, float value) { *static_cast<T*>(item) = number_traits<T>::from_float(value); };
    if constexpr (requires { number_traits<T>::relative; }) made.relative = number_traits<T>::relative;
  }
  return made;
}

/// What a fill function gave, as an item.
template <class T, class Value>
T as_item(const Value& value) {
  if constexpr (library_number<T> && std::is_arithmetic_v<Value> &&
                !(std::is_constructible_v<T, Value> && std::is_constructible_v<float, T>)) {
    return number_traits<T>::from_float(static_cast<float>(value));
  } else {
    return static_cast<T>(value);
  }
}

}  // namespace detail
}  // namespace warptune
