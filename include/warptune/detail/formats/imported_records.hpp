// Makes records of what a reader has found: with the names that the file lacks, without repeats, and with schemas.
#pragma once

#include <deque>
#include <memory_resource>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include <warptune/detail/formats/foreign.hpp>
#include <warptune/detail/formats/import.hpp>
#include <warptune/detail/formats/optional_parameters.hpp>
#include <warptune/detail/occupancy/device_target.hpp>
#include <warptune/detail/occupancy/targets.hpp>

namespace warptune::detail {

/// Names that are missing come from the file's: KERNEL__DEVICE.csv, or else its whole stem for both.
template <class Record>
void complete(std::vector<Record>& all, const std::string& file, const import_options& options, reader_notes& notes) {
  const std::string stem = options.stem.empty() || contains(stem_of(file), "__") ? stem_of(file) : options.stem;
  const std::size_t gap = stem.find("__");
  const auto choose = [](std::string& own, const std::string& given, const std::string& fallback) {
    own = std::string(trimmed(given.empty() ? own : given));
    if (own.empty()) own = fallback;
  };
  std::map<std::string, int> archs;
  std::set<std::string> unknown;
  for (Record& each : all) {
    context& where = each.where;
    std::string kernel = where.kernel.name();
    choose(kernel, options.kernel, stem.substr(0, gap));
    if (kernel != where.kernel.name()) where.kernel = kernel_id(kernel, where.kernel.keys());
    choose(where.device.name, options.device, gap == std::string::npos ? stem : stem.substr(gap + 2));
    if (!archs.contains(where.device.name))
      archs[where.device.name] = find_card(where.device.name).value_or(card{}).arch;
    if (options.arch != 0 || where.device.arch == 0)
      where.device.arch = options.arch != 0 ? options.arch : archs[where.device.name];
    const bool is_named = where.device.name != stem;
    if (is_named && !std::is_same_v<Record, benchmark> && where.device.arch == 0) unknown.insert(where.device.name);
    if (!options.problem.empty() && !std::is_same_v<Record, decision>) where.problem = options.problem;
    if (where.source != origin::simulated) where.source = origin::imported;
  }
  for (const std::string& name : unknown) {
    if (target_of(0, name).maker != vendor::unknown) continue;
    notes.warnings.insert(
        fmt::format("the architecture of '{}' is not known, so its results serve no related card; for an NVIDIA card, "
                    "give it with import --arch",
                    printable(name)));
  }
}

/// Imported results name no default config. The fastest stands in, as the fallback for devices that the table lacks.
inline kernel_schema imported_schema(const std::vector<const measurement*>& all) {
  kernel_schema schema = schema_of_configs(all);
  schema.kernel = all.front()->where.kernel;
  const auto time = [](const measurement* each) {
    return each->result.state == status::ok ? each->result.measured_ms.value_or(infinity) : infinity;
  };
  schema.default_config = (*std::min_element(all.begin(), all.end(), [&](const auto* a, const auto* b) {
                            return time(a) < time(b);
                          }))->config;
  for (const field& each : all.front()->where.problem) schema.sizes.push_back(each.name);
  return schema;
}

inline std::string parameter_names(const std::vector<parameter>& parameters) {
  std::string text;
  for (const parameter& each : parameters) text += (text.empty() ? "" : ", ") + each.name;
  return text;
}

/// Keeps the last result of each config.
inline void drop_repeats(std::vector<measurement>& all, reader_notes& notes) {
  std::pmr::monotonic_buffer_resource memory;
  std::pmr::unordered_set<std::uint64_t> seen(all.size(), &memory);
  context run;
  std::uint64_t run_hash = 0;
  const auto repeats = [&](const measurement& each) {
    if (run_hash == 0 || !each.where.repeats(run)) run_hash = std::hash<std::string>{}((run = each.where).key());
    return !seen.insert(run_hash + fields_hash(each.config)).second;
  };
  const auto kept = std::remove_if(all.rbegin(), all.rend(), repeats).base();
  if (kept != all.begin())
    notes.warnings.insert(
        fmt::format("{} repeat a config; the last of each counts", counted(kept - all.begin(), "result")));
  all.erase(all.begin(), kept);
}

inline std::string sorted_names(const fields& config) {
  std::set<std::string> names;
  for (const field& each : config) names.insert(each.name);
  return joined(names, "\n");
}

/// Adds each kernel's schema. The configs of a vLLM table may differ in their parameters, and each set of those gets
/// one.
inline void add_schemas(record_set& records, bool tells_parameters) {
  std::map<std::pair<kernel_id, std::string>, std::vector<const measurement*>> groups;
  for (const measurement& each : records.measurements | std::views::reverse)
    groups[{each.where.kernel, ""}].push_back(&each);
  std::deque<measurement> untimed;
  for (const decision& each : records.decisions) {
    const fields& config = each.contenders.front().config;
    untimed.push_back({.where = each.where, .config = config, .result = {}, .only_on = {}});
    groups[{each.where.kernel, sorted_names(config)}].push_back(&untimed.back());
  }
  std::set<std::string> told;  // a family's members mostly have the same parameters
  for (const auto& [group, own] : groups) {
    records.schemas.push_back(decode_schema(encode(imported_schema(own))));
    if (!tells_parameters) continue;
    const std::string line =
        fmt::format("{} has the parameters {}", group.first.name(), parameter_names(parameters_of(own)));
    if (told.insert(line).second) tell(printable(line) + "\n");
  }
}

/// Benchmarks of one file that share a name are different ones, and only their order tells them apart.
inline void number_namesakes(std::vector<benchmark>& all, reader_notes& notes) {
  std::unordered_map<std::string, int> seen;
  for (benchmark& each : all) {
    const int number = ++seen[each.where.key() + '\n' + each.subject];
    if (number == 1) continue;
    each.subject += fmt::format("{}#{}", each.subject.empty() ? "" : " ", number);
    notes.warnings.insert(fmt::format("benchmarks of {} share a name, so the later ones are numbered",
                                      printable(each.where.kernel.text())));
  }
}

/// One kernel's imports may differ, and its header has one struct and one list of sizes.
inline void join_imported_schemas(std::vector<kernel_schema>& schemas, bool for_header) {
  std::map<kernel_id, std::vector<kernel_schema*>> kernels;
  for (kernel_schema& each : schemas) kernels[each.kernel].push_back(&each);
  for (const auto& [kernel, own] : kernels) {
    // A tuner's own schema describes the kernel, if there is one.
    if (std::ranges::any_of(own, [](const kernel_schema* each) { return !each->code_hash.empty(); })) continue;
    const std::vector<std::string> optional = join_parameters(own);
    if (!for_header) continue;
    if (!optional.empty()) {
      tell(printable(fmt::format("some configs of {} leave out {}; in a header, a flag such as has_{} says which",
                                 kernel.text(), joined(optional, ", "), optional.front())) +
           "\n");
    }
    const std::vector<std::string>& sizes = own.back()->sizes;
    const auto has_other_sizes = [&](const kernel_schema* each) {
      return !std::ranges::is_permutation(each->sizes, sizes);
    };
    if (const auto other = std::ranges::find_if(own, has_other_sizes); other != own.end()) {
      warn(
          printable(fmt::format("a header leaves out the results of {} that have the sizes ({}), since others have "
                                "({}); import them with a --kernel of their own",
                                kernel.text(), joined((*other)->sizes, ", "), joined(sizes, ", "))));
    }
  }
}

}  // namespace warptune::detail
