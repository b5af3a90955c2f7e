// A learned table's quality in words, the same in a header and in a summary.
#pragma once

#include <warptune/detail/records/encode.hpp>
#include <warptune/detail/table/table.hpp>

namespace warptune::detail {

inline std::string extent_text(const learned_table& table) {
  return fmt::format("{} for all sizes, from {} at {}", counted(std::ssize(table.members), "config"),
                     counted(static_cast<std::int64_t>(table.timings), "timing"),
                     counted(static_cast<std::int64_t>(table.tuned_count), "tuned size"));
}

/// 0.01 for 1%.
inline double gain_of_more_configs(const table_quality& quality) {
  if (quality.tuned <= 0) return 0;
  return std::max(0.0, quality.tuned_with_twice / quality.tuned - 1);
}

inline std::vector<std::string> quality_lines(const learned_table& table) {
  const table_quality& quality = table.quality;
  if (quality.tuned == 0) return {"Its quality is not known, since the results hold no times."};
  std::string untuned = "At untuned sizes: not known, since too few configs were timed at several sizes.";
  if (quality.untuned > 0) {
    untuned =
        fmt::format("At untuned sizes: {:.3f} of the best speed, and one in 20 gets {:.2f} or less (cross-validated).",
                    quality.untuned, quality.untuned_p5);
  }
  return {untuned,
          fmt::format("At tuned sizes: {:.3f} with the best of these configs. Twice as many would gain {:.1f}%.",
                      quality.tuned, 100 * gain_of_more_configs(quality))};
}

inline constexpr std::string_view heuristic_stays = "The heuristic stays, since no gain is well supported.";

/// Where a learned table is faster than the heuristic, by how much, and its worst loss.
inline std::string departure_text(const departure_rule& departure) {
  const departure_gain& gain = departure.gain;
  if (!departure.rule_ever_departs()) {
    if (departure.exceptions.empty()) return std::string(heuristic_stays);
    return fmt::format("It departs from the heuristic only at {}.",
                       counted(std::ssize(departure.exceptions), "tuned size"));
  }
  if (gain.share == 0)
    return "It departs from the heuristic, but at no size that was held out, so its gain is not known.";
  return fmt::format(
      "It departs from the heuristic at {:.0f}% of held-out sizes, and is {:.2f}x as fast there ({:.2f}x over all). "
      "Its worst loss is {:.1f}%.",
      100 * gain.share, gain.where_it_departs, gain.overall, 100 * (1 - gain.worst));
}

/// The same for any table. A list has no held-out sizes, so it keeps close to those that were confirmed.
inline std::string departure_text(const device_table& device) {
  if (device.learned) return departure_text(device.learned->departure.value_or(departure_rule{}));
  if (device.departures.empty()) return std::string(heuristic_stays);
  std::vector<double> speedups;
  speedups.reserve(device.departures.size());
  for (const listed_departure& each : device.departures) speedups.push_back(device.entries[each.entry].lead);
  std::string text = fmt::format("It departs from the heuristic around {} of {}.", speedups.size(),
                                 counted(std::ssize(tuned_sizes(device)), "tuned size"));
  if (const std::size_t failing = std::erase(speedups, infinity); failing > 0)
    text += fmt::format(" The heuristic's config does not run at {} of them.", failing);
  if (speedups.empty()) return text;
  const auto [least, most] = std::ranges::minmax(speedups);
  text += fmt::format(" Its confirmed speed-up is {:.2f}x", least);
  if (most - least >= 0.005) text += fmt::format(" to {:.2f}x", most);
  return text + ".";
}

inline json quality_json(const learned_table& table) {
  const table_quality& quality = table.quality;
  const auto known = [](double share) { return share > 0 ? json(share) : json(); };
  json made = with_kernel(table.where.kernel, {{"device", encode(table.where.device)},
                                               {"source", name_of(table.where.source)},
                                               {"configs", table.members.size()},
                                               {"tuned_sizes", table.tuned_count},
                                               {"timings", table.timings},
                                               {"untuned_fraction", known(quality.untuned)},
                                               {"untuned_p5", known(quality.untuned_p5)},
                                               {"tuned_fraction", known(quality.tuned)},
                                               {"gain_of_more_configs", rounded(gain_of_more_configs(quality))}});
  if (table.departure) {
    const departure_gain& gain = table.departure->gain;
    made["over_heuristic"] = {{"share", gain.share},
                              {"speedup_there", gain.where_it_departs},
                              {"speedup", gain.overall},
                              {"worst_speedup", gain.worst}};
  }
  return made;
}

inline std::string quality_text(const learned_table& table) {
  std::vector<std::string> lines = quality_lines(table);
  if (table.departure) lines.push_back(departure_text(*table.departure));
  std::string device = printable(device_text(table.where.device));
  if (table.where.source == origin::simulated) device += " (SIMULATED times)";
  return fmt::format("{} on {}: {}\n  {}\n", printable(table.where.kernel.text()), device, extent_text(table),
                     joined(lines, "\n  "));
}

}  // namespace warptune::detail
