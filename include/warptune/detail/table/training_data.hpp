// Turns one device's records into the timings that a rule is learned from.
#pragma once

#include <bit>

#include <warptune/detail/occupancy/floor.hpp>
#include <warptune/detail/occupancy/targets.hpp>
#include <warptune/detail/rule/timings.hpp>
#include <warptune/detail/support/hash.hpp>
#include <warptune/detail/table/winners.hpp>
#include <warptune/shape.hpp>

namespace warptune::detail {

/// The learner knows sizes and configs by their numbers. A size's number is its winner's place, and a config gets a
/// number if it was timed at some size.
class training_data {
 public:
  /// `winners` are in the order of their sizes. A config that is under `least_occupancy` at a size fails there.
  training_data(const std::vector<winner>& winners, const kernel_schema& schema, current_configs& current,
                double tolerance, double least_occupancy = 0)
      : schema_(&schema), current_(&current), least_occupancy_(least_occupancy) {
    WARPTUNE_ASSERT(!winners.empty(), "a table is learned for a device that has winners");
    const device_info& device = winners.front().where.device;
    if (device.arch != 0) given.sms = find_card(device.name).value_or(card{}).sms;
    for (const winner& each : winners) number_configs(each);
    for (const winner& each : winners) {
      timed_size made{.sizes = ordered_sizes(schema, each.where.problem), .timings = timings_at(each)};
      if (const fields* choice = heuristic_choice(each.where, schema)) made.incumbent = number_of(*choice);
      if (each.decided) apply_confirmed_times(made, each, tolerance);
      given.sizes.push_back(std::move(made));
    }
  }

  timings given;
  std::vector<contender> configs;  // by their numbers, with what each needs of a device, and no time

  std::optional<std::size_t> number_of(const fields& config) const {
    const std::optional<std::size_t> current = current_->find(config);
    if (!current || *current >= numbers_.size()) return std::nullopt;
    return numbers_[*current];
  }

  /// Infinite if the config fails at that size, or was not tried there.
  double time_at(std::size_t size, std::size_t config) const {
    return given.sizes[size].time_of(config).value_or(infinity);
  }

  /// The same for the heuristic's config.
  double incumbent_time_at(std::size_t size) const {
    const std::optional<std::size_t>& config = given.sizes[size].incumbent;
    if (!config) return infinity;
    return time_at(size, *config);
  }

  std::size_t timing_count() const {
    std::size_t count = 0;
    for (const timed_size& each : given.sizes) count += each.timings.size();
    return count;
  }

  /// A hash of the times and the weights. It does not depend on the configs' numbers, which follow the records' order.
  std::string evidence() const {
    std::vector<std::uint64_t> names;
    names.reserve(configs.size());
    for (const contender& each : configs) names.push_back(hasher().add(fields_key(each.config)).value());
    hasher all;
    for (const timed_size& each : given.sizes) {
      std::uint64_t sum = 0;
      for (const timing& one : each.timings)
        sum += random_bits(names[one.config], std::bit_cast<std::uint64_t>(one.time_ms.value_or(0)));
      all.add(fmt::format("{} {}", sum, each.weight));
    }
    return all.text();
  }

 private:
  /// Text counts as minus its place among the parameter's values, so it is never taken for a tile.
  static double as_number(const parameter& declared, const fields& config) {
    const scalar& value = *find_field(config, declared.name);
    return to_number<double>(scalar_key(value))
        .value_or(static_cast<double>(declared.values.begin() - std::ranges::find(declared.values, value)));
  }

  /// A parameter of another alternative counts as 1, which changes no product of tiles.
  timed_config as_numbers(const fields& config) const {
    timed_config made;
    for (const parameter& each : schema_->parameters) made.values.push_back(as_number(each, config));
    for (const kernel_schema& alternative : schema_->alternatives) {
      if (&alternative != &struct_of(*schema_, config)) {
        made.values.insert(made.values.end(), alternative.parameters.size(), 1.0);
        continue;
      }
      for (const parameter& each : alternative.parameters) made.values.push_back(as_number(each, config));
    }
    return made;
  }

  void number_configs(const winner& at) {
    for (const contender& each : at.contenders) add_config(each.config, each.shared_bytes, each.only_on);
    for (const measurement* each : at.run) {
      if (!has_stable_time(each->result)) continue;
      const std::optional<std::size_t> number =
          add_config(each->config, each->result.uses.shared_bytes(), each->only_on);
      if (number) note_blocks_per_sm(*number, *each);
    }
  }

