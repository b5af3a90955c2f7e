// Runs a strategy on a recorded space. It sees only the times that it has paid for, and a failure costs an evaluation.
#pragma once

#include <warptune/detail/search/driver.hpp>
#include <warptune/detail/support/clock.hpp>
#include <warptune/detail/tuning/priors.hpp>

namespace warptune::detail {

struct replay_result {
  std::vector<double> curve;      // the mean fraction of the optimum after each evaluation
  std::vector<double> fractions;  // each seed's at the end
  double strategy_ms = 0;         // for one evaluation
};

class recorded_space {
 public:
  explicit recorded_space(const run_results& run)
      : parameters_(parameters_of(run)), space_(space_of(run)), locator_(space_, parameters_, std::nullopt) {
    for (const observation& each : locator_.observations(run)) times_.emplace(each.config, each.time_ms);
    for (const auto& [config, time] : times_) best_ms_ = std::min(best_ms_, time.value_or(infinity));
    if (best_ms_ == infinity) refuse("no config of the space has a time");
    for (const measurement* each : run) keep_launches(*each);
    for (const measurement* each : run) note_alternative(each->config);
  }
  recorded_space(const recorded_space&) = delete;
  recorded_space& operator=(const recorded_space&) = delete;

  std::uint64_t size() const { return space_.size(); }
  const search_space& space() const { return space_; }
  std::optional<double> time_ms(point config) const { return times_.at(config); }
  double best_ms() const { return best_ms_; }

  /// The launches of each config that has a time, in their order. Where they were not recorded, the time stands for
  /// all.
  const std::map<point, std::vector<double>>& launches() const { return launches_; }

  const config_locator& locator() const { return locator_; }

  fields fields_of(const row& values) const {
    fields config;
    for (std::size_t d = 0; d < values.size(); ++d)
      config.push_back({parameters_[d].name, parameters_[d].values[space_.position(*space_.point_of(values), d)]});
    if (const std::optional<std::string> alternative = alternative_in(config)) {
      const std::set<std::string>& own = parameters_of_alternatives_.at(*alternative);
      std::erase_if(config, [&](const field& each) { return !own.contains(each.name); });
    }
    return config;
  }

  /// Asks `batch` configs before it tells any of them.
  replay_result replay(const search_request& request, const std::vector<std::vector<observation>>& priors,
                       std::uint64_t first_seed, std::uint64_t seeds, std::size_t batch) const {
    replay_result result{std::vector<double>(std::min(request.budget, size())), {}, 0};
    const stopwatch watch;
    double evaluations = 0;
    for (std::uint64_t seed = first_seed; seed != first_seed + seeds; ++seed) {
      search_driver driver(
          space_, choose_strategy(request, space_, seed, [&] { return search_context{&space_, seed, priors}; }));
      double fraction = 0;
      auto step = result.curve.begin();
      // Once a run has found the optimum, the rest of its curve is known.
      for (auto asked = driver.ask(batch); !asked.empty() && fraction < 1; asked = driver.ask(batch)) {
        for (const point each : asked) {
          driver.tell(each, times_.at(each));
          fraction = std::max(fraction, best_ms_ / times_.at(each).value_or(infinity));
          *step++ += fraction / static_cast<double>(seeds);
          ++evaluations;
        }
      }
      for (; step != result.curve.end(); ++step) *step += fraction / static_cast<double>(seeds);
      result.fractions.push_back(fraction);
    }
    result.strategy_ms = 1e3 * watch.seconds() / std::max(evaluations, 1.0);
    return result;
  }

 private:
  void note_alternative(const fields& config) {
    const std::optional<std::string> alternative = alternative_in(config);
    if (!alternative) return;
    for (const field& each : config) parameters_of_alternatives_[*alternative].insert(each.name);
  }

  /// Fewer samples than five are those of a candidate that lost its race, and do not show its settled time.
  void keep_launches(const measurement& recorded) {
    const outcome& result = recorded.result;
    const std::optional<point> config = locator_.find(recorded.config);
    if (!config || !result.timed() || times_.at(*config) != result.time_ms()) return;
    const bool usable = result.samples_ms.size() >= 5 && std::ranges::min(result.samples_ms) > 0;
    launches_[*config] = usable ? result.samples_ms : std::vector{result.time_ms()};
  }

  /// Whole numbers stand for themselves, and any other values for their places in order.
  search_space space_of(const run_results& run) const {
    search_space::value_lists values;
    for (const parameter& each : parameters_) {
      const bool whole =
          std::all_of(each.values.begin(), each.values.end(), [](const scalar& value) { return value.index() == 0; });
      std::vector<std::int64_t>& own = values.emplace_back();
      for (const scalar& value : each.values)
        own.push_back(whole ? std::get<std::int64_t>(value) : static_cast<std::int64_t>(own.size()));
    }
    const search_space all(values, std::vector<space_rule>{});
    std::vector<std::vector<std::int64_t>> rows;
    for (const observation& each : config_locator(all, parameters_, std::nullopt).observations(run))
      rows.push_back(all.values_of(each.config));
    return {std::move(values), rows};
  }

  std::vector<parameter> parameters_;
  search_space space_;
  config_locator locator_;
  std::unordered_map<point, std::optional<double>> times_;
  std::map<point, std::vector<double>> launches_;
  std::map<std::string, std::set<std::string>> parameters_of_alternatives_;
  double best_ms_ = infinity;
};

}  // namespace warptune::detail
