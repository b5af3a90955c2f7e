// Searches a few problems of a kernel together, from what the records hold, and records each result at once.
#pragma once

#include <warptune/detail/process/interrupt.hpp>
#include <warptune/detail/schedule/pipeline.hpp>
#include <warptune/detail/tuning/evaluator.hpp>
#include <warptune/detail/tuning/initial_alternatives.hpp>
#include <warptune/detail/tuning/progress.hpp>
#include <warptune/detail/tuning/search_inputs.hpp>

namespace warptune::detail {

class group_search {
 public:
  /// The header's `fallbacks` are tried first, so that they are checked however little of the space is searched. A
  /// `visit` of a table's search has a task for each problem, and replaces the budget and the progress.
  group_search(std::vector<problem_state*> group, evaluator& measuring, const std::vector<row>& fallbacks,
               std::string label, const table_visit* visit = nullptr)
      : group_(std::move(group)), evaluator_(&measuring), label_(std::move(label)), visit_(visit) {
    for (problem_state* each : group_)
      add(*each, visit == nullptr || each == group_.front() ? fallbacks : std::vector<row>{});
    pipeline_hooks hooks{.now = steady_seconds,
                         .keep = [this](const measured_config& each) { return keep(each); },
                         .interrupted = [this] { return interrupt_watch::interrupted() || options().confirm_only; },
                         .show = [this] { show(); }};
    pipeline_.emplace(searches_, measuring, std::move(hooks), measuring.compilers(), wanted_pipeline());
  }
  group_search(const group_search&) = delete;
  group_search& operator=(const group_search&) = delete;

  const std::list<problem_search>& searches() const { return searches_; }
  /// Whether a candidate has got further than its compile in this run.
  bool has_run_any() const { return has_run_any_; }

  const search_counts& counts() const { return counts_; }
  double choosing_seconds() const { return pipeline_->choosing_seconds(); }

  void start_early(double seconds_left) { pipeline_->start_early(seconds_left); }

  void run(const deadlines& ends) {
    std::set<std::size_t> problems;
    for (const problem_state* each : group_) problems.insert(each->index());
    evaluator_->begin(problems);
    limit_seconds_ = ends.share < HUGE_VAL ? std::max(1e-6, ends.share - steady_seconds()) : 0;
    const std::string title = group_.size() == 1
                                  ? group_.front()->title()
                                  : fmt::format("{}, {} sizes", group_.front()->kernel().name(), group_.size());
    shown_.emplace(title + label_, options().quiet || visit_ != nullptr);
    pipeline_->run(ends);
    shown_.reset();
    for (const problem_search& each : searches_) {
      if (counts_.measured > 0 && visit_ == nullptr)
        progress(state_of(each).title() + label_, options().quiet)
            .show({each.done(), 0, each.total(), 0, best_text(each)}, true);
    }
  }

 private:
  const run_options& options() const { return group_.front()->options(); }
  problem_state& state_of(std::size_t problem) const {
    return **std::ranges::find(group_, problem, &problem_state::index);
  }
  problem_state& state_of(const problem_search& search) const { return state_of(search.index()); }

  /// Null unless this is a visit.
  const size_task* task_for(const problem_state& work) const {
    return visit_ != nullptr ? &*std::ranges::find(visit_->tasks, work.index(), &size_task::size) : nullptr;
  }

  /// One device that takes one config at a time, with nothing to compile, repeats its search as it is.
  pipeline_options wanted_pipeline() const {
    const kernel_entry& entry = group_.front()->entry();
    const bool overlaps = entry.kernel.on_demand() || evaluator_->devices() > 1;
    return {.times_beside_compilers = entry.traits->times_beside_compilers,
            .most_pending = options().search.batch,
            .most_variants = visit_ != nullptr ? visit_->most_variants : SIZE_MAX,
            .repeatable = options().search.repeatable && overlaps};
  }

