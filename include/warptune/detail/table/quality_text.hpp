// A learned table's quality in words, the same in a header and in a summary.
#pragma once

#include <warptune/detail/records/encode.hpp>

namespace warptune::detail {

inline std::string extent_text(const learned_table& table) {
  return fmt::format("{} for all sizes, from {} at {}", counted(std::ssize(table.members), "config"),
                     counted(static_cast<std::int64_t>(table.timings), "timing"),
                     counted(static_cast<std::int64_t>(table.tuned_count), "tuned size"));
}

/// 0.01 for 1%.
inline double gain_of_more_configs(const table_quality& quality) {
  return quality.tuned > 0 ? std::max(0.0, quality.tuned_with_twice / quality.tuned - 1) : 0;
}

inline std::vector<std::string> quality_lines(const learned_table& table) {
  const table_quality& quality = table.quality;
  if (quality.tuned == 0) return {"Its quality is not known, since the results hold no times."};
  return {quality.untuned > 0
              ? fmt::format(
                    "At untuned sizes: {:.3f} of the best speed, and one in 20 gets {:.2f} or less (cross-validated).",
                    quality.untuned, quality.untuned_p5)
              : "At untuned sizes: not known, since too few configs were timed at several sizes.",
          fmt::format("At tuned sizes: {:.3f} with the best of these configs. Twice as many would gain {:.1f}%.",
                      quality.tuned, 100 * gain_of_more_configs(quality))};
}

inline json quality_json(const learned_table& table) {
  const table_quality& quality = table.quality;
  const auto known = [](double share) { return share > 0 ? json(share) : json(); };
  return with_kernel(table.where.kernel, {{"device", encode(table.where.device)},
                                          {"source", name_of(table.where.source)},
                                          {"configs", table.members.size()},
                                          {"tuned_sizes", table.tuned_count},
                                          {"timings", table.timings},
                                          {"untuned_fraction", known(quality.untuned)},
                                          {"untuned_p5", known(quality.untuned_p5)},
                                          {"tuned_fraction", known(quality.tuned)},
                                          {"gain_of_more_configs", rounded(gain_of_more_configs(quality))}});
}

inline std::string quality_text(const learned_table& table) {
  return fmt::format("{} on {}{}: {}\n  {}\n", printable(table.where.kernel.text()),
                     printable(device_text(table.where.device)),
                     table.where.source == origin::simulated ? " (SIMULATED times)" : "", extent_text(table),
                     joined(quality_lines(table), "\n  "));
}

}  // namespace warptune::detail
