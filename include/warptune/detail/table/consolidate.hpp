// Chooses the fewest configs that keep every size close to its best, since each one costs the application a compile.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

namespace warptune::detail {

struct cover_problem {
  double weight = 1;
  std::vector<double> slowdown;  // for each config, its time over this problem's best; infinite if it is not known
};

/// Solves a set cover. Among the smallest sets of configs that serve every problem within `tolerance`, it takes the one
/// with the best weighted geometric mean. Every problem needs a config with a slowdown of 1.
class consolidation {
 public:
  consolidation(const std::vector<cover_problem>& problems, double tolerance)
      : problems_(&problems), limit_(1 + tolerance) {
    // The search is exact for tables of any usual size. Past its allowance, the greedy choice stands.
    for (std::size_t size = 1; size <= problems.size() && best_.empty() && steps_left_ > 0; ++size) extend(size);
    if (best_.empty()) choose_greedily();
  }

  std::size_t config_for(std::size_t problem) const { return fastest(best_, (*problems_)[problem]); }

 private:
  using config_set = std::vector<std::size_t>;

  static std::size_t fastest(const config_set& configs, const cover_problem& problem) {
    return *std::min_element(configs.begin(), configs.end(),
                             [&](std::size_t a, std::size_t b) { return problem.slowdown[a] < problem.slowdown[b]; });
  }

  bool served(const config_set& configs, const cover_problem& problem) const {
    return !configs.empty() && problem.slowdown[fastest(configs, problem)] <= limit_;
  }

  const cover_problem* first_unserved(const config_set& configs) const {
    const auto found =
        std::find_if(problems_->begin(), problems_->end(), [&](const auto& each) { return !served(configs, each); });
    if (found == problems_->end()) return nullptr;
    return &*found;
  }

  double loss(const config_set& configs) const {
    double total = 0;
    for (const cover_problem& each : *problems_) total += each.weight * std::log(each.slowdown[fastest(configs, each)]);
    return total;
  }

  /// Backtracking: tries each config that serves the first problem left unserved, up to sets of this size.
  void extend(std::size_t size) {
    const cover_problem* open = first_unserved(trial_);
    if (open == nullptr && (best_.empty() || loss(trial_) < loss(best_))) best_ = trial_;
    if (open == nullptr || trial_.size() == size) return;
    for (std::size_t config = 0; config < open->slowdown.size() && steps_left_ > 0; ++config) {
      if (open->slowdown[config] > limit_) continue;
      --steps_left_;
      trial_.push_back(config);
      extend(size);
      trial_.pop_back();
    }
  }

  void choose_greedily() {
    while (const cover_problem* open = first_unserved(best_)) {
      std::vector<double> gain(open->slowdown.size());
      for (const cover_problem& each : *problems_) {
        if (served(best_, each)) continue;
        for (std::size_t config = 0; config < gain.size(); ++config) {
          if (each.slowdown[config] <= limit_) ++gain[config];
        }
      }
      best_.push_back(static_cast<std::size_t>(std::max_element(gain.begin(), gain.end()) - gain.begin()));
    }
  }

  const std::vector<cover_problem>* problems_;
  double limit_;
  long steps_left_ = 100'000;
  config_set trial_;
  config_set best_;
};

}  // namespace warptune::detail
