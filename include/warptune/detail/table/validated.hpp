// What the records say about the validation of a kernel's configs, and the records that a header may be made from.
#pragma once

#include <bit>
#include <unordered_map>

#include <warptune/detail/table/faults.hpp>

namespace warptune::detail {

/// Tells apart the devices whose validations do not count for each other.
inline std::string validation_site(const context& where) {
  if (where.source == origin::simulated) return where.device.name + "\nsimulated";
  return where.device.name;
}

/// Equal for tables that give every size the same config on this device. Records hold it, so it must never change.
inline std::string lookup_hash(const kernel_table& table, const device_table& device) {
  hasher all;
  if (table.schema.has_constants())
    return all.add("all sizes").add(fields_key(table.configs[device.entries.front().config].values)).text();
  const auto add_numbers = [&](const auto&... each) { (all.add(fmt::format("{}", each)), ...); };
  const auto add_sizes = [&](const size_row& sizes) { all.add(fmt::format("{}", fmt::join(sizes, " "))); };
  for (const table_entry& each : device.entries) {
    all.add(fields_key(table.configs[each.config].values));
    if (!device.learned) add_sizes(each.sizes);
  }
  if (!device.learned) return all.text();
  for (const rule_node& each : device.learned->rule) {
    add_numbers(each.otherwise, each.config, std::bit_cast<std::uint64_t>(each.test.limit), each.test.divisor,
                each.test.left.size());
    for (const size_term& term : each.test.left) add_numbers(term.size, term.tile);
    for (const size_term& term : each.test.right) add_numbers(term.size, term.tile);
  }
  for (const served_size& each : device.learned->exceptions) {
    add_sizes(each.sizes);
    add_numbers(each.member);
  }
  return all.text();
}

class validation_index {
 public:
  validation_index(const record_set& records, const kernel_schema& schema, config_resolver resolve)
      : schema_(&schema), resolve_(std::move(resolve)), freshness_(records, schema, resolve_) {
    for (const measurement& each : records.measurements) {
      if (each.result.timed()) note_timed(each.where, each.config);
    }
    for (const decision& each : records.decisions) {
      for (const contender& one : each.contenders) note_timed(each.where, one.config);
    }
    for (const validation& each : records.validations) {
      if (each.ok() && each.where.kernel == schema.kernel)
        history_[key_of(each.config)][{validation_site(each.where), each.where.code_hash}].passes.push_back(&each);
    }
  }

  /// The status of a config on the device of `where`. A pass with the current code also counts for a stale winner.
  validation_status status_of(const context& where, const fields& config) {
    const config_history& history = history_[key_of(config)];
    for (const std::string& code : {schema_->code_hash, where.code_hash}) {
      const auto found = history.find({validation_site(where), code});
      if (found != history.end() && !found->second.passes.empty()) return summary_of(found->second.passes);
    }
    if (where.source == origin::imported || where.source == origin::estimated) return {validation_state::waived};
    if (const auto found = history.find({validation_site(where), where.code_hash}); found != history.end())
      return {found->second.unvalidated};
    // A table that is partly stale may hold a config that only other code has timed.
    validation_state state = validation_state::never_run;
    for (const auto& [place, known] : history) {
      if (place.first == validation_site(where)) state = std::max(state, known.state_for_other_code());
    }
    if (state == validation_state::never_run) state = validation_state::waived;
    return {.state = state};
  }

  /// The status of a fallback, which serves every device.
  validation_status status_anywhere(const fields& config) {
    const config_history& history = history_[key_of(config)];
    std::vector<const validation*> passes;
    if (history.empty()) return {.state = validation_state::never_run};
    validation_state state = validation_state::pending;
    for (const auto& [place, known] : history) {
      std::ranges::copy_if(known.passes, std::back_inserter(passes),
                           [this](const validation* each) { return holds(*each); });
      state = std::max(state, known.state_for_other_code());
    }
    if (passes.empty()) return {.state = state};
    return summary_of(passes);
  }

  /// The status of a pinned config, which serves all sizes.
  /// What it passed as a winner of some says too little.
  validation_status status_as_pin(const fields& config) {
    std::vector<const validation*> passes;
    for (const auto& [place, known] : history_[key_of(config)]) {
      std::ranges::copy_if(known.passes, std::back_inserter(passes),
                           [this](const validation* each) { return each->pinned && holds(*each); });
    }
    if (passes.empty()) return {.state = validation_state::waived};
    return summary_of(passes);
  }

