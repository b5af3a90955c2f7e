// Makes a learned rule into a table: its members, and the tuned sizes at which the times overrule it.
#pragma once

#include <warptune/detail/rule/learn.hpp>
#include <warptune/detail/table/contenders.hpp>
#include <warptune/detail/table/training_data.hpp>

namespace warptune::detail {

/// Two times that were not confirmed side by side differ for sure only by more than this ratio.
inline constexpr double beyond_noise = 1.2;

/// Some tools' tables name their winners and nothing else.
inline bool has_times(const std::vector<winner>& winners) {
  return std::ranges::any_of(winners, [](const winner& each) { return each.contenders.front().time_ms > 0; });
}

class rule_assembler {
 public:
  /// `data` was made from the `winners`, and `learned` from `data`.
  rule_assembler(const learned_rule& learned, const training_data& data, const std::vector<winner>& winners,
                 const kernel_schema& schema, double tolerance)
      : learned_(&learned), data_(&data), winners_(&winners), schema_(&schema), tolerance_(tolerance) {
    WARPTUNE_ASSERT(winners.size() == sizes().size(), "each size of the training data has its winner");
    WARPTUNE_ASSERT(learned.held_out.size() == sizes().size(), "the rule was learned from this training data");
  }

  /// Fills in the table's members, rule, tuned sizes, exceptions and departure. A config that neither the rule nor a
  /// tuned size uses is no member.
  void fill(learned_table& table) const {
    std::map<std::size_t, std::vector<std::size_t>> served;  // the sizes of each place in the learned configs
    for (const rule_node& each : learned_->rule) {
      if (each.is_leaf()) served.try_emplace(each.config);
    }
    for (std::size_t s = 0; s < sizes().size(); ++s) {
      const std::size_t place = choice_at(s);
      served[place].push_back(s);
      table.tuned.push_back({.sizes = sizes()[s].sizes,
                             .member = place,
                             .weight = sizes()[s].weight,
                             .share = sizes()[s].best_ms() / data_->time_at(s, learned_->configs[place]),
                             .held_out_share = learned_->held_out[s]});
    }
    std::vector<std::size_t> member_at_place(learned_->configs.size());
    for (const auto& [place, own] : served) {
      member_at_place[place] = table.members.size();
      table.members.push_back(member_of(learned_->configs[place], own));
    }
    table.rule = learned_->rule;
    for (rule_node& each : table.rule) each.config = member_at_place[each.config];
    for (served_size& each : table.tuned) {
      each.member = member_at_place[each.member];
      if (each.member != config_by(table.rule, each.sizes)) table.exceptions.push_back(each);
    }
    if (schema_->heuristic) table.departure = departure_of(table);
  }

 private:
  const std::vector<timed_size>& sizes() const { return data_->given.sizes; }
  bool is_confirmed(std::size_t size) const { return (*winners_)[size].decided; }
  bool was_tried(std::size_t size, std::size_t config) const { return sizes()[size].find(config) != nullptr; }

  /// Whether `config` is as fast as `other` at the size nearest to this one at which both were tried.
  bool wins_nearby(std::size_t size, std::size_t config, std::size_t other) const {
    const log_row own = log_sizes(sizes()[size].sizes);
    std::pair<double, bool> nearest{infinity, false};
    for (std::size_t s = 0; s < sizes().size(); ++s) {
      if (!was_tried(s, config) || data_->time_at(s, other) == infinity) continue;
      const bool wins = data_->time_at(s, config) <= (1 + tolerance_) * data_->time_at(s, other);
      nearest = std::min(nearest, {distance_between(own, log_sizes(sizes()[s].sizes)), wins});
    }
    return nearest.second;
  }