  /// Gives the config a number if it has none, and notes what it needs. Nothing if it may not enter the table.
  std::optional<std::size_t> add_config(const fields& config, std::int64_t shared_bytes,
                                        const std::vector<int>& only_on) {
    const std::optional<std::size_t> current = current_->find(config);
    if (!current) return std::nullopt;
    numbers_.resize(std::max(numbers_.size(), *current + 1));
    std::optional<std::size_t>& number = numbers_[*current];
    if (!number) {
      number = configs.size();
      configs.push_back(untimed_contender((*current_)[*current]));
      given.configs.push_back(as_numbers(configs.back().config));
    }
    contender& needs = configs[*number];
    needs.shared_bytes = std::max(needs.shared_bytes, shared_bytes);
    if (needs.only_on.empty()) needs.only_on = only_on;
    return number;
  }

  void note_blocks_per_sm(std::size_t number, const measurement& one) {
    const footprint& uses = one.result.uses;
    if (uses.block <= 0) return;
    const architecture* arch = find_architecture(one.where.device.arch);
    if (arch == nullptr) return;
    const double resident_warps = uses.occupancy_percent / 100 * arch->warps_per_sm();
    given.configs[number].blocks_per_sm = static_cast<int>(std::lround(resident_warps / tiles(uses.block, 32)));
  }

  /// The search's times at one size. They were taken at different moments, so each is scaled by its anchor, which
  /// cancels the drift between those.
  std::vector<timing> timings_at(const winner& at) const {
    std::vector<double> anchors;
    for (const measurement* each : at.run) {
      if (each->result.anchor_ms > 0) anchors.push_back(each->result.anchor_ms);
    }
    const double usual_anchor_ms = median(std::move(anchors));
    std::vector<timing> all;
    for (const measurement* each : at.run) {
      const outcome& result = each->result;
      const std::optional<std::size_t> number = number_of(each->config);
      if (!number || result.state == status::unstable) continue;
      timing made{.config = *number, .time_ms = result.measured_ms, .grid = result.uses.grid};
      if (under_floor(result.uses.occupancy_percent, least_occupancy_)) made.time_ms.reset();
      if (made.time_ms && result.anchor_ms > 0) *made.time_ms *= usual_anchor_ms / result.anchor_ms;
      all.push_back(made);
    }
    std::ranges::stable_sort(all, {}, &timing::config);
    all.erase(std::ranges::unique(all, {}, &timing::config).begin(), all.end());
    return all;
  }

  /// Makes the confirmed winner the fastest config at its size. The other finalists get their confirmed times. Any
  /// other config was not timed beside the winner, so its time is raised to beyond the tolerance.
  void apply_confirmed_times(timed_size& size, const winner& at, double tolerance) const {
    double best_ms = at.contenders.front().time_ms;
    if (best_ms <= 0) best_ms = 1;  // some tools' tables name their winners and give no times
    for (timing& each : size.timings) {
      if (each.time_ms) each.time_ms = std::max(*each.time_ms, best_ms * (1.001 + tolerance));
    }
    for (const contender& each : at.contenders) {
      const std::optional<std::size_t> number = number_of(each.config);
      WARPTUNE_ASSERT(number.has_value(), "every finalist has a number");
      auto place = std::ranges::lower_bound(size.timings, *number, {}, &timing::config);
      if (place == size.timings.end() || place->config != *number)
        place = size.timings.insert(place, {.config = *number});
      if (&each == &at.contenders.front()) {
        place->time_ms = best_ms;
      } else {
        place->time_ms = std::max(each.time_ms, best_ms * (1 + 1e-9));
      }
    }
  }

  const kernel_schema* schema_;
  current_configs* current_;
  double least_occupancy_;
  std::vector<std::optional<std::size_t>> numbers_;  // by those of `current_`
};

/// Adds each problem's weight to the nearest of the `timed` sizes, which are in order. A count of calls is multiplied
/// by the time of one call, which is taken to grow as the product of the sizes.
inline void assign_weights(std::vector<timed_size>& timed, const kernel_schema& schema,
                           const std::vector<schema_problem>& problems) {
  if (problems.empty()) return;
  const std::vector<log_row> logs = log_sizes(timed);
  const auto log_volume = [](const log_row& each) { return std::accumulate(each.begin(), each.end(), 0.0); };
  std::vector<double> weights(timed.size());
  for (const schema_problem& each : problems) {
    if (each.weight == 0 || !has_sizes_of(schema, each.sizes)) continue;
    const size_row sizes = ordered_sizes(schema, each.sizes);
    const log_row own = log_sizes(sizes);
    auto near =
        static_cast<std::size_t>(std::ranges::lower_bound(timed, sizes, {}, &timed_size::sizes) - timed.begin());
    if (near == timed.size() || timed[near].sizes != sizes) near = nearest_to(own, logs, 1).front();
    double weight = each.weight;
    if (each.counts_calls) weight *= timed[near].best_ms() * std::exp2(log_volume(own) - log_volume(logs[near]));
    weights[near] += weight;
  }
  for (std::size_t s = 0; s < timed.size(); ++s) timed[s].weight = rounded(weights[s]);
}

}  // namespace warptune::detail
