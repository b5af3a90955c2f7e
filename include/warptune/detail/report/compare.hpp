// Gives each result a verdict, from earlier results and from budgets.
#pragma once

#include <warptune/detail/report/budgets.hpp>
#include <warptune/detail/report/change.hpp>

namespace warptune::detail {

struct finding {
  const benchmark* before = nullptr;
  const benchmark* after = nullptr;
  verdict state = verdict::pass;
  std::vector<std::string> reasons = {};

  const benchmark& result() const { return after != nullptr ? *after : *before; }
  bool blocks() const { return state >= verdict::missing; }
  /// The new time over the old, or 0.
  double ratio() const {
    return before != nullptr && after != nullptr && before->timed() ? after->result.time_ms / before->result.time_ms
                                                                    : 0;
  }

  void add(verdict next, std::string reason) {
    state = std::max(state, next);
    if (!reason.empty()) reasons.push_back(std::move(reason));
  }
};

struct gate_options {
  std::vector<budget> budgets = {};
  double least_change = change_rules::default_least;
  bool across_devices = false;
};

std::string failure_text(const benchmark& result);

/// The tightest max_regression that covers the result, if any does.
std::optional<double> allowed_regression(const benchmark& result, const std::vector<budget>& budgets);

/// Judges a result that is there now, against the earlier one if `found` has that.
void judge(finding& found, const gate_options& options, std::size_t suite);

/// The results that some budget covers, and those that failed.
std::vector<finding> check_results(const std::vector<benchmark>& results, const gate_options& options);

/// A finding for each result of either run that has, or should have, a time.
std::vector<finding> compare_results(const std::vector<benchmark>& before, const std::vector<benchmark>& after,
                                     const gate_options& options);

/// What `compare` holds against each other: benchmarks, and for a problem that has none here or in `earlier`, each
/// config that was tried.
std::vector<benchmark> comparable_results(record_set records, bool with_best,
                                          const std::vector<benchmark>& earlier = {});

/// New records may be the old ones with a run appended. What that run left out must not pass by meeting itself.
void drop_inherited(std::vector<benchmark>& after, const std::vector<benchmark>& before);

}  // namespace warptune::detail
