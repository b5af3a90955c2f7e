// What the set-up of the selected candidate made. It lives until another candidate is selected.
#pragma once

#include <warptune/detail/measure/backend.hpp>
#include <warptune/detail/records/outcome.hpp>
#include <warptune/detail/support/format.hpp>
#include <warptune/problem/description.hpp>

namespace warptune::detail {

inline bool has_set_up(const description& problem) { return !problem.set_ups.empty() || problem.prepare; }

class candidate_set_up {
 public:
  candidate_set_up() = default;
  candidate_set_up(const candidate_set_up&) = delete;
  candidate_set_up& operator=(const candidate_set_up&) = delete;
  ~candidate_set_up() { clear(); }

  bool done() const { return done_; }

  /// Empty unless the candidate returned its launch.
  const bound_call& launch() const { return launch_; }

  /// What was made later may refer to what was made earlier, so it goes first.
  void clear() {
    launch_ = {};
    while (!owners_.empty()) owners_.pop_back();
    done_ = false;
  }

  void run(backend& device, const description& problem, frame& now, bool is_candidate) try {
    clear();
    values_.assign(problem.set_ups.size(), nullptr);
    now.set_up_values = values_.data();
    for (std::size_t i = 0; i < values_.size(); ++i) {
      set_up_result made = problem.set_ups[i](now);
      if (made.error_code != 0)
        throw candidate_failure{.state = status::launch_error,
                                .reason = fmt::format("its set-up returned the error code {}", made.error_code),
                                .over_limit = device.is_over_limit(made.error_code, [&] { problem.set_ups[i](now); })};
      if (made.value) values_[i] = owners_.emplace_back(std::move(made.value))();
    }
    if (is_candidate && problem.prepare) {
      launch_ = problem.prepare(now);
      if (!launch_) throw unavailable{"it returned no launch"};
    }
    done_ = true;
  } catch (const unavailable& declined) {
    if (!is_candidate) throw;
    throw candidate_failure{status::pruned, std::string("its set-up declined: ") + declined.reason};
  }

 private:
  std::vector<callback<void*()>> owners_;
  std::vector<void*> values_;
  bound_call launch_;
  bool done_ = false;
};

}  // namespace warptune::detail
