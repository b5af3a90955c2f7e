// The functions of compare.hpp.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include <warptune/detail/report/compare.hpp>

namespace warptune::detail {

std::string failure_text(const benchmark& result) {
  const outcome& own = result.result;
  return own.reason.empty() ? std::string(name_of(own.state)) : fmt::format("{}: {}", name_of(own.state), own.reason);
}

std::optional<double> allowed_regression(const benchmark& result, const budget_set& budgets) {
  std::optional<double> least;
  for (const budget* each : budgets.covering(result)) {
    for (const limit& bound : each->limits) {
      if (bound.what == limit::kind::regression) least = std::min(least.value_or(infinity), bound.amount / 100);
    }
  }
  return least;
}

inline void hold_to_budgets(finding& found, const budget_set& budgets) {
  for (const budget* each : budgets.covering(*found.after)) {
    for (const limit& bound : each->limits) {
      const double value = bound.value_in(*found.after);
      const bool held = bound.what == limit::kind::occupancy ? meets(value, bound.amount)
                        : bound.is_most()                    ? value <= bound.amount * (1 + 1e-9)
                                                             : value >= bound.amount * (1 - 1e-9);
      if (bound.what == limit::kind::regression || (value > 0 && held)) continue;
      if (value <= 0) {
        found.add(verdict::missing, fmt::format("it has no {} to hold to [{}]", bound.name(), each->title));
      } else {
        found.add(verdict::fail,
                  fmt::format("its {} of {} is {} the {} of [{}]", bound.name(), bound.text(value),
                              bound.is_most() ? "over" : "under", bound.text(bound.amount), each->title));
      }
    }
  }
}

void judge(finding& found, const gate_options& options, std::size_t suite, companions others) {
  const benchmark& now = *found.after;
  const bool had_time = found.before != nullptr && found.before->timed();
  if (!now.timed()) {
    // A case that is skipped on purpose has no time either.
    if (had_time || now.result.state != status::pruned) found.add(verdict::fail, failure_text(now));
    return;
  }
  if (had_time) {
    const change_verdict change = judge_change(
        *found.before, now, allowed_regression(now, options.budgets).value_or(options.least_change), suite, others);
    found.add(change.state, change.reason);
    found.before_ms = change.before_ms;
    found.after_ms = change.after_ms;
  }
  hold_to_budgets(found, options.budgets);
}

/// A budget whose results were all skipped has been held against nothing.
inline void add_unheld_budgets(std::vector<finding>& all, const std::vector<benchmark>& results,
                               const budget_set& budgets) {
  std::unordered_set<const budget*> held;
  for (const finding& found : all) {
    for (const budget* each : budgets.covering(found.result())) held.insert(each);
  }
  for (const benchmark& result : results) {
    for (const budget* each : result.timed() ? std::vector<const budget*>{} : budgets.covering(result)) {
      if (each->optional || !held.insert(each).second) continue;
      all.emplace_back(finding{nullptr, &result})
          .add(verdict::missing,
               fmt::format("no result of [{}] has a time; this one is {}", each->title, failure_text(result)));
    }
  }
}

std::vector<finding> check_results(const std::vector<benchmark>& results, const gate_options& options) {
  options.budgets.require_matches({&results});
  std::vector<finding> all;
  for (const benchmark& each : results) {
    finding found{nullptr, &each};
    if (!each.timed() && each.where.how.cache == profiled_mode) continue;
    judge(found, options, 1);
    if (each.timed() && allowed_regression(each, options.budgets))
      found.add(verdict::inconclusive,
                found.blocks() ? "" : "no limit is broken, but max_regression needs earlier results");
    if (found.blocks() || (each.timed() && !options.budgets.covering(each).empty())) all.push_back(std::move(found));
  }
  add_unheld_budgets(all, results, options.budgets);
  return all;
}

/// Finds, among one run's results, the config that was timed in the same rounds as another.
class companion_finder {
 public:
  explicit companion_finder(const std::vector<benchmark>& results) {
    for (const benchmark& each : results) {
      if (each.subject == "default" || each.subject == "tuned") known_[key_of(each, each.subject)] = &each;
    }
  }

  /// The default config, and for that the tuned one.
  const benchmark* of(const benchmark* result) const {
    if (result == nullptr || known_.empty()) return nullptr;
    const auto found = known_.find(key_of(*result, result->subject == "default" ? "tuned" : "default"));
    return found != known_.end() ? found->second : nullptr;
  }

 private:
  static std::string key_of(const benchmark& result, std::string_view subject) {
    return fmt::format("{}\n{}\n{}", problem_identity(result.where), result.run, subject);
  }

  std::unordered_map<std::string, const benchmark*> known_;
};

class comparison {
 public:
  comparison(const std::vector<benchmark>& before, const std::vector<benchmark>& after, const gate_options& options)
      : options_(&options), beside_before_(before), beside_after_(after) {
    options.budgets.require_matches({&after, &before});

    for (const benchmark& each : after) {
      if (!unmatched_.emplace(key_of(each), &each).second)
        refuse("--across-devices needs one device on each side, but {} has several", printable(name_of(each)));
      elsewhere_[name_of(each)] = &each;
    }
    const auto now = unmatched_;
    for (const benchmark& each : before) {
      const auto match = now.find(key_of(each));
      if (match != now.end() && unmatched_.erase(match->first) == 0)
        refuse("--across-devices needs one device on each side, but {} has several", printable(name_of(each)));
      if (match == now.end() || match->second->where.how.flush == each.where.how.flush) {
        add(&each, match != now.end() ? match->second : nullptr, before.size());
      } else {
        add_after_other_flush(each, *match->second);
      }
    }
    for (const benchmark& each : after) {
      if (unmatched_.contains(key_of(each))) add(nullptr, &each, before.size());
    }
    add_unheld_budgets(all_, after, options.budgets);
  }

