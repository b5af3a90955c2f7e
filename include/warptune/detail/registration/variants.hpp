// Instantiates a kernel template once for each config of its space. This is where templates stop.
#pragma once

#include <warptune/problem/description.hpp>
#include <warptune/space/detail/enumerate.hpp>
#include <warptune/space/detail/view.hpp>

namespace warptune::detail {

inline constexpr std::uint64_t most_enumerated_points = 1U << 17U;
inline constexpr std::size_t most_built_in_variants = 512;

/// Carries a config as a type. nvcc cannot make a kernel's stub from a namespaced struct value, but it can from this,
/// and the values stand in the kernel's name, so a compiler's error says which config it is about.
template <class Declaration, std::int64_t... Values>
struct config_of {
  static constexpr std::int64_t values[sizeof...(Values) + 1] = {Values...};  // there may be none
  static constexpr auto value = Declaration::declared.from_row(values);
};

struct variant {
  const std::int64_t* values;
  entry_point function;  // null when this build leaves the config out
};

/// The architecture whose pass writes nvcc's host stubs: the last on its command line. 0 outside nvcc.
constexpr int stub_architecture() {
  int last = 0;
#ifdef __CUDA_ARCH_LIST__
  for (const int each : {__CUDA_ARCH_LIST__}) last = each / 10;
#endif
  return last;
}

template <class Declaration, class Carrier>
constexpr bool compiled_in_this_pass() {
  constexpr int stubs = stub_architecture();
#ifdef __CUDA_ARCH__
  if (!Declaration::declared.builds_for(Carrier::value, __CUDA_ARCH__ / 10)) return false;
#endif
  return stubs == 0 || Declaration::declared.builds_for(Carrier::value, stubs);
}

template <class Declaration, std::size_t... Parameter>
auto default_carrier_of(std::index_sequence<Parameter...>)
    -> config_of<Declaration,
                 item_at<Parameter>(Declaration::declared.parameters).read(Declaration::declared.defaults)...>;

template <class Declaration>
using parameter_indices = std::make_index_sequence<decltype(Declaration::declared)::parameter_count>;

template <class Declaration>
using default_carrier = decltype(default_carrier_of<Declaration>(parameter_indices<Declaration>{}));

template <class Declaration>
using function_of = decltype(Declaration::template function<default_carrier<Declaration>>());

/// Stands in for an expression that names no function. It accepts any arguments, so that one error is all.
using refused_function = void (*)(...);

template <class Declaration, class Carrier>
variant instantiate() {
  if constexpr (compiled_in_this_pass<Declaration, Carrier>()) {
    const auto function = Declaration::template function<Carrier>();
    static_assert(std::is_same_v<decltype(function), const function_of<Declaration>>,
                  "warptune: every config must give the kernel the same parameter types.");
    return {Carrier::values, reinterpret_cast<entry_point>(function)};
  } else {
    return {Carrier::values, nullptr};
  }
}

template <class Declaration, std::size_t Rank, std::size_t... Parameter>
variant instantiate_rank(std::index_sequence<Parameter...> /*parameters*/) {
  [[maybe_unused]] constexpr auto config = configs_of<Declaration>::at(Rank);
  return instantiate<Declaration,
                     config_of<Declaration, item_at<Parameter>(Declaration::declared.parameters).read(config)...>>();
}

template <class Declaration, std::size_t... Rank>
std::vector<variant> instantiate_ranks(std::index_sequence<Rank...> /*ranks*/) {
  return {instantiate<Declaration, default_carrier<Declaration>>(),
          instantiate_rank<Declaration, Rank>(parameter_indices<Declaration>{})...};
}

/// `FamilyOnDemand` says that it is a member of a family that is compiled on demand.
template <class Declaration, bool FamilyOnDemand = false>
constexpr bool compiled_on_demand() {
  constexpr const auto& space = Declaration::declared;
  if constexpr (space.compiled_on_demand || space.is_all_run_time()) {
    return space.compiled_on_demand;
  } else if constexpr (FamilyOnDemand || space.raw_size() > most_enumerated_points ||
                       space.points(true) > chunk_points) {
    return true;
  } else {
    return configs_of<Declaration>::size() > most_built_in_variants;
  }
}

/// The default config's variant and then, unless they are compiled on demand, the others of the space.
template <class Declaration, bool FamilyOnDemand = false>
std::vector<variant> instantiate_all() {
  constexpr bool is_refused = std::is_same_v<function_of<Declaration>, refused_function>;
  if constexpr (is_refused || compiled_on_demand<Declaration, FamilyOnDemand>() ||
                Declaration::declared.is_all_run_time()) {
    return instantiate_ranks<Declaration>(std::index_sequence<>{});
  } else {
    return instantiate_ranks<Declaration>(std::make_index_sequence<configs_of<Declaration>::size()>{});
  }
}

}  // namespace warptune::detail
