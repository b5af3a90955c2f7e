// Gives each result a verdict, from earlier results and from budgets.
#pragma once

#include <warptune/detail/report/budget_set.hpp>
#include <warptune/detail/report/change.hpp>

namespace warptune::detail {

struct finding {
  const benchmark* before = nullptr;
  const benchmark* after = nullptr;
  verdict state = verdict::pass;
  std::vector<std::string> reasons = {};
  double before_ms =
      before != nullptr ? before->result.measured_ms.value_or(0) : 0;  // the times that the verdict is about
  double after_ms = after != nullptr ? after->result.measured_ms.value_or(0) : 0;

  const benchmark& result() const { return after != nullptr ? *after : *before; }
  bool blocks() const { return state >= verdict::missing; }

  /// The new time over the old, or 0.
  double ratio() const { return before_ms > 0 ? after_ms / before_ms : 0; }

  void add(verdict next, std::string reason) {
    state = std::max(state, next);
    if (!reason.empty()) reasons.push_back(std::move(reason));
  }
};

struct gate_options {
  budget_set budgets = {};
  double least_change = change_rules::default_least;
  bool across_devices = false;
};

std::string failure_text(const benchmark& result);

/// The tightest max_regression that covers the result, if any does.
std::optional<double> allowed_regression(const benchmark& result, const budget_set& budgets);

/// Judges a result that is there now, against the earlier one if `found` has that.
void judge(finding& found, const gate_options& options, std::size_t suite, companions others = {});

/// The results that some budget covers, and those that failed.
std::vector<finding> check_results(const std::vector<benchmark>& results, const gate_options& options);

/// A finding for each result of either run that has, or should have, a time.
std::vector<finding> compare_results(const std::vector<benchmark>& before, const std::vector<benchmark>& after,
                                     const gate_options& options);

/// What `compare` holds against each other: benchmarks, and for a problem that has none here or in `earlier`, each
/// config that was tried.
std::vector<benchmark> comparable_results(record_set records, bool with_best,
                                          const std::vector<benchmark>& earlier = {});

/// A history may hold kernels that went away long ago. This drops those that its last commit did not measure, unless
/// `after` has them again, and gives their number.
std::size_t drop_retired(std::vector<benchmark>& before, const std::vector<benchmark>& after);

/// New records may be the old ones with a run appended. What that run left out must not pass by meeting itself.
void drop_inherited(std::vector<benchmark>& after, const std::vector<benchmark>& before);

}  // namespace warptune::detail
