// Compares all kernels and devices of two sides.
#pragma once

#include <warptune/detail/diff/device_changes.hpp>
#include <warptune/detail/diff/freshness_changes.hpp>
#include <warptune/detail/diff/read_members.hpp>
#include <warptune/detail/occupancy/targets.hpp>
#include <warptune/detail/support/name_choice.hpp>

namespace warptune::detail {

/// Each narrows the diff, unless it is empty.
struct diff_filter {
  std::string kernel = {};
  std::string device = {};  // a part of a tuned device's name, an architecture, or an untuned card's name
  fields keys = {};
};

struct table_diff {
  std::vector<config_change> changes = {};
  std::vector<freshness_change> freshness = {};
  std::vector<std::string> notes = {};  // what the comparison could not see

  bool empty() const { return changes.empty() && freshness.empty(); }
};

/// It is related to no tuned device, and so gets the default config or the heuristic's.
inline const device_info unrelated_device = {.name = "any other device", .arch = 0, .driver = "", .unit = ""};

class table_differ {
 public:
  table_differ(const std::vector<kernel_version>& before, const std::vector<kernel_version>& after, diff_filter filter)
      : filter_(std::move(filter)) {
    for (const kernel_version& each : before) add_side(&kernel_sides::before, each);
    for (const kernel_version& each : after) add_side(&kernel_sides::after, each);
  }

  table_diff run() && {
    if (!filter_.kernel.empty()) keep_asked_kernel();
    if (!filter_.keys.empty()) keep_asked_members();
    if (!filter_.device.empty()) asked_ = asked_devices();
    for (const auto& [name, each] : kernels_) {
      if (each.before == nullptr) {
        compare(each, {"new_kernel", "the kernel is new"});
      } else if (each.after == nullptr) {
        compare(each, {"retired_kernel", "the table no longer has the kernel"});
      } else if (each.before->table.schema.sizes != each.after->table.schema.sizes) {
        const change_reason reason = {"sizes_changed", "the kernel has other sizes, so no range is on both sides"};
        compare({.before = each.before}, reason);
        compare({.after = each.after}, reason);
      } else {
        compare(each, {});
      }
    }
    return std::move(made_);
  }

 private:
  struct kernel_sides {
    const kernel_version* before = nullptr;
    const kernel_version* after = nullptr;

    const kernel_schema& schema() const { return (after != nullptr ? after : before)->table.schema; }
  };

  void add_side(const kernel_version* kernel_sides::* side, const kernel_version& version) {
    const kernel_id name = as_in_header(version.table.schema.kernel);
    if (kernels_[name].*side != nullptr) refuse("two kernels would both be called {} in the header", name);
    kernels_[name].*side = &version;
  }

  static void add_device(std::vector<device_info>& all, const device_info& device) {
    const auto is_it = [&](const device_info& each) { return is_named_alike(each, device); };
    if (std::ranges::none_of(all, is_it)) all.push_back(device);
  }

  static void add_tuned(std::vector<device_info>& all, const kernel_sides& kernel) {
    for (const kernel_version* side : {kernel.before, kernel.after}) {
      if (side == nullptr) continue;
      for (const device_table& each : side->table.devices) add_device(all, each.device);
    }
    std::ranges::sort(all, {}, [](const device_info& each) { return std::tie(each.arch, each.name); });
  }

  static device_info card_of(const std::string& name, int arch) {
    return {.name = name, .arch = arch, .driver = "", .unit = ""};
  }

  void keep_asked_kernel() {
    named_choices names;
    for (const auto& [name, each] : kernels_) names.emplace(name.name(), each.schema().kernel.name());
    // A header knows a kernel only by its identifier.
    std::string asked = identifier(filter_.kernel);
    if (!names.contains(asked)) asked = only_match(names, filter_.kernel, "kernel");
    std::erase_if(kernels_, [&](const auto& each) { return each.first.name() != asked; });
  }

  void keep_asked_members() {
    const fields asked = as_in_header(kernel_id("", filter_.keys)).keys();
    std::vector<kernel_id> all;
    all.reserve(kernels_.size());
    for (const auto& [name, each] : kernels_) all.push_back(name);
    check_keys(asked, all);
    std::erase_if(kernels_, [&](const auto& each) { return !each.first.has_keys(asked); });
  }

  std::vector<device_info> asked_devices() const {
    std::vector<device_info> tuned;
    for (const auto& [name, each] : kernels_) add_tuned(tuned, each);
    const std::optional<named_architecture> numbered = numbered_architecture(filter_.device);
    named_choices choices;
    for (const device_info& each : tuned) choices.emplace(device_text(each), each.name);
    const std::vector<std::string> named = best_matches(choices, filter_.device);
    const bool is_architecture = numbered && best_fit(choices, filter_.device) != name_fit::exact;
    std::vector<device_info> asked;
    std::ranges::copy_if(tuned, std::back_inserter(asked), [&](const device_info& each) {
      return is_architecture ? each.arch == numbered->limits.number : std::ranges::count(named, device_text(each)) > 0;
    });
    if (!asked.empty()) return asked;
    if (numbered) return {card_of("", numbered->limits.number)};
    const device_info untuned = card_of(filter_.device, find_card(filter_.device).value_or(card{}).arch);
    if (target_of(untuned.arch, untuned.name).maker != vendor::unknown) return {untuned};
    std::vector<std::string> names;
    std::ranges::transform(tuned, std::back_inserter(names), device_text);
    refuse("--device '{}' is no architecture, known card or tuned device; the two sides have {}",
           printable(filter_.device), names.empty() ? "no device" : printable(joined(names, ", ")));
  }

