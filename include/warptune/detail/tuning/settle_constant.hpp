// Confirms the one config that serves all of a kernel's sizes on a device, and records it as each size's winner.
#pragma once

#include <ranges>

#include <warptune/detail/process/interrupt.hpp>
#include <warptune/detail/rule/next.hpp>
#include <warptune/detail/table/contenders.hpp>
#include <warptune/detail/table/training_data.hpp>
#include <warptune/detail/tuning/constant_contenders.hpp>
#include <warptune/detail/tuning/decide.hpp>
#include <warptune/detail/tuning/fault_review.hpp>

namespace warptune::detail {

/// Up to `most` of the problems that have been timed, spread over their sizes. All others lend them their weights.
inline std::vector<weighted_problem> timed_problems(std::deque<problem_state>& problems, std::size_t most) {
  std::map<size_row, problem_state*> by_sizes;
  std::vector<timed_size> all;
  for (problem_state& each : problems) {
    if (best_time_at(each) == infinity) continue;
    by_sizes.emplace(each.problem().sizes, &each);
    all.push_back(weighed_sizes(each.problem()));
    all.back().timings = {{.time_ms = best_time_at(each)}};
  }
  std::vector<timed_size> kept;
  if (all.size() > most) {
    for (const std::size_t place : spread_order(all, most)) kept.push_back(all[place]);
  } else {
    kept = std::move(all);
  }
  std::ranges::sort(kept, {}, &timed_size::sizes);
  const kernel_entry& entry = problems.front().entry();
  if (!kept.empty()) assign_weights(kept, entry.schema, entry.wanted);
  std::vector<weighted_problem> weighted;
  weighted.reserve(kept.size());
  for (const timed_size& each : kept) weighted.push_back({.work = by_sizes.at(each.sizes), .weight = each.weight});
  return weighted;
}

/// It forks, so it is for the main thread.
class constant_settler {
 public:
  constant_settler(device_context& on, std::deque<problem_state>& problems, evaluator& measuring,
                   const fault_review& faults)
      : on_(&on), problems_(&problems), evaluator_(&measuring), faults_(&faults), vetting_(on, measuring) {}

  /// The decisions that now hold, by the problems' places. It measures only if some contender is new.
  std::map<std::size_t, decision> run(std::set<std::string>& notes) {
    while (!interrupt_watch::interrupted()) {
      const std::map<row, fault> standing = faults_->standing();
      for (problem_state& each : *problems_) each.rule_out(standing);
      sizes_ = timed_problems(*problems_, most_confirmed_sizes);
      if (sizes_.empty()) break;
      const std::vector<row> entrants = choose_entrants(notes);
      if (std::ranges::all_of(sizes_, [&](const weighted_problem& each) { return has_met(each, entrants); }))
        return recorded_decisions();
      if (const std::optional<round> made = contest(entrants, notes)) {
        record(*made);
        return recorded_decisions();
      }
    }
    return {};
  }

 private:
  using round = std::vector<decision>;  // one for each of `sizes_`

  static constexpr std::size_t most_confirmed_sizes = 32;
  static constexpr std::size_t most_challengers = 8;

  const kernel_view& kernel() const { return on_->entry.kernel; }
  const row& default_config() const { return kernel().space().default_config; }
  const std::vector<decision>& decisions() const { return on_->store.records().decisions; }

  /// This device's last constant, of any code, unless it has yet to meet the heuristic.
  std::optional<row> incumbent() const {
    const context here = on_->where();
    for (const decision& each : std::views::reverse(decisions())) {
      const bool is_here = each.where.kernel == here.kernel && each.where.device.name == here.device.name &&
                           each.where.how.cache == here.how.cache;
      if (!is_here || !each.target_weight || each.tie) continue;
      if (heuristic_ && !was_heuristics(each, fields_key(kernel().to_fields(*heuristic_)))) break;
      return kernel().to_row(each.contenders.front().config);
    }
    return std::nullopt;
  }

  /// A trial drops none of these.
  std::vector<row> compared_with(const row& config) const {
    std::vector<row> all = {default_config()};
    add_unique(all, heuristic_.value_or(config));
    add_unique(all, config);
    return all;
  }

  std::vector<row> choose_entrants(std::set<std::string>& notes) {
    const std::vector<row> ranked = rank_over_sizes(timed_problems(*problems_, SIZE_MAX));
    const std::vector<row> challengers = vetting_.first_fit(ranked, most_challengers, notes);
    may_default_win_ = std::ranges::count(ranked, default_config()) > 0;
    if (challengers.empty() && !may_default_win_)
      throw error(fmt::format("{}: no candidate can serve all sizes", kernel().name()), exit_status::check_failed);
    heuristic_ = problems_->front().heuristic();
    if (std::ranges::count(ranked, heuristic_) == 0) heuristic_.reset();
    holder_ = heuristic_.value_or(may_default_win_ ? default_config() : challengers.front());
    if (const std::optional<row> last = incumbent(); last && std::ranges::count(ranked, *last) > 0) {
      if (last == heuristic_ || !vetting_.first_fit({*last}, 1, notes).empty()) holder_ = *last;
    }
    std::vector<row> entrants = compared_with(holder_);
    for (const row& each : challengers) add_unique(entrants, each);
    return entrants;
  }

