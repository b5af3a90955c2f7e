// The code that generated headers share for handing a config to the application, as text.
#pragma once

#include <string_view>

namespace warptune::detail {

// A program may hold headers of several releases, so any change to shared code needs a new number in its names.
//
// It is standard C++17, for nvcc 11.8, HIP and MSVC too. GCC's -Wshadow compares the parameters of a constructor, and
// of a lambda in a template, with the application's global names. So there is no such lambda, and the one constructor's
// parameter has a name that no global would have.
inline constexpr std::string_view header_dispatch_code =
    R"text(struct device { int arch = 0; std::string_view name = {}; };
// How closely the table matched. With `none`, valid() rejects every config at these sizes.
enum class level { device, architecture, generation, baseline, none, borrowed, heuristic };
template <class Config> struct choice { Config config; level matched; };
struct size {
  std::int64_t value = 0;
  constexpr size() = default;
  template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
  constexpr size(Integer of_any_width) : value(static_cast<std::int64_t>(of_any_width)) {}
  constexpr operator std::int64_t() const { return value; }
};
// The ways to hand a function its config, in order of preference.
template <int Rank> struct way : way<Rank - 1> {};
template <> struct way<0> {};
template <class Carrier, class Function, class... Chosen>
constexpr auto hand(way<3>, Function& f, const Chosen&... c) -> decltype(f.template operator()<Carrier>(c...)) { return f.template operator()<Carrier>(c...); }
#if __cplusplus > 201703L || (defined(_MSVC_LANG) && _MSVC_LANG > 201703L)
template <class Carrier, class Function, class... Chosen>
constexpr auto hand(way<2>, Function& f, const Chosen&... c) -> decltype(f.template operator()<Carrier::value>(c...)) { return f.template operator()<Carrier::value>(c...); }
#endif
template <class Carrier, class Function, class... Chosen>
constexpr auto hand(way<1>, Function& f, const Chosen&... c) -> decltype(f(Carrier{}, c...)) { return f(Carrier{}, c...); }
template <class Carrier, class Function, class... Chosen>
constexpr way<0> hand(way<0>, Function&, const Chosen&...) { return {}; }
template <class Carrier, bool RunTime, class Function, class Config>
constexpr decltype(auto) call(Function& f, [[maybe_unused]] const Config& chosen) {
  if constexpr (RunTime) {
    static_assert(!std::is_same_v<decltype(hand<Carrier>(way<3>{}, f, chosen)), way<0>>,
                  "warptune: dispatch needs [&](auto c, config chosen) or [&]<config C>(config chosen); only chosen has the run-time members.");
    return hand<Carrier>(way<3>{}, f, chosen);
  } else if constexpr (std::is_same_v<decltype(hand<Carrier>(way<3>{}, f)), way<0>>) {
    return call<Carrier, true>(f, chosen);
  } else {
    return hand<Carrier>(way<3>{}, f);
  }
}
)text";

// For configs that compile only for some architectures, all of which are NVIDIA's.
inline constexpr std::string_view header_architectures_code =
    R"text(constexpr bool among(int arch, std::initializer_list<int> allowed) {
  for (const int each : allowed) {
    if (each == arch) return true;
  }
  return false;
}
// Whether this build has a config that compiles only for `allowed`. nvcc writes its launch stubs in the pass of the
// last architecture on its command line, so the config has to compile there.
constexpr bool build_has([[maybe_unused]] std::initializer_list<int> allowed) {
#if defined(__HIP__)
  return false;
#elif defined(__CUDA_ARCH_LIST__)
  int last = 0;
  for (const int each : {__CUDA_ARCH_LIST__}) last = each / 10;
#ifdef WARPTUNE_ARCHITECTURES
  int number = 0;
  for (const char c : std::string_view(WARPTUNE_ARCHITECTURES)) {
    number = c >= '0' && c <= '9' ? 10 * number + (c - '0') : 0;
    if (number >= 50) last = number;
  }
#endif
  return among(last, allowed);
#else
  return true;
#endif
}
constexpr bool pass_has(std::initializer_list<int> allowed) {
#ifdef __CUDA_ARCH__
  if (!among(__CUDA_ARCH__ / 10, allowed)) return false;
#endif
  return build_has(allowed);
}
constexpr bool serves(int arch, std::initializer_list<int> allowed, bool in_this_build) {
#ifdef __CUDA_ARCH_LIST__
  if (in_this_build && !among(10 * arch, {__CUDA_ARCH_LIST__})) return false;
#endif
  return among(arch, allowed) && (!in_this_build || build_has(allowed));
}
)text";

// For the user's valid() and shape function, whose parameters may be narrower than a size.
inline constexpr std::string_view header_argument_code =
    R"text(struct argument {  // a size, as the type that a function asks for
  std::int64_t value;
  template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
  constexpr operator Number() const { return static_cast<Number>(value); }
};
)text";

inline constexpr std::string_view header_refusal_code =
    R"text([[noreturn]] inline void refuse(std::string message, std::initializer_list<std::int64_t> sizes) {
  for (const std::int64_t each : sizes) message.append(" ").append(std::to_string(each));
#ifdef __cpp_exceptions
  throw std::invalid_argument(message);
#else
  std::fprintf(stderr, "%s\n", message.c_str());
  std::abort();
#endif
}
)text";

}  // namespace warptune::detail
