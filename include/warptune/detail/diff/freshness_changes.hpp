// The rows that kept their config, and became stale, were accepted or were measured again.
#pragma once

#include <warptune/detail/diff/kernel_version.hpp>

namespace warptune::detail {

struct freshness_change {
  kernel_id kernel = {};
  device_info device = {};
  std::string code = {};          // docs/diff.md lists them
  std::vector<fields> rows = {};  // their sizes
};

/// Empty if nothing changed. Times count only to the digits that a header shows.
inline std::string freshness_code(const table_entry& before, const table_entry& after) {
  const freshness state = state_of(after);
  if (state != state_of(before) && state != freshness::current) return std::string(name_of(state));
  if (time_text(before.chosen.time_ms) != time_text(after.chosen.time_ms)) return "measured_again";
  if (state == state_of(before)) return "";
  const bool has_later_run = !before.where.at.empty() && after.where.at > before.where.at;
  return has_later_run ? "measured_again" : "current_again";
}

inline std::vector<freshness_change> freshness_changes(const kernel_table& before, const kernel_table& after,
                                                       const device_info& device) {
  const device_table* old_rows = own_table(before, device);
  const device_table* new_rows = own_table(after, device);
  if (old_rows == nullptr || new_rows == nullptr || before.lender || after.lender) return {};
  std::vector<freshness_change> all;
  for (const table_entry& entry : new_rows->entries) {
    const auto earlier = std::ranges::find_if(old_rows->entries, [&](const table_entry& each) {
      return each.sizes == entry.sizes &&
             is_same_config(before.configs[each.config].values, after.configs[entry.config].values);
    });
    if (entry.is_reserve || earlier == old_rows->entries.end()) continue;
    const std::string code = freshness_code(*earlier, entry);
    if (code.empty()) continue;
    auto same = std::ranges::find(all, code, &freshness_change::code);
    if (same == all.end()) same = all.insert(same, {.device = device, .code = code});
    same->rows.push_back(named_sizes(after.schema.sizes, entry.sizes));
  }
  return all;
}

}  // namespace warptune::detail
