// The functions of results.hpp.
#pragma once

#include <set>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include <warptune/detail/report/drift.hpp>
#include <warptune/detail/report/results.hpp>

namespace warptune::detail {

std::string name_of(const benchmark& result) {
  std::string name = result.where.kernel.text();
  for (const field& each : result.where.problem) name += "/" + each.name + "=" + scalar_text(each.value);
  return result.subject.empty() ? name : name + "/" + result.subject;
}

std::string place_of(const context& where) {
  std::string place = where.device.name;
  if (!where.how.cache.empty()) place += ", " + where.how.mode();
  return where.source == origin::simulated ? place + ", simulated" : place;
}

context without_flush(context where) {
  where.how.flush.clear();
  return where;
}

std::string series_key(const benchmark& result) { return name_of(result) + '\n' + place_of(result.where); }

std::string problem_identity(const context& where) {
  return where.kernel.identity() + '\n' + fields_key(where.problem) + '\n' + place_of(where);
}

std::vector<std::vector<const benchmark*>> histories_of(const std::vector<benchmark>& results) {
  std::vector<std::vector<const benchmark*>> all;
  std::unordered_map<std::string, std::size_t> places;
  for (const benchmark& each : results) {
    const auto [found, added] = places.try_emplace(series_key(each), all.size());
    if (added) all.emplace_back();
    all[found->second].push_back(&each);
  }
  return all;
}

benchmark as_result(const measurement& taken, std::string subject) {
  benchmark made;
  made.where = taken.where;
  made.subject = std::move(subject);
  made.config = taken.config;
  made.result = taken.result;
  return made;
}

/// Of a run that nothing confirmed: its fastest config, against its median one.
inline std::optional<benchmark> best_of(const run_results& run) {
  const measurement* best = nullptr;
  std::vector<double> times;
  for (const measurement* each : run) {
    if (each->result.timed()) times.push_back(each->result.time_ms());
    if (each->result.state == status::ok && (best == nullptr || each->result.time_ms() < best->result.time_ms()))
      best = each;
  }
  if (best == nullptr) return std::nullopt;
  benchmark made = as_result(*best, "best");
  if (times.size() > 2)
    std::tie(made.baseline, made.speedup.value) =
        std::pair("the median config", median(times) / best->result.time_ms());
  return made;
}

inline benchmark winner_of(const decision& chosen, const run_results* run) {
  const contender& winner = chosen.contenders.front();
  benchmark made = as_result({chosen.where, winner.config, {}, {}}, "tuned");
  for (const measurement* each : run != nullptr ? *run : run_results{}) {
    if (fields_key(each->config) == fields_key(winner.config)) made.result.uses = each->result.uses;
  }
  made.result.measured_ms = time_if_positive(winner.time_ms);
  if (!chosen.baselines.empty() && winner.time_ms > 0)
    std::tie(made.baseline, made.speedup) = std::tie(chosen.baselines.front().name, winner.speedup);
  return made;
}

/// What tuning found, as results in order of time, for the problems that were never benchmarked.
inline std::vector<benchmark> tuning_results(const record_set& records, const std::vector<run_results>& runs) {
  std::unordered_set<std::string> benchmarked;
  for (const benchmark& each :
       records.decisions.empty() && runs.empty() ? std::span<const benchmark>{} : records.benchmarks)
    benchmarked.insert(problem_identity(each.where));
  std::unordered_map<std::string, const run_results*> by_key;
  for (const run_results& each : runs) by_key[each.front()->where.key()] = &each;
  std::vector<benchmark> all;
  std::unordered_set<std::string> decided;
  for (const decision& each : records.decisions) {
    const std::string key = *decided.insert(each.where.key()).first;
    all.push_back(winner_of(each, by_key.contains(key) ? by_key[key] : nullptr));
  }
  for (const run_results& each : runs) {
    if (decided.contains(each.front()->where.key())) continue;
    if (std::optional<benchmark> best = best_of(each)) all.push_back(std::move(*best));
  }
  std::erase_if(all, [&](const benchmark& each) { return benchmarked.contains(problem_identity(each.where)); });
  std::unordered_map<std::string, const schema_problem*> declared;
  for (const kernel_schema& schema : records.schemas) {
    for (const schema_problem& each : schema.problems)
      declared[schema.kernel.text() + '\n' + fields_key(each.sizes)] = &each;
  }
  for (benchmark& each : all) {
    each.run = each.where.at;
    const auto found = declared.find(each.where.kernel.text() + '\n' + fields_key(each.where.problem));
    if (found != declared.end()) each.work = {0, found->second->bytes, found->second->flops, found->second->weight};
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const benchmark& a, const benchmark& b) { return a.where.at < b.where.at; });
  return all;
}

