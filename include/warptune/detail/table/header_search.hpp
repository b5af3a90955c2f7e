// The code that generated headers share for finding the nearest device and row, as text. It mirrors nearness.hpp.
#pragma once

#include <warptune/detail/table/header_targets.hpp>

namespace warptune::detail {

// As with the code of header_logic.hpp, any change to these needs a new number in their names.
inline constexpr std::string_view header_attributes_code = R"text(#if defined(__GNUC__)
#define WARPTUNE_TABLE_6_INLINE [[gnu::always_inline]]
#define WARPTUNE_TABLE_6_FLATTEN [[gnu::always_inline, gnu::flatten]]
#define WARPTUNE_TABLE_6_NOINLINE [[gnu::noinline]]
#else
#define WARPTUNE_TABLE_6_INLINE
#define WARPTUNE_TABLE_6_FLATTEN
#define WARPTUNE_TABLE_6_NOINLINE
#endif
)text";

inline constexpr std::string_view header_devices_code =
    R"text(struct target { int family, step; };  // family 0 is related to nothing
struct group { int arch; std::string_view name; target kind; bool estimated, has_twin; };
template <std::size_t Index> struct of_group {};
struct no_twins { constexpr int likeness(const device&, std::size_t) const { return 0; } };
constexpr target target_of(const device& on) { return {on.arch / 10, on.arch % 10}; }
WARPTUNE_TABLE_6_INLINE constexpr bool is_named(const device& on, const group& tuned) {
  return !tuned.name.empty() && (on.arch == tuned.arch || on.arch == 0 || tuned.arch == 0) && on.name == tuned.name;
}
// The smaller its key, the closer a group is. The key's top bits are a rank: 0 for the same device, 1 for its architecture.
template <class Names>
WARPTUNE_TABLE_6_INLINE constexpr std::int64_t key_of(const device& on, target asked, const group& tuned, std::size_t place, Names& names) {
  if (is_named(on, tuned)) return static_cast<std::int64_t>(place);
  if (tuned.kind.family == 0 || asked.family != tuned.kind.family) return INT64_MAX;
  std::int64_t rank = asked.step > tuned.kind.step ? 2 * (asked.step - tuned.kind.step) : 2 * (tuned.kind.step - asked.step) + 1;
  if (tuned.estimated && rank > 1) rank += 100;  // of other architectures, any measured one comes first
  const std::int64_t unlike = 512 - (tuned.has_twin ? names.likeness(on, place) : 0);
  return (rank << 40) + (unlike << 20) + static_cast<std::int64_t>(place);
}
// Asks the related devices in turn, the closest first.
template <class Request, const auto& Groups, auto TargetOf, class Names, class Sizes, std::size_t... Index>
WARPTUNE_TABLE_6_NOINLINE constexpr choice<int> find_among_all(const device& on, const Sizes& at, bool in_this_build, std::index_sequence<Index...>) {
  const target asked = TargetOf(on);
  Names names{};
  const std::int64_t keys[] = {key_of(on, asked, Groups[Index], Index, names)...};
  for (std::int64_t last = -1;;) {
    std::int64_t next = INT64_MAX;
    ((next = keys[Index] > last && keys[Index] < next ? keys[Index] : next), ...);
    if (next == INT64_MAX) return {0, level::baseline};
    const std::int64_t rank = next >> 40;
    int config = -1;
    ((config = next == keys[Index] ? Request{on, at, in_this_build, rank == 0}.config_from(of_group<Index>{}) : config), ...);
    if (config >= 0) return {config, rank == 0 ? level::device : rank == 1 ? level::architecture : level::generation};
    last = next;
  }
}
// Mostly one device has the very name, or alone has the architecture, and its config can run.
template <class Request, const auto& Groups, auto TargetOf, class Names, class Sizes, std::size_t... Index>
WARPTUNE_TABLE_6_INLINE constexpr choice<int> find(const device& on, const Sizes& at, bool in_this_build, std::index_sequence<Index...> all) {
  int config = -1;
  if (((is_named(on, Groups[Index]) && (config = Request{on, at, in_this_build, true}.config_from(of_group<Index>{}), true)) || ...)) {
    if (config >= 0) return {config, level::device};
  } else if (((!Groups[Index].has_twin && Groups[Index].arch != 0 && on.arch == Groups[Index].arch &&
               (config = Request{on, at, in_this_build, false}.config_from(of_group<Index>{}), true)) || ...)) {
    if (config >= 0) return {config, level::architecture};
  }
  return find_among_all<Request, Groups, TargetOf, Names>(on, at, in_this_build, all);
}
)text";

