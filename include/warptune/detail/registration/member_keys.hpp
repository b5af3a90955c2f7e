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