  /// A shard takes the strategy that the whole search would, and its share of the budget. Models of several problems
  /// get a seed each, so that they do not all open with the same configs.
  chosen_strategy choose(const problem_state& work, const search_space& space) const {
    const search_options& wanted = options().search;
    const shard_spec shard = options().shard;
    search_request request{.strategy = wanted.strategy,
                           .budget = wanted.budget,
                           .timed = wanted.time_seconds > 0,
                           .own = wanted.own_strategies};
    if (!work.kernel().on_demand()) request.most_swept = most_built_in_variants;
    if (shard.count > 1) request.whole_size = searched_space(work, {}).size();
    const size_task* task = task_for(work);
    const std::size_t turn = task != nullptr ? work.index() : searches_.size();
    std::uint64_t own_seed = wanted.seed;
    if (turn > 0) own_seed = random_bits(wanted.seed, turn);
    // Sweeps of several problems share one order, and so their variants. Those of a table's sizes do not.
    std::uint64_t sweep_seed = wanted.seed;
    if (task != nullptr) {
      request = task->adapted(request);
      sweep_seed = own_seed;
    }
    chosen_strategy chosen =
        choose_strategy(request, space, sweep_seed, [&] { return context_for(work, space, own_seed); });
    const bool covers_all = !chosen.learns && chosen.budget >= request.whole_size;
    if (shard.count > 1 && !covers_all) chosen.budget = shard.share_of(chosen.budget);
    return chosen;
  }

  /// What is on record counts first, so a finished search stays finished whatever has been learnt since.
  void add(problem_state& work, const std::vector<row>& fallbacks) {
    const search_space& space = spaces_.emplace_back(searched_space(work, options().shard));
    problem_search& search = searches_.emplace_back(work.index(), space, choose(work, space));
    const row& default_config = work.kernel().space().default_config;
    const auto take = [&](const row& values) {
      if (!work.known().contains(values)) return search.add_initial(values);
      search.charge(values);
      search.learn(values, work.known().at(values));
      ++counts_.reused;
    };
    if (options().shard.index == 1) {
      search.set_default(default_config);
      take(default_config);
    }
    // In the order in which they were measured, which shows whether the best was still improving.
    for (const row& each : work.recorded_order()) {
      if (each != default_config && work.known().contains(each) && search.point_of(each) && search.driver().left() > 0)
        take(each);
    }
    add_initial_heuristic(work, search);
    for (const row& each : options().confirm_only ? std::vector<row>{} : fallbacks) {
      const bool is_new = !work.known().contains(each) && each != work.heuristic();
      if (search.point_of(each) && is_new && search.driver().left() > 0) take(each);
    }
    if (const size_task* task = task_for(work)) task->apply_to(search);
    if (!options().confirm_only) add_initial_alternatives(search, work.kernel(), work.known());
  }

  /// It counts whatever the budget. Of several shards, the one that holds it measures it.
  void add_initial_heuristic(problem_state& work, problem_search& search) const {
    work.hold_heuristic_to_floor();
    const std::optional<row>& config = work.heuristic();
    if (!config || work.known().contains(*config) || *config == work.kernel().space().default_config) return;
    if (search.point_of(*config)) {
      search.add_initial(*config);
    } else if (options().shard.count == 1) {
      work.record_pruned(*config);
    }
  }

  outcome keep(const measured_config& each) {
    problem_state& work = state_of(each.problem);
    if (work.record(each.values, each.result)) {
      ++counts_.measured;
      has_run_any_ = has_run_any_ || each.result.state != status::compile_error;
    }
    return work.known().at(each.values);
  }

  std::string best_text(const problem_search& search) const {
    if (search.best().time_ms == 0) return "";
    return fmt::format("{} ({})", time_text(search.best().time_ms),
                       fields_text(state_of(search).kernel().to_fields(search.best_config())));
  }

  void show() {
    if (!shown_->due()) return;
    progress_state now{0, counts_.measured, 0, limit_seconds_, best_text(searches_.front())};
    for (const problem_search& each : searches_) {
      now.done += each.done();
      now.total += each.total();
    }
    const work_account work = evaluator_->account();
    now.compiling = work.compiling;
    now.compiled = work.compiled;
    shown_->show(now);
  }

  std::vector<problem_state*> group_;
  evaluator* evaluator_;
  std::string label_;
  const table_visit* visit_;
  std::list<search_space> spaces_;
  std::list<problem_search> searches_;
  std::optional<pipeline> pipeline_;
  std::optional<progress> shown_;
  double limit_seconds_ = 0;
  search_counts counts_;
  bool has_run_any_ = false;
};

}  // namespace warptune::detail
