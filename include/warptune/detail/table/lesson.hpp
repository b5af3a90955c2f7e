// One device's records as the timings that a rule is learned from.
#pragma once

#include <bit>

#include <warptune/detail/occupancy/floor.hpp>
#include <warptune/detail/occupancy/targets.hpp>
#include <warptune/detail/rule/timings.hpp>
#include <warptune/detail/support/hash.hpp>
#include <warptune/detail/table/winners.hpp>
#include <warptune/shape.hpp>

namespace warptune::detail {

inline bool is_timed(const outcome& result) { return result.timed() && result.state != status::unstable; }

class lesson {
 public:
  /// `winners` are in the order of their sizes. Only configs that were timed somewhere get a number. One that is under
  /// `least_occupancy` at a size counts as failing there.
  lesson(const std::vector<winner>& winners, const kernel_schema& schema, current_configs& current, double tolerance,
         double least_occupancy = 0)
      : schema_(&schema), current_(&current), least_occupancy_(least_occupancy) {
    const device_info& device = winners.front().where.device;
    given.sms = device.arch != 0 ? find_card(device.name).value_or(card{}).sms : 0;
    for (const winner& each : winners) {
      for (const contender& one : each.contenders) note(one.config, one.shared_bytes, one.only_on);
      for (const measurement* one : each.run) {
        if (is_timed(one->result)) note_blocks(note(one->config, one->result.uses.shared_bytes(), one->only_on), *one);
      }
    }
    for (const winner& each : winners) {
      timed_size& made =
          given.sizes.emplace_back(timed_size{ordered_sizes(schema, each.where.problem), 1, measured(each)});
      if (const fields* choice = heuristic_choice(each.where, schema)) made.incumbent = number_of(*choice);
      if (each.decided) put_confirmed_first(made, each, tolerance);
    }
  }

  timings given;
  std::vector<contender> configs;  // with what each needs of a device, and no time

  std::optional<std::size_t> number_of(const fields& config) const {
    const std::optional<std::size_t> current = current_->find(config);
    return current && *current < numbers_.size() ? numbers_[*current] : std::nullopt;
  }

  std::size_t cells() const {
    std::size_t count = 0;
    for (const timed_size& each : given.sizes) count += each.timings.size();
    return count;
  }

  /// It does not depend on the configs' numbers, which follow the order of the records.
  std::string evidence() const {
    std::vector<std::uint64_t> names;
    names.reserve(configs.size());
    for (const contender& each : configs) names.push_back(hasher().add(fields_key(each.config)).value());
    hasher all;
    for (const timed_size& each : given.sizes) {
      std::uint64_t sum = 0;
      for (const timing& one : each.timings)
        sum += random_bits(names[one.config], std::bit_cast<std::uint64_t>(one.time_ms));
      all.add(fmt::format("{} {}", sum, each.weight));
    }
    return all.text();
  }

 private:
  /// Text counts by its place among the parameter's values.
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
      const bool is_active = &alternative == &struct_of(*schema_, config);
      for (const parameter& each : alternative.parameters)
        made.values.push_back(is_active ? as_number(each, config) : 1);
    }
    return made;
  }

  std::optional<std::size_t> note(const fields& config, std::int64_t shared_bytes, const std::vector<int>& only_on) {
    const std::optional<std::size_t> current = current_->find(config);
    if (!current) return std::nullopt;
    numbers_.resize(std::max(numbers_.size(), *current + 1));
    if (!numbers_[*current]) {
      numbers_[*current] = configs.size();
      given.configs.push_back(as_numbers(configs.emplace_back(contender{(*current_)[*current], 0, {}, 0, {}}).config));
    }
    contender& needs = configs[*numbers_[*current]];
    needs.shared_bytes = std::max(needs.shared_bytes, shared_bytes);
    if (needs.only_on.empty()) needs.only_on = only_on;
    return numbers_[*current];
  }

  void note_blocks(std::optional<std::size_t> number, const measurement& one) {
    const footprint& uses = one.result.uses;
    const architecture* arch = uses.block > 0 ? find_architecture(one.where.device.arch) : nullptr;
    if (number && arch != nullptr)
      given.configs[*number].blocks_per_sm =
          static_cast<int>(std::lround(uses.occupancy_percent / 100 * arch->warps_per_sm() / tiles(uses.block, 32)));
  }

  /// A size's configs were timed at different moments, and their anchors cancel the drift between those.
  std::vector<timing> measured(const winner& at) const {
    std::vector<double> anchors;
    for (const measurement* each : at.run) {
      if (each->result.anchor_ms > 0) anchors.push_back(each->result.anchor_ms);
    }
    const double usual = median(std::move(anchors));
    std::vector<timing> all;
    for (const measurement* each : at.run) {
      const outcome& result = each->result;
      const std::optional<std::size_t> number = number_of(each->config);
      if (!number || result.state == status::unstable) continue;
      const double time_ms =
          under_floor(result.uses.occupancy_percent, least_occupancy_) ? 0 : result.measured_ms.value_or(0);
      all.push_back({*number, time_ms * (result.anchor_ms > 0 ? usual / result.anchor_ms : 1), result.uses.grid});
    }
    std::ranges::stable_sort(all, {}, &timing::config);
    all.erase(std::ranges::unique(all, {}, &timing::config).begin(), all.end());
    return all;
  }

  /// Only a config that was timed beside the confirmed winner can count as being within the tolerance of it.
  void put_confirmed_first(timed_size& size, const winner& at, double tolerance) const {
    const double best = at.contenders.front().time_ms > 0 ? at.contenders.front().time_ms : 1;
    for (timing& each : size.timings)
      each.time_ms = each.time_ms > 0 ? std::max(each.time_ms, best * (1.001 + tolerance)) : 0;
    for (const contender& each : at.contenders) {
      const std::size_t number = *number_of(each.config);
      auto place = std::ranges::lower_bound(size.timings, number, {}, &timing::config);
      if (place == size.timings.end() || place->config != number) place = size.timings.insert(place, {number});
      place->time_ms = std::max(each.time_ms, &each == &at.contenders.front() ? best : best * (1 + 1e-9));
    }
  }

  const kernel_schema* schema_;
  current_configs* current_;
  double least_occupancy_;
  std::vector<std::optional<std::size_t>> numbers_;  // by those of `current_`
};

/// Each problem lends its weight to the nearest timed size. A count of calls is weighed by the time of one,
/// which is taken to grow as the product of the sizes.
inline void weigh(std::vector<timed_size>& timed, const kernel_schema& schema,
                  const std::vector<schema_problem>& problems) {
  if (problems.empty()) return;
  const std::vector<log_row> logs = log_sizes(timed);
  std::vector<double> weights(timed.size());
  for (const schema_problem& each : problems) {
    if (each.weight == 0 || !has_sizes_of(schema, each.sizes)) continue;
    const size_row sizes = ordered_sizes(schema, each.sizes);
    const log_row own = log_sizes(sizes);
    auto near =
        static_cast<std::size_t>(std::ranges::lower_bound(timed, sizes, {}, &timed_size::sizes) - timed.begin());
    if (near == timed.size() || timed[near].sizes != sizes) near = nearest_to(own, logs, 1).front();
    const double octaves =
        std::accumulate(own.begin(), own.end(), 0.0) - std::accumulate(logs[near].begin(), logs[near].end(), 0.0);
    weights[near] += each.weight * (each.counts_calls ? timed[near].best_ms() * std::exp2(octaves) : 1);
  }
  for (std::size_t s = 0; s < timed.size(); ++s) timed[s].weight = rounded(weights[s]);
}

}  // namespace warptune::detail
