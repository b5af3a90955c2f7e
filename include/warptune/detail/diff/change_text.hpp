// The parts of a change in words: its sizes, its gain, and a change of freshness.
#pragma once

#include <warptune/detail/diff/device_changes.hpp>
#include <warptune/detail/diff/freshness_changes.hpp>

namespace warptune::detail {

class sizes_writer {
 public:
  explicit sizes_writer(const config_change& change) : change_(&change) {}

  /// Such as "m<=64 n=128..1023 k%8==0; m>=65 m*n<=4096".
  std::string text(std::size_t most_ranges) const {
    const std::vector<range_of_sizes>& ranges = change_->ranges;
    if (ranges.empty() && change_->reason.code == "fallback_changed") return "where valid() rejects the default config";
    if (ranges.empty()) return "where the heuristic gives this config";
    std::vector<std::string> parts;
    for (const range_of_sizes& each : std::span(ranges).first(std::min(most_ranges, ranges.size())))
      parts.push_back(range_text(each));
    if (ranges.size() > parts.size())
      parts.push_back("and " + counted(std::ssize(ranges) - std::ssize(parts), "more range"));
    const std::vector<size_row>& excepted = change_->excepted;
    if (excepted.size() == 1) parts.push_back("but not " + point_text(excepted.front()));
    if (excepted.size() > 1) parts.push_back("but not " + counted(std::ssize(excepted), "tuned size"));
    return joined(parts, "; ");
  }

  std::vector<std::string> conditions(const range_of_sizes& range) const {
    std::vector<std::string> parts;
    std::map<size_row, std::vector<std::string>> rivals;
    for (const size_condition& each : range.conditions) {
      if (const auto* nearer = std::get_if<nearer_condition>(&each)) {
        rivals[nearer->nearest].push_back("(" + point_text(nearer->rival) + ")");
      } else {
        parts.push_back(rule_text(std::get<rule_condition>(each)));
      }
    }
    for (const auto& [nearest, others] : rivals) {
      const std::string beaten = others.size() > 2 ? counted(std::ssize(others), "other row") : joined(others, " or ");
      parts.push_back(fmt::format("nearer to ({}) than to {}", point_text(nearest), beaten));
    }
    return parts;
  }

  std::string point_text(const size_row& sizes) const { return fields_text(named_sizes(change_->size_names, sizes)); }

 private:
  std::string range_text(const range_of_sizes& range) const {
    std::vector<std::string> parts;
    for (std::size_t i = 0; i < change_->size_names.size(); ++i) {
      const std::string& name = change_->size_names[i];
      const std::int64_t least = range.box.least[i];
      const std::int64_t most = range.box.most[i];
      const bool has_least = least > change_->all_sizes.least[i];
      const bool has_most = most != size_box::unbounded;
      if (least == most) {
        parts.push_back(fmt::format("{}={}", name, least));
      } else if (has_least && has_most) {
        parts.push_back(fmt::format("{}={}..{}", name, least, most));
      } else if (has_least) {
        parts.push_back(fmt::format("{}>={}", name, least));
      } else if (has_most) {
        parts.push_back(fmt::format("{}<={}", name, most));
      }
    }
    std::ranges::move(conditions(range), std::back_inserter(parts));
    return parts.empty() ? "all sizes" : joined(parts, ", ");
  }

  std::string product_text(const std::vector<size_term>& terms) const {
    std::vector<std::string> factors;
    for (const size_term& each : terms) {
      const std::string& name = change_->size_names[each.size];
      factors.push_back(each.tile > 1 ? fmt::format("ceil({}/{})", name, each.tile) : name);
    }
    return joined(factors, "*");
  }

  std::string rule_text(const rule_condition& condition) const {
    const size_test& test = condition.test;
    if (test.divisor > 0) {
      return fmt::format("{}%{}{}0", change_->size_names[test.left.front().size], test.divisor,
                         condition.is_met ? "==" : "!=");
    }
    const std::string right = test.right.empty() ? "" : "*" + product_text(test.right);
    return fmt::format("{}{}{}{}", product_text(test.left), condition.is_met ? "<=" : ">", test.limit, right);
  }

  const config_change* change_;
};

/// "1.29x slower".
inline std::string speed_text(double speedup) {
  const double factor = std::max(speedup, 1 / speedup);
  if (factor < 1.005) return "as fast";
  return fmt::format("{:.2f}x {}", factor, speedup > 1 ? "faster" : "slower");
}

inline bool has_heuristic_side(const config_change& change) {
  return (change.before && change.before->is_heuristics()) || (change.after && change.after->is_heuristics());
}

inline std::string basis_text(const config_gain& gain, bool is_beside_heuristic) {
  constexpr std::array<std::string_view, 5> texts = {
      "timed in one confirming run", "timed in one search", "timed against the default config",
      "estimated from two runs' speed-ups over the default config; the code may differ",
      "not a gain of the config: these are two runs' times, and the code may differ"};
  std::string text(texts[static_cast<std::size_t>(gain.basis())]);
  if (is_beside_heuristic && gain.basis() == gain_basis::row_speedup) text = "timed against the heuristic";
  if (gain.is_of_earlier_code()) text += ", with earlier code";
  if (gain.is_simulated()) text += ", simulated";
  return text;
}

inline std::string gain_text(const config_change& change) {
  if (!change.gain) return change.before && change.after ? "not known" : "";
  const config_gain& gain = *change.gain;
  const gain_at_sizes worst = std::ranges::min(gain.points, {}, &gain_at_sizes::speedup);
  const std::string at = worst.sizes.empty() ? "" : " at " + sizes_writer(change).point_text(worst.sizes);
  std::string text = (gain.is_measured() ? "" : "perhaps ") + speed_text(gain.speedup());
  if (gain.points.size() > 1)
    text += fmt::format(" over {} tuned sizes, at worst {}", gain.points.size(), speed_text(worst.speedup));
  return fmt::format("{}{}: {} to {} ({})", text, at, time_text(worst.before_ms), time_text(worst.after_ms),
                     basis_text(gain, has_heuristic_side(change)));
}

/// The names of the parameters that differ. None if a side is absent, or is the heuristic.
inline std::vector<std::string> changed_parameters(const config_change& change) {
  std::vector<std::string> names;
  if (!change.before || !change.after || has_heuristic_side(change)) return names;
  for (const field& each : change.before->values) {
    const scalar* now = find_field(change.after->values, each.name);
    if (now == nullptr || scalar_key(*now) != scalar_key(each.value)) names.push_back(each.name);
  }
  for (const field& each : change.after->values) {
    if (find_field(change.before->values, each.name) == nullptr) names.push_back(each.name);
  }
  return names;
}

inline std::string freshness_text(const freshness_change& change) {
  static const std::map<std::string, std::string_view> texts = {{"stale", "became stale"},
                                                                {"unknown", "can no longer be judged"},
                                                                {"accepted", "accepted for the new code"},
                                                                {"measured_again", "measured again"},
                                                                {"current_again", "current again"}};
  return fmt::format("{} {}", counted(std::ssize(change.rows), "row"), texts.at(change.code));
}

}  // namespace warptune::detail
