// Searches all sizes of a kernel as one table, on one kind of device.
#pragma once

#include <warptune/detail/tuning/finalists.hpp>
#include <warptune/detail/tuning/group_limits.hpp>
#include <warptune/detail/tuning/group_search.hpp>

namespace warptune::detail {

class table_run {
 public:
  table_run(const device_context& on, std::deque<problem_state>& problems, evaluator& measuring,
            std::vector<row> fallbacks, const std::string& label)
      : on_(&on),
        problems_(&problems),
        evaluator_(&measuring),
        fallbacks_(std::move(fallbacks)),
        shown_(fmt::format("{}, a table of {} sizes{}", kernel().name(), grouped(std::ssize(on.entry.wanted)), label),
               options().quiet),
        search_(sizes(), device(), fixed(), most_configs(on.entry.schema, on.options.header.table)) {}
  table_run(const table_run&) = delete;
  table_run& operator=(const table_run&) = delete;

  search_counts counts;
  double choosing_seconds = 0;

  /// Against the clock, the budget keeps doubling, so that there is a whole table whenever the time ends.
  void run(const table_budget& budget, double kernel_end, double run_end) {
    ends_ = {.share = kernel_end, .kernel = kernel_end, .run = run_end};
    limit_seconds_ = kernel_end < HUGE_VAL ? std::max(1e-6, kernel_end - steady_seconds()) : 0;
    counts.reused = search_.measurements();
    if (options().search.transfer) {
      const std::vector<sibling> siblings =
          siblings_of(on_->store.records(), problems_->front().where(), on_->entry.schema);
      search_.learn_from(kernel().id(), siblings, [this](const fields& config) { return kernel().to_row(config); });
    }
    whole_ = budget;
    table_budget part = budget;
    if (kernel_end < HUGE_VAL) part.measurements = std::min<std::uint64_t>(200, whole_.measurements);
    while (!over()) {
      const bool has_spent_all = search_.run(part);
      const bool has_more_sizes = part.sizes() < problems_->size();
      if (!(has_spent_all || has_more_sizes) || part.measurements >= whole_.measurements) break;
      part.measurements = std::min(2 * part.measurements, whole_.measurements);
    }
    if (counts.measured > 0) show(true);
  }

 private:
  const kernel_view& kernel() const { return problems_->front().kernel(); }
  const run_options& options() const { return problems_->front().options(); }
  bool over() const {
    return interrupt_watch::interrupted() || options().confirm_only || (visited_ && steady_seconds() >= ends_.kernel);
  }

  std::vector<timed_size> sizes() const {
    std::vector<timed_size> all;
    for (const problem_state& each : *problems_) all.push_back(weighed_sizes(each.problem()));
    return all;
  }

  std::size_t most_configs(const kernel_schema& schema, const table_options& table) const {
    if (schema.has_constants()) return fixed().size() + 1;
    return table.most_learned_configs();
  }

  std::vector<row> fixed() const {
    std::vector<row> all = fallbacks_;
    all.push_back(kernel().space().default_config);
    return all;
  }

  table_device device() {
    return {.known = [this](std::size_t size) -> const auto& { return (*problems_)[size].known(); },
            .measure = [this](const table_visit& next) { visit(next); },
            .fit_together = [this](const std::vector<size_task>& tasks) { return fit_together(tasks); },
            .over = [this] { return over(); },
            .variant_of = [this](const row& config) { return kernel().variant_of(config); },
            .initial_configs = [this](std::size_t size) { return initial_configs(size); }};
  }

  std::vector<row> initial_configs(std::size_t size) const {
    std::vector<row> all = {kernel().space().default_config};
    if (const std::optional<row>& config = (*problems_)[size].heuristic()) add_unique(all, *config);
    return all;
  }

  /// A visit that only cross-times has few configs at each size, so many devices need many sizes.
  bool fit_together(const std::vector<size_task>& tasks) const {
    group_limits limits = group_limits_of(*on_, *evaluator_);
    if (tasks.front().strategy_budget == 0) limits.problems *= evaluator_->devices();
    double bytes = 0;
    for (const size_task& each : tasks) bytes += (*problems_)[each.size].buffer_bytes();
    return limits.allow(tasks.size(), bytes);
  }

  /// Records the task's configs that the size's space does not hold as pruned.
  void prune(const size_task& task, const problem_search& search) {
    problem_state& work = (*problems_)[task.size];
    for (const row& each : task.configs) {
      if (!search.point_of(each) && each != kernel().space().default_config) work.record_pruned(each);
    }
  }

  void visit(const table_visit& next) {
    std::vector<problem_state*> states;
    states.reserve(next.tasks.size());
    for (const size_task& each : next.tasks) states.push_back(&(*problems_)[each.size]);
    group_search group(std::move(states), *evaluator_, visited_ ? std::vector<row>{} : fallbacks_, "", &next);
    auto search = group.searches().begin();
    for (const size_task& each : next.tasks) prune(each, *search++);
    group.run(ends_);
    visited_ = true;
    counts.measured += group.counts().measured;
    choosing_seconds += group.choosing_seconds();
    if (shown_.due()) show(false);
  }

  void show(bool last) {
    const work_account work = evaluator_->account();
    const std::uint64_t done = search_.measurements();
    shown_.show({done, last ? 0 : counts.measured,
                 whole_.measurements < table_budget::unlimited ? whole_.measurements : 2 * done,
                 last ? 0 : limit_seconds_, "", work.compiling, work.compiled},
                last);
  }

  const device_context* on_;
  std::deque<problem_state>* problems_;
  evaluator* evaluator_;
  std::vector<row> fallbacks_;
  progress shown_;
  table_search search_;
  table_budget whole_;
  deadlines ends_;
  double limit_seconds_ = 0;
  bool visited_ = false;
};

}  // namespace warptune::detail
