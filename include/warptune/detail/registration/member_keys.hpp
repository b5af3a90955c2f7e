// The keys of one member of a family, as a type and with their types erased.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace warptune::detail {

template <class... Types>
struct key_types {};

template <auto... Values>
struct key_values {};

template <class Types, class Values>
struct member_keys {
  using types = Types;
  using values = Values;
};

using no_keys = member_keys<key_types<>, key_values<>>;

/// The result type is `Template<Keys...>`. No template parameter takes both types and values, so there is an overload
/// for each number of types.
template <template <auto...> class Template, auto... Values>
Template<Values...> with_keys(key_types<>, key_values<Values...>);

template <template <class...> class Template, class... Types>
Template<Types...> with_keys(key_types<Types...>, key_values<>);

#define WARPTUNE_DETAIL_UNPACK(...) __VA_ARGS__
#define WARPTUNE_DETAIL_MIXED_KEYS(types, ...)                                                             \
  template <template <WARPTUNE_DETAIL_UNPACK types, auto...> class Template, WARPTUNE_DETAIL_UNPACK types, \
            auto... Values>                                                                                \
    requires(sizeof...(Values) > 0)                                                                        \
  Template<__VA_ARGS__, Values...> with_keys(key_types<__VA_ARGS__>, key_values<Values...>)
WARPTUNE_DETAIL_MIXED_KEYS((class A), A);
WARPTUNE_DETAIL_MIXED_KEYS((class A, class B), A, B);
WARPTUNE_DETAIL_MIXED_KEYS((class A, class B, class C), A, B, C);
WARPTUNE_DETAIL_MIXED_KEYS((class A, class B, class C, class D), A, B, C, D);
WARPTUNE_DETAIL_MIXED_KEYS((class A, class B, class C, class D, class E), A, B, C, D, E);
WARPTUNE_DETAIL_MIXED_KEYS((class A, class B, class C, class D, class E, class F), A, B, C, D, E, F);
WARPTUNE_DETAIL_MIXED_KEYS((class A, class B, class C, class D, class E, class F, class G), A, B, C, D, E, F, G);
#undef WARPTUNE_DETAIL_MIXED_KEYS

struct key_view {
  const char* name = nullptr;
  const char* type_signature = nullptr;   // of the key itself, or of its value
  const char* value_signature = nullptr;  // null if the key is a type
  std::int64_t value = 0;
  std::size_t bytes = 0;
  bool is_floating = false;
};

// The user's valid() may take narrower sizes, which were checked to fit.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"

/// Finds the user's `valid<Keys...>(config, sizes...)` beside the config's struct.
template <class Keys>
struct keyed_valid_caller;

template <class... Types, auto... Values>
struct keyed_valid_caller<member_keys<key_types<Types...>, key_values<Values...>>> {
  // g++ 12 crashes if the call is the return type.
  template <class Config, class... Sizes,
            class = decltype(valid<Types..., Values...>(std::declval<const Config&>(), std::declval<Sizes>()...))>
    requires(sizeof...(Types) + sizeof...(Values) > 0)
  bool operator()(const Config& config, Sizes... sizes) const {
    return valid<Types..., Values...>(config, sizes...);
  }
};

#pragma GCC diagnostic pop

}  // namespace warptune::detail
