// Has a problem's finalists measured again, and records the decision.
#pragma once

#include <warptune/detail/table/contenders.hpp>
#include <warptune/detail/tuning/evaluator.hpp>
#include <warptune/detail/tuning/finalists.hpp>
#include <warptune/detail/tuning/problem_state.hpp>

namespace warptune::detail {

class decider {
 public:
  /// `other_winners` are other problems' leaders. Timing them here shows whether one config can serve several sizes.
  decider(problem_state& work, std::vector<row> other_winners, evaluator& measuring, record_store& store)
      : work_(&work), other_winners_(std::move(other_winners)), evaluator_(&measuring), store_(&store) {
    const std::string key = work.where().key();
    for (const decision& each : store.records().decisions) {
      if (each.target_weight || each.where.key() != key) continue;
      if (!each.tie) {
        incumbent_ = work.kernel().to_row(each.contenders.front().config);
        tried_.clear();
        has_met_heuristic_ = work.heuristic() && was_heuristics(each, key_of(*work.heuristic()));
      }
      for (const contender& other : each.contenders) tried_.insert(fields_key(other.config));
      if (!work.where().how.trusts(each.where.how)) tried_.clear();
      latest_ = each;
    }
    if (!incumbent_) carried_ = winner_of_earlier_code();
  }

  /// The decision or tie that now holds. It measures only if some finalist has not yet met the incumbent.
  decision run(std::set<std::string>& notes) {
    while (true) {
      if (incumbent_ && disqualified(*incumbent_)) incumbent_.reset();
      if (carried_ && disqualified(*carried_)) carried_.reset();
      const std::vector<row> finalists = finalists_of(work_->known());
      if (finalists.empty()) give_up();
      const auto tried = [&](const row& each) { return tried_.contains(key_of(each)); };
      const bool same_rules = !work_->remeasures() && latest_.least_occupancy == work_->options().least_occupancy;
      if (incumbent_ && same_rules && !awaits_heuristic() && std::ranges::all_of(finalists, tried)) return latest_;
      if (const std::optional<decision> made = confirm(entrants_of(finalists), notes)) {
        store_->append(*made);
        return store_->records().decisions.back();
      }
    }
  }

  /// Times one config as a finalist, and records nothing but a failure.
  std::optional<decision> beside_default(const row& config, std::set<std::string>& notes) {
    std::vector<row> entrants = {default_config()};
    add_unique(entrants, heuristic().value_or(default_config()));
    add_unique(entrants, config);
    return side_by_side(entrants, notes);
  }

  /// The same for several. The first is the default config, and the second any heuristic's.
  std::optional<decision> side_by_side(const std::vector<row>& entrants, std::set<std::string>& notes) {
    incumbent_.reset();
    carried_.reset();
    leaves_heuristic_out_ = std::ranges::count(entrants, heuristic()) == 0;
    return confirm(entrants, notes);
  }

 private:
  const row& default_config() const { return work_->kernel().space().default_config; }

  std::string key_of(const row& values) const { return fields_key(work_->kernel().to_fields(values)); }

  /// The heuristic's config, if that has a time here.
  std::optional<row> heuristic() const {
    const std::optional<row>& config = work_->heuristic();
    const bool is_timed = config && work_->known().contains(*config) && !disqualified(*config);
    return is_timed && !leaves_heuristic_out_ ? config : std::nullopt;
  }

  bool awaits_heuristic() const { return heuristic() && !has_met_heuristic_; }

  /// The config that a challenger has to beat.
  row holder() const { return incumbent_.value_or(carried_.value_or(heuristic().value_or(default_config()))); }

  /// A winner whose own code has not changed keeps its place on a tie, so that an edit elsewhere changes no row.
  std::optional<row> winner_of_earlier_code() const {
    const kernel_entry& entry = work_->entry();
    const record_set& records = store_->records();
    const freshness_index index(records, entry.schema, entry.for_header().resolve);
    context here = work_->where();
    for (auto each = records.decisions.rbegin(); each != records.decisions.rend(); ++each) {
      here.code_hash = each->where.code_hash;
      if (each->tie || here.code_hash.empty() || !here.repeats(each->where)) continue;
      const fields& winner = each->contenders.front().config;
      if (index.state_of(each->where, winner) == freshness::current) return work_->kernel().to_row(winner);
    }
    return std::nullopt;
  }

  bool disqualified(const row& values) const {
    const auto found = work_->known().find(values);
    return work_->is_ruled_out(values) || (found != work_->known().end() && !found->second.timed());
  }

  [[noreturn]] void give_up() const {
    std::string message = fmt::format("{}: no candidate gave a usable time", work_->title());
    std::set<status> seen;
    for (const auto& [values, result] : work_->known()) {
      if (!seen.insert(result.state).second) continue;
      message += fmt::format("\n  {}: {}: {}", fields_text(work_->kernel().to_fields(values)), name_of(result.state),
                             result.reason);
    }
    throw error(message + "\nUse --retry to try them again.", exit_status::check_failed);
  }

