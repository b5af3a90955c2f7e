// Erases the types of the user's heuristic.
#pragma once

#include <utility>

#include <warptune/detail/support/spelling.hpp>
#include <warptune/problem/description.hpp>

namespace warptune::detail {

template <class Function>
inline constexpr bool is_heuristic = false;

template <class Config, std::integral... Sizes, bool NoThrow>
inline constexpr bool is_heuristic<Config (*)(int, Sizes...) noexcept(NoThrow)> = std::is_class_v<Config>;

template <auto Function, class Config, class... Sizes>
heuristic_spec erased_heuristic(Config (* /*function*/)(int, Sizes...)) {
  heuristic_spec made;
  made.signature = signature_of_value<Function>();
  made.config_type = signature_of_type<std::remove_const_t<Config>>();
  made.sizes = sizeof...(Sizes);
  made.choose = [](int arch, const std::int64_t* sizes, config_reader read, std::int64_t* values) {
    [&]<std::size_t... Index>(std::index_sequence<Index...> /*sizes*/) {
      const Config chosen = Function(arch, static_cast<Sizes>(sizes[Index])...);
      read(&chosen, values);
    }(std::index_sequence_for<Sizes...>{});
  };
  return made;
}

}  // namespace warptune::detail