/// A profiler gives a function its namespace. Only a tuner's `profile` says which member it has launched.
inline std::string profiled_name(const kernel_id& kernel) {
  return unqualified(kernel.name()) + fields_key(kernel.keys());
}

/// A profile that names its config is of the results that have this key too.
inline std::string config_key(const benchmark& each) {
  return fmt::format("{}\n{}\n{}\n{}\n{}", profiled_name(each.where.kernel), each.where.device.name,
                     each.where.code_hash, fields_key(each.config), fields_key(each.where.problem));
}

/// One that names none has to have the result's block and registers, and its grid or, if that is not known, its sizes.
inline std::string launch_key(const benchmark& each, bool by_grid) {
  return fmt::format("{} {} {} {}\n{}", each.where.device.arch, each.result.uses.block, each.result.uses.registers,
                     profiled_name(each.where.kernel),
                     by_grid ? std::to_string(each.grid) : fields_key(each.where.problem));
}

void attach_profiles(std::vector<benchmark>& results) {
  std::unordered_map<std::string, const benchmark*> profiles;
  const auto offer = [](const benchmark*& chosen, const benchmark* next) {
    if (chosen == nullptr || next->run != chosen->run ||
        next->result.measured_ms.value_or(0) > chosen->result.measured_ms.value_or(0))
      chosen = next;
  };
  for (const benchmark& each : results) {
    if (each.where.how.cache != profiled_mode) continue;
    if (!each.config.empty()) {
      offer(profiles[config_key(each)], &each);
    } else if (each.result.uses.registers > 0) {
      for (const bool by_grid : {false, true}) offer(profiles[launch_key(each, by_grid)], &each);
    }
  }
  for (benchmark& each : results) {
    if (profiles.empty() || each.where.how.cache == profiled_mode) continue;
    std::set<const benchmark*> matching;  // in order of time
    for (const std::string& key : {config_key(each), launch_key(each, each.grid > 0)}) {
      if (const auto found = profiles.find(key); found != profiles.end()) matching.insert(found->second);
    }
    const benchmark* chosen = nullptr;
    for (const benchmark* profile : matching) offer(chosen, profile);
    if (chosen == nullptr) continue;
    each.achieved = chosen->achieved;
    if (each.result.uses.registers == 0)
      std::tie(each.result.uses, each.limiter, each.grid) =
          std::tie(chosen->result.uses, chosen->limiter, chosen->grid);
  }
}

std::vector<benchmark> take_results(record_set& records, const std::vector<run_results>& runs) {
  std::vector<benchmark> tuned = tuning_results(records, runs);
  std::vector<benchmark> all = std::exchange(records.benchmarks, {});
  std::move(tuned.begin(), tuned.end(), std::back_inserter(all));
  attach_profiles(all);
  return all;
}

std::vector<benchmark> latest_of(const std::vector<benchmark>& results) {
  std::unordered_map<std::string, const benchmark*> newest;
  const auto family = [](const benchmark& each) { return each.where.kernel.text() + '\n' + place_of(each.where); };
  for (const benchmark& each : results) {
    if (!each.commit.empty()) newest[family(each)] = &each;
  }
  std::vector<benchmark> latest;
  std::unordered_map<std::string, std::size_t> cold_places;
  for (const std::vector<const benchmark*>& history : histories_of(results)) {
    const benchmark& last = *history.back();
    if (!last.commit.empty() && last.commit != newest[family(last)]->commit) continue;
    std::size_t place = latest.size();
    if (last.where.how.cache == "cold")
      place = cold_places.try_emplace(name_of(last) + '\n' + place_of(without_flush(last.where)), place).first->second;
    if (place == latest.size()) latest.push_back(last);
    if (last.where.at > latest[place].where.at) latest[place] = last;
    if (last.where.at == latest[place].where.at)
      latest[place].run_noise = run_noise_of(calm_times(recent<const benchmark*>(history)));
  }
  return latest;
}

std::vector<benchmark> current_results(record_set records) {
  return latest_of(take_results(records, runs_of(records, {})));
}

}  // namespace warptune::detail
