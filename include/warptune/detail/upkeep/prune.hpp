// Prunes a record file in place. The rules only propose what may go: a record goes if the header is the same without
// it.
#pragma once

#include <warptune/detail/records/writing.hpp>
#include <warptune/detail/upkeep/header_check.hpp>
#include <warptune/detail/upkeep/retention.hpp>
#include <warptune/detail/upkeep/retirement.hpp>

namespace warptune::detail {

/// Drops the spare records of one kernel in ever smaller groups, until only those are left that its header needs.
class kernel_pruner {
 public:
  kernel_pruner(record_list records, const table_options& options) : kept_(std::move(records)), options_(&options) {}

  /// Dropping some records can leave others without a use, so this goes on until nothing changes.
  record_list run() && {
    for (std::size_t before = 0; before != kept_.size();) {
      before = kept_.size();
      if (try_to_drop(spare_records(kept_))) continue;
      drop_groups(by_generation(spare_records(kept_)));
      drop_groups(by_run(spare_records(kept_)));
    }
    return std::move(kept_);
  }

 private:
  /// The oldest first.
  static std::vector<record_list> by_generation(const record_list& records) {
    std::vector<record_list> groups;
    std::map<std::string, std::size_t> places;
    for (const stored_record* each : records) {
      const std::size_t place = places.try_emplace(generation_of(each->where), places.size()).first->second;
      groups.resize(places.size());
      groups[place].push_back(each);
    }
    return groups;
  }

  /// Validations and bounds are in no group, since other options may choose other configs of a run that stays. The
  /// runs of a learned table are one group.
  static std::vector<record_list> by_run(const record_list& records) {
    std::vector<record_list> groups;
    for (record_list& generation : by_generation(records)) {
      std::erase_if(generation, [](const stored_record* each) {
        return each->as(&record_set::measurements) == nullptr && each->as(&record_set::decisions) == nullptr;
      });
      std::map<std::string, record_list> runs;
      for (const stored_record* each : generation) runs[each->where.key()].push_back(each);
      if (runs.size() > few_sizes) {
        groups.push_back(std::move(generation));
      } else {
        for (auto& [key, run] : runs) groups.push_back(std::move(run));
      }
    }
    return groups;
  }

  void drop_groups(std::span<const record_list> groups) {
    record_list all;
    for (const record_list& each : groups) all.insert(all.end(), each.begin(), each.end());
    if (try_to_drop(all) || groups.size() <= 1) return;
    drop_groups(groups.first(groups.size() / 2));
    drop_groups(groups.subspan(groups.size() / 2));
  }

  bool try_to_drop(const record_list& records) {
    const record_selection dropped(records.begin(), records.end());
    record_list fewer = kept_;
    std::erase_if(fewer, [&](const stored_record* each) { return dropped.contains(each); });
    fewer = without_unused_descriptions(std::move(fewer));
    if (fewer.size() == kept_.size()) return true;
    if (!check_) check_.emplace(kept_, *options_);
    if (!check_->passes(fewer)) return false;
    kept_ = std::move(fewer);
    return true;
  }

  record_list kept_;
  const table_options* options_;
  std::optional<header_check> check_;  // against all the records; made before the first one goes
};

struct prune_options {
  std::vector<std::string> devices = {};  // to retire, as the user has typed them
  std::vector<std::string> kernels = {};
  bool with_benchmarks = false;
  bool dry_run = false;
  table_options table = {};
  fields keys = {};  // of the members to retire
};

struct prune_summary {
  retirement retired = {};
  std::size_t dropped = 0;
  std::size_t kept = 0;
  std::size_t retired_benchmarks = 0;  // these two are among the kept
  std::size_t retired_others = 0;
  std::size_t bytes_before = 0;
  std::size_t bytes_after = 0;
};

inline record_list pruned(const record_list& records, const retirement& retired, const table_options& options) {
  std::map<kernel_id, record_list> by_kernel;
  for (const stored_record* each : records) by_kernel[each->where.kernel].push_back(each);
  record_list kept;
  for (const auto& [kernel, own] : by_kernel)
    std::ranges::copy(kernel_pruner(without_retired(own, retired), options).run(), std::back_inserter(kept));
  return kept;
}

/// Other writers wait until the new file is in place, and then add to that one.
inline prune_summary prune_file(const std::string& path, const prune_options& options) {
  if (!file_exists(path)) refuse("there is no record file {}", path);
  std::optional<locked_records> held;
  if (!options.dry_run) held.emplace(path);
  if (held && !held->locked())
    warn(path + " is on a file system without locks, so nothing else may write to it meanwhile");
  const record_file file(held ? read_file(path) : read_between_writes(path), path);

  const record_list records = file.records();
  prune_summary summary{.retired = find_retired(records, options.devices, options.kernels, path)};
  if (!options.keys.empty()) narrow_to_members(summary.retired, records, options.keys);
  summary.retired.with_benchmarks = options.with_benchmarks;
  const record_list kept = pruned(records, summary.retired, options.table);
  const std::string text = file.text_with(kept);
  // The draft has the name of merge's, so each of them clears away what the other has left when it was killed.
  if (held) replace_file(path, text, durability::on_disk, ".merging");

  summary.dropped = file.record_count() - kept.size();
  summary.kept = kept.size();
  summary.bytes_before = file.size_bytes();
  summary.bytes_after = text.size();
  for (const stored_record* each : kept) {
    if (!summary.retired.covers(*each)) continue;
    if (each->as(&record_set::benchmarks) != nullptr) {
      ++summary.retired_benchmarks;
    } else {
      ++summary.retired_others;
    }
  }
  return summary;
}

}  // namespace warptune::detail
