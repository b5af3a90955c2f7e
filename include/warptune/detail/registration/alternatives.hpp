// Joins the declarations of several alternatives into that of one kernel.
//
// Its row holds the alternative's number, and then the parameters of every alternative. Those of the others have their
// default values. Its config's bytes are the alternative's own struct, with the number after the largest one.
#pragma once

#include <variant>

#include <warptune/detail/registration/registry.hpp>

namespace warptune::detail {

template <class Declaration>
using config_in = typename decltype(Declaration::declared)::config;

template <class... Alternatives>
struct joined_space {
  using config = std::variant<config_in<Alternatives>...>;
  static constexpr std::size_t parameter_count = (1 + ... + decltype(Alternatives::declared)::parameter_count);

  /// Where an alternative's values start in a row.
  static constexpr std::size_t first_of(std::size_t alternative) {
    const std::size_t counts[] = {decltype(Alternatives::declared)::parameter_count...};
    std::size_t first = 1;
    for (std::size_t i = 0; i < alternative; ++i) first += counts[i];
    return first;
  }

  /// Where the alternative's number stands in a config's bytes.
  static constexpr std::size_t number_offset() {
    std::size_t largest = 0;
    for (const std::size_t each : {sizeof(config_in<Alternatives>)...}) largest = each > largest ? each : largest;
    return largest;
  }

  static constexpr void to_row(const config& chosen, std::int64_t* values) {
    values[0] = static_cast<std::int64_t>(chosen.index());
    write_parts(chosen, values, std::index_sequence_for<Alternatives...>{});
  }