  /// The default config first, then those to beat, and then the challengers.
  std::vector<row> entrants_of(const std::vector<row>& finalists) const {
    std::vector<row> all = {default_config()};
    add_unique(all, heuristic().value_or(holder()));
    add_unique(all, holder());
    for (const row& each : finalists) add_unique(all, each);
    const double close_ms = 1.1 * work_->known().at(finalists.front()).time_ms();
    for (const row& each : other_winners_) {
      const auto found = work_->known().find(each);
      const bool close =
          found != work_->known().end() && found->second.state == status::ok && found->second.time_ms() <= close_ms;
      if (close && all.size() < 20) add_unique(all, each);
    }
    return all;
  }

  /// Nothing if a finalist failed or is under the floor, which the problem's state then holds.
  std::optional<decision> confirm(const std::vector<row>& entrants, std::set<std::string>& notes) {
    const trial result = evaluator_->run_trial(work_->index(), entrants);
    notes.insert(result.notes.begin(), result.notes.end());
    if (result.culprit < 0) return decide(entrants, result);
    const auto culprit = static_cast<std::size_t>(result.culprit);
    if (culprit < entrants.size()) return blame(entrants[culprit], result.fault);
    throw error(fmt::format("{}: the baseline {} fails: {}", work_->title(),
                            work_->described().baselines[result.baselines[culprit - entrants.size()]].name,
                            result.fault.reason),
                exit_status::check_failed);
  }

  std::nullopt_t blame(const row& values, outcome fault) {
    fault.reason = "when it was confirmed: " + fault.reason;
    if (values == default_config())
      throw default_failure(fmt::format("{}: the default config fails {}", work_->title(), fault.reason),
                            work_->problem().sizes, fault);
    work_->record(values, fault);
    return std::nullopt;
  }

  static std::size_t place_of(const row& config, const std::vector<row>& entrants) {
    return static_cast<std::size_t>(std::ranges::find(entrants, config) - entrants.begin());
  }

  /// The place of the winner. One that has not beaten the heuristic before has to do so now.
  std::size_t winner_of(const std::vector<row>& entrants, const trial& result) const {
    // Under an occupancy floor the default config is still timed for the speed-up, but it cannot win.
    const std::size_t first = work_->under_floor(result.uses[0]) ? 1 : 0;
    const round_times eligible(result.times.begin() + static_cast<std::ptrdiff_t>(first), result.times.end());
    const auto best_against = [&](std::size_t to_beat) {
      return first + pick_winner(eligible, entrants.size() - first, std::max(to_beat, first) - first,
                                 work_->options().least_gain);
    };
    const std::size_t held = place_of(holder(), entrants);
    if (!heuristic()) return best_against(held);
    const std::size_t own = place_of(*heuristic(), entrants);
    const std::size_t winner = best_against(held);
    const bool has_won_before = incumbent_ && winner == held && has_met_heuristic_;
    const bool wins_now =
        pick_winner({result.times[own], result.times[winner]}, 2, 0, work_->options().least_gain) == 1;
    return has_won_before || wins_now ? winner : best_against(own);
  }

  decision decide(const std::vector<row>& entrants, const trial& result) const {
    const std::vector<footprint>& uses = result.uses;
    const std::size_t winner = winner_of(entrants, result);
    const auto baseline_at = [&](std::string_view name, std::size_t place) {
      return baseline_time{
          .name = std::string(name), .time_ms = median(result.times[place]), .timing = result.timings[place]};
    };
    decision made{.where = work_->where(),
                  .tie = incumbent_ == entrants[winner] && !awaits_heuristic(),
                  .contenders = {},
                  .baselines = {baseline_at("the default config", 0)},
                  .least_occupancy = work_->options().least_occupancy};
    std::size_t leader = 0;
    for (std::size_t i = 0; i < result.baselines.size(); ++i) {
      const baseline_spec& callable = work_->described().baselines[result.baselines[i]];
      const std::size_t place = entrants.size() + i;
      if (callable.leads && leader == 0) {
        leader = place;
        made.baselines.insert(made.baselines.begin(), baseline_at(callable.name, place));
      } else {
        made.baselines.push_back(baseline_at(callable.name, place));
      }
    }
    if (heuristic()) {
      leader = place_of(*heuristic(), entrants);
      made.baselines.insert(made.baselines.begin(), baseline_at(heuristic_title, leader));
    }
    const std::vector<double>& compared = result.times[leader];
    for (std::size_t i = 0; i < entrants.size(); ++i) {
      made.contenders.push_back({.config = work_->kernel().to_fields(entrants[i]),
                                 .time_ms = time_over_all_rounds(result.times[i], result.times[winner]),
                                 .speedup = paired_speedup(compared, result.times[i]),
                                 .shared_bytes = uses[i].shared_bytes(),
                                 .only_on = work_->kernel().only_on(entrants[i], uses[i], work_->where().device.arch),
                                 .timing = result.timings[i]});
    }
    std::swap(made.contenders.front(), made.contenders[winner]);
    std::stable_sort(made.contenders.begin() + 1, made.contenders.end(),
                     [](const auto& a, const auto& b) { return a.time_ms < b.time_ms; });
    return made;
  }

  problem_state* work_;
  std::vector<row> other_winners_;
  evaluator* evaluator_;
  record_store* store_;
  std::optional<row> incumbent_;
  std::optional<row> carried_;  // the winner of earlier code, if there is no incumbent
  bool leaves_heuristic_out_ = false;
  bool has_met_heuristic_ = false;  // in the decision that made the incumbent
  std::set<std::string> tried_;
  decision latest_;
};

}  // namespace warptune::detail
