// One search over a kernel's sizes and configs together, under one budget of measurements.
//
// Think of a matrix with a row for each size and a column for each config. The budget pays for few of its cells, so
// the search works in about eight rounds of two steps:
//
// 1. Explore. A few sizes each get a short search by the strategy, which finds new configs. This takes up to 45% of the
//    round. The last round leaves it out, since what it found could not be timed at other sizes any more.
// 2. Cross-time. Configs that have a time at some size are timed at others. `next_cells` chooses the cells that should
//    help the table most.
//
// A family's member also has the results of its siblings, which are the other members. It starts by cross-timing their
// configs. It explores less, and prefers sizes that they have not explored. Its strategy is told the predicted times of
// the known configs, so that it looks for others.
//
// Each step gives tasks to a `visit_builder`, and each visit is one run of the pipeline. All that the search knows is
// on record, so it can end at any moment and be resumed.
#pragma once

#include <set>

#include <warptune/detail/rule/next.hpp>
#include <warptune/detail/rule/siblings.hpp>
#include <warptune/detail/schedule/table_budget.hpp>
#include <warptune/detail/schedule/visit_builder.hpp>

namespace warptune::detail {

class table_search {
 public:
  /// `sizes` are in their `spread_order`. The `fixed` configs are in the table anyway.
  table_search(std::vector<timed_size> sizes, table_device device, std::vector<row> fixed, std::size_t most_configs)
      : sizes_(std::move(sizes)), device_(std::move(device)), fixed_(std::move(fixed)), most_configs_(most_configs) {}
  table_search(const table_search&) = delete;
  table_search& operator=(const table_search&) = delete;

  /// Takes in the results of the `siblings`. `row_of` gives nothing for a config outside this member's space.
  void learn_from(const kernel_id& own, const std::vector<sibling>& siblings,
                  const std::function<std::optional<row>(const fields&)>& row_of) {
    for (const sibling& member : siblings) {
      for (const sibling_run& run : member.runs) {
        for (const measurement* each : run.results) {
          const std::optional<row> config = row_of(each->config);
          if (config && each->result.timed()) siblings_configs_.insert(*config);
        }
      }
    }
    const std::vector<row> configs(siblings_configs_.begin(), siblings_configs_.end());
    const auto number_of = [&](const fields& config) { return place_in(configs, row_of(config).value_or(row{})); };
    family_ = timings_of_family(own, siblings, number_of);
  }

  std::uint64_t measurements() const {
    std::uint64_t count = 0;
    for (std::size_t s = 0; s < sizes_.size(); ++s) count += measured_at(s);
    return count;
  }

  std::size_t variants() const {
    std::set<row> all;
    for (std::size_t s = 0; s < sizes_.size(); ++s) {
      for (const auto& [config, result] : device_.known(s)) all.insert(device_.variant_of(config));
    }
    return all.size();
  }

  /// Spends the budget. It may be called again with a larger one. Returns false if nothing was left to measure.
  bool run(const table_budget& budget) {
    budget_ = budget;
    active_ = std::min(sizes_.size(), budget.sizes());
    if (uses_siblings() && budget.part == 1) reach_least_sizes();
    while (left() > 0 && !device_.over()) {
      if (!run_round()) return false;
    }
    return true;
  }

 private:
  static constexpr std::uint64_t rounds = 8;

  /// Returns whether it measured anything.
  bool run_round() {
    const std::uint64_t before = measurements();
    const std::uint64_t usual_round = std::max<std::uint64_t>(budget_.measurements / rounds, 2 * active_);
    const std::uint64_t round = std::min(left(), usual_round);
    const bool is_last = round == left() && budget_.part >= 1;
    if (uses_siblings() && before == 0) cross_time(std::min<std::uint64_t>(round / 2, active_));
    if (!is_last) explore(static_cast<std::uint64_t>(static_cast<double>(round) * exploring_share()));
    const std::uint64_t spent = measurements() - before;
    cross_time(round - std::min(round, spent));
    if (measurements() == before) explore(round);  // every known config has been timed everywhere
    return measurements() != before;
  }

  std::uint64_t measured_at(std::size_t size) const {
    const auto was_measured = [](const auto& each) { return each.second.state != status::pruned; };
    return static_cast<std::uint64_t>(std::ranges::count_if(device_.known(size), was_measured));
  }

  bool has_time_at(std::size_t size) const {
    return std::ranges::any_of(device_.known(size), [](const auto& each) { return each.second.timed(); });
  }

  std::uint64_t left() const { return budget_.due() - std::min(budget_.due(), measurements()); }

  /// How many measurements the budget leaves for one more task at this size.
  std::uint64_t room_at(std::size_t size) const {
    const std::uint64_t taken = visit_.planned_measurements() + visit_.initial_measurements(size);
    return left() - std::min(left(), taken);
  }

