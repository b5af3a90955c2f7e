// What the failures of a kernel's candidates on one device add up to.
#pragma once

#include <warptune/detail/measure/stray_work.hpp>
#include <warptune/detail/tuning/problem_state.hpp>

namespace warptune::detail {

inline std::string failure_text(const problem_state& work, const row& values, const outcome& result) {
  return fmt::format("{}: {}: {}", fields_text(work.kernel().to_fields(values)), name_of(result.state), result.reason);
}

/// A table has no report for each size, which would name these.
inline void note_failures(const std::deque<problem_state>& problems, std::set<std::string>& notes) {
  std::map<status, std::pair<std::set<row>, std::string>> failures;  // the configs, and an example
  for (const problem_state& work : problems) {
    for (const auto& [values, result] : work.known()) {
      if (result.timed() || result.state == status::pruned) continue;
      auto& [configs, example] = failures[result.state];
      configs.insert(values);
      if (!example.empty()) continue;
      const std::string place = work.has_failed_elsewhere(values) ? "" : " at " + fields_text(work.where().problem);
      example = fmt::format("{}{}: {}", fields_text(work.kernel().to_fields(values)), place, result.reason);
    }
  }
  for (const auto& [state, found] : failures) {
    notes.insert(fmt::format("{}: {} had the status {}, such as {}", problems.front().kernel().name(),
                             counted(std::ssize(found.first), "config"), name_of(state), printable(found.second)));
  }
}

/// Names a config that had the whole device timed, unless the body asked for that. If the default config did, the
/// others were only timed like it.
inline std::optional<std::string> whole_device_note(const problem_state& work, const std::map<row, outcome>& results) {
  const auto suspected = [](const auto& each) { return each.second.timing.whole_device; };
  auto found = results.find(work.kernel().space().default_config);
  if (found == results.end() || !suspected(*found)) found = std::ranges::find_if(results, suspected);
  if (found == results.end() || work.described().own_streams) return std::nullopt;
  const std::string config = printable(fields_text(work.kernel().to_fields(found->first)));
  return whole_device_note(fmt::format("{}: the config {}", work.kernel().name(), config));
}

inline void note_whole_device(const std::deque<problem_state>& problems, std::set<std::string>& notes) {
  for (const problem_state& work : problems) {
    if (const std::optional<std::string> note = whole_device_note(work, work.known())) {
      notes.insert(*note);
      return;
    }
  }
}

/// The default config must not win because none of its challengers could run.
inline void require_challenger(const std::deque<problem_state>& problems) {
  if (std::ranges::any_of(problems, &problem_state::challenged)) return;
  for (const problem_state& work : problems) {
    for (const auto& [values, result] : work.known()) {
      if (values == work.kernel().space().default_config) continue;
      throw error(fmt::format("{}: no config but the default one could run, so there is no winner; for example {}",
                              work.kernel().name(), printable(failure_text(work, values, result))),
                  exit_status::check_failed);
    }
  }
}

/// Whether there are several, all of wrong results in the same places.
inline bool are_alike(const std::multiset<std::string>& differences) {
  return differences.size() > 1 && !differences.begin()->empty() && *differences.begin() == *differences.rbegin();
}

/// With no reference and no baseline, the default config's output is the right answer. So where the challengers are all
/// wrong in the same places, they may be the right ones.
inline void doubt_default_config(const std::deque<problem_state>& problems, const std::vector<validation>& validations,
                                 std::set<std::string>& notes) {
  const problem_state& first = problems.front();
  if (first.described().reference || !first.described().baselines.empty()) return;
  const row& default_config = first.kernel().space().default_config;
  std::multiset<std::string> validated;
  for (const validation& each : validations) {
    if (first.kernel().to_row(each.config) != default_config) validated.insert(each.result.difference);
  }
  const auto screened_alike = [&](const problem_state& work) {
    std::multiset<std::string> screened;
    for (const auto& [values, result] : work.known()) {
      const bool ran = result.timed() || result.state == status::wrong_result;
      if (ran && values != default_config) screened.insert(result.difference);
    }
    return are_alike(screened);
  };
  if (!are_alike(validated) && std::ranges::none_of(problems, screened_alike)) return;
  notes.insert(
      fmt::format("{}: every challenger differs from the default config in the same way, so the default config "
                  "may be the wrong one; add a reference to find out",
                  first.kernel().name()));
}

inline void note_untried_limits(const std::deque<problem_state>& problems, std::set<std::string>& notes) {
  bool limited = false;
  for (const problem_state& work : problems) {
    for (const auto& [values, result] : work.known()) {
      if (!result.timed() || !work.described().shape_for) continue;
      const shape asked = shape_of(work.kernel(), work.described(), values.data());
      if (follows_device(asked) && result.uses.grid < asked.grid.count()) return;
      limited = limited || follows_device(asked);
    }
  }
  if (!limited) return;
  notes.insert(
      fmt::format("no size of {} was large enough for the limit on its grid to apply, so nothing checked that the "
                  "kernel strides over its work; add a larger size",
                  problems.front().kernel().name()));
}

}  // namespace warptune::detail
