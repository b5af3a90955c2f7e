// Chooses the configs that may compete to be a device's constant: fast over all sizes, valid, and able to launch.
#pragma once

#include <warptune/detail/kernels/fallbacks.hpp>
#include <warptune/detail/table/constants.hpp>
#include <warptune/detail/tuning/finalists.hpp>
#include <warptune/detail/tuning/problem_state.hpp>
#include <warptune/detail/tuning/table_bounds.hpp>

namespace warptune::detail {

struct weighted_problem {
  problem_state* work = nullptr;
  double weight = 1;
};

/// Infinite if nothing has a time.
inline double best_time_at(const problem_state& work) {
  double best = infinity;
  for (const auto& [config, result] : work.known()) {
    if (result.timed()) best = std::min(best, result.time_ms());
  }
  return best;
}

/// The configs that fail at none of the problems, the most promising first. A search times few configs at every size.
/// So two orders take turns: one expects a config to do elsewhere as it did where it was timed, and the other to do as
/// the default config.
inline std::vector<row> rank_over_sizes(const std::vector<weighted_problem>& problems) {
  struct score {
    double loss = 0;          // against the best at each size, as a sum of weighted logarithms
    double default_loss = 0;  // at the same sizes
    double weight = 0;
  };
  std::map<row, score> scores;
  std::set<row> failing;
  for (const auto& [work, weight] : problems) {
    const double best = best_time_at(*work);
    const auto usual = work->known().find(work->kernel().space().default_config);
    const double default_ms =
        usual != work->known().end() ? std::max(usual->second.measured_ms.value_or(0), best) : best;
    for (const auto& [config, result] : work->known()) {
      if (!result.timed() || work->is_ruled_out(config)) {
        failing.insert(config);
        continue;
      }
      score& own = scores[config];
      own.loss += weight * std::log(result.time_ms() / best);
      own.default_loss += weight * std::log(default_ms / best);
      own.weight += weight;
    }
  }
  std::vector<row> hopeful;
  for (const auto& [config, own] : scores) {
    if (!failing.contains(config) && own.weight > 0) hopeful.push_back(config);
  }
  std::vector<row> cautious = hopeful;
  std::ranges::stable_sort(hopeful, {}, [&](const row& each) { return scores[each].loss / scores[each].weight; });
  std::ranges::stable_sort(cautious, {},
                           [&](const row& each) { return scores[each].loss - scores[each].default_loss; });
  std::vector<row> ranked;
  std::set<row> taken;
  for (std::size_t i = 0; i < hopeful.size(); ++i) {
    if (taken.insert(cautious[i]).second) ranked.push_back(cautious[i]);
    if (taken.insert(hopeful[i]).second) ranked.push_back(hopeful[i]);
  }
  return ranked;
}

/// It forks, so it is for the main thread.
class constant_vetting {
 public:
  constant_vetting(device_context& on, evaluator& measuring) : on_(&on), bounds_(on, measuring) {}

  /// The first `count` of the `ranked` configs that can serve all sizes and devices. A note tells why the very first
  /// cannot.
  std::vector<row> first_fit(const std::vector<row>& ranked, std::size_t count, std::set<std::string>& notes) {
    std::map<row, std::string> objections = validity_objections(ranked);
    std::vector<row> fit;
    std::size_t bounded = 0;
    for (auto next = ranked.begin(); next != ranked.end() && fit.size() < count && bounded < most_bounded;) {
      std::vector<row> batch;
      for (; next != ranked.end() && batch.size() < count; ++next) {
        if (!objections.contains(*next)) batch.push_back(*next);
      }
      bounded += batch.size();
      objections.merge(launch_objections(batch));
      for (const row& each : batch) {
        if (!objections.contains(each) && fit.size() < count) fit.push_back(each);
      }
    }
    if (!ranked.empty() && objections.contains(ranked.front())) {
      notes.insert(fmt::format("{}: {} looks fastest, but cannot be the constant: {}", kernel().name(),
                               fields_text(kernel().to_fields(ranked.front())), objections.at(ranked.front())));
    }
    return fit;
  }

 private:
  static constexpr std::size_t most_bounded = 48;

  const kernel_view& kernel() const { return on_->entry.kernel; }
  const kernel_schema& schema() const { return on_->entry.schema; }
  const row& default_config() const { return kernel().space().default_config; }

  /// For each config, why valid() keeps it from being the constant, or nothing.
  std::vector<std::string> ask_valid(const std::vector<row>& configs) const {
    const description problem = describe(kernel(), on_->entry.problems.front().sizes);
    std::set<size_row> probes = probe_sizes(schema(), problem);
    for (const auto* list : {&schema().problems, &on_->entry.wanted}) {
      for (const schema_problem& each : *list) probes.insert(ordered_sizes(schema(), each.sizes));
    }
    const auto usual = kernel().config_bytes(default_config().data());
    std::erase_if(probes, [&](const size_row& each) { return !problem.valid(usual.data(), each.data()); });
    std::vector<std::string> answers;
    for (const row& config : configs) {
      const auto bytes = kernel().config_bytes(config.data());
      const auto is_rejected = [&](const size_row& each) { return !problem.valid(bytes.data(), each.data()); };
      const auto rejected = std::ranges::find_if(probes, is_rejected);
      std::string& answer = answers.emplace_back();
      if (rejected != probes.end())
        answer = "valid() rejects it at " + fields_text(named_sizes(schema().sizes, *rejected));
    }
    return answers;
  }

  /// It asks in a worker, since valid() meets sizes here that its author may never have thought of.
  std::map<row, std::string> validity_objections(const std::vector<row>& configs) const {
    if (schema().valid_sizes <= 0) return {};
    const worker::reply reply = run_apart([&] { return json{{"answers", ask_valid(configs)}}; }, 60);
    std::map<row, std::string> objections;
    for (std::size_t i = 0; i < configs.size(); ++i) {
      std::string answer = fmt::format("valid() fails at some sizes ({})", reply.reason);
      if (reply.state == status::ok) answer = reply.value["answers"][i].get<std::string>();
      if (!answer.empty() && configs[i] != default_config()) objections.emplace(configs[i], std::move(answer));
    }
    return objections;
  }

  std::map<row, std::string> launch_objections(const std::vector<row>& configs) {
    if (!on_->entry.traits->has_architectures) return {};
    std::set<row> wanted(configs.begin(), configs.end());
    wanted.insert(default_config());
    std::set<std::string> notes_about_rows;  // none of these configs has a row yet
    bounds_.complete(wanted, notes_about_rows);
    launch_index index(on_->store.records(), schema(), on_->entry.for_header().resolve);
    std::map<row, std::string> objections;
    for (const row& each : configs) {
      if (each == default_config()) continue;
      std::string objection =
          launch_objection(index, schema(), on_->where(), kernel().to_fields(each), on_->device.arch);
      if (!objection.empty()) objections.emplace(each, std::move(objection));
    }
    return objections;
  }

  device_context* on_;
  table_bounds bounds_;
};

}  // namespace warptune::detail