  bool uses_siblings() const { return family_.helps(active_); }

  /// The share of a round that goes to exploring. Siblings have done some of that work.
  double exploring_share() const { return 0.45 / std::sqrt(1 + static_cast<double>(family_.siblings.size())); }

  /// How many more variants may be compiled by the end of the planned measurements. Compiles run ahead of measurements,
  /// since an early variant has more sizes to serve. The allowance grows as the square root of the spent budget, and is
  /// whole once 85% of that is spent.
  std::size_t variants_due() const {
    const auto spent = static_cast<double>(measurements() + visit_.planned_measurements());
    const double progress = std::min(1.0, spent / static_cast<double>(budget_.measurements) / 0.85);
    const auto due =
        static_cast<std::size_t>(std::ceil(static_cast<double>(budget_.most_variants()) * std::sqrt(progress)));
    return due - std::min(due, variants());
  }

  /// Step 1: spends about `count` measurements on short searches, each of `depth` configs at one size.
  void explore(std::uint64_t count) {
    const std::uint64_t least_depth = uses_siblings() ? 3 : 8;
    const std::uint64_t depth = std::clamp<std::uint64_t>(budget_.measurements / 100, least_depth, 100);
    const std::uint64_t end = measurements() + count;
    std::set<std::size_t> visited;
    for (std::size_t tries = 0; tries < 2 * active_; ++tries) {
      std::uint64_t needed = measurements() + visit_.planned_measurements();
      if (tries > 0) needed += depth / 2;  // a further search starts only if half of it fits
      if (needed >= end || device_.over()) break;

      std::size_t size = 0;
      if (uses_siblings()) {
        size = least_explored(depth, visited);
        if (visited.contains(size)) break;
        visited.insert(size);
      } else {
        size = turn_++ % active_;
        // The sizes take turns. A resumed search passes over those whose records show that they have had theirs.
        const bool may_skip = turn_ <= active_ && tries < active_ / 2;
        if (may_skip && measured_at(size) > depth + 2 * most_configs_) continue;
      }

      visit_.make_room_for(size);
      if (room_at(size) == 0) continue;
      visit_.add({.size = size, .strategy_budget = std::min(depth, room_at(size)), .predicted_ms = predicted_at(size)});
      visit_.set_most_variants(variants_due());
    }
    visit_.flush();
  }

  /// The size to explore next: the one that is furthest from all explored sizes. A size counts as explored if any
  /// member has tried `depth` configs there, or if it is `visited`. Unvisited sizes with a time come first, then sizes
  /// without a time, and then visited sizes with one.
  std::size_t least_explored(std::uint64_t depth, const std::set<std::size_t>& visited) const {
    struct explored_size {
      log_row logs;
      double member_distance;  // a sibling's size counts as an octave away in one more dimension
    };
    std::vector<explored_size> explored;
    for (const sibling_timings& member : family_.siblings) {
      for (const timed_size& each : member.sizes) {
        if (each.timings.size() >= depth) explored.push_back({.logs = log_sizes(each.sizes), .member_distance = 1});
      }
    }
    for (std::size_t s = 0; s < active_; ++s) {
      if (measured_at(s) >= depth || visited.contains(s))
        explored.push_back({.logs = log_sizes(sizes_[s].sizes), .member_distance = 0});
    }
    const auto priority_of = [&](std::size_t size) {
      if (!has_time_at(size)) return -1.0;
      if (visited.contains(size)) return -2.0;
      const log_row own = log_sizes(sizes_[size].sizes);
      double nearest = HUGE_VAL;
      for (const explored_size& each : explored)
        nearest = std::min(nearest, std::hypot(distance_between(own, each.logs), each.member_distance));
      return nearest;
    };
    std::vector<double> priorities(active_);
    for (std::size_t s = 0; s < active_; ++s) priorities[s] = priority_of(s);
    return place_of_most(priorities);
  }

  /// The times that the family predicts at a size for the known configs, scaled to the best time that was measured
  /// there. Empty without siblings, or without such a time.
  std::map<row, double> predicted_at(std::size_t size) const {
    std::map<row, double> times;
    if (!uses_siblings()) return times;
    const std::vector<row> configs = known_configs();
    const timings given = timings_of(configs);
    const double best_ms = given.sizes[size].best_ms();
    if (best_ms == HUGE_VAL) return times;
    const std::vector<double> losses = expected_losses(given, family_for(configs), size);
    const auto is_best = [&](const timing& each) { return each.time_ms == best_ms; };
    const std::size_t best = std::ranges::find_if(given.sizes[size].timings, is_best)->config;
    for (std::size_t c = 0; c < configs.size(); ++c) times[configs[c]] = best_ms * std::exp(losses[c] - losses[best]);
    return times;
  }

