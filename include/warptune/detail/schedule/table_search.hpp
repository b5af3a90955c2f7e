// One search over a kernel's sizes and configs together, under one budget.
//
// It works in rounds. Each searches a few more sizes with a strategy, and then times across all sizes what promises
// most to the table. All that it knows is on record, so it can end at any moment and be resumed.
#pragma once

#include <set>

#include <warptune/detail/rule/next.hpp>
#include <warptune/detail/rule/siblings.hpp>
#include <warptune/detail/schedule/table_budget.hpp>
#include <warptune/detail/schedule/table_visit.hpp>

namespace warptune::detail {

class table_search {
 public:
  /// `sizes` are in their `spread_order`. The `fixed` configs are in the table anyway.
  table_search(std::vector<timed_size> sizes, table_device device, std::vector<row> fixed, std::size_t most_configs)
      : sizes_(std::move(sizes)), device_(std::move(device)), fixed_(std::move(fixed)), most_configs_(most_configs) {}

  /// What the `siblings` have found is tried here too. `row_of` gives nothing for a config outside the space.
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
    const auto number_of = [&](const fields& config) -> std::optional<std::size_t> {
      const auto found = siblings_configs_.find(row_of(config).value_or(row{}));
      if (found == siblings_configs_.end()) return std::nullopt;
      return static_cast<std::size_t>(std::distance(siblings_configs_.begin(), found));
    };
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

  /// It may be called again with a larger budget. False if nothing was left to measure.
  bool run(const table_budget& budget) {
    budget_ = budget;
    active_ = std::min(sizes_.size(), budget.sizes());
    if (!family_.siblings.empty() && budget.part == 1) open_sizes();
    while (left() > 0 && !device_.over()) {
      const std::uint64_t before = measurements();
      const std::uint64_t round = std::min(left(), std::max<std::uint64_t>(budget.measurements / rounds, 2 * active_));
      // What the last round's searches found could not be timed at other sizes any more.
      const bool explores = round < left() || budget.part < 1;
      if (is_taught() && measurements() == 0) time_leaders(std::min<std::uint64_t>(round / 2, active_));
      if (explores) search_sizes(static_cast<std::uint64_t>(static_cast<double>(round) * exploring_share()));
      time_leaders(round - std::min(round, measurements() - before));
      if (measurements() == before) search_sizes(round);
      if (measurements() == before) return false;
    }
    return true;
  }

 private:
  static constexpr std::uint64_t rounds = 8;

  std::uint64_t measured_at(std::size_t size) const {
    return static_cast<std::uint64_t>(std::ranges::count_if(
        device_.known(size), [](const auto& each) { return each.second.state != status::pruned; }));
  }

  std::uint64_t left() const { return budget_.due() - std::min(budget_.due(), measurements()); }

  bool is_taught() const { return family_.teaches(active_); }

  /// Of a round, for the strategy. Siblings have done some of its work.
  double exploring_share() const { return 0.45 / std::sqrt(1 + static_cast<double>(family_.siblings.size())); }

  std::uint64_t extra_at(std::size_t size) const {
    const auto is_new = [&](const row& each) { return !device_.known(size).contains(each); };
    return static_cast<std::uint64_t>(std::ranges::count_if(device_.openings(size), is_new));
  }

  /// The measurements that the next visit takes.
  std::uint64_t planned() const {
    std::uint64_t count = 0;
    for (const size_order& each : next_.orders) count += each.configs.size() + each.searched + extra_at(each.size);
    return count;
  }

  std::uint64_t room_at(std::size_t size) const { return left() - std::min(left(), planned() + extra_at(size)); }

  /// Makes the next visit first, if the size cannot join it.
  void make_room_for(std::size_t size) {
    std::vector<size_order> together = next_.orders;
    together.push_back({.size = size});
    if (std::ranges::count(together, size, &size_order::size) > 1 || !device_.fit_together(together)) visit();
  }

  void visit() {
    if (!next_.orders.empty() && !device_.over()) device_.measure(next_);
    next_ = {};
  }

  /// Compiles are spent somewhat ahead of the measurements, since an early variant has more sizes to serve.
  std::size_t variants_due(std::uint64_t next) const {
    const double done =
        std::min(1.0, static_cast<double>(measurements() + next) / static_cast<double>(budget_.measurements) / 0.85);
    const auto due =
        static_cast<std::size_t>(std::ceil(static_cast<double>(budget_.most_variants()) * std::sqrt(done)));
    return due - std::min(due, variants());
  }

  /// The size that is furthest from those at which any member has had a search of `depth` configs, or is about to.
  std::size_t least_explored(std::uint64_t depth, const std::set<std::size_t>& visited) const {
    std::vector<std::pair<log_row, double>> explored;
    for (const sibling_timings& member : family_.siblings) {
      for (const timed_size& each : member.sizes) {
        if (each.timings.size() >= depth) explored.emplace_back(log_sizes(each.sizes), 1);
      }
    }
    for (std::size_t s = 0; s < active_; ++s) {
      if (measured_at(s) >= depth || visited.contains(s)) explored.emplace_back(log_sizes(sizes_[s].sizes), 0);
    }
    std::vector<double> distances(active_, HUGE_VAL);
    for (std::size_t s = 0; s < active_; ++s) {
      for (const auto& [logs, apart] : explored)
        distances[s] = std::min(distances[s], std::hypot(distance_between(log_sizes(sizes_[s].sizes), logs), apart));
      const bool has_time = std::ranges::any_of(device_.known(s), [](const auto& each) { return each.second.timed(); });
      if (!has_time || visited.contains(s)) distances[s] = has_time ? -2 : -1;
    }
    return place_of_most(distances);
  }

