// The part of a generated header that is the same in all of them, as text.
#pragma once

#include <string_view>

#include <warptune/detail/table/lookup_rule.hpp>

namespace warptune::detail {

// A program may hold headers of several releases, so any change to one of these texts needs a new number in its names.
// They are C++17, for nvcc 11.8 and later.
inline constexpr std::string_view header_types = R"text(#ifndef WARPTUNE_TABLE_1_TYPES
#define WARPTUNE_TABLE_1_TYPES
namespace warptune_table_1 {
struct device { int arch = 0; std::string_view name = {}; };
struct group { int arch; std::string_view name; std::size_t entries; bool estimated = false; };
template <std::size_t N> struct entry { std::array<std::int64_t, N> sizes; int config; std::int64_t shared_bytes; };
}  // namespace warptune_table_1
#endif
)text";

inline constexpr std::string_view header_logic = R"text(#ifndef WARPTUNE_TABLE_2_LOGIC
#define WARPTUNE_TABLE_2_LOGIC
namespace warptune_table_2 {

using ::warptune_table_1::device;
using ::warptune_table_1::entry;
using ::warptune_table_1::group;

/// How closely the entry that was used matches the device that was asked for. With `none`, valid() rejects
/// every config of the header at these sizes.
enum class level { device, architecture, generation, baseline, none };

template <class Config> struct choice { Config config; level matched; };
struct found { int config; level matched; };

struct size {
  std::int64_t value = 0;
  constexpr size() = default;
  template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  constexpr size(T given) : value(static_cast<std::int64_t>(given)) {}
};

// log2 to within 0.01, in units of 2^-20.
)text" WARPTUNE_DETAIL_LOG_OF(WARPTUNE_DETAIL_AS_TEXT) R"text(
template <std::size_t N, std::size_t Count>
constexpr auto logs_of(const std::array<entry<N>, Count>& entries) {
  std::array<std::array<std::int64_t, N>, Count> logs{};
  for (std::size_t e = 0; e != Count; ++e) {
    for (std::size_t i = 0; i != N; ++i) logs[e][i] = log_of(entries[e].sizes[i]);
  }
  return logs;
}

struct best {
  static constexpr int none = 1000;
  int rank = none;  // 0 for the same device, 1 for its architecture, and more for the rest of its generation
  int config = 0;
};

template <class Groups>
constexpr std::size_t entries_before(const Groups& groups, std::size_t index) {
  std::size_t count = 0;
  for (std::size_t i = 0; i != index; ++i) count += groups[i].entries;
  return count;
}

// Takes the nearest usable entry of one device if that is closer than the best so far. True if none can be closer.
template <const auto& Groups, const auto& Entries, const auto& Logs, std::size_t Index, std::size_t N, class Usable>
[[gnu::always_inline]] constexpr bool consider(const device& on, const std::array<std::int64_t, N>& sizes, Usable& usable, best& so_far) {
  constexpr group each = Groups[Index];
  constexpr std::size_t first = entries_before(Groups, Index);
)text" WARPTUNE_DETAIL_CONSIDER(WARPTUNE_DETAIL_AS_TEXT) R"text(}

// The nearest usable entry of the closest device. `usable(entry, same_arch)` says whether an entry can run.
// Each device is a step of its own, so that its architecture, name and entries are constants to the compiler.
template <const auto& Groups, const auto& Entries, const auto& Logs, std::size_t N, class Usable, std::size_t... Index>
[[gnu::always_inline]] constexpr found find([[maybe_unused]] const device& on, std::array<std::int64_t, N> sizes,
                                            [[maybe_unused]] Usable usable, std::index_sequence<Index...>) {
  for (std::int64_t& each : sizes) each = log_of(each);
  best so_far;
  static_cast<void>((consider<Groups, Entries, Logs, Index>(on, sizes, usable, so_far) || ...));
  const int rank = so_far.rank;
  return {so_far.config, rank == 0 ? level::device : rank == 1 ? level::architecture : rank < best::none ? level::generation : level::baseline};
}

constexpr bool among(int arch, std::initializer_list<int> allowed) {
  for (const int each : allowed) {
    if (each == arch) return true;
  }
  return false;
}

// Whether this build has a config that compiles only for `allowed`. nvcc writes its launch stubs in the pass of the
// last architecture on its command line, so the config has to compile there.
constexpr bool build_has([[maybe_unused]] std::initializer_list<int> allowed) {
#ifdef __CUDA_ARCH_LIST__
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

constexpr bool build_targets([[maybe_unused]] int arch) {
#ifdef __CUDA_ARCH_LIST__
  return among(10 * arch, {__CUDA_ARCH_LIST__});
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

// The ways to hand a function its config, in order of preference.
template <int Rank> struct way : way<Rank - 1> {};
template <> struct way<0> {};
struct no_way {};

template <class Carrier, class Function, class... Chosen>
constexpr auto hand(way<3>, Function& function, const Chosen&... chosen) -> decltype(function.template operator()<Carrier>(chosen...)) {
  return function.template operator()<Carrier>(chosen...);
}

#if __cplusplus > 201703L
template <class Carrier, class Function, class... Chosen>
constexpr auto hand(way<2>, Function& function, const Chosen&... chosen) -> decltype(function.template operator()<Carrier::value>(chosen...)) {
  return function.template operator()<Carrier::value>(chosen...);
}
#endif

template <class Carrier, class Function, class... Chosen>
constexpr auto hand(way<1>, Function& function, const Chosen&... chosen) -> decltype(function(Carrier{}, chosen...)) {
  return function(Carrier{}, chosen...);
}

template <class Carrier, class Function, class... Chosen>
constexpr no_way hand(way<0>, Function&, const Chosen&...) { return {}; }

template <class Carrier, bool RunTime, class Function, class Config>
constexpr decltype(auto) call(Function& function, [[maybe_unused]] const Config& chosen) {
  if constexpr (RunTime) {
    static_assert(!std::is_same_v<decltype(hand<Carrier>(way<3>{}, function, chosen)), no_way>,
                  "warptune: dispatch needs [&](auto c, config chosen) or [&]<config C>(config chosen); only chosen has the run-time members.");
    return hand<Carrier>(way<3>{}, function, chosen);
  } else if constexpr (std::is_same_v<decltype(hand<Carrier>(way<3>{}, function)), no_way>) {
    return call<Carrier, true>(function, chosen);
  } else {
    return hand<Carrier>(way<3>{}, function);
  }
}

}  // namespace warptune_table_2
#endif
)text";

// Only the header of a kernel with a valid() has this, and pays for its includes.
inline constexpr std::string_view header_refusal = R"text(#ifndef WARPTUNE_TABLE_3_REFUSAL
#define WARPTUNE_TABLE_3_REFUSAL
namespace warptune_table_3 {

[[noreturn]] inline void refuse(std::string message, std::initializer_list<std::int64_t> sizes) {
  for (const std::int64_t each : sizes) message.append(" ").append(std::to_string(each));
#ifdef __cpp_exceptions
  throw std::invalid_argument(message);
#else
  std::fprintf(stderr, "%s\n", message.c_str());
  std::abort();
#endif
}

}  // namespace warptune_table_3
#endif
)text";

}  // namespace warptune::detail
