// Works out from the records where each config of a table may serve, so that no launch of it fails.
#pragma once

#include <numeric>

#include <warptune/detail/table/validated.hpp>
#include <warptune/detail/table/winners.hpp>
#include <warptune/occupancy/architecture.hpp>

namespace warptune::detail {

/// The device, its architecture, and those of its family that have at least as much shared memory.
inline launch_region region_as_large_as(const device_info& device, std::vector<size_box> boxes) {
  launch_region region{.own_device = true, .boxes = std::move(boxes)};
  if (device.arch != 0) region.archs.push_back(device.arch);
  const architecture* own = find_architecture(device.arch);
  for (const architecture& each : family_of(device.arch)) {
    if (own != nullptr && each.number != own->number && each.shared_bytes_per_block() >= own->shared_bytes_per_block())
      region.archs.push_back(each.number);
  }
  std::ranges::sort(region.archs);
  return region;
}

/// What the records say about one config's launches, on one device and with one version of the code.
struct launch_history {
  const launch_bounds* bounds = nullptr;
  std::set<size_row> timed;
  std::set<size_row> validated;
  std::set<size_row> refused;
  bool uses_other_streams = false;
};

class launch_index {
 public:
  launch_index(const record_set& records, const kernel_schema& schema, config_resolver resolve,
               freshness unjudged = freshness::unknown)
      : schema_(&schema), resolve_(std::move(resolve)), freshness_(records, schema, resolve_, unjudged) {
    for (const measurement& each : records.measurements) {
      if (each.result.timed()) note_timed(each.where, each.config, each.result.timing);
    }
    for (const decision& each : records.decisions) {
      for (const contender& one : each.contenders) note_timed(each.where, one.config, one.timing);
    }
    for (const validation& each : records.validations) {
      if (each.where.kernel != schema.kernel || each.sizes != schema.sizes) continue;
      launch_history& history = history_of(each.where, each.config);
      history.validated.insert(each.passed.begin(), each.passed.end());
      history.validated.insert(each.unchecked.begin(), each.unchecked.end());
      for (const size_group& group : each.bounds) history.refused.insert(group.sizes.begin(), group.sizes.end());
    }
    for (const launch_bounds& each : records.bounds) {
      if (each.where.kernel == schema.kernel && each.sizes == schema.sizes)
        history_of(each.where, each.config).bounds = &each;
    }
  }

  const freshness_index& freshness_of_results() const { return freshness_; }

  launch_history& history_of(const context& where, const fields& config) {
    const auto [key, is_new] = keys_.try_emplace(fields_hash(config));
    if (is_new) key->second = fields_hash(resolve_(config).value_or(config));
    return histories_[{key->second, validation_site(where), where.device.arch, where.code_hash}];
  }

  /// Where a config may serve by its recorded bounds. Nothing if it has none that hold. Bounds of code that has changed
  /// hold only if the header calls the present shape function.
  std::optional<config_reach> probed_reach(context where, const fields& config) {
    const launch_history* history = &history_of(where, config);
    where.code_hash = schema_->code_hash;
    if (const launch_history& now = history_of(where, config); now.bounds != nullptr) history = &now;
    if (history->bounds == nullptr) return std::nullopt;
    const launch_region* own = region_for(history->bounds->regions, where.device.arch, true);
    const auto is_inside = [&](const size_row& each) { return any_holds(own->boxes, each); };
    if (own == nullptr || std::ranges::any_of(history->refused, is_inside)) return std::nullopt;
    const bool is_current = freshness_.state_of(history->bounds->where, config) == freshness::current;
    if (!is_current && !calls_shape(*schema_, *own)) return std::nullopt;
    return config_reach{
        .basis = reach_basis::probed, .regions = history->bounds->regions, .is_abrupt = history->bounds->is_abrupt};
  }

  /// Where an entry's config may serve. Nothing if it may serve anywhere.
  std::optional<config_reach> reach_of(const context& where, const fields& config) {
    if (std::optional<config_reach> probed = probed_reach(where, config)) return probed;
    if (where.device.arch == 0 && (is_untold(where) || !schema_->built_from_source)) return std::nullopt;
    if (is_untold(where)) {
      const size_box all_sizes = size_box::everything(schema_->sizes.size());
      return config_reach{.basis = reach_basis::untold, .regions = {region_as_large_as(where.device, {all_sizes})}};
    }
    return config_reach{.basis = reach_basis::launched,
                        .regions = {region_as_large_as(where.device, launched_boxes(where, config))}};
  }