  std::vector<finding> findings() && { return std::move(all_); }

 private:
  std::string key_of(const benchmark& result) const {
    context where = without_flush(result.where);
    if (options_->across_devices) where.device.name.clear();
    return name_of(result) + '\n' + place_of(where);
  }

  void add(const benchmark* before, const benchmark* after, std::size_t suite) {
    const auto timed = [](const benchmark* each) { return each != nullptr && each->timed(); };
    // A config that a search merely tried may well fail, but a benchmark that is new must not.
    const bool benchmark_ran = after != nullptr && !after->run.empty() && after->result.state != status::pruned &&
                               after->where.how.cache != profiled_mode;
    const bool new_fault = benchmark_ran && (before == nullptr || before->result.state == status::pruned);
    if (!timed(before) && !timed(after) && !new_fault) {
      if (benchmark_ran)
        warn(printable(fmt::format("{} fails in both runs: {}", name_of(*after), failure_text(*after))));
      return;
    }
    finding& found = all_.emplace_back(finding{before, after});
    if (after == nullptr) {
      const auto other = elsewhere_.find(name_of(*before));
      found.add(verdict::missing, other == elsewhere_.end()
                                      ? "the new results lack it"
                                      : fmt::format("it was measured on {}, and now only on {}",
                                                    place_of(before->where), place_of(other->second->where)));
      return;
    }
    if (!timed(before) && timed(after)) found.add(verdict::pass, before == nullptr ? "new" : "it failed before");
    if (before != nullptr && before->where.device.name != after->where.device.name)
      found.add(verdict::pass, "before on " + before->where.device.name);
    judge(found, *options_, suite, {beside_before_.of(before), beside_after_.of(after)});
  }

  /// The two times cannot be compared, but the new one is still held to its budgets.
  void add_after_other_flush(const benchmark& before, const benchmark& after) {
    if (!before.timed() && !after.timed()) return;
    finding& found = all_.emplace_back(finding{nullptr, &after});
    found.add(verdict::inconclusive,
              fmt::format("it was measured {} before and {} now, and the two flushes give different times",
                          before.where.how.mode(), after.where.how.mode()));
    judge(found, *options_, 1);
  }

  const gate_options* options_;
  companion_finder beside_before_;
  companion_finder beside_after_;
  std::unordered_map<std::string, const benchmark*> unmatched_;
  std::unordered_map<std::string, const benchmark*> elsewhere_;

  std::vector<finding> all_;
};

std::vector<finding> compare_results(const std::vector<benchmark>& before, const std::vector<benchmark>& after,
                                     const gate_options& options) {
  return comparison(before, after, options).findings();
}

std::vector<benchmark> comparable_results(record_set records, bool with_best, const std::vector<benchmark>& earlier) {
  const std::vector<run_results> runs =
      records.measurements.empty() ? std::vector<run_results>{} : latest_runs(records, {});
  std::unordered_set<std::string> benchmarked;
  for (const benchmark& each : records.benchmarks) benchmarked.insert(problem_identity(each.where));
  std::vector<benchmark> all = latest_of(take_results(records, runs));
  std::erase_if(all, [&](const benchmark& each) {
    return !with_best && each.subject == "best" && !benchmarked.contains(problem_identity(each.where));
  });
  for (const benchmark& each : earlier) {
    if (each.is_baseline && each.run.empty()) benchmarked.erase(problem_identity(each.where));
  }
  std::unordered_set<std::string> seen;
  for (const run_results& run : runs) {
    if (benchmarked.contains(problem_identity(run.front()->where)) ||
        !seen.insert(problem_identity(run.front()->where)).second)
      continue;
    for (const measurement* each : run) {
      fields config = each->config;
      std::sort(config.begin(), config.end(), [](const field& a, const field& b) { return a.name < b.name; });
      all.emplace_back(as_result(*each, fields_text(config))).is_baseline = true;
    }
  }
  return all;
}

std::size_t drop_retired(std::vector<benchmark>& before, const std::vector<benchmark>& after) {
  std::unordered_map<std::string, const benchmark*> newest;
  for (const benchmark& each : before) {
    const benchmark*& known = newest[place_of(each.where)];
    if (!each.commit.empty() && (known == nullptr || each.where.at >= known->where.at)) known = &each;
  }
  std::unordered_map<std::string, std::string> commits;
  for (const auto& [place, last] : newest) commits[place] = last != nullptr ? replaced(last->commit, "-dirty", "") : "";
  std::unordered_set<std::string> present;
  for (const benchmark& each : after) present.insert(each.where.kernel.text());
  return std::erase_if(before, [&](const benchmark& each) {
    return !each.commit.empty() && replaced(each.commit, "-dirty", "") != commits[place_of(each.where)] &&
           !present.contains(each.where.kernel.text());
  });
}

void drop_inherited(std::vector<benchmark>& after, const std::vector<benchmark>& before) {
  std::unordered_set<std::string> old;
  for (const benchmark& each : before) old.insert(series_key(each) + each.where.at);
  const auto inherited = [&](const benchmark& each) {
    return !each.run.empty() && old.contains(series_key(each) + each.where.at);
  };
  std::unordered_set<std::string> rerun;
  for (const benchmark& each : after) {
    if (!each.commit.empty() && !inherited(each)) rerun.insert(place_of(each.where));
  }
  std::erase_if(after, [&](const benchmark& each) {
    return !each.commit.empty() && inherited(each) && rerun.contains(place_of(each.where));
  });
}

}  // namespace warptune::detail