  bool is_pending(const context& where, const fields& config) {
    return status_of(where, config).state == validation_state::pending;
  }

 private:
  struct site_history {
    std::vector<const validation*> passes;
    validation_state unvalidated = validation_state::pending;

    validation_state state_for_other_code() const {
      if (passes.empty()) return unvalidated;
      return validation_state::waived;
    }
  };
  using config_history = std::map<std::pair<std::string, std::string>, site_history>;  // by site and code

  bool holds(const validation& pass) const {
    return freshness_.state_of(pass.where, pass.config) == freshness::current;
  }

  const std::string& key_of(const fields& recorded) {
    const auto [place, is_new] = keys_.try_emplace(fields_hash(recorded));
    if (is_new) place->second = fields_key(resolve_(recorded).value_or(recorded));
    return place->second;
  }

  void note_timed(const context& where, const fields& config) {
    if (where.source == origin::imported || where.source == origin::estimated || where.kernel != schema_->kernel)
      return;
    validation_state& state = history_[key_of(config)][{validation_site(where), where.code_hash}].unvalidated;
    if (where.how.validation == validation_need::unstated) state = std::max(state, validation_state::released);
    if (where.how.validation == validation_need::sharded) state = std::max(state, validation_state::waived);
  }

  static validation_status summary_of(const std::vector<const validation*>& passes) {
    validation_status made{validation_state::passed};
    made.at_other_sizes = std::ranges::all_of(passes, &validation::at_other_sizes);
    for (const validation* each : passes) {
      made.tables.insert(each->tables.begin(), each->tables.end());
      made.compared = made.compared || !each->passed.empty();
      made.unchecked = made.unchecked || !each->unchecked.empty();
      made.unmapped_pages = made.unmapped_pages || each->unmapped_pages;
    }
    return made;
  }

  const kernel_schema* schema_;
  config_resolver resolve_;
  freshness_index freshness_;
  std::unordered_map<std::uint64_t, std::string> keys_;
  std::unordered_map<std::string, config_history> history_;
};

/// The kernel's records, less those that could put a config which awaits validation into a table of these `sites`.
inline record_set without_pending(record_set records, const kernel_schema& schema, validation_index& index,
                                  const std::set<std::string>& sites, const std::map<std::string, fault>& faults) {
  const auto pending = [&](const context& where, const fields& config) {
    return where.kernel == schema.kernel && sites.contains(validation_site(where)) && index.is_pending(where, config);
  };
  // The default config's times stay wherever another config's do, which are compared with them.
  std::set<std::string> compared;
  for (const measurement& each : records.measurements) {
    if (each.result.timed() && each.where.kernel == schema.kernel && !pending(each.where, each.config))
      compared.insert(validation_site(each.where) + each.where.code_hash);
  }
  const auto unfit = [&](const context& where, const fields& config) {
    const bool is_default = fields_hash(config) == fields_hash(schema.default_config);
    return pending(where, config) && !(is_default && compared.contains(validation_site(where) + where.code_hash));
  };
  // So do the heuristic's, whose config ships in any case.
  const auto is_dropped = [&](const context& where, const fields& config) {
    if (!unfit(where, config)) return false;
    const fields* choice = heuristic_choice(where, schema);
    return choice == nullptr || fields_hash(*choice) != fields_hash(config);
  };
  std::erase_if(records.measurements, [&](const measurement& each) { return is_dropped(each.where, each.config); });
  std::erase_if(records.decisions, [&](const decision& each) {
    const auto winner = std::ranges::find_if(
        each.contenders, [&](const contender& one) { return !faults.contains(fields_key(one.config)); });
    return winner != each.contenders.end() && unfit(each.where, winner->config);
  });
  for (decision& each : records.decisions)
    std::erase_if(each.contenders, [&](const contender& one) { return is_dropped(each.where, one.config); });
  std::erase_if(records.decisions, [](const decision& each) { return each.contenders.empty(); });
  return records;
}

/// What a header says of a config's validation. How many sizes had their turn depends on the machine's speed, so only
/// the records count them.
inline std::string validation_text(const validation_status& status) {
  if (status.state == validation_state::never_run) return "never run";
  if (status.state != validation_state::passed) return "not validated";
  if (!status.compared) return "unchecked: nothing gave an answer at its sizes";
  if (status.at_other_sizes) return "validated at other sizes";
  std::string text = "validated: ";
  if (status.unchecked) text += "some ";
  text += "sizes, data, repeats";
  if (status.unmapped_pages) text += ", unmapped pages";
  return text;
}

}  // namespace warptune::detail