 private:
  static constexpr std::size_t most_validated_boxes = 16;

  static bool is_untold(const context& where) {
    return where.source != origin::estimated && where.how.validation == validation_need::unstated;
  }

  void note_timed(const context& where, const fields& config, const timing_mode& timing) {
    if (where.source == origin::imported || where.kernel != schema_->kernel || !has_sizes_of(*schema_, where.problem))
      return;
    launch_history& history = history_of(where, config);
    history.timed.insert(ordered_sizes(*schema_, where.problem));
    history.uses_other_streams = history.uses_other_streams || timing.whole_device;
  }

  /// Needs grow with the sizes, so a launch vouches for all smaller ones, unless one of those was refused.
  size_box box_below(const size_row& sizes, const std::set<size_row>& refused) const {
    size_box box{.least = sizes, .most = sizes};
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      if (!schema_->is_exact(i)) box.least[i] = std::min<std::int64_t>(sizes[i], 1);
    }
    const bool is_refuted = std::ranges::any_of(refused, [&](const size_row& each) { return box.holds(each); });
    if (is_refuted) box.least = sizes;
    return box;
  }

  /// The sizes that a config's launches vouch for. Those of the present code count too, since a table that is partly
  /// stale has its times from several versions of the code.
  std::vector<size_box> launched_boxes(context where, const fields& config) {
    launch_history all = history_of(where, config);
    where.code_hash = schema_->code_hash;
    launch_history now = history_of(where, config);
    all.timed.merge(now.timed);
    all.validated.merge(now.validated);
    all.refused.merge(now.refused);

    std::vector<size_box> boxes;
    const auto add = [&](const size_row& sizes) {
      const size_box box = box_below(sizes, all.refused);
      if (std::ranges::any_of(boxes, [&](const size_box& each) { return each.holds(box); })) return;
      std::erase_if(boxes, [&](const size_box& each) { return box.holds(each); });
      boxes.push_back(box);
    };
    std::vector<size_row> largest_first(all.validated.begin(), all.validated.end());
    std::ranges::stable_sort(largest_first, std::greater{}, [](const size_row& each) {
      return std::accumulate(each.begin(), each.end(), 1.0,
                             [](double volume, std::int64_t size) { return volume * static_cast<double>(size); });
    });
    for (const size_row& each : largest_first) {
      if (boxes.size() < most_validated_boxes) add(each);
    }
    std::ranges::for_each(all.timed, add);
    std::ranges::sort(boxes);
    return boxes;
  }

  const kernel_schema* schema_;
  config_resolver resolve_;
  freshness_index freshness_;
  std::unordered_map<std::uint64_t, std::uint64_t> keys_;
  // By config, site, architecture and code.
  std::map<std::tuple<std::uint64_t, std::string, int, std::string>, launch_history> histories_;
};

/// Gives each config of a device its reach. A tuner's default config gets none, since all others fall back to it.
inline void add_reaches(const kernel_table& table, device_table& device, launch_index& index) {
  for (const table_entry& each : device.entries) {
    if ((each.config == 0 && !table.schema.code_hash.empty()) || device.reaches.contains(each.config)) continue;
    if (std::optional<config_reach> reach = index.reach_of(each.where, table.configs[each.config].values))
      device.reaches.emplace(each.config, std::move(*reach));
  }
}

/// The same for the fallbacks, whose reaches only decide between several of them.
inline void add_fallback_reaches(kernel_table& table, launch_index& index) {
  if (table.fallbacks.size() < 2) return;
  for (const device_table& device : table.devices) {
    for (const std::size_t each : table.fallbacks) {
      if (std::optional<config_reach> reach =
              index.probed_reach(device.entries.front().where, table.configs[each].values))
        table.fallback_reaches.try_emplace(each, std::move(*reach));
    }
  }
}

}  // namespace warptune::detail
