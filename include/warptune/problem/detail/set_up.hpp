// Work that a candidate needs once, before its launches and outside the timed span.
#pragma once

#include <warptune/problem/detail/arguments.hpp>

namespace warptune::detail {

template <class Result>
struct set_up_argument : placeholder {
  std::size_t index;
  Result& resolve(const frame& now) const { return *static_cast<Result*>(now.set_up_values[index]); }
};

template <class Argument>
inline constexpr bool needs_set_up = false;
template <class Result>
inline constexpr bool needs_set_up<set_up_argument<Result>> = true;
template <class Function, class... Arguments>
inline constexpr bool needs_set_up<computed_argument<Function, Arguments...>> = (needs_set_up<Arguments> || ...);

/// Gives the argument that stands for the result, unless that is nothing or an error code.
template <class Function, class... Arguments>
auto add_set_up(description& described, Function function, Arguments... arguments) {
  constexpr bool callable = std::is_invocable_v<const Function&, resolved<Arguments>...>;
  static_assert(callable, "warptune: this function cannot take these arguments; a buffer<T> is passed as T*.");
  if constexpr (callable) {
    using result = std::remove_cvref_t<std::invoke_result_t<const Function&, resolved<Arguments>...>>;
    constexpr bool has_value = !std::is_void_v<result> && !std::is_enum_v<result>;
    described.set_ups.emplace_back([function, bound = make_pack(arguments...)](const frame& now) -> set_up_result {
      if constexpr (has_value) {
        return {0, [value = call_resolved(function, bound, now)]() mutable -> void* { return &value; }};
      } else {
        return {call_for_status(function, bound, now), {}};
      }
    });
    if constexpr (has_value) return set_up_argument<result>{{}, described.set_ups.size() - 1};
  }
}

/// Marks a call whose candidates return their launch.
struct returns_launch {};

template <class Launch>
inline constexpr bool is_launch = std::is_invocable_v<Launch, ::CUstream_st*> || std::is_invocable_v<Launch>;

/// The launch that a candidate returned, as a call. An empty one stays empty.
template <class Launch>
bound_call bind_launch(Launch launch) {
  if constexpr (std::is_constructible_v<bool, const Launch&>) {
    if (!static_cast<bool>(launch)) return {};
  }
  return [launch = std::move(launch)](const frame& now) mutable {
    const auto call = [&](auto... stream) { return launch(stream...); };
    if constexpr (std::is_invocable_v<Launch&, ::CUstream_st*>) {
      return call_for_status(call, make_pack(stream_argument{}), now);
    } else {
      return call_for_status(call, make_pack(), now);
    }
  };
}

}  // namespace warptune::detail
