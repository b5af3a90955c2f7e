// A look-up's choice in words: why its config serves, and why each other config of the table does not.
#pragma once

#include <warptune/detail/table/heuristic_reasons.hpp>

namespace warptune::detail {

class lookup_reasons {
 public:
  /// `found` is the look-up beside the heuristic's recorded choice.
  lookup_reasons(const kernel_table& table, const device_info& device, const size_row& sizes, const looked_up& found)
      : table_(&table),
        device_(&device),
        sizes_(&sizes),
        found_(&found),
        choice_(recorded_choice(table, device.arch, sizes)) {
    if (has_heuristic(table) && (choice_ == nullptr || usable_choice(table, *choice_, device, {})))
      heuristic_.emplace(table, device, sizes, found);
  }

  /// Null if it is the heuristic's, and that is not on record here.
  const fields* config() const {
    if (found_->level == match_level::heuristic) return choice_;
    return &table_->configs[found_->config].values;
  }

  std::string for_choice() const {
    if (heuristic_ && found_->level == match_level::heuristic) return heuristic_->for_heuristic();
    if (heuristic_) return source_of_choice() + heuristic_->for_departure();
    if (choice_ == nullptr) return source_of_choice();
    return fmt::format("{}; {} gives {}, which cannot run here", source_of_choice(),
                       table_->schema.heuristic.value().function, fields_text(*choice_));
  }

  std::vector<std::pair<fields, std::string>> for_others() const {
    std::vector<std::pair<fields, std::string>> all;
    for (std::size_t other = 0; other < table_->configs.size(); ++other) {
      if (config() != nullptr && other == found_->config) continue;
      if (std::string why = why_not(other); !why.empty())
        all.emplace_back(table_->configs[other].values, std::move(why));
    }
    return all;
  }

  /// The names of the user's functions that the header would have called.
  std::vector<std::string> not_evaluated() const {
    std::vector<std::string> all;
    if (heuristic_ && choice_ == nullptr) all.push_back(table_->schema.heuristic.value().function);
    if (found_->assumed_valid) all.emplace_back("valid");
    if (found_->assumed_shape) all.push_back(table_->schema.shape);
    return all;
  }

 private:
  std::string source_of_choice() const {
    if (table_->pinned) return "it is pinned";
    if (table_->devices.empty() && table_->schema.kernel.is_member())
      return "the default config, since this member is not tuned and has no table to borrow";
    if (found_->from == nullptr && found_->rejected.empty())
      return "the default config, since no tuned device is related to this one";
    if (found_->from == nullptr) return "the default config, since no entry can run here";
    std::string from = device_text(found_->from->device);
    if (table_->lender) from = fmt::format("{} on {}", *table_->lender, from);
    if (found_->entry == nullptr) return "the rule of " + from + " gives it";
    if (found_->entry->is_reserve) return "the reserve of " + from + at(*found_->entry);
    return "the entry of " + from + at(*found_->entry);
  }

  std::string why_not(std::size_t config) const {
    const auto rejected = std::ranges::find(found_->rejected, config, &rejected_config::config);
    if (rejected != found_->rejected.end()) return why_rejected(*rejected);
    if (heuristic_) return heuristic_->for_other(config);
    const table_config& other = table_->configs[config];
    if (!other.is_heuristics) return why_unasked(config);
    if (choice_ != nullptr && fields_key(*choice_) == fields_key(other.values))
      return why_rejected({.config = config, .from = nullptr, .why = rejection::other_architectures});
    return "the heuristic does not give it here";
  }

  std::string at(const table_entry& entry) const {
    if (entry.sizes.empty()) return "";
    return " at " + fields_text(named_sizes(table_->schema.sizes, entry.sizes));
  }

  std::string why_rejected(const rejected_config& rejected) const {
    if (rejected.why == rejection::other_architectures)
      return fmt::format("it compiles only for sm_{}", fmt::join(table_->configs[rejected.config].only_on, ", sm_"));
    if (rejected.why == rejection::not_valid) return "valid() rules it out";
    const config_reaches& reaches = rejected.from != nullptr ? rejected.from->reaches : table_->fallback_reaches;
    const config_reach& reach = reaches.at(rejected.config);
    const bool is_own = rejected.from != nullptr && is_same_device(*device_, rejected.from->device);
    const launch_region* region = region_for(reach.regions, device_->arch, is_own);
    if (region == nullptr && reach.basis == reach_basis::probed)
      return "it is not known to launch at any size on this device";
    if (region == nullptr)
      return "its needs are not known, and this device may have less shared memory than the one that it was tuned on";
    if (reach.basis == reach_basis::probed) return "it is known to launch here only " + nearest_bound(*region);
    return "its needs are not known, and it has launched only " + nearest_bound(*region);
  }

  /// The sides of the nearest box that the sizes lie beyond.
  std::string nearest_bound(const launch_region& region) const {
    std::vector<size_row> nearest;
    for (const size_box& box : region.boxes) {
      size_row& inside = nearest.emplace_back(*sizes_);
      for (std::size_t i = 0; i < inside.size(); ++i) inside[i] = std::clamp(inside[i], box.least[i], box.most[i]);
    }
    const size_row bound = std::ranges::min(
        nearest, {}, [&](const size_row& each) { return size_distance(table_->schema, each, *sizes_); });
    std::vector<std::string> sides;
    for (std::size_t i = 0; i < bound.size(); ++i) {
      const std::string& name = table_->schema.sizes[i];
      if (bound[i] < (*sizes_)[i]) sides.push_back(fmt::format("up to {}={}", name, bound[i]));
      if (bound[i] > (*sizes_)[i]) sides.push_back(fmt::format("from {}={}", name, bound[i]));
    }
    if (sides.empty()) return "in a smaller shape";
    return joined(sides, " and ");
  }

  std::string why_unasked(std::size_t config) const {
    for (const ranked_device& near : devices_near(*table_, *device_)) {
      const auto entry = std::ranges::find(near.tuned->entries, config, &table_entry::config);
      if (entry == near.tuned->entries.end()) continue;
      if (near.tuned != found_->from)
        return "it is of " + device_text(near.tuned->device) + ", which is less like this device";
      if (found_->entry == nullptr) return "the rule gives it other sizes";
      if (entry->is_reserve) return "it is a reserve" + at(*entry);
      return "its entry" + at(*entry) + " is no nearer";
    }
    if (config == 0) return "the default config serves only where no entry does";
    if (std::ranges::count(table_->fallbacks, config) > 0)
      return "a fallback serves only where valid() rejects the default config";
    return "it is of a device that is not related to this one";
  }

  const kernel_table* table_;
  const device_info* device_;
  const size_row* sizes_;
  const looked_up* found_;
  const fields* choice_;                        // of the heuristic; null if it is not on record
  std::optional<heuristic_reasons> heuristic_;  // unless there is none, or its config cannot run
};

}  // namespace warptune::detail
