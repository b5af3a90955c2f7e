// One search over a kernel's sizes and configs together, under one budget.
//
// It works in rounds. Each searches a few more sizes with a strategy, and then times across all sizes what promises
// most to the table. All that it knows is on record, so it can end at any moment and be resumed.
#pragma once

#include <functional>
#include <map>
#include <set>

#include <warptune/detail/rule/next.hpp>
#include <warptune/detail/schedule/problem_search.hpp>

namespace warptune::detail {

/// How many problems one run of the pipeline searches together, where they can share compilers or devices.
inline constexpr std::size_t problems_together = 4;

/// What a visit is to measure at one size.
struct size_order {
  std::size_t size = 0;  // its place among the table's
  std::vector<row> configs = {};
  std::uint64_t searched = 0;  // configs that a strategy chooses

  void place(problem_search& search) const {
    for (const row& each : configs) {
      const std::optional<point> at = search.point_of(each);
      if (at && !search.driver().charged(*at)) search.open_with(each);
    }
    search.driver().allow(searched);
  }

  /// The budget follows from the order, and so cannot choose the strategy.
  search_request adapted(search_request request) const {
    request.budget = UINT32_MAX;
    if (searched == 0) request.strategy = "exhaustive";
    if (lowered(request.strategy) == "auto") request.strategy = "model";
    return request;
  }
};

/// Sizes that one run of the pipeline searches together.
struct table_visit {
  std::vector<size_order> orders = {};
  std::size_t most_variants = 0;  // that all their strategies may have compiled
};

/// A device with its records, or a replay of one. A config that is not valid at a size must become known as pruned.
struct table_device {
  std::function<const std::map<row, outcome>&(std::size_t size)> known;
  std::function<void(const table_visit&)> measure;
  std::function<bool(const std::vector<size_order>&)> fit_together;
  std::function<bool()> over = [] { return false; };
  std::function<row(const row&)> variant_of = [](const row& config) { return config; };
};

struct table_budget {
  static constexpr std::uint64_t usual_measurements = 3000;
  static constexpr std::uint64_t most_sizes = 400;

  std::uint64_t measurements = usual_measurements;
  std::uint64_t variants = 0;  // 0 takes a tenth of the measurements

  std::size_t sizes() const { return std::clamp<std::uint64_t>(measurements / 25, 16, most_sizes); }
  std::uint64_t most_variants() const {
    return variants > 0 ? variants : std::max<std::uint64_t>(measurements / 10, 24);
  }
};

class table_search {
 public:
  /// `sizes` are in their `spread_order`. The `fixed` configs are in the table anyway.
  table_search(std::vector<timed_size> sizes, table_device device, std::vector<row> fixed, std::size_t most_configs)
      : sizes_(std::move(sizes)), device_(std::move(device)), fixed_(std::move(fixed)), most_configs_(most_configs) {}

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
    while (left() > 0 && !device_.over()) {
      const std::uint64_t before = measurements();
      const std::uint64_t round = std::min(left(), std::max<std::uint64_t>(budget.measurements / rounds, 2 * active_));
      // What the last round's searches found could not be timed at other sizes any more.
      if (round < left()) search_sizes(round * 9 / 20);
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

  std::uint64_t left() const { return budget_.measurements - std::min(budget_.measurements, measurements()); }

  /// The default config may come on top of an order, at a size's first visit.
  std::uint64_t extra_at(std::size_t size) const { return device_.known(size).empty() && !fixed_.empty() ? 1 : 0; }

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

  /// The sizes take turns. A resumed search passes over those that have had theirs, which shows in their records.
  void search_sizes(std::uint64_t count) {
    const std::uint64_t each = std::clamp<std::uint64_t>(budget_.measurements / 100, 8, 100);
    const std::uint64_t end = measurements() + count;
    for (std::size_t tries = 0; tries < 2 * active_; ++tries) {
      if (measurements() + planned() + (tries > 0 ? each / 2 : 0) >= end || device_.over()) break;
      const std::size_t size = turn_++ % active_;
      if (turn_ <= active_ && tries < active_ / 2 && measured_at(size) > each + 2 * most_configs_) continue;
      make_room_for(size);
      if (room_at(size) == 0) continue;
      next_.orders.push_back({.size = size, .searched = std::min(each, room_at(size))});
      next_.most_variants = variants_due(planned());
    }
    visit();
  }

  /// The configs that have a time somewhere, and a fault nowhere.
  std::vector<row> leaders() const {
    std::set<row> timed;
    std::set<row> faulty;
    for (std::size_t s = 0; s < sizes_.size(); ++s) {
      for (const auto& [config, result] : device_.known(s)) {
        if (result.time_ms > 0) timed.insert(config);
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
          given.sizes[s].timings.push_back({static_cast<std::size_t>(found - configs.begin()), result.time_ms});
      }
    }
    return given;
  }

  void time_leaders(std::uint64_t count) {
    const std::vector<row> configs = leaders();
    if (configs.empty()) return;
    rule_options options{most_configs_};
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
  table_budget budget_;
  table_visit next_;
  std::size_t active_ = 0;
  std::size_t turn_ = 0;
};

}  // namespace warptune::detail
