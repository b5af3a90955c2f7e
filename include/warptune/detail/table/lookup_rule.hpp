// The one definition of which entry of a table is nearest to a device and sizes.
//
// Each line is LINE(indent, comment, code). A generated header gets it as text, and lookup.hpp compiles it, so that
// `bench` times the config that ships. It is part of header_logic's text, and changes only with that text's number.
#pragma once

#define WARPTUNE_DETAIL_AS_TEXT(indent, comment, ...) indent #__VA_ARGS__ comment "\n"
#define WARPTUNE_DETAIL_AS_CODE(indent, comment, ...) __VA_ARGS__

// clang-format off
#define WARPTUNE_DETAIL_LOG_OF(LINE) \
  LINE("", "", constexpr std::int64_t log_of(std::int64_t value) {) \
  LINE("  ", "", const auto bits = static_cast<unsigned long long>(value < 1 ? 1 : value);) \
  LINE("  ", "", const int zeros = __builtin_clzll(bits);) \
  LINE("  ", "", const auto fraction = static_cast<std::int64_t>((bits << zeros >> 43) & 0xfffff);) \
  LINE("  ", "", return (std::int64_t{63 - zeros} << 20) + fraction + ((fraction * (0x100000 - fraction) * 355) >> 30);) \
  LINE("", "", })

#define WARPTUNE_DETAIL_RANK(LINE) \
  LINE("  ", "", int rank = 0;) \
  LINE("  ", "", if (each.name.empty() || on.name != each.name) {) \
  LINE("    ", "", if (on.arch < each.arch / 10 * 10 || on.arch > each.arch / 10 * 10 + 9) return false;) \
  LINE("    ", "", rank = on.arch > each.arch ? 2 * (on.arch - each.arch) : 2 * (each.arch - on.arch) + 1;) \
  LINE("    ", "  // of other architectures, any measured one comes first", if (each.estimated && rank > 1) rank += 100;) \
  LINE("  ", "", }) \
  LINE("  ", "", if (rank >= so_far.rank) return false;)

#define WARPTUNE_DETAIL_CONSIDER(LINE) \
  WARPTUNE_DETAIL_RANK(LINE) \
  LINE("  ", "", std::int64_t nearest = INT64_MAX;) \
  LINE("  ", "", for (std::size_t e = first; e != first + each.entries; ++e) {) \
  LINE("    ", "", std::int64_t distance = 0;) \
  LINE("    ", "", for (std::size_t i = 0; i != N; ++i) distance += Logs[e][i] > sizes[i] ? Logs[e][i] - sizes[i] : sizes[i] - Logs[e][i];) \
  LINE("    ", "", if (distance >= nearest || !usable(Entries[e], rank <= 1)) continue;) \
  LINE("    ", "", nearest = distance;) \
  LINE("    ", "", so_far.rank = rank;) \
  LINE("    ", "", so_far.config = Entries[e].config;) \
  LINE("  ", "", }) \
  LINE("  ", "", return so_far.rank == 0;)
// clang-format on
