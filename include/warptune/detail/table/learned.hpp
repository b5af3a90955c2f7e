// Makes the table of a device with many sizes, or keeps the earlier one if a new one would gain nothing.
#pragma once

#include <warptune/detail/records/decode.hpp>
#include <warptune/detail/rule/learn.hpp>
#include <warptune/detail/rule/siblings.hpp>
#include <warptune/detail/table/contenders.hpp>
#include <warptune/detail/table/lesson.hpp>

namespace warptune::detail {

/// A table is of the older code for as long as one of its sizes is.
inline context table_context(const std::vector<winner>& winners) {
  const auto older = std::ranges::find(winners, false, &winner::leads);
  context where = (older != winners.end() ? *older : winners.front()).where;
  where.inputs = where.at = "";
  return where;
}

class table_learner {
 public:
  /// `winners` are in the order of their sizes.
  table_learner(const std::vector<winner>& winners, const kernel_schema& schema, current_configs& configs,
                const table_options& options, tuning_terms tuning)
      : winners_(&winners),
        schema_(&schema),
        options_(&options),
        tuning_(tuning),
        where_(table_context(winners)),
        lesson_(winners, schema, configs, options.tolerance, tuning.least_occupancy) {}

  /// Whether the sizes' winners were timed at enough other sizes for a rule to learn from.
  bool is_dense() const {
    if (!has_times()) return false;
    std::set<std::size_t> best;
    for (const winner& each : *winners_) best.insert(*lesson_.number_of(each.contenders.front().config));
    std::size_t known = 0;
    for (const timed_size& each : sizes())
      known += static_cast<std::size_t>(
          std::ranges::count_if(best, [&](std::size_t one) { return each.find(one) != nullptr; }));
    return 2 * known >= best.size() * sizes().size();
  }

  /// `earlier` is the device's last table, or null. The second result says whether it is that one, unchanged.
  std::pair<learned_table, bool> run(const learned_table* earlier, const record_set& records) && {
    const bool same_terms = earlier != nullptr && earlier->terms == terms();
    const bool same_code = earlier != nullptr && earlier->where.code_hash == where_.code_hash;
    // Sizes that came from the command line have left their weights nowhere but in that table.
    const bool inherits =
        same_code && !options_->reweighs && !earlier->tuned.empty() && (same_terms || tuning_.one_search);
    weigh(lesson_.given.sizes, *schema_, inherits ? problems_of(*earlier) : schema_->problems);
    rule_options options = options_for_rule();
    if (same_terms && holds(*earlier, options)) return {kept(*earlier), same_code};
    options.family = timings_of_family(schema_->kernel, siblings_of(records, where_, *schema_),
                                       [this](const fields& config) { return lesson_.number_of(config); });
    learned_rule learned = learn_rule(lesson_.given, options);
    if (!has_met_heuristic()) learned.departure.reset();
    if (keeps_heuristic_throughout(learned)) {
      learned.configs.resize(std::max<std::size_t>(options.fixed.size(), 1));
      learned.rule = {{}};
    }
    learned_table made = table_of(learned);
    if (schema_->heuristic) made.departure = departure_of(made, learned);
    if (same_code) keep_confirmed(made, *earlier);
    return {decode_table(encode(made)), false};
  }

 private:
  static constexpr double beyond_noise = 1.2;  // as a ratio of two times

  const std::vector<timed_size>& sizes() const { return lesson_.given.sizes; }

  /// Some tools' tables name their winners and nothing else.
  bool has_times() const {
    return std::ranges::any_of(*winners_, [](const winner& each) { return each.contenders.front().time_ms > 0; });
  }

  static std::vector<schema_problem> problems_of(const learned_table& table) {
    std::vector<schema_problem> all;
    all.reserve(table.tuned.size());
    for (const served_size& each : table.tuned) all.push_back({named_sizes(table.sizes, each.sizes), each.weight});
    return all;
  }

