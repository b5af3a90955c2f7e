// The config that a generated header's lookup() gives, and why, worked out from the table that it was written from.
#pragma once

#include <warptune/detail/table/nearness.hpp>

namespace warptune::detail {

enum class match_level : std::uint8_t { device, architecture, generation, baseline, none, borrowed, heuristic };

inline constexpr std::array<std::string_view, 7> match_level_names = {
    "device", "architecture", "generation", "baseline", "none", "borrowed", "heuristic"};

enum class rejection : std::uint8_t { other_architectures, not_valid, beyond_bounds, shape_too_large };

struct rejected_config {
  std::size_t config;
  const device_table* from;  // null for the default config and the fallbacks
  rejection why;
};

struct looked_up {
  std::size_t config = 0;  // an index into the table's
  bool exact = false;      // it was tuned on this very device, at these very sizes or for all sizes
  match_level level = match_level::baseline;
  const device_table* from = nullptr;
  const table_entry* entry = nullptr;  // null unless it serves as the nearest one that can
  std::vector<rejected_config> rejected = {};
  bool assumed_valid = false;
  bool assumed_shape = false;
};

/// The user's functions at the sizes of a look-up. Without `valid` every config is valid, and without `shape_of` the
/// recorded boxes decide.
struct source_checks {
  std::function<bool(const fields& config)> valid = {};
  std::function<shape(const fields& config)> shape_of = {};
  bool is_hopeful = false;  // a config is passed over only past a limit at which it fails abruptly
};

class table_lookup {
 public:
  table_lookup(const kernel_table& table, const device_info& device, const size_row& sizes, const source_checks& source)
      : table_(&table), device_(&device), sizes_(&sizes), source_(&source) {}

  looked_up run() && {
    for (const ranked_device& each : devices_near(*table_, *device_)) {
      if (take_ruled(each) || take_nearest(each)) return std::move(found_);
    }
    if (table_->schema.valid_sizes > 0 && !is_valid(0, nullptr)) take_fallback();
    return std::move(found_);
  }

  /// Takes this entry if its config can run, and else nothing.
  looked_up only(const table_entry& entry, const device_table& tuned) && {
    const bool is_own = is_same_device(*device_, tuned.device);
    const int rank = is_own ? 0 : 1;
    if (take(entry.config, {.tuned = &tuned, .rank = rank})) {
      if (!tuned.learned) found_.entry = &entry;
      found_.exact = is_own && (tuned.learned || entry.sizes == *sizes_);
    }
    return std::move(found_);
  }

 private:
  bool take_ruled(const ranked_device& near) {
    const device_table& tuned = *near.tuned;
    if (!tuned.learned || !take(tuned.entries[tuned.learned->member_for(*sizes_)].config, near)) return false;
    found_.exact = near.rank == 0;
    return true;
  }

  bool take_nearest(const ranked_device& near) {
    std::vector<std::pair<std::int64_t, const table_entry*>> entries;
    entries.reserve(near.tuned->entries.size());
    for (const table_entry& each : near.tuned->entries)
      entries.emplace_back(size_distance(table_->schema, each.sizes, *sizes_), &each);
    std::ranges::sort(entries);
    const auto first = std::ranges::find_if(entries, [&](const auto& each) { return take(each.second->config, near); });
    if (first == entries.end()) return false;
    found_.entry = first->second;
    found_.exact = near.rank == 0 && first->second->sizes == *sizes_;
    return true;
  }

  /// Takes the first valid fallback that is known to launch, or else the first valid one.
  void take_fallback() {
    std::vector<std::size_t> valid;
    std::ranges::copy_if(table_->fallbacks, std::back_inserter(valid),
                         [this](std::size_t each) { return is_valid(each, nullptr); });
    const auto fitting = std::ranges::find_if(
        valid, [this](std::size_t each) { return launches(each, table_->fallback_reaches, nullptr, false); });
    if (fitting != valid.end()) {
      found_.config = *fitting;
    } else if (!valid.empty()) {
      found_.config = valid.front();
    } else {
      found_.level = match_level::none;
    }
  }

  /// Makes a config the answer if it can run here. Returns whether it did.
  bool take(std::size_t config, const ranked_device& near) {
    const auto is_same = [&](const rejected_config& each) { return each.config == config && each.from == near.tuned; };
    if (std::ranges::any_of(found_.rejected, is_same)) return false;
    const std::vector<int>& only_on = table_->configs[config].only_on;
    if (!only_on.empty() && std::ranges::count(only_on, device_->arch) == 0)
      return reject(config, near.tuned, rejection::other_architectures);
    if (!is_valid(config, near.tuned) || !launches(config, near.tuned->reaches, near.tuned, near.rank == 0))
      return false;
    found_.config = config;
    found_.from = near.tuned;
    found_.level = static_cast<match_level>(std::min(near.rank, 2));
    if (table_->lender) found_.level = match_level::borrowed;
    return true;
  }

  bool is_valid(std::size_t config, const device_table* from) {
    if (!calls_valid(table_->schema)) return true;
    found_.assumed_valid = !source_->valid;
    if (!source_->valid || source_->valid(table_->configs[config].values)) return true;
    return reject(config, from, rejection::not_valid);
  }

  bool launches(std::size_t config, const config_reaches& reaches, const device_table* from, bool is_own_device) {
    const auto reach = reaches.find(config);
    if (reach == reaches.end()) return true;
    const launch_region* region = region_for(reach->second.regions, device_->arch, is_own_device);
    if (region == nullptr) return reject(config, from, rejection::beyond_bounds);
    if (source_->is_hopeful && (!reach->second.is_abrupt || fits_larger(*region))) return true;
    const bool shape_decides = calls_shape(table_->schema, *region) && hull_of(region->boxes).holds(*sizes_);
    if (shape_decides && source_->shape_of) {
      if (is_within(source_->shape_of(table_->configs[config].values), *region->limits)) return true;
      return reject(config, from, rejection::shape_too_large);
    }
    if (any_holds(region->boxes, *sizes_)) return true;
    if (shape_decides) found_.assumed_shape = true;
    return reject(config, from, rejection::beyond_bounds);
  }

  /// Needs grow with the sizes, so a failure below sizes that fit is not that of a limit.
  bool fits_larger(const launch_region& region) const {
    return std::ranges::any_of(region.boxes, [this](size_box box) {
      for (std::size_t i = 0; i < box.least.size(); ++i) {
        if (!table_->schema.is_exact(i)) box.least[i] = 0;
      }
      return box.holds(*sizes_);
    });
  }

  /// Notes why a config does not serve, and returns false.
  bool reject(std::size_t config, const device_table* from, rejection why) {
    found_.rejected.push_back({.config = config, .from = from, .why = why});
    return false;
  }

  const kernel_table* table_;
  const device_info* device_;
  const size_row* sizes_;
  const source_checks* source_;
  looked_up found_;
};

inline looked_up look_up(const kernel_table& table, const device_info& device, const size_row& sizes,
                         const source_checks& source = {}) {
  return table_lookup(table, device, sizes, source).run();
}

}  // namespace warptune::detail
