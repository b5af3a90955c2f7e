// What a worker process does to validate one config at one problem's sizes.
#pragma once

#include <warptune/detail/kernels/problems.hpp>
#include <warptune/detail/measure/right_answer.hpp>
#include <warptune/detail/measure/worker.hpp>
#include <warptune/detail/occupancy/shape_limits.hpp>

namespace warptune::detail {

/// The steps in their order. The heartbeat holds the current one, so a crash or a hang has its step too.
enum class check_step : std::uint8_t {
  body,
  valid,
  cost,
  reference,  // or a baseline
  default_config,
  first_launch,
  other_data,
  repeats,
  shifted,  // the buffers have only the alignment that they will have below a page
  page_below,
  page_above,
};

struct size_request {
  size_row sizes;
  double most_bulk = 0;       // 0 is no limit
  double answer_seconds = 0;  // that working out an answer may take, beyond a launch's own limit
  std::size_t alignment = placement::full_alignment;
  bool only_shifts = false;  // it ends at the step `shifted`, which it otherwise leaves out
  std::int64_t repeats = 0;
  double repeat_seconds = 0;
  std::vector<double> usual_largest = {};  // as in `size_facts`, at the first sizes that passed
};

struct size_facts {
  double bulk = 0;
  bool compared = false;  // with an answer that is not its own
  bool unmapped_pages = false;
  std::int64_t launches = 0;
  std::int64_t repeats = 0;
  double seconds = 0;                // without the repeats
  double launch_seconds = 0;         // with its check
  std::vector<double> largest = {};  // for each buffer, the largest magnitude of its right answer
};

class size_check {
 public:
  /// With `fixed_limit`, a launch gets no more time where the answer was slow too.
  size_check(backend& device, heartbeat& pulse, const candidate& default_config, bool fixed_limit)
      : device_(&device), pulse_(&pulse), default_(&default_config), fixed_limit_(fixed_limit) {}

  const size_facts& facts() const { return facts_; }

  /// Throws `candidate_failure` from the step that fails.
  void run(const kernel_view& kernel, const candidate& code, const size_request& asked) {
    const stopwatch watch;
    asked_ = &asked;
    begin(check_step::body);
    describe_problem(kernel, code);
    begin(check_step::reference);
    workspace place(*device_, problem_, other_seed());
    place.solve_draws_with([this](workspace& other) { solve(other); });

    // Both answers come first. Nothing else may run between the config's launches, or it could mend a stale state.
    const bool varies = has_seeded_data(problem_);
    std::vector<std::optional<expected_answer>> other_answers(problem_.buffers.size());
    if (varies) {
      keep_answer(place, code);
      exchange_answers(place, other_answers);
      place.draw(screening_seed);
    }
    keep_answer(place, code);
    launch_limit_ = fixed_limit_ ? 0 : 100 * watch.seconds();

    launch(place, code, check_step::first_launch, poison_kind::usual);
    if (varies) {
      place.draw(other_seed());
      exchange_answers(place, other_answers);
    }
    other_answers.clear();
    const stopwatch one_launch;
    launch(place, code, check_step::other_data, poison_kind::large);
    facts_.launch_seconds = one_launch.seconds();
    const double repeat_seconds = repeat(place);
    launch_beside_pages(place, code);
    facts_.seconds = watch.seconds() - repeat_seconds;
  }

 private:
  static constexpr std::uint64_t screening_seed = 0;

  /// It follows from the sizes alone, so a failure shows again when it is looked at again.
  std::uint64_t other_seed() const {
    return std::accumulate(asked_->sizes.begin(), asked_->sizes.end(), std::uint64_t{100}, random_bits);
  }

  void begin(check_step step) {
    pulse_->entrant = static_cast<int>(step);
    pulse_->beat(step < check_step::first_launch ? asked_->answer_seconds : launch_limit_);
  }

  void describe_problem(const kernel_view& kernel, const candidate& code) {
    try {
      problem_ = describe(kernel, asked_->sizes);
    } catch (const error& failure) {
      throw candidate_failure{status::pruned, failure.what()};
    }
    if (!overflowed_buffer(problem_).empty()) throw candidate_failure{status::pruned, overflowed_buffer(problem_)};
    default_serves_ = valid_at(problem_, default_->config.data());
    if (!valid_at(problem_, code.config.data())) {
      begin(check_step::valid);
      throw candidate_failure{status::pruned, not_valid_here};
    }
    begin(check_step::cost);
    facts_.bulk = std::max(bulk_of(problem_), 1.0);
    if (asked_->most_bulk > 0 && facts_.bulk > asked_->most_bulk) throw candidate_failure{status::pruned, ""};
  }

