// What a tuner's body returns: a call whose arguments are not yet checked against the kernel.
#pragma once

#include <warptune/detail/support/pack.hpp>
#include <warptune/problem/description.hpp>

namespace warptune::detail {

enum class call_kind : std::uint8_t { host_function, kernel, cuda_function };

template <call_kind Kind, class Shape, class... Arguments>
struct [[nodiscard("warptune: return this from the kernel's body")]] pending_call {
  static constexpr call_kind kind = Kind;

  description* owner;
  Shape shape_for;
  pack<Arguments...> arguments;
};

template <class Call>
concept body_call = std::is_same_v<decltype(Call::kind), const call_kind>;

template <class... Calls>
struct [[nodiscard("warptune: return this from the kernel's body")]] pending_alternatives {
  description* owner;
  pack<Calls...> calls;
};

}  // namespace warptune::detail