  void compare(const kernel_sides& kernel, const change_reason& one_sided) {
    const std::size_t earlier_changes = made_.changes.size();
    std::vector<device_info> devices = asked_;
    if (asked_.empty()) add_tuned(devices, kernel);
    std::set<int> changed_families;
    for (const device_info& each : devices) {
      if (compare_device(kernel, each, one_sided)) changed_families.insert(target::nvidia(each.arch).family);
    }
    if (asked_.empty()) {
      // Untuned architectures follow the tuned devices of their family. They are listed only when they alone change.
      std::vector<device_info> relatives;
      for (const device_info& each : devices) {
        if (changed_families.contains(target::nvidia(each.arch).family)) continue;
        for (const architecture& relative : family_of(each.arch)) add_device(relatives, card_of("", relative.number));
      }
      for (const device_info& each : relatives) {
        const auto is_it = [&](const device_info& tuned) { return is_named_alike(tuned, each); };
        if (std::ranges::none_of(devices, is_it)) compare_device(kernel, each, one_sided);
      }
      compare_device(kernel, unrelated_device, one_sided);
    }
    if (kernel.before != nullptr && kernel.after != nullptr) {
      compare_fallbacks(kernel);
      compare_heuristics(kernel);
    }
    if (made_.changes.size() > earlier_changes) note_unevaluated(kernel.schema());
  }

  /// Returns whether a config changed.
  bool compare_device(const kernel_sides& kernel, const device_info& device, const change_reason& one_sided) {
    const device_sides sides(kernel.before, kernel.after, device);
    device_diff found = device_differ(sides, one_sided).run();
    const kernel_id& name = kernel.schema().kernel;
    const std::string place = name.text() + " on " + device_text(device);
    if (found.is_at_tuned_sizes_only)
      made_.notes.push_back(place + " has too many ranges, so only its tuned sizes were compared");
    if (found.undecided_ranges > 0) {
      made_.notes.push_back(fmt::format("{} may also change in {}, in which no size was found", place,
                                        counted(static_cast<std::int64_t>(found.undecided_ranges), "thin range")));
    }
    for (config_change& each : found.changes) made_.changes.emplace_back(std::move(each)).kernel = name;
    if (kernel.before != nullptr && kernel.after != nullptr) {
      for (freshness_change& each : freshness_changes(kernel.before->table, kernel.after->table, device))
        made_.freshness.emplace_back(std::move(each)).kernel = name;
    }
    return !found.changes.empty();
  }

  using config_list = std::map<std::string, fields>;  // by their keys

  static config_list only_in(config_list own, const config_list& other) {
    std::erase_if(own, [&](const auto& each) { return other.contains(each.first); });
    return own;
  }

  /// Only the source can say at which sizes such a config serves, so its change has no ranges.
  config_change& add_rangeless(const kernel_sides& kernel, change_reason reason) {
    return made_.changes.emplace_back(
        config_change{.kernel = kernel.schema().kernel, .device = unrelated_device, .reason = std::move(reason)});
  }

  void compare_fallbacks(const kernel_sides& kernel) {
    const auto fallbacks_of = [](const kernel_table& table) {
      config_list all;
      for (const std::size_t each : table.fallbacks)
        all.emplace(fields_key(table.configs[each].values), table.configs[each].values);
      return all;
    };
    const config_list before = fallbacks_of(kernel.before->table);
    const config_list after = fallbacks_of(kernel.after->table);
    for (const auto& [key, values] : only_in(before, after))
      add_rangeless(kernel, {"fallback_changed", "the table no longer has this fallback"}).before =
          given_config{values};
    for (const auto& [key, values] : only_in(after, before))
      add_rangeless(kernel, {"fallback_changed", "the fallback is new"}).after = given_config{values};
  }

  void compare_heuristics(const kernel_sides& kernel) {
    if (!has_heuristic(kernel.before->table) || !has_heuristic(kernel.after->table)) return;
    const auto configs_of = [](const kernel_table& table) {
      config_list all;
      for (const table_config& each : table.configs) {
        if (each.is_heuristics) all.emplace(fields_key(each.values), each.values);
      }
      return all;
    };
    const config_list before = configs_of(kernel.before->table);
    const config_list after = configs_of(kernel.after->table);
    for (const auto& [key, values] : only_in(before, after)) {
      change_reason reason = {"heuristic_changed", "the header no longer takes this config from the heuristic"};
      if (kernel.after->faults.contains(key))
        reason = {"fault", "the config was found at fault, so the table serves on every device instead"};
      add_rangeless(kernel, std::move(reason)).before = given_config{values};
    }
    for (const auto& [key, values] : only_in(after, before)) {
      add_rangeless(kernel, {"heuristic_changed", "the header now takes this config from the heuristic"}).after =
          given_config{values};
    }
    add_note(kernel.schema(), "the heuristic needs the source, so only its name and its known configs were compared");
  }

  void note_unevaluated(const kernel_schema& schema) {
    if (calls_valid(schema)) add_note(schema, "valid() needs the source, so every config was taken as valid");
  }

  /// A family's members share it.
  void add_note(const kernel_schema& schema, std::string_view text) {
    const std::string note = fmt::format("{}: {}", schema.kernel.name(), text);
    if (std::ranges::count(made_.notes, note) == 0) made_.notes.push_back(note);
  }

  diff_filter filter_;
  std::map<kernel_id, kernel_sides> kernels_;
  std::vector<device_info> asked_;
  table_diff made_;
};

}  // namespace warptune::detail