  /// Other code has to be confirmed anew. A header keeps its table without the tuned sizes.
  learned_table kept(learned_table table) const {
    if (table.where.code_hash != where_.code_hash) {
      table.where = where_;
      for (table_member& each : table.members) each.confirmed = false;
    }
    if (!table.tuned.empty()) return table;
    for (const timed_size& each : sizes())
      table.tuned.push_back({each.sizes, table.member_for(each.sizes), each.weight});
    return table;
  }

  /// A config keeps its confirmed figures while it serves the size at which they were taken.
  void keep_confirmed(learned_table& table, const learned_table& earlier) const {
    for (const table_member& old : earlier.members) {
      table_member& now = table.members[table.member_for(old.typical)];
      if (!old.confirmed || lesson_.number_of(old.at_typical.config) != lesson_.number_of(now.at_typical.config))
        continue;
      std::tie(now.typical, now.baseline, now.confirmed, now.at_typical.time_ms, now.at_typical.speedup) =
          std::tie(old.typical, old.baseline, old.confirmed, old.at_typical.time_ms, old.at_typical.speedup);
    }
  }

  std::string terms() const {
    hasher all;
    all.add(fmt::format("{} {} {}", options_->most_configs, options_->tolerance, fmt::join(schema_->sizes, " ")));
    all.add(fmt::format("{} {}", tuning_.one_search, tuning_.least_occupancy));
    if (!schema_->code_hash.empty()) all.add(fields_key(schema_->default_config));
    for (const timed_size& each : sizes()) all.add(fmt::format("{}", fmt::join(each.sizes, " ")));
    for (const winner& each : *winners_) {
      if (const fields* choice = heuristic_choice(each.where, *schema_)) all.add(fields_key(*choice));
    }
    if (schema_->heuristic && has_met_heuristic()) all.add("timed");
    return all.text();
  }

  /// A header holds the default config and the fallbacks anyway, so they count. An import has no default config.
  rule_options options_for_rule() const {
    rule_options made{options_->most_configs > 0 ? options_->most_configs : few_sizes, options_->tolerance};
    std::size_t untimed = 0;
    const auto fix = [&](const fields& config) {
      const std::optional<std::size_t> number = lesson_.number_of(config);
      untimed += number ? 0U : 1U;
      if (number && std::ranges::count(made.fixed, *number) == 0) made.fixed.push_back(*number);
    };
    if (!schema_->code_hash.empty()) fix(schema_->default_config);
    std::ranges::for_each(schema_->fallbacks, fix);
    const std::size_t needed = made.fixed.size();
    made.most_configs = std::max(made.most_configs, needed + untimed + 1) - untimed;
    std::vector<winner> confirmed;
    std::ranges::copy_if(*winners_, std::back_inserter(confirmed), &winner::decided);
    for (const contender* each : choose_contenders(confirmed, declared_sizes(*schema_), options_->tolerance))
      fix(each->config);
    if (options_->most_configs > 0 && made.fixed.size() > made.most_configs) made.fixed.resize(needed);
    return made;
  }

  double time_at(std::size_t size, std::size_t config) const {
    const timing* found = sizes()[size].find(config);
    return found != nullptr && found->time_ms > 0 ? found->time_ms : infinity;
  }

  /// That of the heuristic's config.
  double incumbent_ms(std::size_t size) const {
    const std::optional<std::size_t>& config = sizes()[size].incumbent;
    return config ? time_at(size, *config) : infinity;
  }

