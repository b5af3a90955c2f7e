// Makes the tables of a kernel or a family from recorded results with some sizes held out, and scores them at those.
#pragma once

#include <warptune/detail/engine/replayed_search.hpp>
#include <warptune/detail/table/departures.hpp>
#include <warptune/detail/table/emit.hpp>

namespace warptune::detail {

/// A member's config at any sizes.
using replayed_heuristic = std::function<std::function<fields(const size_row&)>(const context& member)>;

struct table_replay_options {
  search_request request;
  std::optional<table_budget> budget;  // with none, every result at the other sizes is given
  table_options table;
  std::string headers;  // a folder for each fold's header; may be empty
  replayed_heuristic heuristic = {};
};

struct table_score {
  double untuned_fraction = 0;
  double untuned_p5 = 0;
  double stated_fraction = 0;     // the mean over the folds and the members
  double heuristic_fraction = 0;  // 0 if there is no heuristic
  double worst_speedup = 1;       // over the heuristic, at any size
  // The most in any fold.
  std::size_t configs = 0;  // of one member
  std::uint64_t measurements = 0;
  std::size_t compiled = 0;
};

class table_replay {
 public:
  /// `runs` are of one device, and of one kernel or the members of one family.
  table_replay(const std::vector<run_results>& runs, table_replay_options options) : options_(std::move(options)) {
    std::map<kernel_id, std::vector<run_results>> by_member;
    for (const run_results& each : runs) by_member[each.front()->where.kernel].push_back(each);
    for (const auto& [kernel, own] : by_member) {
      recorded_kernel& member = members_.emplace_back(own);
      if (options_.heuristic) member.set_heuristic(options_.heuristic(own.front().front()->where));
    }
    if (!options_.budget) return;
    options_.budget->require_enough_for(members_.size());
    options_.table.tuning = {.one_search = true};
  }

  std::size_t members() const { return members_.size(); }

  std::size_t sizes() const {
    std::size_t count = 0;
    for (const recorded_kernel& each : members_) count += each.sizes().size();
    return count;
  }

  std::uint64_t configs() const {
    std::uint64_t most = 0;
    for (const recorded_kernel& each : members_) most = std::max(most, each.space().size());
    return most;
  }

  table_score run(std::uint64_t seed) const {
    table_score score;
    held_out_losses losses;
    for (std::size_t fold = 0; fold < quality_folds; ++fold) {
      const record_set records = options_.budget ? searched(fold, *options_.budget, seed) : all_outside(fold);
      std::vector<kernel_table> tables;
      for (const recorded_kernel& member : members_) {
        const kernel_table& table =
            tables.emplace_back(table_for(records, {.schema = member.schema()}, {.table = options_.table}));
        if (table.devices.empty())
          refuse("no config that the search tried for {} has a time", printable(table.schema.kernel.text()));
        add_losses(losses, member, table, fold);
      }
      if (!options_.headers.empty())
        write_header(fmt::format("{}/seed_{}_fold_{}.hpp", options_.headers, seed, fold), tables, "table");
      note_costs(score, records, tables);
    }
    for (std::size_t i = 0; i < losses.heuristic.size(); ++i) {
      const double gain = std::min(losses.heuristic[i].first, most_loss) - std::min(losses.table[i].first, most_loss);
      score.worst_speedup = std::min(score.worst_speedup, std::exp(gain));
    }
    if (options_.heuristic) score.heuristic_fraction = shares_of(std::move(losses.heuristic)).first;
    std::tie(score.untuned_fraction, score.untuned_p5) = shares_of(std::move(losses.table));
    return score;
  }

 private:
  /// Each with its weight.
  struct held_out_losses {
    std::vector<std::pair<double, double>> table;
    std::vector<std::pair<double, double>> heuristic;
  };

  static std::vector<const recorded_size*> sizes_outside(const recorded_kernel& member, std::size_t fold) {
    std::vector<const recorded_size*> given;
    for (std::size_t s = 0; s < member.sizes().size(); ++s) {
      if (s % quality_folds != fold) given.push_back(&member.sizes()[s]);
    }
    return given;
  }

  record_set all_outside(std::size_t fold) const {
    record_set records;
    for (const recorded_kernel& member : members_) {
      for (const recorded_size* each : sizes_outside(member, fold)) {
        for (const auto& [config, result] : each->results) records.measurements.push_back(replayed(*result));
      }
    }
    return records;
  }

  record_set searched(std::size_t fold, const table_budget& budget, std::uint64_t seed) const {
    record_set records;
    std::list<replayed_search> searches;
    for (const recorded_kernel& member : members_) {
      const std::size_t place = searches.size();
      searches.emplace_back(member, sizes_outside(member, fold), records,
                            replayed_search_options{.request = options_.request,
                                                    .budget = budget.of_member(place, members_.size()),
                                                    .most_configs = options_.table.most_learned_configs(),
                                                    .seed = place == 0 ? seed : random_bits(seed, place)});
    }
    for (const double part : passes_for(members_.size())) {
      for (replayed_search& each : searches) each.run(part);
    }
    return records;
  }

  static void add_losses(held_out_losses& losses, const recorded_kernel& member, const kernel_table& table,
                         std::size_t fold) {
    const device_info& device = table.devices.front().device;
    const std::optional<schema_heuristic>& heuristic = member.schema().heuristic;
    for (std::size_t s = fold; s < member.sizes().size(); s += quality_folds) {
      const recorded_size& size = member.sizes()[s];
      const fields* choice = heuristic ? heuristic->choice_at(device.arch, size.sizes) : nullptr;
      const looked_up found = look_up_beside(choice, table, device, size.sizes);
      losses.table.emplace_back(size.loss_of(member.row_of(table.configs[found.config].values)), 1);
      if (heuristic) losses.heuristic.emplace_back(size.loss_of(size.incumbent), 1);
    }
  }

  static void note_costs(table_score& score, const record_set& records, const std::vector<kernel_table>& tables) {
    std::set<std::pair<kernel_id, std::uint64_t>> variants;
    std::uint64_t measurements = 0;
    for (const measurement& each : records.measurements) {
      variants.emplace(each.where.kernel, fields_hash(each.config));
      measurements += each.result.state != status::pruned ? 1U : 0U;
    }
    score.measurements = std::max(score.measurements, measurements);
    score.compiled = std::max(score.compiled, variants.size());
    std::vector<double> stated;
    for (const kernel_table& table : tables) {
      score.configs = std::max(score.configs, table.configs.size());
      const std::optional<learned_table>& learned = table.devices.front().learned;
      if (learned && learned->quality.untuned > 0) stated.push_back(learned->quality.untuned);
    }
    for (const double each : stated) score.stated_fraction += each / static_cast<double>(stated.size() * quality_folds);
  }

  table_replay_options options_;
  std::list<recorded_kernel> members_;
};

}  // namespace warptune::detail