  template <std::size_t... Index>
  static constexpr void write_parts(const config& chosen, std::int64_t* values, std::index_sequence<Index...> /*all*/) {
    (Alternatives::declared.to_row(chosen.index() == Index ? std::get<Index>(chosen) : Alternatives::declared.defaults,
                                   values + first_of(Index)),
     ...);
  }
};

/// `Names::names` has the name of each.
template <class Names, class... Alternatives>
struct alternatives {
  using names = Names;
  using alternative_list = pack<std::type_identity<Alternatives>...>;
  static constexpr joined_space<Alternatives...> declared{};
};

/// Stands for the first parameter of a joined space, as a member stands for any other.
struct alternative_number {
  std::uint8_t alternative;
};

inline void append_parameters(space_view& joined, const space_view& part) {
  joined.parameters[0].values.push_back(static_cast<std::int64_t>(joined.parameters[0].values.size()));
  joined.parameters.insert(joined.parameters.end(), part.parameters.begin(), part.parameters.end());
  joined.default_config.insert(joined.default_config.end(), part.default_config.begin(), part.default_config.end());
}

/// It has no constraints, since those stay with each alternative.
template <class... Alternatives>
space_view view_joined_space() {
  using joined = joined_space<Alternatives...>;
  static const space_view parts[] = {view_space<Alternatives>()...};
  space_view view;
  view.config_signature = signature_of_type<typename joined::config>();
  view.config_bytes = joined::number_offset() + sizeof(alternative_number);
  parameter_view& number = view.parameters.emplace_back();
  number.name = "alternative";
  number.member_signature = signature_of_value<&alternative_number::alternative>();
  number.kind = value_kind::enumeration;
  view.default_config = {0};
  for (const space_view& each : parts) append_parameters(view, each);
  view.write_config = [](const std::int64_t* values, void* target) {
    const auto alternative = static_cast<std::uint8_t>(values[0]);
    parts[alternative].write_config(values + joined::first_of(alternative), target);
    static_cast<std::uint8_t*>(target)[joined::number_offset()] = alternative;
  };
  view.read_config = [](const void* given, std::int64_t* values) {
    joined::to_row(*static_cast<const typename joined::config*>(given), values);
  };
  view.builds_for = [](const std::int64_t* values, int arch) {
    const auto alternative = static_cast<std::size_t>(values[0]);
    return parts[alternative].builds_for(values + joined::first_of(alternative), arch);
  };
  return view;
}

template <bool FamilyOnDemand, class Names, class... Alternatives>
registered_kernel join_registrations(const kernel_origin& origin, const alternatives<Names, Alternatives...>* /*all*/) {
  static_assert(((Alternatives::declared.constant == constant_kind::none) && ...),
                "warptune: device code cannot choose among alternatives, so their spaces cannot be per_target().");
  registered_kernel made{origin,
                         &view_joined_space<Alternatives...>,
                         [] { return std::vector<variant>{}; },
                         nullptr,
                         (compiled_on_demand<Alternatives, FamilyOnDemand>() || ...),
                         signature_of_type<Names>(),
                         "",
                         ""};
  made.alternatives = {registration_of<Alternatives, FamilyOnDemand>(origin, nullptr)...};
  for (std::size_t i = 0; i < sizeof...(Alternatives); ++i) made.alternatives[i].name = Names::names[i];
  return made;
}

template <has_alternatives Declaration, bool FamilyOnDemand = false>
registered_kernel registration_of(const kernel_origin& origin, void (*describe)(problem&)) {
  registered_kernel made = join_registrations<FamilyOnDemand>(origin, static_cast<const Declaration*>(nullptr));
  made.describe = describe;
  return made;
}

template <class Alternative, class Keys>
auto valid_function_of() {
  description alone;
  bind_valid<config_in<Alternative>, Keys>(alone);
  return alone.valid;
}

template <class Keys, class... Alternatives>
bool is_valid_alternative(const void* config, const std::int64_t* sizes) {
  static const decltype(description::valid) all[] = {valid_function_of<Alternatives, Keys>()...};
  const auto own = all[static_cast<const std::uint8_t*>(config)[joined_space<Alternatives...>::number_offset()]];
  return own == nullptr || own(config, sizes);
}

/// Each alternative gets a description of its own, which holds only its call.
template <class Alternative, class Keys, class Call>
void bind_alternative(description& whole, Call pending) {
  description& own = whole.alternatives.emplace_back();
  pending.owner = &own;
  pending.arguments.apply([&](const auto&... each) {
    note_arguments(own, each...);
    add_needs(own.call_needs, each...);
  });
  static_cast<void>(checked_call<Alternative, Keys>(pending));
}

template <has_alternatives Declaration, class Keys>
struct checked_call<Declaration, Keys> {
  template <class... Calls>
  checked_call(const pending_alternatives<Calls...>& pending) {
    constexpr bool counted = sizeof...(Calls) == Declaration::alternative_list::size;
    constexpr bool on_one_device =
        ((Calls::kind == call_kind::host_function) && ...) || ((Calls::kind != call_kind::host_function) && ...);
    static_assert(counted, "warptune: one_of needs one call for each alternative, in their order.");
    static_assert(on_one_device, "warptune: call() is timed on the CPU, so every alternative or none must use it.");
    if constexpr (counted && on_one_device) bind(pending, static_cast<const Declaration*>(nullptr));
  }

  template <call_kind Kind, class Shape, class... Arguments>
  checked_call(const pending_call<Kind, Shape, Arguments...>& /*pending*/) {
    static_assert(never<Shape>, "warptune: a body with alternatives returns one_of(...), with a call for each.");
  }

 private:
  template <class Pending, class Names, class... Alternatives>
  static void bind(const Pending& pending, const alternatives<Names, Alternatives...>* /*all*/) {
    description& whole = *pending.owner;
    pending.calls.apply([&](const auto&... each) { (bind_alternative<Alternatives, Keys>(whole, each), ...); });
    whole.alternative_offset = joined_space<Alternatives...>::number_offset();
    for (const description& each : whole.alternatives) {
      if (each.valid != nullptr) whole.valid = &is_valid_alternative<Keys, Alternatives...>;
    }
  }
};

}  // namespace warptune::detail