  /// The last decision at this size, and then its ties. Empty unless it still holds and is for the holder.
  std::vector<const decision*> history_at(const weighted_problem& size) const {
    std::vector<const decision*> history;
    const std::string key = size.work->where().key();
    for (const decision& each : decisions()) {
      if (!each.target_weight || each.where.key() != key) continue;
      if (!each.tie) history.clear();
      if (!each.tie || !history.empty()) history.push_back(&each);
    }
    if (history.empty()) return history;
    const decision& last = *history.front();
    const bool has_same_terms = size.work->where().how.trusts(last.where.how) &&
                                last.least_occupancy == on_->options.least_occupancy &&
                                last.target_weight == size.weight;
    if (!has_same_terms || kernel().to_row(last.contenders.front().config) != holder_) history.clear();
    return history;
  }

  bool has_met(const weighted_problem& size, const std::vector<row>& entrants) const {
    std::set<std::string> tried;
    for (const decision* each : history_at(size)) {
      for (const contender& one : each->contenders) tried.insert(fields_key(one.config));
    }
    const auto is_tried = [&](const row& each) { return tried.contains(fields_key(kernel().to_fields(each))); };
    return !on_->remeasures() && std::ranges::all_of(entrants, is_tried);
  }

  std::map<std::size_t, decision> recorded_decisions() const {
    std::map<std::size_t, decision> all;
    for (const weighted_problem& each : sizes_) {
      const std::vector<const decision*> history = history_at(each);
      if (!history.empty()) all.emplace(each.work->index(), *history.back());
    }
    return all;
  }

  /// Nothing if an entrant has failed, which its problem's state then holds.
  std::optional<round> time_everywhere(const std::vector<row>& entrants, std::set<std::string>& notes) {
    round timed;
    for (const weighted_problem& each : sizes_) {
      if (interrupt_watch::interrupted()) return std::nullopt;
      std::optional<decision> made = decider(*each.work, {}, *evaluator_, on_->store).side_by_side(entrants, notes);
      if (!made) return std::nullopt;
      timed.push_back(std::move(*made));
    }
    return timed;
  }

  estimate overall(const round& timed, const row& config) const {
    const std::string key = fields_key(kernel().to_fields(config));
    overall_speedup sum;
    for (std::size_t i = 0; i < timed.size(); ++i)
      sum.add(find_contender(timed[i].contenders, key)->speedup, sizes_[i].weight);
    return sum.result();
  }

  /// The best challenger is timed once more on its own, so that it cannot win by the luck that made it the best. If it
  /// wins, it becomes the holder.
  std::optional<round> contest(const std::vector<row>& entrants, std::set<std::string>& notes) {
    std::optional<round> first = time_everywhere(entrants, notes);
    if (!first) return first;
    const double least_ratio = 1 + on_->options.least_gain;
    const std::span eligible = std::span(entrants).subspan(may_default_win_ ? 0 : 1);
    const row best = std::ranges::max(eligible, {}, [&](const row& each) { return overall(*first, each).value; });
    if (overall(*first, best).value <= least_ratio * overall(*first, holder_).value) return first;

    const std::vector<row> pair = compared_with(best);
    std::optional<round> second = time_everywhere(pair, notes);
    if (!second) return second;
    const estimate challenger = overall(*second, best);
    const estimate held = overall(std::ranges::count(pair, holder_) > 0 ? *second : *first, holder_);
    if (challenger.value <= least_ratio * held.value || challenger.low <= held.high) return first;
    holder_ = best;
    for (std::size_t i = 0; i < second->size(); ++i) {
      std::vector<contender>& all = (*second)[i].contenders;
      for (const contender& each : (*first)[i].contenders) {
        if (find_contender(all, fields_key(each.config)) == nullptr) all.push_back(each);
      }
    }
    return second;
  }

  /// Where the holder has stayed, a tie leaves the header as it is.
  void record(round timed) {
    const fields winner = kernel().to_fields(holder_);
    const bool has_stayed = incumbent() == holder_;
    for (std::size_t i = 0; i < timed.size(); ++i) {
      decision& made = timed[i];
      const auto rank = [&](const contender& each) { return std::pair(each.config != winner, each.time_ms); };
      std::ranges::stable_sort(made.contenders, {}, rank);
      made.tie = has_stayed && !history_at(sizes_[i]).empty();
      made.target_weight = sizes_[i].weight;
      on_->store.append(made);
    }
  }

  device_context* on_;
  std::deque<problem_state>* problems_;
  evaluator* evaluator_;
  const fault_review* faults_;
  constant_vetting vetting_;
  std::vector<weighted_problem> sizes_;
  std::optional<row> heuristic_;  // its config, if that can serve all sizes
  bool may_default_win_ = true;   // not under an occupancy floor
  row holder_;                    // the config that a challenger has to beat
};

}  // namespace warptune::detail
