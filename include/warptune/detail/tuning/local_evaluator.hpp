// Measures candidates on this process's device: one worker for the search, and a fresh one for confirming.
#pragma once

#include <deque>

#include <warptune/detail/measure/device_lock.hpp>
#include <warptune/detail/tuning/evaluator.hpp>
#include <warptune/detail/tuning/problem_state.hpp>

namespace warptune::detail {

class local_evaluator : public evaluator {
 public:
  /// With `shared`, it holds the device only while it uses it.
  local_evaluator(device_context& on, std::deque<problem_state>& problems, device_lock* shared)
      : on_(&on), problems_(&problems), shared_(shared) {}

  compiler_pool* compilers() override { return on_->variants.compiler() != nullptr ? &on_->variants : nullptr; }

  void begin(const std::set<std::size_t>& problems) override {
    searched_ = problems;
    for (const std::unique_ptr<supervisor>& each : supervisors_) each->keep(problems);
  }

  /// Sets a problem up on the device before its first candidate comes. It does the `work` while it waits.
  virtual void warm_up(std::size_t problem, std::function<void()> work) {
    if (pending() > 0 || on_->variants.state_of(default_config()) != code_state::ready) return;
    const device_turn turn(shared_);
    pause_disturbing_compilers();
    searcher().while_waiting(std::move(work));
    searcher().set_up(problem);
  }

  /// A config that is compiled once more holds no other up, unless the order has to repeat.
  std::size_t room(bool /*sweeping*/, std::uint64_t /*left*/) override {
    if (on_->options.search.repeatable) return pending() == 0 ? 1 : 0;
    const auto is_compiling = [this](const measured_config& each) {
      return on_->variants.state_of(each.values) == code_state::compiling;
    };
    return !current_ && std::ranges::all_of(queue_, is_compiling) ? 1 : 0;
  }

  /// It compiles what it finds absent, as after the cache has lost a variant.
  void add(std::size_t problem, const row& config) override {
    queue_.push_back({problem, config, {}});
    if (on_->variants.compiler() == nullptr) return;
    on_->variants.request({default_config()});
    on_->variants.request({config});
  }

  std::size_t pending() const override { return queue_.size() + (current_ ? 1 : 0); }

  std::vector<measured_config> step(const times_to_beat& best) override {
    variant_compiler* compiler = on_->variants.compiler();
    if (compiler != nullptr) compiler->poll();
    if (current_) return collect();
    const auto ready = [&](const measured_config& each) {
      return on_->variants.state_of(each.values) >= code_state::ready;
    };
    const auto last = on_->options.search.repeatable && !queue_.empty() ? queue_.begin() + 1 : queue_.end();
    const auto next = std::find_if(queue_.begin(), last, ready);
    if (next == last || on_->variants.state_of(default_config()) == code_state::compiling) {
      if (compiler != nullptr) compiler->wait_a_moment();
      return {};
    }
    measured_config taken = std::move(*next);
    queue_.erase(next);
    return measure(std::move(taken), searcher(), best);
  }

  std::vector<measured_config> stop() override {
    std::vector<measured_config> last;
    while (current_) last = collect();
    queue_.clear();
    if (variant_compiler* compiler = on_->variants.compiler()) compiler->pause(false);
    return last;
  }

  /// Times differ from process to process, so the search's worker does not confirm.
  trial run_trial(std::size_t problem, const std::vector<row>& entrants) override {
    end_search();
    const device_turn turn(shared_);
    on_->variants.compile_all(entrants);
    if (!confirmer_) confirmer_ = make_supervisor();
    confirmer_->while_waiting(while_confirming_);
    while (true) {
      trial made = try_entrants(problem, entrants);
      const auto culprit = static_cast<std::size_t>(made.culprit);
      if (made.culprit < 0 || culprit >= entrants.size() || !doubts(entrants[culprit], made.fault)) return made;
      confirmer_->restart();
    }
  }

  void prepare_validation(const std::vector<row>& configs) override {
    end_search();
    if (confirmer_) confirmer_->restart();
    on_->variants.request_as_built(configs);
  }