  /// Twice the timings are more than new noise.
  bool holds(const learned_table& earlier, const rule_options& options) const {
    std::vector<std::size_t> numbers;
    for (const table_member& each : earlier.members) {
      const std::optional<std::size_t> number = lesson_.number_of(each.at_typical.config);
      if (!number || lesson_.configs[*number].shared_bytes != each.at_typical.shared_bytes ||
          lesson_.configs[*number].only_on != each.at_typical.only_on)
        return false;
      numbers.push_back(*number);
    }
    if (earlier.evidence == lesson_.evidence()) return true;
    std::vector<std::size_t> served;
    for (std::size_t s = 0; s < sizes().size(); ++s) {
      served.push_back(numbers[earlier.member_for(sizes()[s].sizes)]);
      const timing* cell = sizes()[s].find(served.back());
      if (cell != nullptr && cell->time_ms <= 0) return false;
      const bool departs = earlier.departure && earlier.departure->departs_at(sizes()[s].sizes);
      if (departs && cell != nullptr && cell->time_ms > beyond_noise * incumbent_ms(s)) return false;
      const bool owed = (*winners_)[s].decided && options_->most_configs == 0;
      if (owed && time_at(s, served.back()) > (1 + options_->tolerance) * sizes()[s].best_ms()) return false;
    }
    return lesson_.cells() < 2 * earlier.timings && gain_over(lesson_.given, options, served) <= options_->tolerance;
  }

  /// Whether `config` is as fast as `other` at the size nearest to this one at which both were tried.
  bool wins_nearby(std::size_t size, std::size_t config, std::size_t other) const {
    const log_row own = log_sizes(sizes()[size].sizes);
    std::pair<double, bool> nearest{infinity, false};
    for (std::size_t s = 0; s < sizes().size(); ++s) {
      if (sizes()[s].find(config) == nullptr || time_at(s, other) == infinity) continue;
      nearest = std::min(nearest, {distance_between(own, log_sizes(sizes()[s].sizes)),
                                   time_at(s, config) <= (1 + options_->tolerance) * time_at(s, other)});
    }
    return nearest.second;
  }

  /// The rule's choice, unless another of the table's configs is faster here by more than the tolerance.
  std::size_t choice_at(std::size_t size, const learned_rule& learned) const {
    const std::size_t ruled = config_by(learned.rule, sizes()[size].sizes);
    std::vector<double> times;
    times.reserve(learned.configs.size());
    for (const std::size_t each : learned.configs) times.push_back(time_at(size, each));
    const double limit =
        (1 + options_->tolerance) * ((*winners_)[size].decided ? sizes()[size].best_ms() : std::ranges::min(times));
    const timing* own = sizes()[size].find(learned.configs[ruled]);
    if (std::ranges::min(times) == infinity && own != nullptr) {
      const auto untried =
          std::ranges::find(learned.configs, nullptr, [&](std::size_t each) { return sizes()[size].find(each); });
      if (untried != learned.configs.end()) return static_cast<std::size_t>(untried - learned.configs.begin());
    }
    const std::size_t fastest = place_of_least(times);
    const bool likely = own == nullptr && !(*winners_)[size].decided &&
                        wins_nearby(size, learned.configs[ruled], learned.configs[fastest]);
    return times[ruled] <= limit || likely ? ruled : fastest;
  }

  /// Of the sizes at which the config was timed, the nearest to the middle of those that it serves.
  table_member member_of(std::size_t config, const std::vector<std::size_t>& served) const {
    log_row middle(schema_->sizes.size());
    for (const std::size_t s : served) {
      const log_row own = log_sizes(sizes()[s].sizes);
      for (std::size_t i = 0; i < own.size(); ++i) middle[i] += own[i] / static_cast<double>(served.size());
    }
    std::vector<std::tuple<bool, bool, double>> ranks;
    ranks.reserve(sizes().size());
    for (std::size_t s = 0; s < sizes().size(); ++s)
      ranks.emplace_back(time_at(s, config) == infinity, !std::ranges::binary_search(served, s),
                         served.empty() ? time_at(s, config) / sizes()[s].best_ms()
                                        : distance_between(middle, log_sizes(sizes()[s].sizes)));
    const std::size_t typical = place_of_least(ranks);
    const winner& there = (*winners_)[typical];
    table_member made{lesson_.configs[config], sizes()[typical].sizes, there.baseline};
    if (!has_times() || time_at(typical, config) == infinity) return made;
    made.at_typical.time_ms = time_at(typical, config);
    made.at_typical.speedup = {there.baseline.time_ms / made.at_typical.time_ms};
    if (const contender* confirmed = find_contender(there.contenders, fields_key(made.at_typical.config));
        confirmed != nullptr && there.decided)
      std::tie(made.at_typical.time_ms, made.at_typical.speedup) = std::tie(confirmed->time_ms, confirmed->speedup);
    return made;
  }

