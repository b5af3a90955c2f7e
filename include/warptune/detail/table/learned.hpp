// Makes the table of a device with many sizes, or keeps the earlier one if a new one would gain nothing.
#pragma once

#include <warptune/detail/records/decode.hpp>
#include <warptune/detail/rule/siblings.hpp>
#include <warptune/detail/table/rule_assembly.hpp>

namespace warptune::detail {

/// The context of a device's table. A table is of older code for as long as one of its sizes is.
inline context table_context(const std::vector<winner>& winners) {
  auto source = std::ranges::find(winners, false, &winner::of_best_generation);
  if (source == winners.end()) source = winners.begin();
  context where = source->where;
  where.inputs.clear();
  where.at.clear();
  return where;
}

class table_learner {
 public:
  struct result {
    learned_table table;
    bool is_unchanged = false;  // it is the earlier table
  };

  /// `winners` are in the order of their sizes.
  table_learner(const std::vector<winner>& winners, const kernel_schema& schema, current_configs& configs,
                const table_options& options, tuning_terms tuning)
      : winners_(&winners),
        schema_(&schema),
        options_(&options),
        tuning_(tuning),
        where_(table_context(winners)),
        data_(winners, schema, configs, options.tolerance, tuning.least_occupancy) {}

  /// Whether the winning configs were tried at half of the sizes on average, which a rule needs to learn from.
  bool is_dense() const {
    if (!has_times(*winners_)) return false;
    std::set<std::size_t> winning;
    for (const winner& each : *winners_) winning.insert(data_.number_of(each.contenders.front().config).value());
    std::size_t tried = 0;
    for (const timed_size& each : sizes()) {
      const auto was_tried = [&](std::size_t config) { return each.find(config) != nullptr; };
      tried += static_cast<std::size_t>(std::ranges::count_if(winning, was_tried));
    }
    return 2 * tried >= winning.size() * sizes().size();
  }

  /// `earlier` is the device's last table, or null. The `records` give the siblings' results.
  result run(const learned_table* earlier, const record_set& records) && {
    const bool same_terms = earlier != nullptr && earlier->terms == terms();
    const bool same_code = earlier != nullptr && earlier->where.code_hash == where_.code_hash;
    // Sizes that came from the command line have left their weights nowhere but in the earlier table.
    const bool inherits_weights =
        same_code && !options_->reweighs && !earlier->tuned.empty() && (same_terms || tuning_.one_search);
    if (inherits_weights) {
      assign_weights(data_.given.sizes, *schema_, problems_of(*earlier));
    } else {
      assign_weights(data_.given.sizes, *schema_, schema_->problems);
    }
    rule_options options = options_for_rule();
    if (same_terms && may_keep(*earlier, options)) return {.table = kept(*earlier), .is_unchanged = same_code};

    const auto number_of = [this](const fields& config) { return data_.number_of(config); };
    options.family = timings_of_family(schema_->kernel, siblings_of(records, where_, *schema_), number_of);
    learned_table made = table_of(learn(options));
    if (same_code) keep_confirmed(made, *earlier);
    // Encoding rounds its numbers, so that it equals the table that is later read from the records.
    return {.table = decode_table(encode(made))};
  }

 private:
  const std::vector<timed_size>& sizes() const { return data_.given.sizes; }

  static std::vector<schema_problem> problems_of(const learned_table& table) {
    std::vector<schema_problem> all;
    all.reserve(table.tuned.size());
    for (const served_size& each : table.tuned)
      all.push_back({.sizes = named_sizes(table.sizes, each.sizes), .weight = each.weight});
    return all;
  }

  /// A hash of all but the times that a table depends on. A table is kept only while this stays the same.
  std::string terms() const {
    hasher all;
    all.add(fmt::format("{} {} {}", options_->most_configs, options_->tolerance, fmt::join(schema_->sizes, " ")));
    all.add(fmt::format("{} {}", tuning_.one_search, tuning_.least_occupancy));
    if (!schema_->code_hash.empty()) all.add(fields_key(schema_->default_config));
    for (const timed_size& each : sizes()) all.add(fmt::format("{}", fmt::join(each.sizes, " ")));
    for (const winner& each : *winners_) {
      if (const fields* choice = heuristic_choice(each.where, *schema_)) all.add(fields_key(*choice));
    }
    if (schema_->heuristic && has_timed_heuristic()) all.add("timed");
    return all.text();
  }

  /// Whether the earlier table is still good. It is learned again if one of its configs has changed or does badly at a
  /// size, if new configs would gain more than the tolerance, or once there are twice as many timings.
  bool may_keep(const learned_table& earlier, const rule_options& options) const {
    std::vector<std::size_t> numbers;
    for (const table_member& each : earlier.members) {
      const std::optional<std::size_t> number = data_.number_of(each.at_typical.config);
      if (!number) return false;
      const contender& now = data_.configs[*number];
      if (now.shared_bytes != each.at_typical.shared_bytes || now.only_on != each.at_typical.only_on) return false;
      numbers.push_back(*number);
    }
    if (earlier.evidence == data_.evidence()) return true;
    std::vector<std::size_t> served;
    for (std::size_t s = 0; s < sizes().size(); ++s) {
      served.push_back(numbers[earlier.member_for(sizes()[s].sizes)]);
      if (does_badly(earlier, s, served.back())) return false;
    }
    if (data_.timing_count() >= 2 * earlier.timings) return false;
    return gain_over(data_.given, options, served) <= options_->tolerance;
  }

