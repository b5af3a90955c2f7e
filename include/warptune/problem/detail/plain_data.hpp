// Types whose value is their bytes, and the reading of those bytes.
#pragma once

#include <cstring>
#include <type_traits>

namespace warptune::detail {

/// `__half2` and `__nv_bfloat162` have copy constructors of their own. So a struct that holds one is not trivially
/// copyable, and with one in a union it is not copyable at all. A type that owns something has a destructor.
template <class T>
concept plain_data =
    std::is_trivially_copyable_v<T> ||
    (std::is_trivially_destructible_v<T> && std::is_standard_layout_v<T> && std::is_default_constructible_v<T>);

#if __has_builtin(__builtin_clear_padding)
inline constexpr bool can_clear_padding = true;
#define WARPTUNE_DETAIL_CLEAR_PADDING(variable) __builtin_clear_padding(&(variable))
#else
inline constexpr bool can_clear_padding = false;
#define WARPTUNE_DETAIL_CLEAR_PADDING(variable) static_cast<void>(variable)
#endif

template <class T>
void copy_item(void* target, const T& item) {
  std::memcpy(target, static_cast<const void*>(&item), sizeof(T));
}

/// Copies the item's bytes, with zeros for its padding if the compiler `can_clear_padding`.
template <class T>
void copy_without_padding(void* target, const T& item) {
  if constexpr (std::is_copy_constructible_v<T>) {
    T own = item;
    WARPTUNE_DETAIL_CLEAR_PADDING(own);
    copy_item(target, own);
  } else {
    T own;
    copy_item(&own, item);
    WARPTUNE_DETAIL_CLEAR_PADDING(own);
    copy_item(target, own);
  }
}

#undef WARPTUNE_DETAIL_CLEAR_PADDING

}  // namespace warptune::detail
