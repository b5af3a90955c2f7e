// Turns each mistake in a space's declaration into one sentence.
#pragma once

#include <warptune/space/space.hpp>

namespace warptune::detail {

constexpr bool same_text(const char* a, const char* b) {
  for (; *a != 0 && *a == *b; ++a) ++b;
  return *a == *b;
}

template <class Space>
constexpr bool names_differ(const Space& space) {
  return space.parameters.apply([&](const auto&... each) {
    [[maybe_unused]] const auto uses = [&]([[maybe_unused]] const char* name) {
      return (int{same_text(name, each.name)} + ... + 0);
    };
    [[maybe_unused]] const auto single = [](std::uint32_t bits) { return (bits & (bits - 1)) == 0; };
    return ((uses(each.name) == 1 && single(space.bit_of(each.member))) && ...);
  });
}

/// `Declaration::declared` is the space. Returns whether it is sound, so that a caller can stop at the first mistake.
template <class Declaration>
constexpr bool check_space() {
  constexpr const auto& space = Declaration::declared;
  constexpr bool filled = space.raw_size() > 0;
  constexpr bool bounded =
      space.parameters.apply([](const auto&... each) { return ((each.values.size() <= most_values) && ...); });
  constexpr bool fits = space.parameters.apply([](const auto&... each) { return (each.fits() && ...); });
  constexpr bool distinct = space.parameters.apply([](const auto&... each) { return (!each.values.repeats() && ...); });
  constexpr bool named = names_differ(space);
  constexpr bool default_allowed = space.allows(space.defaults);
  static_assert(space.raw_size() <= 1'000'000'000'000'000'000, "warptune: a space has at most 10^18 points.");
  static_assert(filled, "warptune: a parameter has no values; a range needs first <= last and a step above 0.");
  static_assert(bounded, "warptune: a parameter has more than 4096 values; give its range a step.");
  static_assert(fits, "warptune: a parameter has a value that its member's type cannot hold.");
  static_assert(distinct, "warptune: a parameter lists the same value twice.");
  static_assert(named, "warptune: two parameters share a name or a member.");
  static_assert(default_allowed,
                "warptune: the default config breaks a constraint; change it, or call .default_config({...}).");
  return filled && bounded && fits && distinct && named && default_allowed;
}

template <class Declaration>
concept has_alternatives = requires { typename Declaration::alternative_list; };

template <class Alternative>
constexpr bool check_alternative(std::type_identity<Alternative> /*alternative*/) {
  constexpr bool named = Alternative::declared.parameters.apply(
      [](const auto&... each) { return (!same_text(each.name, "alternative") && ...); });
  static_assert(named, "warptune: a parameter of an alternative cannot be called \"alternative\".");
  return check_space<Alternative>() && named;
}

template <has_alternatives Declaration>
constexpr bool check_space() {
  constexpr bool bounded = decltype(Declaration::declared)::parameter_count <= most_parameters;
  static_assert(bounded, "warptune: a kernel's alternatives have at most 31 parameters in all.");
  return bounded &&
         typename Declaration::alternative_list{}.apply([](auto... each) { return (check_alternative(each) && ...); });
}

}  // namespace warptune::detail