  /// The place among the learned configs of the one that serves a tuned size. It is the rule's choice, unless another
  /// is faster here by more than the tolerance.
  std::size_t choice_at(std::size_t size) const {
    const std::vector<std::size_t>& configs = learned_->configs;
    const std::size_t ruled = config_by(learned_->rule, sizes()[size].sizes);
    std::vector<double> times;
    times.reserve(configs.size());
    for (const std::size_t each : configs) times.push_back(data_->time_at(size, each));
    const std::size_t fastest = place_of_least(times);

    // If the rule's choice has failed here and no config has a time, one that was not tried may still work.
    if (times[fastest] == infinity && was_tried(size, configs[ruled])) {
      for (std::size_t place = 0; place < configs.size(); ++place) {
        if (!was_tried(size, configs[place])) return place;
      }
    }
    double best_ms = times[fastest];
    if (is_confirmed(size)) best_ms = sizes()[size].best_ms();
    if (times[ruled] <= (1 + tolerance_) * best_ms) return ruled;
    // A choice that was not tried here stays if it has won nearby.
    const bool is_open = !was_tried(size, configs[ruled]) && !is_confirmed(size);
    if (is_open && wins_nearby(size, configs[ruled], configs[fastest])) return ruled;
    return fastest;
  }

  /// Of the sizes at which the config was timed, the one nearest to the middle of those that it serves. If it serves no
  /// tuned size, the one at which it comes closest to the best time.
  std::size_t typical_size(std::size_t config, const std::vector<std::size_t>& served) const {
    log_row middle(schema_->sizes.size());
    for (const std::size_t s : served) {
      const log_row own = log_sizes(sizes()[s].sizes);
      for (std::size_t i = 0; i < own.size(); ++i) middle[i] += own[i] / static_cast<double>(served.size());
    }
    const auto remoteness = [&](std::size_t s) {
      if (served.empty()) return data_->time_at(s, config) / sizes()[s].best_ms();
      return distance_between(middle, log_sizes(sizes()[s].sizes));
    };
    std::vector<std::tuple<bool, bool, double>> ranks;
    ranks.reserve(sizes().size());
    for (std::size_t s = 0; s < sizes().size(); ++s) {
      const bool lacks_time = data_->time_at(s, config) == infinity;
      const bool is_served = std::ranges::binary_search(served, s);
      ranks.emplace_back(lacks_time, !is_served, remoteness(s));
    }
    return place_of_least(ranks);
  }

  /// The config with its figures at its typical size: the confirmed ones, or else those of the search.
  table_member member_of(std::size_t config, const std::vector<std::size_t>& served) const {
    const std::size_t typical = typical_size(config, served);
    const winner& there = (*winners_)[typical];
    table_member made{
        .at_typical = data_->configs[config], .typical = sizes()[typical].sizes, .baseline = there.baseline};
    const double time_ms = data_->time_at(typical, config);
    if (!has_times(*winners_) || time_ms == infinity) return made;
    const contender* finalist = find_contender(there.contenders, fields_key(made.at_typical.config));
    if (finalist != nullptr && there.decided) {
      made.at_typical.time_ms = finalist->time_ms;
      made.at_typical.speedup = finalist->speedup;
    } else {
      made.at_typical.time_ms = time_ms;
      made.at_typical.speedup = {.value = there.baseline.time_ms / time_ms};
    }
    return made;
  }

  /// The learned departure, with exceptions at tuned sizes. A size keeps the heuristic if that was faster there. It
  /// departs if its gain was confirmed or is beyond noise, or if the heuristic's config fails.
  departure_rule departure_of(const learned_table& table) const {
    departure_rule made =
        learned_->departure.value_or(departure_rule{.supported = size_box::everything(table.sizes.size())});
    if (!made.rule_ever_departs()) made.gain = {};
    for (std::size_t s = 0; s < sizes().size(); ++s) {
      const measurement* incumbent = incumbent_in((*winners_)[s], *schema_);
      const fields& config = table.members[table.tuned[s].member].at_typical.config;
      const double own_ms = data_->time_at(s, data_->number_of(config).value());
      if (incumbent == nullptr || incumbent->result.state == status::unstable || own_ms == infinity) continue;
      const double incumbent_ms = data_->incumbent_time_at(s);
      bool is_exception = false;
      if (made.departs_at(sizes()[s].sizes)) {
        is_exception = own_ms > (1 + tolerance_) * incumbent_ms;
      } else if (is_confirmed(s)) {
        is_exception = own_ms < incumbent_ms;
      } else {
        is_exception = own_ms * beyond_noise < incumbent_ms;
      }
      if (is_exception) made.exceptions.push_back(sizes()[s].sizes);
    }
    return made;
  }

  const learned_rule* learned_;
  const training_data* data_;
  const std::vector<winner>* winners_;
  const kernel_schema* schema_;
  double tolerance_;
};

}  // namespace warptune::detail