  /// After an edit, the heuristic may give configs that were never timed, and gains over the old ones say nothing. An
  /// interrupted search leaves only a few such sizes.
  bool has_met_heuristic() const {
    const auto is_untried = [this](const winner& each) { return incumbent_in(each, *schema_) == nullptr; };
    return 10 * std::ranges::count_if(*winners_, is_untried) <= std::ssize(*winners_);
  }

  /// Then the table's own configs would only cost the application their compiles.
  bool keeps_heuristic_throughout(const learned_rule& learned) const {
    const auto has_timed_incumbent = [](const timed_size& each) {
      const timing* cell = each.incumbent ? each.find(*each.incumbent) : nullptr;
      return cell != nullptr && cell->time_ms > 0;
    };
    return learned.departure && !learned.departure->rule_ever_departs() &&
           std::ranges::all_of(sizes(), has_timed_incumbent);
  }

  /// A tuned size keeps the heuristic if that was faster there. It departs if its gain was confirmed or is
  /// beyond noise, or if the heuristic's config fails.
  departure_rule departure_of(const learned_table& table, const learned_rule& learned) const {
    departure_rule made =
        learned.departure.value_or(departure_rule{.supported = size_box::everything(table.sizes.size())});
    if (!made.rule_ever_departs()) made.gain = {};
    for (std::size_t s = 0; s < sizes().size(); ++s) {
      const measurement* incumbent = incumbent_in((*winners_)[s], *schema_);
      const fields& config = table.members[table.tuned[s].member].at_typical.config;
      const double own_ms = time_at(s, lesson_.number_of(config).value());
      if (incumbent == nullptr || incumbent->result.state == status::unstable || own_ms == infinity) continue;
      const bool must_keep = own_ms > (1 + options_->tolerance) * incumbent_ms(s);
      const bool must_depart = own_ms * ((*winners_)[s].decided ? 1 : beyond_noise) < incumbent_ms(s);
      if (made.departs_at(sizes()[s].sizes) ? must_keep : must_depart) made.exceptions.push_back(sizes()[s].sizes);
    }
    return made;
  }

  learned_table table_of(const learned_rule& learned) const {
    learned_table made{where_,
                       schema_->sizes,
                       {},
                       learned.rule,
                       {},
                       {},
                       has_times() ? learned.quality : table_quality{},
                       sizes().size(),
                       has_times() ? lesson_.cells() : 0,
                       terms(),
                       lesson_.evidence(),
                       tuning_};
    std::map<std::size_t, std::vector<std::size_t>> served;  // by the places in `learned.configs` that are used
    for (const rule_node& each : learned.rule) {
      if (each.is_leaf()) served[each.config];
    }
    for (std::size_t s = 0; s < sizes().size(); ++s) {
      const std::size_t place = choice_at(s, learned);
      served[place].push_back(s);
      made.tuned.push_back({sizes()[s].sizes, place, sizes()[s].weight,
                            sizes()[s].best_ms() / time_at(s, learned.configs[place]), learned.held_out[s]});
    }
    std::vector<std::size_t> members(learned.configs.size());
    for (const auto& [place, own] : served) {
      members[place] = made.members.size();
      made.members.push_back(member_of(learned.configs[place], own));
    }
    for (rule_node& each : made.rule) each.config = members[each.config];
    for (served_size& each : made.tuned) {
      each.member = members[each.member];
      if (each.member != config_by(made.rule, each.sizes)) made.exceptions.push_back(each);
    }
    return made;
  }

  const std::vector<winner>* winners_;
  const kernel_schema* schema_;
  const table_options* options_;
  tuning_terms tuning_;
  context where_;
  lesson lesson_;
};

}  // namespace warptune::detail
