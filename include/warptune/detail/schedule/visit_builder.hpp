// Gathers the tasks of a table's search into visits, each of as many sizes as the device can hold together.
#pragma once

#include <warptune/detail/schedule/table_visit.hpp>

namespace warptune::detail {

class visit_builder {
 public:
  explicit visit_builder(const table_device& device) : device_(&device) {}

  /// How many of a size's initial configs have no result yet. A visit to the size measures those too.
  std::uint64_t initial_measurements(std::size_t size) const {
    const auto is_new = [&](const row& each) { return !device_->known(size).contains(each); };
    return static_cast<std::uint64_t>(std::ranges::count_if(device_->initial_configs(size), is_new));
  }

  /// How many measurements the visit will take, with the tasks that it has so far.
  std::uint64_t planned_measurements() const {
    std::uint64_t count = 0;
    for (const size_task& each : visit_.tasks)
      count += each.configs.size() + each.strategy_budget + initial_measurements(each.size);
    return count;
  }

  /// Runs the visit now, if a task at this size could not join it.
  void make_room_for(std::size_t size) {
    std::vector<size_task> together = visit_.tasks;
    together.push_back({.size = size});
    if (has_task_at(size) || !device_->fit_together(together)) flush();
  }

  void add(size_task task) {
    WARPTUNE_ASSERT(!has_task_at(task.size), "a visit has one task for each of its sizes");
    visit_.tasks.push_back(std::move(task));
  }

  void set_most_variants(std::size_t count) { visit_.most_variants = count; }

  /// Runs the visit, and starts an empty one.
  void flush() {
    if (!visit_.tasks.empty() && !device_->over()) device_->measure(visit_);
    visit_ = {};
  }

 private:
  bool has_task_at(std::size_t size) const { return std::ranges::count(visit_.tasks, size, &size_task::size) > 0; }

  const table_device* device_;
  table_visit visit_;
};

}  // namespace warptune::detail
