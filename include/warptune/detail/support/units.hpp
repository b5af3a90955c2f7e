// Reads quantities as people type them.
#pragma once

#include <warptune/detail/support/format.hpp>

namespace warptune::detail {

struct unit {
  std::string_view name;
  double factor;
};

/// A number that is not negative, then one of `units` in any letter case.
inline std::optional<double> to_quantity(std::string_view text, std::initializer_list<unit> units) {
  const std::string lower = lowered(trimmed(text));
  for (const unit& each : units) {
    if (!lower.ends_with(each.name)) continue;
    const auto number = to_number<double>(std::string_view(lower).substr(0, lower.size() - each.name.size()));
    if (number && *number >= 0) return *number * each.factor;
  }
  return std::nullopt;
}

inline double parse_seconds(std::string_view text, std::string_view what) {
  const auto seconds = to_quantity(text, {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}});
  if (!seconds || *seconds <= 0 || *seconds > 1e8)
    refuse("{} needs a time such as 90s, 5m or 2h, not '{}'", what, text);
  return *seconds;
}

/// 4GB, 4 gb, 4G and 4GiB all mean 4 x 2^30 bytes.
inline std::int64_t parse_bytes(std::string_view text, std::string_view what) {
  const auto bytes = to_quantity(text, {{"", 1},
                                        {"b", 1},
                                        {"k", 0x1p10},
                                        {"kb", 0x1p10},
                                        {"kib", 0x1p10},
                                        {"m", 0x1p20},
                                        {"mb", 0x1p20},
                                        {"mib", 0x1p20},
                                        {"g", 0x1p30},
                                        {"gb", 0x1p30},
                                        {"gib", 0x1p30}});
  if (!bytes || *bytes > 0x1p53 || *bytes != std::floor(*bytes)) {
    refuse("{} needs a whole number of bytes that is not negative, such as 4096 or 48K, not '{}'", what, text);
  }
  return static_cast<std::int64_t>(*bytes);
}

inline double parse_percent(std::string_view text, std::string_view what) {
  const auto percent = to_quantity(text, {{"", 1}, {"%", 1}});
  if (!percent || *percent > 100) refuse("{} needs a percentage from 0 to 100, not '{}'", what, text);
  return *percent;
}

inline std::int64_t parse_count(std::string_view text, std::string_view what, std::int64_t least = 0,
                                std::int64_t most = INT64_MAX) {
  const auto count = to_number<std::int64_t>(text);
  if (count && *count >= least && *count <= most) return *count;
  if (most == INT64_MAX) refuse("{} needs a whole number of {} or more, not '{}'", what, least, text);
  refuse("{} needs a whole number from {} to {}, not '{}'", what, least, grouped(most), text);
}

}  // namespace warptune::detail