  /// A rule needs so many sizes, however much a few of them promise. Each gets the config that is expected to be best.
  void open_sizes() {
    constexpr std::ptrdiff_t least_sizes = 13;
    const std::vector<row> configs = leaders();
    if (configs.empty() || !is_taught()) return;
    const timings given = timings_of(configs);
    std::ptrdiff_t opened = 0;
    for (std::size_t s = 0; s < active_; ++s) opened += measured_at(s) > 0 ? 1 : 0;
    for (std::size_t s = 0; s < active_ && opened < least_sizes; ++s) {
      if (measured_at(s) > 0) continue;
      make_room_for(s);
      if (room_at(s) == 0) break;
      next_.orders.push_back(
          {.size = s, .configs = {configs[place_of_least(expected_losses(given, family_for(configs), s))]}});
      ++opened;
    }
    visit();
  }

  /// The strategy is there to find configs that are new to the family. Those that it knows are timed as leaders.
  std::map<row, double> presumed_at(std::size_t size) const {
    std::map<row, double> times;
    if (!is_taught()) return times;
    const std::vector<row> configs = leaders();
    const timings given = timings_of(configs);
    const double best_ms = given.sizes[size].best_ms();
    if (best_ms == HUGE_VAL) return times;
    const std::vector<double> losses = expected_losses(given, family_for(configs), size);
    const std::size_t best = std::ranges::find(given.sizes[size].timings, best_ms, &timing::time_ms)->config;
    for (std::size_t c = 0; c < configs.size(); ++c) times[configs[c]] = best_ms * std::exp(losses[c] - losses[best]);
    return times;
  }

  /// The sizes take turns. A resumed search passes over those that have had theirs, which shows in their records.
  void search_sizes(std::uint64_t count) {
    const std::uint64_t each = std::clamp<std::uint64_t>(budget_.measurements / 100, is_taught() ? 3 : 8, 100);
    const std::uint64_t end = measurements() + count;
    std::set<std::size_t> visited;
    for (std::size_t tries = 0; tries < 2 * active_; ++tries) {
      if (measurements() + planned() + (tries > 0 ? each / 2 : 0) >= end || device_.over()) break;
      const std::size_t size = is_taught() ? least_explored(each, visited) : turn_++ % active_;
      if (is_taught() && !visited.insert(size).second) break;
      if (!is_taught() && turn_ <= active_ && tries < active_ / 2 && measured_at(size) > each + 2 * most_configs_)
        continue;
      make_room_for(size);
      if (room_at(size) == 0) continue;
      next_.orders.push_back({.size = size, .searched = std::min(each, room_at(size)), .presumed = presumed_at(size)});
      next_.most_variants = variants_due(planned());
    }
    visit();
  }

  /// The configs that have a time somewhere, perhaps in a sibling, and no fault here.
  std::vector<row> leaders() const {
    std::set<row> timed = variants() < budget_.most_variants() ? siblings_configs_ : std::set<row>{};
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

  timings timings_of(const std::vector<row>& configs) const {
    timings given{{sizes_.begin(), sizes_.begin() + static_cast<std::ptrdiff_t>(active_)},
                  std::vector<timed_config>(configs.size())};
    for (std::size_t s = 0; s < active_; ++s) {
      for (const auto& [config, result] : device_.known(s)) {
        const auto found = std::ranges::lower_bound(configs, config);
        if (found != configs.end() && *found == config)
          given.sizes[s].timings.push_back(
              {static_cast<std::size_t>(found - configs.begin()), result.measured_ms.value_or(0)});
      }
    }
    return given;
  }

  /// With each config numbered by its place among `configs`.
  family_timings family_for(const std::vector<row>& configs) const {
    std::vector<std::size_t> places;
    for (const row& each : siblings_configs_) {
      const auto found = std::ranges::lower_bound(configs, each);
      places.push_back(found != configs.end() && *found == each ? static_cast<std::size_t>(found - configs.begin())
                                                                : SIZE_MAX);
    }
    family_timings family = family_;
    for (sibling_timings& member : family.siblings) {
      for (timed_size& size : member.sizes) {
        for (timing& each : size.timings) each.config = places[each.config];
        std::erase_if(size.timings, [](const timing& each) { return each.config == SIZE_MAX; });
      }
    }
    return family;
  }

  void time_leaders(std::uint64_t count) {
    const std::vector<row> configs = leaders();
    if (configs.empty()) return;
    rule_options options{.most_configs = most_configs_, .family = family_for(configs)};
    for (std::size_t c = 0; c < configs.size(); ++c) {
      if (std::ranges::count(fixed_, configs[c]) > 0) options.fixed.push_back(c);
    }
    std::map<std::size_t, std::vector<row>> by_size;
    for (const cell& each : next_cells(timings_of(configs), options, count))
      by_size[each.size].push_back(configs[each.config]);
    for (auto& [size, wanted] : by_size) {
      make_room_for(size);
      wanted.resize(std::min<std::uint64_t>(wanted.size(), room_at(size)));
      if (!wanted.empty()) next_.orders.push_back({.size = size, .configs = std::move(wanted)});
    }
    visit();
  }

  std::vector<timed_size> sizes_;
  table_device device_;
  std::vector<row> fixed_;
  std::size_t most_configs_;
  std::set<row> siblings_configs_;  // the configs that siblings have timed
  family_timings family_;           // with configs numbered in that order
  table_budget budget_;
  table_visit next_;
  std::size_t active_ = 0;
  std::size_t turn_ = 0;
};

}  // namespace warptune::detail