  validation run_validation(const validation_order& order) override {
    const kernel_view& kernel = on_->entry.kernel;
    validation blank{.where = on_->where(), .config = kernel.to_fields(order.config), .sizes = on_->entry.schema.sizes};
    on_->variants.compile_as_built({order.config});
    if (std::optional<outcome> absent = on_->variants.failure(order.config)) {
      blank.result = std::move(*absent);
      return blank;
    }
    const device_turn turn(shared_);
    size_worker place(kernel, on_->open, problems_->front().plan().default_config, on_->options.timeout_seconds);
    size_judge judge(place, on_->variants.get(order.config), order.config == default_config());
    return config_validation(std::move(judge), order, std::move(blank)).run();
  }

  launch_bounds find_bounds(const bounds_order& order) override {
    const kernel_view& kernel = on_->entry.kernel;
    launch_bounds blank{
        .where = on_->where(), .config = kernel.to_fields(order.config), .sizes = on_->entry.schema.sizes};
    on_->variants.compile_as_built({order.config});
    if (on_->variants.failure(order.config)) {
      blank.unknown = "it has no code for this device";
      return blank;
    }
    const device_turn turn(shared_);
    const candidate code = on_->variants.get(order.config);
    const auto make_reader = [&](const description& first) { return reader_on(on_->open(), code, first); };
    return bounds_search(on_->entry, order, make_reader, std::move(blank)).run();
  }

  void while_confirming(std::function<void()> work) { while_confirming_ = std::move(work); }

  /// After an error, drops all that is under way.
  void abandon() {
    current_.reset();
    stop();
    end_search();
  }

  void end_search() override {
    if (variant_compiler* compiler = on_->variants.compiler()) compiler->cancel();
    for (const std::unique_ptr<supervisor>& each : supervisors_) each->restart();
  }

  work_account account() const override {
    work_account made{.measuring_seconds = measuring_seconds_};
    if (!supervisors_.empty()) made.set_up_seconds = supervisors_.front()->set_up_seconds();
    if (const variant_compiler* compiler = on_->variants.compiler())
      made += {compiler->compiled(), compiler->compiling().size(), compiler->busy_seconds(), 0, 0, compiler->jobs()};
    return made;
  }

 protected:
  const row& default_config() const { return on_->entry.kernel.space().default_config; }
  bool measuring() const { return current_ != nullptr; }

  std::unique_ptr<supervisor> make_supervisor() {
    session_plans plans;
    for (problem_state& each : *problems_) plans[each.index()] = &each.plan();
    return std::make_unique<supervisor>(on_->open, std::move(plans), on_->options.timeout_seconds);
  }

  /// A kernel is first only loaded, which shows whether it is under the floor or the twin of one that is known.
  std::vector<measured_config> measure(measured_config asked, supervisor& place, const times_to_beat& best) {
    if (auto absent = on_->variants.failure(asked.values)) return {{asked.problem, asked.values, std::move(*absent)}};
    const candidate code = on_->variants.get(asked.values);
    pause_disturbing_compilers();
    const std::size_t problem = asked.problem;
    auto next = std::make_unique<measurement_under_way>(std::move(asked), code, &place, best.at(problem), shared_);
    next->probing = on_->entry.has_occupancy();
    next->probing ? place.probe(problem, code) : place.evaluate(problem, code, next->best);
    current_ = std::move(next);
    return collect();
  }

  /// Waits a moment for the measurement that is under way. An error drops it.
  std::vector<measured_config> collect() {
    std::unique_ptr<measurement_under_way> now = std::move(current_);
    std::optional<outcome> result = now->place->result(10);
    if (result && now->probing) {
      now->probing = false;
      now->asked.result.identity = result->identity;
      result = settled_by_probe((*problems_)[now->asked.problem], *result);
      if (!result) now->place->evaluate(now->asked.problem, now->code, now->best);
    } else if (result) {
      result->identity = now->asked.result.identity;
    }
    if (!result) {
      current_ = std::move(now);
      return {};
    }
    const double seconds = now->watch.seconds();
    measuring_seconds_ += seconds;
    if (doubts(now->asked.values, *result)) {
      now->place->restart();
      queue_.push_front({now->asked.problem, now->asked.values, {}});
      return {};
    }
    if (doubted_.erase(now->asked.values) > 0 && result->timed()) on_->variants.compiler()->disable_cheap_form();
    if (has_failed(*result) && on_->variants.is_apart(now->asked.values))
      check_default_apart(*now->place, now->asked.problem);
    return {{now->asked.problem, now->asked.values, std::move(*result), seconds}};
  }

