// Builds a kernel's table from records.
//
// Each device gets one of two forms. A list has an entry for each tuned size, and suits few sizes. A learned table has
// an entry for each of a few configs, and a rule that chooses among them.
#pragma once

#include <warptune/detail/table/constants.hpp>
#include <warptune/detail/table/incumbents.hpp>
#include <warptune/detail/table/learned.hpp>
#include <warptune/detail/table/runners_up.hpp>

namespace warptune::detail {

/// Adds a config with the architectures that it compiles for, and gives its place in the table.
inline std::size_t add_config(kernel_table& table, const contender& chosen) {
  const std::size_t index = find_or_add(table, {.values = chosen.config, .only_on = {}});
  if (index == 0) return index;  // the default config is the fallback, so it has to compile everywhere
  std::set<int> allowed(table.configs[index].only_on.begin(), table.configs[index].only_on.end());
  allowed.insert(chosen.only_on.begin(), chosen.only_on.end());
  table.configs[index].only_on.assign(allowed.begin(), allowed.end());
  return index;
}

class table_builder {
 public:
  table_builder(const record_set& records, const kernel_schema& schema, const config_resolver& resolve,
                const std::map<std::string, fault>& faults, const table_options& options)
      : records_(&records),
        options_(&options),
        configs_(schema, resolve, faults),
        declared_(schema),
        freshness_(records, schema, resolve, options.unjudged),
        table_{.schema = schema, .configs = {{.values = schema.default_config, .only_on = {}}}, .devices = {}} {}

  kernel_table run() && {
    for (std::vector<winner>& winners : current_winners(*records_, schema(), configs_, freshness_, *options_))
      add_device(winners);
    return std::move(table_);
  }

 private:
  const kernel_schema& schema() const { return table_.schema; }

  target kind_of(const context& where) const {
    const bool on_host = where.device.arch == 0 && where.source == origin::measured && !schema().built_from_source;
    if (on_host) return target::cpu();
    return target_of(where.device.arch, where.device.name);
  }

  void add_device(std::vector<winner>& winners) {
    WARPTUNE_ASSERT(!winners.empty(), "every device of a table has a winner");
    for (winner& each : winners) each.heuristic_ms = beaten_heuristic_ms(each, schema());
    if (schema().has_constants()) keep_latest_constant(winners);
    std::ranges::sort(winners, {}, [this](const winner& each) { return ordered_sizes(schema(), each.where.problem); });
    const context& where = winners.front().where;
    device_table device{.device = where.device,
                        .cache = where.how.cache,
                        .entries = {},
                        .estimated = where.source == origin::estimated,
                        .kind = kind_of(where)};
    if (!schema().has_constants()) device.learned = learn(winners, device);
    if (device.learned) {
      add_learned(winners, *device.learned, device);
    } else {
      add_listed(winners, device);
    }
    if (!has_sampled_sizes(device, winners)) note_gaps(winners);
    table_.stale_entries += outdated_sizes(device);
    table_.devices.push_back(std::move(device));
  }

  /// Whether the device was tuned at a sample of the sizes, so that a declared size without a winner is no gap.
  bool has_sampled_sizes(const device_table& device, const std::vector<winner>& winners) const {
    if (device.learned) return device.learned->tuning.one_search || device.learned->where.source == origin::imported;
    return schema().has_constants() && winners.size() > few_sizes;
  }

  /// The config that each size gets in a list.
  std::vector<const contender*> choose(std::vector<winner>& winners) {
    for (winner& each : winners) {
      if (!each.decided) each.contenders = best_measured(each, configs_, SIZE_MAX);
    }
    std::vector<const contender*> chosen = choose_contenders(winners, declared_, options_->tolerance);
    // Sharing a config must not cost a size its lead over the heuristic, nor displace a heuristic that has won.
    for (std::size_t i = 0; i < winners.size() && schema().heuristic; ++i) {
      if (lead_over_heuristic(winners[i], *chosen[i], schema()) == 0) chosen[i] = &winners[i].contenders.front();
    }
    return chosen;
  }

  /// Whether a list would stay within the user's limit on configs.
  bool list_fits(std::vector<winner>& winners) {
    if (options_->most_configs == 0) return true;
    std::set<std::string> used;
    if (!schema().code_hash.empty()) used.insert(fields_key(schema().default_config));
    for (const contender* each : choose(winners)) used.insert(fields_key(each->config));
    return used.size() <= options_->most_configs;
  }

  tuning_terms terms_of(const std::vector<winner>& winners, const learned_table* recorded) const {
    const bool same_code = recorded != nullptr && recorded->where.code_hash == table_context(winners).code_hash;
    tuning_terms before;
    if (same_code) before = recorded->tuning;
    const tuning_terms now = options_->tuning.value_or(before);
    return {.one_search = before.one_search || now.one_search, .least_occupancy = now.least_occupancy};
  }

  /// Drops the sizes at which nothing that meets the floor has a time. False if that is all of them.
  bool hold_to_floor(std::vector<winner>& winners, double least_occupancy) {
    const auto lacking = [&](const winner& at) {
      return !at.decided && std::ranges::none_of(at.run, [&](const measurement* each) {
        return has_stable_time(each->result) && !under_floor(each->result.uses.occupancy_percent, least_occupancy) &&
               configs_.find(each->config);
      });
    };
    if (std::ranges::all_of(winners, lacking)) return false;
    std::erase_if(winners, lacking);
    return true;
  }

