// A declared space with its types erased: all that the engine knows of it.
#pragma once

#include <cstring>
#include <vector>

#include <warptune/detail/support/spelling.hpp>
#include <warptune/space/space.hpp>

namespace warptune::detail {

/// A config as one integer for each parameter.
using row = std::vector<std::int64_t>;

enum class value_kind : std::uint8_t { integer, boolean, enumeration };

struct enumerator {
  std::int64_t value;
  const char* signature;
};

struct parameter_view {
  const char* name = nullptr;
  const char* member_signature = nullptr;
  const char* type_signature = nullptr;  // for an enum
  std::size_t offset = 0;
  value_kind kind = value_kind::integer;
  std::vector<std::int64_t> values;
  std::vector<enumerator> enumerators;
  stage when = stage::compile_time;

  bool is_run_time() const { return when == stage::launch; }
};

struct constraint_view {
  std::uint32_t reads;
  bool (*allows)(const std::int64_t* values);
};

struct space_view {
  const char* config_signature = nullptr;
  std::size_t config_bytes = 0;
  std::vector<parameter_view> parameters;
  std::vector<constraint_view> constraints;
  row default_config;
  void (*write_config)(const std::int64_t* values, void* config) = nullptr;
  void (*read_config)(const void* config, std::int64_t* values) = nullptr;  // of the type `config_signature`
  bool (*builds_for)(const std::int64_t* values, int arch) = nullptr;
  constant_kind constant = constant_kind::none;
};

template <class Declaration, std::size_t Index, std::size_t... Position>
std::vector<enumerator> enumerators_of(std::index_sequence<Position...> /*positions*/) {
  constexpr auto declared = item_at<Index>(Declaration::declared.parameters);
  using type = typename decltype(declared)::type;
  constexpr std::int64_t default_value = declared.read(Declaration::declared.defaults);
  return {{declared.values[Position], signature_of_value<static_cast<type>(declared.values[Position])>()}...,
          {default_value, signature_of_value<static_cast<type>(default_value)>()}};
}

template <class Declaration, std::size_t Index>
parameter_view view_parameter() {
  constexpr auto declared = item_at<Index>(Declaration::declared.parameters);
  using type = typename decltype(declared)::type;
  const auto sample = Declaration::declared.defaults;
  parameter_view view;
  view.name = declared.name;
  view.when = declared.when;
  view.member_signature = signature_of_value<declared.member>();
  view.offset = static_cast<std::size_t>(reinterpret_cast<const char*>(&(sample.*declared.member)) -
                                         reinterpret_cast<const char*>(&sample));
  for (std::size_t i = 0; i < declared.values.size(); ++i) view.values.push_back(declared.values[i]);
  if constexpr (std::is_same_v<type, bool>) view.kind = value_kind::boolean;
  if constexpr (std::is_enum_v<type>) {
    view.kind = value_kind::enumeration;
    view.type_signature = signature_of_type<type>();
    view.enumerators = enumerators_of<Declaration, Index>(std::make_index_sequence<declared.values.size()>{});
  }
  return view;
}

template <class Declaration, std::size_t Index>
bool meets_constraint(const std::int64_t* values) {
  return item_at<Index>(Declaration::declared.constraints).allows(Declaration::declared.from_row(values));
}

template <class Declaration, std::size_t... Parameter, std::size_t... Constraint>
space_view view_space(std::index_sequence<Parameter...> /*parameters*/, std::index_sequence<Constraint...> /*rules*/) {
  using config = typename decltype(Declaration::declared)::config;
  [[maybe_unused]] const auto& space = Declaration::declared;
  space_view view;
  view.config_signature = signature_of_type<config>();
  view.config_bytes = sizeof(config);
  view.constant = space.constant;
  view.parameters = {view_parameter<Declaration, Parameter>()...};
  view.constraints = {{item_at<Constraint>(space.constraints).reads, &meets_constraint<Declaration, Constraint>}...};
  view.default_config = {item_at<Parameter>(space.parameters).read(space.defaults)...};
  view.write_config = [](const std::int64_t* values, void* target) {
    const config made = Declaration::declared.from_row(values);
    std::memcpy(target, &made, sizeof made);
  };
  view.read_config = [](const void* given, std::int64_t* values) {
    Declaration::declared.to_row(*static_cast<const config*>(given), values);
  };
  view.builds_for = [](const std::int64_t* values, int arch) -> bool {
    return Declaration::declared.builds_for(Declaration::declared.from_row(values), arch);
  };
  return view;
}

template <class Declaration>
space_view view_space() {
  return view_space<Declaration>(std::make_index_sequence<decltype(Declaration::declared.parameters)::size>{},
                                 std::make_index_sequence<decltype(Declaration::declared.constraints)::size>{});
}

/// The row of a config of a declared space, which may be that of several alternatives.
template <class Space>
row row_of(const Space& space, const typename Space::config& config) {
  row values(Space::parameter_count);
  space.to_row(config, values.data());
  return values;
}

}  // namespace warptune::detail
