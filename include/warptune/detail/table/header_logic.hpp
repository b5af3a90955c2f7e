// The part of a generated header that is the same in all of them, as text.
#pragma once

#include <string_view>

namespace warptune::detail {

// A program may hold headers of several releases, so any change to one of these texts needs a new number in its names.
// They are C++17, for nvcc 11.8 and later.
inline constexpr std::string_view header_types = R"text(#ifndef WARPTUNE_TABLE_4_TYPES
#define WARPTUNE_TABLE_4_TYPES
namespace warptune_table_4 {
struct device { int arch = 0; std::string_view name = {}; };
struct target { int family, step; };  // family 0 is related to nothing
struct group {
  int arch; std::string_view name; std::size_t entries; bool estimated = false; target named = {0, 0};
  constexpr target kind() const { return arch != 0 ? target{arch / 10, arch % 10} : named; }
};
template <std::size_t N> struct entry { std::array<std::int64_t, N> sizes; int config; std::int64_t shared_bytes; };
struct size {
  std::int64_t value = 0;
  constexpr size() = default;
  template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  constexpr size(T given) : value(static_cast<std::int64_t>(given)) {}
  constexpr operator std::int64_t() const { return value; }
};
}  // namespace warptune_table_4
#endif
)text";

inline constexpr std::string_view header_logic = R"text(#ifndef WARPTUNE_TABLE_4_LOGIC
#define WARPTUNE_TABLE_4_LOGIC
namespace warptune_table_4 {

/// How closely the entry that was used matches the device that was asked for. With `none`, valid() rejects
/// every config of the header at these sizes.
enum class level { device, architecture, generation, baseline, none };

template <class Config> struct choice { Config config; level matched; };
struct found { int config; level matched; };

// log2 to within 0.01, in units of 2^-20. That of 0 is far from all others.
constexpr std::int64_t log_of(std::int64_t value) {
  if (value < 1) return -(std::int64_t{64} << 20);
  const auto bits = static_cast<unsigned long long>(value);
  const int zeros = __builtin_clzll(bits);
  const auto fraction = static_cast<std::int64_t>((bits << zeros >> 43) & 0xfffff);
  return (std::int64_t{63 - zeros} << 20) + fraction + ((fraction * (0x100000 - fraction) * 355) >> 30);
}

template <std::size_t N, std::size_t Count>
constexpr auto logs_of(const std::array<entry<N>, Count>& entries) {
  std::array<std::array<std::int64_t, N>, Count> logs{};
  for (std::size_t e = 0; e != Count; ++e) {
    for (std::size_t i = 0; i != N; ++i) logs[e][i] = log_of(entries[e].sizes[i]);
  }
  return logs;
}

// The config of the nearest usable one of `Count` entries, or -1. Those after the `Winners` are their reserves.
// `Exact` has a bit for each size that has to match first.
template <const auto& Entries, const auto& Logs, std::size_t First, std::size_t Winners, std::size_t Count, std::uint64_t Exact, std::size_t N, class Usable>
[[gnu::always_inline]] constexpr int nearest(const std::array<std::int64_t, N>& sizes, Usable usable) {
  std::array<std::int64_t, N> logs{};
  for (std::size_t i = 0; i != N; ++i) logs[i] = log_of(sizes[i]);
  const auto among_those = [&](auto count, auto wanted) {
    int config = -1;
    std::int64_t least = INT64_MAX;
    for (std::size_t e = First; e != First + count; ++e) {
      std::int64_t distance = 0;
      for (std::size_t i = 0; i != N; ++i) {
        distance += Logs[e][i] > logs[i] ? Logs[e][i] - logs[i] : logs[i] - Logs[e][i];
        if (Exact != 0 && (Exact >> i & 1) != 0 && Entries[e].sizes[i] != sizes[i]) distance += std::int64_t{1} << 40;
      }
      if (distance >= least || !wanted(Entries[e].config)) continue;
      least = distance;
      config = Entries[e].config;
    }
    return config;
  };
  const int first = among_those(std::integral_constant<std::size_t, Winners>{}, [](int) { return true; });
  if (usable(first)) return first;
  return among_those(Count, [&](int config) { return config != first && usable(config); });
}

// The first twelve words of a device's name, hashed. The first with a digit is its model, and that up to its last digit its stem.
struct words { std::uint64_t hashes[12] = {}; int count = 0; int model = -1; std::uint64_t stem = 0; };

constexpr words words_of(std::string_view name) {
  words all;
  bool inside = false;
  for (const char c : name) {
    const bool is_digit = c >= '0' && c <= '9';
    const bool was_inside = inside;
    inside = is_digit || ((c | 32) >= 'a' && (c | 32) <= 'z');
    if (!inside) continue;
    if (!was_inside && all.count == 12) break;
    if (!was_inside) ++all.count;
    all.hashes[all.count - 1] = all.hashes[all.count - 1] * 131 + static_cast<std::uint64_t>(c | 32);
    if (is_digit && all.model < 0) all.model = all.count - 1;
    if (is_digit && all.model == all.count - 1) all.stem = all.hashes[all.model];
  }
  return all;
}

constexpr int likeness(const words& asked, const words& tuned) {
  int shared = 0;
  bool has_model = false;
  for (int t = 0; t != tuned.count; ++t) {
    bool is_shared = false;
    for (int a = 0; a != asked.count; ++a) is_shared |= asked.hashes[a] == tuned.hashes[t];
    shared += is_shared;
    has_model |= asked.model >= 0 && asked.hashes[asked.model] == tuned.hashes[t];
  }
  return 16 * shared + (has_model ? 256 - (tuned.count - shared) : asked.model >= 0 && asked.stem == tuned.stem ? 128 : 0);
}

// Names decide only between devices of one architecture.
template <std::size_t Count>
constexpr bool has_twin(const std::array<group, Count>& groups, std::size_t index) {
  const target own = groups[index].kind();
  int alike = 0;
  for (const group& each : groups) alike += each.kind().family == own.family && each.kind().step == own.step;
  return alike > 1;
}

// One of the table's devices. The smaller its key, the closer it is to the device that was asked for.
struct turn {
  std::int64_t key = INT64_MAX;
  constexpr bool exists() const { return key != INT64_MAX; }
  constexpr std::size_t group() const { return static_cast<std::size_t>(key & 0xfffff); }
  constexpr std::int64_t rank() const { return key >> 40; }  // 0 for the same device, 1 for its architecture, and more for its family
};

constexpr target target_of(const device& on) { return {on.arch / 10, on.arch % 10}; }

// Each device is a step of its own, so that its name and architecture are constants to the compiler.
template <const auto& Groups, std::size_t Index>
[[gnu::always_inline]] constexpr bool is_named(const device& on) {
  constexpr std::string_view name = Groups[Index].name;
  constexpr int arch = Groups[Index].arch;
  return !name.empty() && (on.arch == arch || on.arch == 0 || arch == 0) && on.name == name;
}

// Makes one device the `next`, if it is closer than that and comes after the `last`.
template <const auto& Groups, std::size_t Index>
[[gnu::always_inline]] constexpr void weigh(const device& on, target asked, words& name, turn last, turn& next) {
  constexpr target tuned = Groups[Index].kind();
  constexpr bool estimated = Groups[Index].estimated;
  std::int64_t key = Index;
  if (!is_named<Groups, Index>(on)) {
    if (tuned.family == 0 || asked.family != tuned.family) return;
    std::int64_t rank = asked.step > tuned.step ? 2 * (asked.step - tuned.step) : 2 * (tuned.step - asked.step) + 1;
    if (estimated && rank > 1) rank += 100;  // of other architectures, any measured one comes first
    std::int64_t unlike = 512;
    if constexpr (has_twin(Groups, Index)) {
      constexpr words own = words_of(Groups[Index].name);
      if (name.count == 0) name = words_of(on.name);
      unlike -= likeness(name, own);
    }
    key += (rank << 40) + (unlike << 20);
  }
  if (key > last.key && key < next.key) next.key = key;
}

// Asks the devices in turn, the closest first. `Table::config_from` gives one device's config, or -1.
template <const auto& Groups, auto TargetOf, class Table, class Sizes, std::size_t... Index>
[[gnu::noinline]] constexpr found find_among_all(const device& on, [[maybe_unused]] const Sizes& at, [[maybe_unused]] bool in_this_build, std::index_sequence<Index...>) {
  [[maybe_unused]] const target asked = TargetOf(on);
  [[maybe_unused]] words name;
  for ([[maybe_unused]] turn last{-1};;) {
    turn next;
    (weigh<Groups, Index>(on, asked, name, last, next), ...);
    if (!next.exists()) return {0, level::baseline};
    int config = -1;
    ((config = next.group() == Index ? Table::template config_from<Index>(on, next.rank() == 0, at, in_this_build) : config), ...);
    if (config >= 0) return {config, next.rank() == 0 ? level::device : next.rank() == 1 ? level::architecture : level::generation};
    last = next;
  }
}

template <const auto& Groups, std::size_t Index>
[[gnu::always_inline]] constexpr bool is_sole_of_architecture(const device& on) {
  constexpr int arch = has_twin(Groups, Index) ? 0 : Groups[Index].arch;
  return arch != 0 && on.arch == arch;
}

// Mostly one device has the very name, or alone has the architecture, and its config can run.
template <const auto& Groups, auto TargetOf, class Table, class Sizes, std::size_t... Index>
[[gnu::always_inline]] constexpr found find(const device& on, const Sizes& at, bool in_this_build, std::index_sequence<Index...> all) {
  int config = -1;
  if (((is_named<Groups, Index>(on) && (config = Table::template config_from<Index>(on, true, at, in_this_build), true)) || ...)) {
    if (config >= 0) return {config, level::device};
  } else if (((is_sole_of_architecture<Groups, Index>(on) && (config = Table::template config_from<Index>(on, false, at, in_this_build), true)) || ...)) {
    if (config >= 0) return {config, level::architecture};
  }
  return find_among_all<Groups, TargetOf, Table>(on, at, in_this_build, all);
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

}  // namespace warptune_table_4
#endif
)text";

// Only the header of a kernel with a valid() has this, and pays for its includes.
inline constexpr std::string_view header_refusal = R"text(#ifndef WARPTUNE_TABLE_4_REFUSAL
#define WARPTUNE_TABLE_4_REFUSAL
namespace warptune_table_4 {

[[noreturn]] inline void refuse(std::string message, std::initializer_list<std::int64_t> sizes) {
  for (const std::int64_t each : sizes) message.append(" ").append(std::to_string(each));
#ifdef __cpp_exceptions
  throw std::invalid_argument(message);
#else
  std::fprintf(stderr, "%s\n", message.c_str());
  std::abort();
#endif
}

}  // namespace warptune_table_4
#endif
)text";

}  // namespace warptune::detail
