// A minimal tuple. Tuner files avoid <tuple>, which is slow to parse and slow in constant evaluation.
#pragma once

#include <cstddef>
#include <utility>

namespace warptune::detail {

template <std::size_t Index, class T>
struct slot {
  T item;
};

template <class Indices, class... Ts>
struct indexed_pack;

template <std::size_t... Index, class... Ts>
struct indexed_pack<std::index_sequence<Index...>, Ts...> : slot<Index, Ts>... {
  static constexpr std::size_t size = sizeof...(Ts);

  template <class Function>
  constexpr decltype(auto) apply(Function&& function) const {
    return function(static_cast<const slot<Index, Ts>&>(*this).item...);
  }
};

template <class... Ts>
using pack = indexed_pack<std::index_sequence_for<Ts...>, Ts...>;

template <class... Ts>
constexpr pack<Ts...> make_pack(Ts... items) {
  return {{static_cast<Ts&&>(items)}...};
}

template <std::size_t Index, class T>
constexpr const T& item_at(const slot<Index, T>& place) {
  return place.item;
}

template <class...>
inline constexpr bool never = false;

}  // namespace warptune::detail