  /// Whether the config that a table gives a size fails there, or is too slow beside the heuristic or the winner.
  bool does_badly(const learned_table& table, std::size_t size, std::size_t config) const {
    const double time_ms = data_.time_at(size, config);
    if (sizes()[size].find(config) != nullptr) {
      if (time_ms == infinity) return true;
      const bool departs = table.departure && table.departure->departs_at(sizes()[size].sizes);
      if (departs && time_ms > beyond_noise * data_.incumbent_time_at(size)) return true;
    }
    // A confirmed size has to stay within the tolerance, unless the user limits the number of configs.
    const bool must_be_close = (*winners_)[size].decided && options_->most_configs == 0;
    return must_be_close && time_ms > (1 + options_->tolerance) * sizes()[size].best_ms();
  }

  /// The earlier table, brought up to date.
  learned_table kept(learned_table table) const {
    if (table.where.code_hash != where_.code_hash) {
      table.where = where_;
      for (table_member& each : table.members) each.confirmed = false;
    }
    if (!table.tuned.empty()) return table;
    // A table that was kept in a header lacks its tuned sizes.
    for (const timed_size& each : sizes())
      table.tuned.push_back({.sizes = each.sizes, .member = table.member_for(each.sizes), .weight = each.weight});
    return table;
  }

  /// The default config and the fallbacks are fixed, since a header holds them anyway. So are the configs that serve
  /// the confirmed sizes, unless those would pass the user's limit.
  rule_options options_for_rule() const {
    rule_options made{.most_configs = options_->most_learned_configs(), .tolerance = options_->tolerance};
    std::size_t untimed = 0;  // these take up room in the header, though the learner does not know them
    const auto fix = [&](const fields& config) {
      const std::optional<std::size_t> number = data_.number_of(config);
      if (!number) {
        ++untimed;
      } else if (std::ranges::count(made.fixed, *number) == 0) {
        made.fixed.push_back(*number);
      }
    };
    const bool is_import = schema_->code_hash.empty();  // which has no default config
    if (!is_import) fix(schema_->default_config);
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

  learned_rule learn(const rule_options& options) const {
    learned_rule learned = learn_rule(data_.given, options);
    if (!has_timed_heuristic()) learned.departure.reset();
    if (keeps_heuristic_throughout(learned)) {
      // The table's own configs would only cost the application their compiles.
      learned.configs.resize(std::max<std::size_t>(options.fixed.size(), 1));
      learned.rule = {rule_node{}};
    }
    return learned;
  }

  /// Whether the heuristic's config was tried at nine sizes in ten. An interrupted search leaves only a few without it.
  /// After an edit, the heuristic may give other configs everywhere, and gains over the old ones say nothing.
  bool has_timed_heuristic() const {
    const auto is_untried = [this](const winner& each) { return incumbent_in(each, *schema_) == nullptr; };
    return 10 * std::ranges::count_if(*winners_, is_untried) <= std::ssize(*winners_);
  }

  bool keeps_heuristic_throughout(const learned_rule& learned) const {
    if (!learned.departure || learned.departure->rule_ever_departs()) return false;
    const auto has_timed_incumbent = [](const timed_size& each) {
      return each.incumbent && each.time_of(*each.incumbent);
    };
    return std::ranges::all_of(sizes(), has_timed_incumbent);
  }

  learned_table table_of(const learned_rule& learned) const {
    learned_table made;
    made.where = where_;
    made.sizes = schema_->sizes;
    made.tuned_count = sizes().size();
    made.terms = terms();
    made.evidence = data_.evidence();
    made.tuning = tuning_;
    if (has_times(*winners_)) {
      made.quality = learned.quality;
      made.timings = data_.timing_count();
    }
    rule_assembler(learned, data_, *winners_, *schema_, options_->tolerance).fill(made);
    return made;
  }

  /// Lets a config keep its confirmed figures while it serves the size at which they were taken.
  void keep_confirmed(learned_table& table, const learned_table& earlier) const {
    for (const table_member& old : earlier.members) {
      table_member& now = table.members[table.member_for(old.typical)];
      const bool is_same_config = data_.number_of(old.at_typical.config) == data_.number_of(now.at_typical.config);
      if (!old.confirmed || !is_same_config) continue;
      now.confirmed = true;
      now.typical = old.typical;
      now.baseline = old.baseline;
      now.at_typical.time_ms = old.at_typical.time_ms;
      now.at_typical.speedup = old.at_typical.speedup;
    }
  }

  const std::vector<winner>* winners_;
  const kernel_schema* schema_;
  const table_options* options_;
  tuning_terms tuning_;
  context where_;
  training_data data_;
};

}  // namespace warptune::detail
