// The keys of a family of kernels: lists of types and of values, whose combinations are its members.
#pragma once

#include <warptune/detail/support/pack.hpp>
#include <warptune/space/param.hpp>

// nvcc warns of every lambda such as a family's `where` takes, since no function parameter has its template parameters.
#if defined(__NVCC__) && defined(__CUDACC__)
#pragma nv_diag_suppress 445
#endif

namespace warptune {
namespace detail {

inline constexpr std::size_t most_keys = 8;
inline constexpr std::size_t most_members = 4096;

template <class... Types>
struct type_key {
  static constexpr bool is_type = true;

  const char* name;

  constexpr std::size_t size() const { return sizeof...(Types); }
  constexpr bool repeats() const { return ((uses_of<Types> > 1) || ...); }

  template <class T>
  static constexpr int uses_of = (int{std::is_same_v<T, Types>} + ...);

  template <std::size_t Place>
  using type_at = typename std::remove_cvref_t<decltype(item_at<Place>(pack<std::type_identity<Types>...>{}))>::type;
};

template <class Value, class Values>
struct value_key {
  static constexpr bool is_type = false;

  const char* name;
  Values values;

  constexpr std::size_t size() const { return values.size(); }
  constexpr bool repeats() const { return values.repeats(); }
  constexpr Value value_at(std::size_t place) const { return static_cast<Value>(values[place]); }
};

template <class T>
concept family_key = requires { T::is_type; };

/// The type behind `warptune::family`.
template <class Keys, class Constraints>
struct basic_family {
  Keys keys;
  Constraints constraints;
  bool compiled_on_demand = false;

  /// Keeps the members for which `predicate` holds. It takes the keys as template arguments, as in
  /// `[]<class T, int Head>() { return sizeof(T) * Head <= 256; }`.
  template <class Predicate>
  constexpr auto where(Predicate predicate) const {
    const auto more = constraints.apply([&](const auto&... old) { return make_pack(old..., predicate); });
    return basic_family<Keys, std::remove_const_t<decltype(more)>>{keys, more, compiled_on_demand};
  }

  /// Builds only the first member into the tuner. A command compiles the others that it needs, and a search compiles
  /// their variants.
  constexpr basic_family on_demand() const { return {keys, constraints, true}; }

  /// The number of combinations before any constraint; saturates above `most_members`.
  constexpr std::size_t raw_size() const {
    std::size_t total = 1;
    keys.apply([&](const auto&... each) { ((total *= total <= most_members ? each.size() : 1), ...); });
    return total;
  }

  /// The place in the list of the key at `key_place` that a combination takes. The last key varies fastest.
  constexpr std::size_t place_in(std::size_t key_place, std::size_t combination) const {
    return keys.apply([&](const auto&... each) {
      const std::size_t sizes[] = {each.size()...};
      for (std::size_t later = sizeof...(each) - 1; later > key_place; --later) combination /= sizes[later];
      return combination % sizes[key_place];
    });
  }
};

}  // namespace detail

/// A key that takes the listed types: `key<float, __half>("type")`. `name` is what records and commands call it.
template <class First, class... Rest>
constexpr detail::type_key<First, Rest...> key(const char* name) {
  return {name};
}

/// A key that takes the listed integers, bools or enumerators: `key("head", {64, 128})`.
template <tunable Value, std::size_t Count>
constexpr auto key(const char* name, const Value (&values)[Count]) {
  detail::value_list<Count> list{};
  for (std::size_t i = 0; i < Count; ++i) list.values[i] = static_cast<std::int64_t>(values[i]);
  return detail::value_key<Value, detail::value_list<Count>>{name, list};
}

/// A key that takes the values of `range` or `powers_of_two`, as `int`.
constexpr detail::value_key<int, detail::progression> key(const char* name, detail::progression values) {
  return {name, values};
}

/// The family of every combination of the keys, which are in the order of the kernel's template parameters.
template <detail::family_key First, detail::family_key... Rest>
constexpr auto family(First first, Rest... rest) {
  static_assert(sizeof...(Rest) < detail::most_keys, "warptune: a family has at most 8 keys.");
  return detail::basic_family<detail::pack<First, Rest...>, detail::pack<>>{detail::make_pack(first, rest...), {}};
}

}  // namespace warptune