  /// The device's learned table. Nothing if a list will do, or if the sizes were searched one by one and have too few
  /// configs in common for a rule.
  std::optional<learned_table> learn(std::vector<winner>& winners, device_table& device) {
    if (device.estimated || schema().sizes.empty() || (winners.size() <= few_sizes && list_fits(winners))) return {};
    const learned_table* recorded = latest_table(records_->tables, table_context(winners));
    const tuning_terms tuning = terms_of(winners, recorded);
    if (!hold_to_floor(winners, tuning.least_occupancy)) return {};
    table_learner learner(winners, schema(), configs_, *options_, tuning);
    const bool sparse = !tuning.one_search && !learner.is_dense();
    if (sparse && std::ranges::all_of(winners, &winner::decided) && list_fits(winners)) return {};
    const learned_table* earlier = recorded;
    if (earlier == nullptr) earlier = latest_table(options_->earlier, winners.front().where);
    auto [learned, is_unchanged] = std::move(learner).run(earlier, *records_);
    if (sparse && learned.quality.untuned == 0 && list_fits(winners)) return {};
    device.on_record = is_unchanged && recorded != nullptr;
    return std::move(learned);
  }

  void note_state(table_entry& entry, bool of_other_data) const {
    entry.state = with_data(freshness_.state_of(entry.where, entry.chosen.config), of_other_data);
    if (entry.state != freshness::current) entry.marks.push_back(mark_for(entry.state));
  }

  static std::size_t outdated_sizes(const device_table& device) {
    const auto is_outdated_entry = [](const table_entry& each) { return is_outdated(each.state); };
    if (!device.learned) return static_cast<std::size_t>(std::ranges::count_if(device.entries, is_outdated_entry));
    return static_cast<std::size_t>(std::ranges::count_if(device.learned->tuned, [&](const served_size& each) {
      return is_outdated_entry(device.entries[each.member]);
    }));
  }

  void add_learned(const std::vector<winner>& winners, learned_table& learned, device_table& device) {
    const context& where = winners.front().where;
    for (table_member& each : learned.members)
      each.at_typical.config = configs_[*configs_.find(each.at_typical.config)];
    // An import names no default config, so the one that does best over all sizes stands in.
    if (schema().code_hash.empty() && table_.devices.empty())
      table_.schema.default_config = table_.configs[0].values = learned.members[0].at_typical.config;
    for (std::size_t m = 0; m < learned.members.size(); ++m) {
      const table_member& each = learned.members[m];
      table_entry& entry = device.entries.emplace_back(table_entry{.sizes = each.typical,
                                                                   .config = add_config(table_, each.at_typical),
                                                                   .chosen = each.at_typical,
                                                                   .baseline = each.baseline,
                                                                   .weight = 0,
                                                                   .marks = {},
                                                                   .where = learned.where});
      const auto there = std::ranges::find(
          winners, each.typical, [this](const winner& one) { return ordered_sizes(schema(), one.where.problem); });
      if (there != winners.end()) entry.runners_up = runners_up_of(*there, each.at_typical, schema(), configs_);
      for (const served_size& one : learned.tuned) {
        if (one.member == m) entry.weight += one.weight;
      }
      if (where.source != origin::measured) entry.marks.emplace_back(name_of(where.source));
      if (learned.awaits_confirming(each)) entry.marks.emplace_back("unconfirmed");
      note_state(entry, std::ranges::any_of(winners, &winner::of_other_data));
    }
  }

  void add_listed(std::vector<winner>& winners, device_table& device) {
    const std::vector<const contender*> chosen = choose(winners);
    const bool some_flush_by_reading =
        std::ranges::any_of(winners, [](const winner& each) { return !each.where.how.flush.empty(); });
    for (std::size_t i = 0; i < winners.size(); ++i) {
      const winner& each = winners[i];
      table_entry entry{.sizes = ordered_sizes(schema(), each.where.problem),
                        .config = add_config(table_, *chosen[i]),
                        .chosen = *chosen[i],
                        .baseline = each.baseline,
                        .weight = each.target_weight.value_or(declared_.weight_of(each.where.problem)),
                        .marks = {},
                        .where = each.where};
      if (each.where.source != origin::measured) entry.marks.emplace_back(name_of(each.where.source));
      if (each.where.how.flush.empty() && some_flush_by_reading) entry.marks.emplace_back("flushed by writing");
      if (!each.confirmed) entry.marks.emplace_back("unconfirmed");
      entry.lead = lead_over_heuristic(each, *chosen[i], schema());
      if (schema().heuristic && entry.lead == 0) entry.marks.emplace_back("the heuristic stays");
      note_state(entry, each.of_other_data);
      entry.runners_up = runners_up_of(each, *chosen[i], schema(), configs_);
      device.entries.push_back(std::move(entry));
    }
  }

  void note_gaps(const std::vector<winner>& winners) {
    std::set<const schema_problem*> covered;
    for (const winner& each : winners) covered.insert(declared_.find(each.where.problem));
    for (const schema_problem& each : schema().problems) {
      if (!covered.contains(declared_.find(each.sizes)))
        table_.gaps.push_back(fields_text(each.sizes) + " on " + device_text(winners.front().where.device));
    }
  }

  const record_set* records_;
  const table_options* options_;
  current_configs configs_;
  declared_sizes declared_;
  freshness_index freshness_;
  kernel_table table_;
};

}  // namespace warptune::detail