  device_context* on_;
  std::deque<problem_state>* problems_;
  device_lock* shared_;
  std::set<std::size_t> searched_;
  std::vector<std::unique_ptr<supervisor>> supervisors_;
  std::deque<measured_config> queue_;  // with no results yet

 private:
  struct measurement_under_way {
    measurement_under_way(measured_config config, candidate its_code, supervisor* worker, time_to_beat to_beat,
                          device_lock* lock)
        : asked(std::move(config)), code(std::move(its_code)), place(worker), best(to_beat), turn(lock) {}

    measured_config asked;
    candidate code;
    supervisor* place;
    time_to_beat best;
    device_turn turn;
    stopwatch watch;
    bool probing = false;
  };

  void pause_disturbing_compilers() {
    if (on_->variants.compiler() != nullptr && !on_->entry.traits->times_beside_compilers)
      on_->variants.compiler()->pause(true);
  }

  static bool has_failed(const outcome& result) {
    return is_fault(result) || (result.state == status::launch_error && result.lasting);
  }

  /// A failure of a variant from a lean source may be that source's own, so the variant is compiled as it is built.
  bool doubts(const row& values, const outcome& result) {
    if (!has_failed(result) || on_->variants.is_as_built(values)) return false;
    doubted_.insert(values);
    on_->variants.request_as_built({values});
    return true;
  }

  /// Before the first variant is blamed, the default config has to pass when it is compiled as the variants are.
  void check_default_apart(supervisor& place, std::size_t problem) {
    if (checked_apart_) return;
    checked_apart_ = true;
    const std::optional<candidate> apart = on_->variants.default_apart();
    const outcome result = apart ? place.check(problem, *apart) : outcome{};
    if (!is_fault(result)) return;
    throw error(
        fmt::format("the default config passes as part of the tuner, but not when it is compiled on demand ({}: {}). "
                    "Such a variant has its own copy of each variable that is not inline, and of each on the "
                    "device; make the variable inline, pass it as an argument, or set it with p.constant",
                    name_of(result.state), result.reason),
        exit_status::check_failed);
  }

  trial try_entrants(std::size_t problem, const std::vector<row>& entrants) {
    std::vector<candidate> candidates;
    std::vector<footprint> uses;
    round_limits limits;
    if ((*problems_)[problem].heuristic()) ++limits.kept;
    for (const row& each : entrants) {
      const std::optional<outcome> absent = on_->variants.failure(each);
      const outcome checked =
          absent ? *absent : confirmer_->check(problem, candidates.emplace_back(on_->variants.get(each)));
      if (checked.state != status::ok || (!uses.empty() && (*problems_)[problem].under_floor(checked.uses)))
        return {static_cast<int>(uses.size()), checked};
      uses.push_back(checked.uses);
      limits.whole_device = limits.whole_device || checked.timing.whole_device;
    }
    trial made = confirmer_->confirm(problem, candidates, on_->options.search.seed, limits);
    made.uses = std::move(uses);
    return made;
  }

  supervisor& searcher() {
    if (supervisors_.empty()) supervisors_.emplace_back(make_supervisor())->keep(searched_);
    return *supervisors_.front();
  }

  static std::optional<outcome> settled_by_probe(const problem_state& work, const outcome& probed) {
    if (probed.state != status::ok || work.under_floor(probed.uses)) return probed;
    for (const auto& [other, result] : work.known()) {
      if (probed.identity == 0 || result.identity != probed.identity) continue;
      outcome copy = result;
      if (copy.reason.empty())
        copy.reason = "the same code and shape as " + fields_text(work.kernel().to_fields(other));
      return copy;
    }
    return std::nullopt;
  }

  std::unique_ptr<measurement_under_way> current_;
  std::unique_ptr<supervisor> confirmer_;
  std::function<void()> while_confirming_;
  double measuring_seconds_ = 0;
  std::set<row> doubted_;
  bool checked_apart_ = false;
};

}  // namespace warptune::detail
