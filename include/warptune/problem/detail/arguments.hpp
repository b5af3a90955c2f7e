// Arguments whose values exist only at the time of a call, and the binding of a function to them.
#pragma once

#include <warptune/detail/support/pack.hpp>
#include <warptune/problem/description.hpp>

struct CUstream_st;

namespace warptune::detail {

struct placeholder {};

template <class Argument>
decltype(auto) resolve(const Argument& argument, const frame& now) {
  if constexpr (std::is_base_of_v<placeholder, Argument>) {
    return argument.resolve(now);
  } else {
    return argument;
  }
}

template <class Argument>
using resolved = decltype(resolve(std::declval<const Argument&>(), std::declval<const frame&>()));

struct stream_argument : placeholder {
  static ::CUstream_st* resolve(const frame& now) { return static_cast<::CUstream_st*>(now.stream); }
};

struct count_argument : placeholder {
  std::size_t index;
  std::size_t resolve(const frame& now) const { return now.counts[index]; }
};

template <class Config>
struct config_argument : placeholder {
  static Config resolve(const frame& now) { return *static_cast<const Config*>(now.config); }
};

template <class Config, class MemberPointer>
struct member_argument : placeholder {
  MemberPointer member;
  auto resolve(const frame& now) const { return static_cast<const Config*>(now.config)->*member; }
};

// Sizes and counts convert to the user's parameter types here, as they would in a direct call.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"

template <class Function, class Arguments>
decltype(auto) call_resolved(const Function& function, const Arguments& arguments, const frame& now) {
  return arguments.apply([&](const auto&... each) -> decltype(auto) { return function(resolve(each, now)...); });
}

/// Nothing calls it. Its machine code is that of `function` alone, and shows whether that has changed.
template <class Function, class... Arguments>
decltype(auto) call_alone(const Function& function, Arguments... arguments) {
  return function(static_cast<Arguments&&>(arguments)...);
}

template <std::size_t>
struct size_slot {
  using type = std::int64_t;
};

template <class Function, class Config, std::size_t... Index>
constexpr bool takes_sizes(std::index_sequence<Index...> /*sizes*/) {
  return std::is_invocable_v<const Function&, const Config&, typename size_slot<Index>::type...>;
}

inline constexpr int most_sizes = 8;

/// How many sizes `Function` takes after the config, or -1 if it cannot be called that way.
template <class Function, class Config, int Count = most_sizes>
constexpr int size_count() {
  if constexpr (Count < 0) {
    return -1;
  } else if constexpr (takes_sizes<Function, Config>(std::make_index_sequence<Count>{})) {
    return Count;
  } else {
    return size_count<Function, Config, Count - 1>();
  }
}

template <class Config, class Function, std::size_t... Index>
auto call_with_sizes(const Function& function, const void* config, [[maybe_unused]] const std::int64_t* sizes,
                     std::index_sequence<Index...> /*sizes*/) {
  return function(*static_cast<const Config*>(config), sizes[Index]...);
}

/// Finds the user's `valid(config, sizes...)` beside the config's struct.
struct valid_caller {
  template <class Config, class... Sizes>
  auto operator()(const Config& config, Sizes... sizes) const -> decltype(valid(config, sizes...)) {
    return valid(config, sizes...);
  }
};

#pragma GCC diagnostic pop

template <class Function, class... Arguments>
struct computed_argument : placeholder {
  Function function;
  pack<Arguments...> arguments;
  auto resolve(const frame& now) const { return call_resolved(function, arguments, now); }
};

/// Calls `function`. An enum result, such as `cudaError_t` or `cublasStatus_t`, is an error code.
template <class Function, class Arguments>
int call_for_status(const Function& function, const Arguments& arguments, const frame& now) {
  if constexpr (std::is_enum_v<decltype(call_resolved(function, arguments, now))>) {
    return static_cast<int>(call_resolved(function, arguments, now));
  } else {
    static_cast<void>(call_resolved(function, arguments, now));
    return 0;
  }
}

template <class Function, class... Arguments>
bound_call bind_call(Function function, Arguments... arguments) {
  constexpr bool callable = std::is_invocable_v<const Function&, resolved<Arguments>...>;
  static_assert(callable, "warptune: this function cannot take these arguments; a buffer<T> is passed as T*.");
  if constexpr (callable) {
    return
        [function, bound = make_pack(arguments...)](const frame& now) { return call_for_status(function, bound, now); };
  } else {
    return {};
  }
}

template <class Result, class Parameter>
std::remove_cvref_t<Parameter> only_parameter(Result (*)(Parameter));
template <class Result, class Class, class Parameter>
std::remove_cvref_t<Parameter> only_parameter(Result (Class::*)(Parameter) const);
template <class Function>
auto only_parameter(const Function&) -> decltype(only_parameter(&Function::operator()));

}  // namespace warptune::detail
