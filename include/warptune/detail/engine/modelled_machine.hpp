// Compilers and a device that only let a clock advance, so that the real scheduler can be judged for any machine.
//
// The clock also runs with this thread's own processor time, which is the strategy's and the scheduler's.
#pragma once

#include <warptune/detail/compile/compiler_pool.hpp>
#include <warptune/detail/measure/sampling.hpp>
#include <warptune/detail/schedule/device_queue.hpp>
#include <warptune/detail/support/clock.hpp>

namespace warptune::detail {

struct machine_model {
  std::size_t jobs = 1;
  std::function<double(const std::vector<row>& variants)> compile_seconds;
  std::function<std::optional<double>(std::size_t problem, const row& config)> time_ms;  // nothing for a failure
  bool counts_own_time = true;
};

class modelled_machine : public compiler_pool, public device_queue {
 public:
  explicit modelled_machine(machine_model model) : model_(std::move(model)) {}

  double now() const { return waited_ + (model_.counts_own_time ? thread_seconds() - started_ : 0); }

  /// The time for which jobs have compiled before `moment`, added up.
  double busy_seconds(double moment) const {
    double total = 0;
    for (const auto& [from, to] : spans_) total += std::max(0.0, std::min(to, moment) - from);
    return total;
  }

  std::size_t compiled() const { return states_.size() - compiling(); }

  std::size_t jobs() const override { return model_.jobs; }
  std::size_t idle_jobs() const override { return jobs() - std::min(jobs(), running_.size()); }
  std::size_t largest_batch() const override { return 64; }
  const compile_costs& costs() const override { return costs_; }
  bool shapes_code(std::size_t /*parameter*/) const override { return true; }

  std::size_t compiling() const override {
    std::size_t all = 0;
    for (const auto& [end, batch] : running_) all += batch.variants.size();
    return all;
  }

  code_state state_of(const row& config) override {
    const auto found = states_.find(config);
    return found == states_.end() ? code_state::absent : found->second;
  }

  std::vector<code_change> variants() override {
    std::vector<code_change> all;
    all.reserve(states_.size());
    for (const auto& [variant, state] : states_) all.push_back({variant, state});
    return all;
  }

  void start(const std::vector<row>& configs) override {
    for (const row& each : configs) states_[each] = code_state::compiling;
    const double seconds = model_.compile_seconds(configs);
    const double from = now();
    running_.emplace(from + seconds, compile_sample{configs, seconds});
    spans_.emplace_back(from, from + seconds);
  }

  std::vector<code_change> poll() override {
    std::vector<code_change> ended;
    for (; !running_.empty() && running_.begin()->first <= now(); running_.erase(running_.begin())) {
      for (const row& each : running_.begin()->second.variants)
        ended.push_back({each, states_[each] = code_state::ready});
      costs_.learn(running_.begin()->second);
    }
    return ended;
  }

  std::size_t room(bool /*sweeping*/, std::uint64_t /*left*/) override { return 1 - pending(); }
  std::size_t pending() const override { return current_ ? 1 : 0; }

  void add(std::size_t problem, const row& config) override {
    current_ = {problem, config, {}};
    done_at_.reset();
  }

  std::vector<measured_config> step(const times_to_beat& best) override {
    if (current_ && !done_at_) {
      current_->seconds = measure(*current_, best.at(current_->problem).time_ms);
      done_at_ = now() + current_->seconds;
    }
    const double next = std::min({current_ ? *done_at_ : HUGE_VAL,
                                  running_.empty() ? HUGE_VAL : running_.begin()->first, now() + longest_wait_seconds});
    waited_ += std::max(0.0, next - now()) + 1e-9;
    return current_ && *done_at_ <= now() ? stop() : std::vector<measured_config>{};
  }

  std::vector<measured_config> stop() override {
    if (!current_ || !done_at_) return {};
    return {*std::exchange(current_, std::nullopt)};
  }

 private:
  static constexpr double longest_wait_seconds = 1;
  static constexpr double overhead_ms = 0.7;  // the engine's own, for one candidate

  /// Two launches that are checked, and as many samples as a real run takes when they agree.
  double measure(measured_config& asked, double best_ms) const {
    const std::optional<double> time = model_.time_ms(asked.problem, asked.values);
    asked.result = time ? take_samples([&] { return sample{*time, *time}; }, best_ms, *time)
                        : failed(status::launch_error, "it failed when it was recorded");
    return 1e-3 * (overhead_ms + time.value_or(0) * static_cast<double>(2 + asked.result.samples_ms.size()));
  }

  machine_model model_;
  double started_ = thread_seconds();
  double waited_ = 0;
  compile_costs costs_;
  std::map<row, code_state> states_;
  std::multimap<double, compile_sample> running_;  // by when they end
  std::vector<std::pair<double, double>> spans_;
  std::optional<measured_config> current_;
  std::optional<double> done_at_;
};

}  // namespace warptune::detail
