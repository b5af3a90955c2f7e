// Compilers and devices that only let a clock advance, so that the real pipeline can be judged for any machine.
//
// The clock also runs with this thread's own processor time, which is the strategy's and the pipeline's.
#pragma once

#include <warptune/detail/compile/compiler_pool.hpp>
#include <warptune/detail/engine/modelled_worker.hpp>
#include <warptune/detail/schedule/device_queue.hpp>
#include <warptune/detail/support/clock.hpp>

namespace warptune::detail {

struct machine_model {
  std::size_t jobs = 1;
  std::function<double(const std::vector<row>& variants)> compile_seconds;
  std::function<launch_times(std::size_t problem, const row& config)> launches;
  /// The default config costs its launches, but the search does not learn of it.
  std::function<launch_times(std::size_t problem)> default_launches;
  std::size_t devices = 1;
  bool counts_own_time = true;
};

class modelled_machine : public compiler_pool, public device_queue {
 public:
  explicit modelled_machine(machine_model model) : model_(std::move(model)), devices_(model_.devices) {}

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

  /// Has each device's worker start now, as it does live while the first variants compile.
  void set_up(std::size_t problem) {
    for (device& each : devices_) worker_of(each, problem);
  }

  std::size_t devices() const override { return devices_.size(); }
  std::size_t room(bool /*sweeping*/, std::uint64_t /*left*/) override { return devices() - pending(); }

  std::size_t pending() const override {
    return static_cast<std::size_t>(
        std::ranges::count_if(devices_, [](const device& each) { return each.held.has_value(); }));
  }

  void add(std::size_t problem, const row& config) override {
    device& soonest =
        *std::ranges::min_element(devices_, {}, [](const device& each) { return each.held ? HUGE_VAL : each.free_at; });
    soonest.held = {problem, config, {}};
    soonest.measuring = false;
  }

  std::vector<measured_config> step(const times_to_beat& best) override {
    // The pipeline has to look at its deadlines now and then.
    double next = now() + std::max(1.0, 0.01 * now());
    if (!running_.empty()) next = std::min(next, running_.begin()->first);
    for (device& each : devices_) {
      if (!each.held) continue;
      if (!each.measuring) measure(each, *each.held, best.at(each.held->problem));
      next = std::min(next, each.free_at);
    }
    wait_until(next);
    return results_until(now());
  }

  std::vector<measured_config> stop() override {
    for (device& each : devices_) {
      if (!each.measuring) each.held.reset();
      if (each.held) wait_until(each.free_at);
    }
    return results_until(HUGE_VAL);
  }

 private:
  struct device {
    std::map<std::size_t, modelled_worker> workers;  // by problem
    std::optional<measured_config> held;
    bool measuring = false;
    double free_at = 0;
  };

  void wait_until(double moment) { waited_ += std::max(0.0, moment - now()) + 1e-9; }
  void occupy(device& used, double seconds) const { used.free_at = std::max(used.free_at, now()) + seconds; }

  /// One process serves all problems, so only the first pays for its start.
  modelled_worker& worker_of(device& used, std::size_t problem) {
    if (const auto found = used.workers.find(problem); found != used.workers.end()) return found->second;
    const double saved = used.workers.empty() ? 0 : 1e-3 * worker_costs::start_ms;
    modelled_worker& made = used.workers.try_emplace(problem, model_.default_launches(problem)).first->second;
    if (!defaults_.contains(problem)) defaults_[problem] = made.evaluate_default();
    occupy(used, made.seconds() - saved);
    return made;
  }

  void measure(device& used, measured_config& asked, time_to_beat best) {
    modelled_worker& worker = worker_of(used, asked.problem);
    best.take(defaults_.at(asked.problem));
    const double before = worker.seconds();
    asked.result = worker.evaluate(model_.launches(asked.problem, asked.values), best);
    asked.seconds = worker.seconds() - before;
    occupy(used, asked.seconds);
    used.measuring = true;
  }

  std::vector<measured_config> results_until(double moment) {
    std::vector<measured_config> results;
    for (device& each : devices_) {
      if (!each.held || each.free_at > moment) continue;
      results.push_back(std::move(*each.held));
      each.held.reset();
    }
    return results;
  }

  machine_model model_;
  double started_ = thread_seconds();
  double waited_ = 0;
  compile_costs costs_;
  std::map<row, code_state> states_;
  std::multimap<double, compile_sample> running_;  // by when they end
  std::vector<std::pair<double, double>> spans_;
  std::vector<device> devices_;
  std::map<std::size_t, outcome> defaults_;  // by problem
};

}  // namespace warptune::detail