inline constexpr std::string_view header_names_code =
    R"text(// The first twelve words of a device's name, hashed. The first with a digit is its model, and that up to its last digit its stem.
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
template <std::size_t Count> constexpr auto words_of(const group (&groups)[Count]) {
  std::array<words, Count> all{};
  for (std::size_t i = 0; i != Count; ++i) all[i] = words_of(groups[i].name);
  return all;
}
// Names decide between twins, which are devices of one architecture.
template <const auto& Groups> struct twins {
  static constexpr auto names = words_of(Groups);
  words asked;
  constexpr int likeness(const device& on, std::size_t place) {
    if (asked.count == 0) asked = words_of(on.name);
    const words& tuned = names[place];
    int shared = 0;
    bool has_model = false;
    for (int t = 0; t != tuned.count; ++t) {
      bool is_shared = false;
      for (int a = 0; a != asked.count; ++a) is_shared |= asked.hashes[a] == tuned.hashes[t];
      shared += is_shared ? 1 : 0;
      has_model |= asked.model >= 0 && asked.hashes[asked.model] == tuned.hashes[t];
    }
    return 16 * shared + (has_model ? 256 - (tuned.count - shared) : asked.model >= 0 && asked.stem == tuned.stem ? 128 : 0);
  }
};
)text";

inline constexpr std::string_view header_nearest_code =
    R"text(// log2 to within 0.01, in units of 2^-20. That of 0 is far from all others.
constexpr std::int64_t log_of(std::int64_t value) {
  if (value < 1) return -(std::int64_t{64} << 20);
  const auto bits = static_cast<std::uint64_t>(value);
#if defined(__GNUC__)
  const int zeros = __builtin_clzll(bits);
#else
  int zeros = 0;
  for (int step = 32; step != 0; step /= 2) zeros += bits << zeros >> (64 - step) == 0 ? step : 0;
#endif
  const auto fraction = static_cast<std::int64_t>((bits << zeros >> 43) & 0xfffff);
  return (std::int64_t{63 - zeros} << 20) + fraction + ((fraction * (0x100000 - fraction) * 355) >> 30);
}
template <class Sizes> WARPTUNE_TABLE_6_INLINE constexpr Sizes logs_of(Sizes at) {
  for (std::size_t i = 0; i != at.size(); ++i) at[i] = log_of(at[i]);
  return at;
}
void place_of();  // each kernel's own is found by its argument
template <class Row, std::size_t Count> constexpr auto entries_of(const Row (&rows)[Count]) {
  struct entry { decltype(Row::at) logs; int config; };
  std::array<entry, Count> all{};
  for (std::size_t i = 0; i != Count; ++i) all[i] = entry{logs_of(rows[i].at), place_of(rows[i].tuned)};
  return all;
}
template <const auto& Rows> inline constexpr auto entries = entries_of(Rows);
// `Exact` has a bit for each size that has to match first.
template <const auto& Rows, std::uint64_t Exact, class Sizes>
constexpr std::int64_t distance_to(std::size_t row, const Sizes& at, const Sizes& logs) {
  std::int64_t sum = 0;
  for (std::size_t i = 0; i != at.size(); ++i) {
    const std::int64_t tuned = entries<Rows>[row].logs[i];
    sum += tuned > logs[i] ? tuned - logs[i] : logs[i] - tuned;
    if (i < 64 && (Exact >> i & 1) != 0 && Rows[row].at[i] != at[i]) sum += std::int64_t{1} << 40;
  }
  return sum;
}
// The config of the nearest usable row, or -1. The rows after the `Winners` are their reserves.
template <const auto& Rows, std::size_t Winners, std::uint64_t Exact, class Sizes, class Usable>
WARPTUNE_TABLE_6_INLINE constexpr int nearest(const Sizes& at, Usable usable) {
  const Sizes logs = logs_of(at);
  int first = -1;
  std::int64_t least = INT64_MAX;
  for (std::size_t row = 0; row != Winners; ++row) {
    const std::int64_t distance = distance_to<Rows, Exact>(row, at, logs);
    if (distance >= least) continue;
    least = distance;
    first = entries<Rows>[row].config;
  }
  if (usable(first)) return first;
  int other = -1;
  least = INT64_MAX;
  for (std::size_t row = 0; row != std::size(Rows); ++row) {
    const std::int64_t distance = distance_to<Rows, Exact>(row, at, logs);
    if (distance >= least || entries<Rows>[row].config == first || !usable(entries<Rows>[row].config)) continue;
    least = distance;
    other = entries<Rows>[row].config;
  }
  return other;
}
)text";

inline bool has_devices(const kernel_table& table) { return !table.devices.empty(); }

/// Whether another device of the table has the same architecture.
inline bool has_twin(const kernel_table& table, const device_table& device) {
  const auto is_alike = [&](const device_table& each) { return target_text(each) == target_text(device); };
  return std::ranges::count_if(table.devices, is_alike) > 1;
}

inline bool has_twins(const kernel_table& table) {
  return std::ranges::any_of(table.devices, [&](const device_table& each) { return has_twin(table, each); });
}

inline bool has_one_row(const device_table& device) { return device.entries.size() == 1 && !device.learned; }

inline bool has_choice_of_rows(const kernel_table& table) { return !std::ranges::all_of(table.devices, has_one_row); }

}  // namespace warptune::detail
