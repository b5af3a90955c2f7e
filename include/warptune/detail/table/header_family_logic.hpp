// The code that generated headers share for finding a family's member, as text.
#pragma once

#include <string_view>

namespace warptune::detail {

// As with the code of header_logic.hpp, any change to this needs a new number in its names.
//
// Members are called by halving their list, since compilers limit the depth of a recursion and the length of a fold.
inline constexpr std::string_view header_family_code =
    R"text(template <class... Type> struct key_types {
  template <std::size_t Place> using at = std::tuple_element_t<Place, std::tuple<Type...>>;
  template <class Asked> static constexpr std::size_t place_of() {
    const bool same[] = {std::is_same_v<Asked, Type>..., true};
    std::size_t place = 0;
    while (!same[place]) ++place;
    return place;
  }
};
constexpr std::size_t place_among(const std::string_view* names, std::string_view name) {
  std::size_t place = 0;
  while (names[place] != name) ++place;
  return place;
}
template <std::size_t Place, std::size_t Count> struct declared_member {
  static_assert(Place < Count, "warptune: the family has no member with these keys.");
  static constexpr std::size_t place = Place < Count ? Place : 0;
};
// The places of the members that a `Selection` takes. Only those are instantiated.
template <std::size_t Most> struct member_places { std::size_t places[Most] = {}; std::size_t count = 0; };
template <class Selection> constexpr auto places_in() {
  member_places<Selection::most> all{};
  for (std::size_t place = 0; place != Selection::most; ++place) {
    if (Selection::takes(place)) all.places[all.count++] = place;
  }
  return all;
}
template <class Selection> inline constexpr auto selected = places_in<Selection>();
template <class Selection, class Keys> constexpr std::size_t place_asked(const Keys& asked) {
  for (std::size_t i = 0; i != selected<Selection>.count; ++i) {
    if (Selection::has_keys(selected<Selection>.places[i], asked)) return selected<Selection>.places[i];
  }
  return Selection::most;
}
template <class Call, class Selection, std::size_t First = 0, std::size_t Count = selected<Selection>.count, class... Argument>
constexpr decltype(auto) call_member([[maybe_unused]] std::size_t place, Argument&... arguments) {
  static_assert(Count != 0, "warptune: the family has no member with these types, or the filter takes none.");
  if constexpr (Count <= 1) {
    return Call::template on_member<selected<Selection>.places[First]>(arguments...);
  } else {
    constexpr std::size_t middle = selected<Selection>.places[First + Count / 2];
    if (place < middle) return warptune_table_6::call_member<Call, Selection, First, Count / 2>(place, arguments...);
    return warptune_table_6::call_member<Call, Selection, First + Count / 2, Count - Count / 2>(place, arguments...);
  }
}
// Hands a function the keys that are values as constants, before its other arguments.
template <class Function, class... Key> struct with_keys {
  Function& f;
  template <class Carrier, class... Chosen>
  using result = decltype(hand<Carrier>(way<3>{}, std::declval<Function&>(), Key{}..., std::declval<const Chosen&>()...));
  template <class Carrier, class... Chosen, class = decltype(Carrier::value), std::enable_if_t<!std::is_same_v<result<Carrier, Chosen...>, way<0>>, int> = 0>
  constexpr decltype(auto) operator()(Carrier, const Chosen&... c) const { return hand<Carrier>(way<3>{}, f, Key{}..., c...); }
};
)text";

}  // namespace warptune::detail