  /// A driver may compile here, and some compile more at the first launch of each shape.
  void select(workspace& place, const candidate& code) {
    if (problem_.traits->builds_in_worker) pulse_->beat(600);
    footprint uses;
    try {
      place.select(code, uses);
    } catch (const candidate_failure& failure) {
      if (failure.state != status::pruned || !problem_.shape_for) throw;
      const shape size = problem_.shape_for(code.config.data(), asked_->sizes.data());
      const excesses mistakes = shape_mistakes(fitted(size, 0, 0));
      if (mistakes.empty()) throw;
      throw candidate_failure{status::launch_error, mistakes.text()};
    }
    if (problem_.traits->builds_in_worker) pulse_->beat(std::max(launch_limit_, 30.0));
  }

  bool solve_by_baseline(workspace& place) {
    for (std::size_t index = 0; index < problem_.baselines.size(); ++index) {
      try {
        run_once(place, baseline_candidate(problem_, index, *default_));
        return true;
      } catch (const unavailable&) {  // NOLINT(bugprone-empty-catch): the next one may be available
      }
    }
    return false;
  }

  /// Only the scale of this answer matters, so the quickest way to it will do.
  void solve(workspace& place) {
    pulse_->beat(std::max(draw_limit_seconds, launch_limit_));
    if (default_serves_) return run_once(place, *default_);
    if (problem_.reference) return run_reference(*device_, problem_, place, default_->config.data(), nullptr);
    solve_by_baseline(place);
  }

  /// From the reference, a baseline or the default config. With none of them, the config can only agree with itself.
  void keep_answer(workspace& place, const candidate& code) {
    begin(check_step::reference);
    facts_.compared = true;
    if (problem_.reference) {
      run_reference(*device_, problem_, place, default_->config.data(), nullptr);
    } else if (!solve_by_baseline(place)) {
      facts_.compared = default_serves_;
      begin(default_serves_ ? check_step::default_config : check_step::first_launch);
      if (!default_serves_) pulse_->beat(asked_->answer_seconds);
      select(place, default_serves_ ? *default_ : code);
      place.verify();
      if (!default_serves_) place.solve_draws_with([&code](workspace& other) { run_once(other, code); });
    }
    const std::string doubt = keep_as_expected(place, true);
    if (!doubt.empty()) throw candidate_failure{status::wrong_result, "it " + doubt};
    facts_.largest.resize(problem_.buffers.size());
    for (std::size_t i = 0; i < facts_.largest.size(); ++i) {
      std::optional<expected_answer>& expected = place.buffers()[i].expected();
      if (!expected) continue;
      facts_.largest[i] = expected->summary().largest;
      if (i < asked_->usual_largest.size()) expected->allow_for_scale(asked_->usual_largest[i]);
    }
  }

  static void exchange_answers(workspace& place, std::vector<std::optional<expected_answer>>& answers) {
    for (std::size_t i = 0; i < answers.size(); ++i) place.buffers()[i].expected().swap(answers[i]);
  }

  /// Selecting the config anew runs its set-up again.
  void launch(workspace& place, const candidate& code, check_step step, poison_kind poison) {
    begin(step);
    select(place, code);
    place.verify(poison);
    ++facts_.launches;
  }

  /// Returns how long it took.
  double repeat(workspace& place) {
    const stopwatch watch;
    while (facts_.repeats < asked_->repeats && watch.seconds() < asked_->repeat_seconds) {
      begin(check_step::repeats);
      place.verify_repeat();
      ++facts_.repeats;
      ++facts_.launches;
    }
    if (facts_.repeats > 0) place.check();
    return watch.seconds();
  }

  void launch_beside_pages(workspace& place, const candidate& code) {
    if (device_->page_bytes() == 0) return;
    const auto launch_at = [&](const placement& where, check_step step, poison_kind poison) {
      begin(step);
      place.move_to(where);
      launch(place, code, step, poison);
    };
    if (asked_->only_shifts)
      return launch_at({border::guard_zones, asked_->alignment}, check_step::shifted, poison_kind::usual);
    launch_at({border::page_below}, check_step::page_below, poison_kind::large_negative);
    launch_at({border::page_above, asked_->alignment}, check_step::page_above, poison_kind::usual);
    facts_.unmapped_pages = true;
  }

  backend* device_;
  heartbeat* pulse_;
  const candidate* default_;
  bool fixed_limit_;
  const size_request* asked_ = nullptr;
  description problem_;
  bool default_serves_ = true;
  double launch_limit_ = 0;  // beyond the worker's own
  size_facts facts_;
};

}  // namespace warptune::detail