  /// Step 2: spends up to `count` measurements on known configs, at sizes where they have no result yet.
  void cross_time(std::uint64_t count) {
    const std::vector<row> configs = known_configs();
    if (configs.empty()) return;
    rule_options options{.most_configs = most_configs_, .family = family_for(configs)};
    for (std::size_t c = 0; c < configs.size(); ++c) {
      if (std::ranges::count(fixed_, configs[c]) > 0) options.fixed.push_back(c);
    }
    std::map<std::size_t, std::vector<row>> by_size;
    for (const cell& each : next_cells(timings_of(configs), options, count))
      by_size[each.size].push_back(configs[each.config]);
    for (auto& [size, wanted] : by_size) {
      visit_.make_room_for(size);
      wanted.resize(std::min<std::uint64_t>(wanted.size(), room_at(size)));
      if (!wanted.empty()) visit_.add({.size = size, .configs = std::move(wanted)});
    }
    visit_.flush();
  }

  /// Makes sure that a member has results at enough sizes to get a rule and not a list, since cross-timing may keep to
  /// a few. Each new size gets the config that the family predicts to be best there.
  void reach_least_sizes() {
    constexpr std::size_t least_sizes = 13;
    const std::vector<row> configs = known_configs();
    if (configs.empty()) return;
    const timings given = timings_of(configs);
    std::size_t measured_sizes = 0;
    for (std::size_t s = 0; s < active_; ++s) {
      if (measured_at(s) > 0) ++measured_sizes;
    }
    for (std::size_t s = 0; s < active_ && measured_sizes < least_sizes; ++s) {
      if (measured_at(s) > 0) continue;
      visit_.make_room_for(s);
      if (room_at(s) == 0) break;
      const std::size_t best = place_of_least(expected_losses(given, family_for(configs), s));
      visit_.add({.size = s, .configs = {configs[best]}});
      ++measured_sizes;
    }
    visit_.flush();
  }

  /// The configs that have a time at some size and a fault at none, in order. Those of the siblings count for as long
  /// as more variants may be compiled.
  std::vector<row> known_configs() const {
    std::set<row> timed;
    if (variants() < budget_.most_variants()) timed = siblings_configs_;
    std::set<row> faulty;
    for (std::size_t s = 0; s < sizes_.size(); ++s) {
      for (const auto& [config, result] : device_.known(s)) {
        if (result.timed()) timed.insert(config);
        if (is_fault(result)) faulty.insert(config);
      }
    }
    std::erase_if(timed, [&](const row& each) { return faulty.contains(each); });
    return {timed.begin(), timed.end()};
  }

  static std::optional<std::size_t> place_in(const std::vector<row>& sorted, const row& config) {
    const auto found = std::ranges::lower_bound(sorted, config);
    if (found == sorted.end() || *found != config) return std::nullopt;
    return static_cast<std::size_t>(found - sorted.begin());
  }

  /// The results at the active sizes, with each config numbered by its place among `configs`.
  timings timings_of(const std::vector<row>& configs) const {
    timings given{.sizes = {sizes_.begin(), sizes_.begin() + static_cast<std::ptrdiff_t>(active_)},
                  .configs = std::vector<timed_config>(configs.size())};
    for (std::size_t s = 0; s < active_; ++s) {
      for (const auto& [config, result] : device_.known(s)) {
        if (const std::optional<std::size_t> number = place_in(configs, config))
          given.sizes[s].timings.push_back({.config = *number, .time_ms = result.measured_ms});
      }
    }
    return given;
  }

  /// The siblings' results, with each config numbered by its place among `configs`.
  family_timings family_for(const std::vector<row>& configs) const {
    std::vector<std::optional<std::size_t>> numbers;
    numbers.reserve(siblings_configs_.size());
    for (const row& each : siblings_configs_) numbers.push_back(place_in(configs, each));
    family_timings family = family_;
    for (sibling_timings& member : family.siblings) {
      for (timed_size& size : member.sizes) {
        std::erase_if(size.timings, [&](const timing& each) { return !numbers[each.config]; });
        for (timing& each : size.timings) each.config = *numbers[each.config];
      }
    }
    return family;
  }

  std::vector<timed_size> sizes_;
  table_device device_;
  std::vector<row> fixed_;
  std::size_t most_configs_;
  std::set<row> siblings_configs_;  // the configs that siblings have timed
  family_timings family_;           // with configs numbered in that order
  table_budget budget_;
  visit_builder visit_{device_};
  std::size_t active_ = 0;  // the search uses this many of the first sizes, as the budget allows
  std::size_t turn_ = 0;    // how many turns at exploring the sizes have had
};

}  // namespace warptune::detail
