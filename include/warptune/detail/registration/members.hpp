// Registers each member of a family as a kernel with keys.
#pragma once

#include <warptune/detail/registration/registry.hpp>
#include <warptune/space/family.hpp>

namespace warptune::detail {

/// `Family::declared` is the family.
template <class Family, std::size_t Place>
inline constexpr auto key_at = item_at<Place>(Family::declared.keys);

template <class Family>
inline constexpr std::size_t key_count = decltype(Family::declared.keys)::size;

template <class Family>
inline constexpr std::size_t type_key_count =
    Family::declared.keys.apply([](const auto&... each) { return (std::size_t{each.is_type} + ...); });

template <class Family, std::size_t Combination, std::size_t Place>
using type_of_key =
    typename std::remove_const_t<decltype(key_at<Family, Place>)>::template type_at<Family::declared.place_in(
        Place, Combination)>;

template <class Family, std::size_t Combination, std::size_t Place>
inline constexpr auto value_of_key = key_at<Family, Place>.value_at(Family::declared.place_in(Place, Combination));

template <class Family, std::size_t Combination, std::size_t... Type, std::size_t... Value>
auto keys_at(std::index_sequence<Type...>, std::index_sequence<Value...>) {
  return member_keys<key_types<type_of_key<Family, Combination, Type>...>,
                     key_values<value_of_key<Family, Combination, sizeof...(Type) + Value>...>>{};
}

/// The `member_keys` of one combination.
template <class Family, std::size_t Combination>
using keys_of =
    decltype(keys_at<Family, Combination>(std::make_index_sequence<type_key_count<Family>>{},
                                          std::make_index_sequence<key_count<Family> - type_key_count<Family>>{}));

template <class Predicate, class... Types, auto... Values>
constexpr bool holds_for(const Predicate& predicate, member_keys<key_types<Types...>, key_values<Values...>> /*keys*/) {
  constexpr bool takes_keys = requires { predicate.template operator()<Types..., Values...>(); };
  static_assert(takes_keys, "warptune: a family's where() needs a predicate such as []<class T, int Head>() { ... }.");
  if constexpr (takes_keys) return predicate.template operator()<Types..., Values...>();
  return false;
}

template <class Family, std::size_t Combination>
inline constexpr bool is_member = Family::declared.constraints.apply(
    [](const auto&... each) { return (holds_for(each, keys_of<Family, Combination>{}) && ...); });

template <class T>
key_view view_type_key() {
  return {.type_signature = signature_of_type<T>(),
          .bytes = sizeof(T),
          .is_floating = std::is_floating_point_v<T> || is_floating(element_of<T>())};
}

template <auto Value>
key_view view_value_key() {
  return {.type_signature = signature_of_type<decltype(Value)>(),
          .value_signature = signature_of_value<Value>(),
          .value = static_cast<std::int64_t>(Value),
          .bytes = sizeof(decltype(Value))};
}

/// Each value of the key at `Place`.
template <class Family, std::size_t Place, std::size_t... Position>
std::vector<key_view> view_key(std::index_sequence<Position...> /*positions*/) {
  using key = std::remove_const_t<decltype(key_at<Family, Place>)>;
  std::vector<key_view> views;
  if constexpr (key::is_type) {
    views = {view_type_key<typename key::template type_at<Position>>()...};
  } else {
    views = {view_value_key<key_at<Family, Place>.value_at(Position)>()...};
  }
  for (key_view& each : views) each.name = key_at<Family, Place>.name;
  return views;
}

template <class Family, std::size_t... Place>
std::vector<key_view> view_keys(std::size_t combination, std::index_sequence<Place...> /*places*/) {
  static const std::vector<key_view> lists[] = {
      view_key<Family, Place>(std::make_index_sequence<key_at<Family, Place>.size()>{})...};
  return {lists[Place][Family::declared.place_in(Place, combination)]...};
}

template <class Family>
std::vector<key_view> view_keys(std::size_t combination) {
  return view_keys<Family>(combination, std::make_index_sequence<key_count<Family>>{});
}

/// A library of members that are compiled on demand exports this for each.
template <class Family, std::size_t Combination>
registered_kernel member_registration(const kernel_origin& origin) {
  using keys = keys_of<Family, Combination>;
  using declaration = decltype(Family::declaration_of(typename keys::types{}, typename keys::values{}));
  if constexpr (check_space<declaration>()) {
    const auto describe = [](problem& p) {
      Family::template describe<checked_call<declaration, keys>>(p, typename keys::types{}, typename keys::values{});
    };
    registered_kernel made = registration_of<declaration, Family::declared.compiled_on_demand>(origin, describe);
    made.keys = view_keys<Family>(Combination);
    return made;
  } else {
    return {};
  }
}

template <class Family, std::size_t Combination>
void register_member(const kernel_origin& origin) {
  if constexpr (is_member<Family, Combination>)
    registered_kernels().push_back(member_registration<Family, Combination>(origin));
}

template <class Family>
void register_awaited_member(registered_kernel first, std::size_t combination) {
  first.keys = view_keys<Family>(combination);
  first.awaited_family = signature_of_type<Family>();
  first.combination = combination;
  registered_kernels().push_back(std::move(first));
}

/// `Count` if none is true.
template <std::size_t Count>
constexpr std::size_t first_true(const bool (&all)[Count]) {
  std::size_t place = 0;
  while (place != Count && !all[place]) ++place;
  return place;
}

template <class Family, std::size_t... Combination>
void register_members(const kernel_origin& origin, std::index_sequence<Combination...> /*combinations*/) {
  static constexpr bool are_members[] = {is_member<Family, Combination>...};
  constexpr std::size_t first = first_true(are_members);
  static_assert(first < sizeof...(Combination), "warptune: the family's constraints leave it no member.");
  if constexpr (!Family::declared.compiled_on_demand) {
    for (const auto each : {&register_member<Family, Combination>...}) each(origin);
  } else if constexpr (first < sizeof...(Combination)) {
    const registered_kernel built_in = registered_kernels().emplace_back(member_registration<Family, first>(origin));
    for (std::size_t each = first + 1; each != sizeof...(Combination); ++each) {
      if (are_members[each]) register_awaited_member<Family>(built_in, each);
    }
  }
}

/// Returns whether the family is sound, so that a caller can stop at the first mistake.
template <class Family>
constexpr bool check_family() {
  constexpr const auto& keys = Family::declared.keys;
  constexpr bool types_first = keys.apply([](const auto&... each) {
    std::size_t place = 0;
    return ((each.is_type == (place++ < type_key_count<Family>)) && ...);
  });
  constexpr bool named = keys.apply([](const auto&... each) {
    const char* const names[] = {each.name...};
    std::size_t equal_pairs = 0;
    for (const char* a : names) {
      for (const char* b : names) equal_pairs += same_text(a, b) ? 1U : 0U;
    }
    return equal_pairs == sizeof...(each);
  });
  constexpr bool distinct = keys.apply([](const auto&... each) { return (!each.repeats() && ...); });
  constexpr bool filled = Family::declared.raw_size() > 0;
  constexpr bool bounded = Family::declared.raw_size() <= most_members;
  static_assert(types_first, "warptune: list a family's keys that are types before those that are values.");
  static_assert(named, "warptune: two keys of a family share a name.");
  static_assert(distinct, "warptune: a key lists the same type or value twice.");
  static_assert(filled, "warptune: a key has no values; a range needs first <= last and a step above 0.");
  static_assert(bounded, "warptune: a family has at most 4096 combinations of its keys.");
  return types_first && named && distinct && filled && bounded;
}

template <class Family>
bool register_family(const kernel_origin& origin) {
  if constexpr (check_family<Family>())
    register_members<Family>(origin, std::make_index_sequence<Family::declared.raw_size()>{});
  return true;
}

}  // namespace warptune::detail
