// A kernel's table: what its generated header will say.
#pragma once

#include <functional>
#include <map>
#include <set>

#include <warptune/detail/formats/optional_parameters.hpp>
#include <warptune/detail/occupancy/device_target.hpp>
#include <warptune/detail/records/runs.hpp>
#include <warptune/detail/support/assert.hpp>

namespace warptune::detail {

/// A problem's winner on one device, with the finalists that could stand in for it.
struct winner {
  context where;
  std::vector<contender> contenders;  // the winner first
  baseline_time baseline;
  bool confirmed = true;
  bool decided = false;  // the contenders are those of a confirming run
  run_results run = {};  // all that was measured there
  freshness state = freshness::current;
  bool of_other_data = false;                // than its problem has now
  int generation_rank = 0;                   // 0 for the present code, and then more for older code that holds less
  bool of_best_generation = true;            // it is of the generation that serves its device best
  std::optional<double> target_weight = {};  // as in `decision`
  double heuristic_ms = 0;  // in the confirming run that it lost; infinite if it does not run, and else 0
};

inline contender untimed_contender(fields config, std::vector<int> only_on = {}) {
  return {.config = std::move(config), .speedup = {}, .only_on = std::move(only_on)};
}

/// Of several states that hold for a config, the last one counts.
enum class validation_state : std::uint8_t {
  never_run,
  pending,   // it is newly measured, and may not ship before it has passed
  released,  // a release that had no validation measured it
  waived,    // it is imported, estimated, sharded or pinned
  passed,
};

struct validation_status {
  validation_state state = validation_state::waived;
  std::set<std::string> tables = {};  // as in `validation`
  bool compared = false;              // with a right answer, at some of them
  bool unchecked = false;             // at some there was none
  bool unmapped_pages = false;
  bool at_other_sizes = false;  // than those that the header gives it
};

struct table_entry {
  std::vector<std::int64_t> sizes;
  std::size_t config = 0;
  contender chosen;
  baseline_time baseline;
  double weight = 1;
  std::vector<std::string> marks;  // such as "stale" or "unconfirmed"
  context where = {};
  validation_status validated = {};
  std::vector<contender> runners_up = {};  // at these sizes, the fastest first
  bool is_reserve = false;                 // it serves only where the entry before it at these sizes cannot
  freshness state = freshness::current;
  double lead = 0;  // its confirmed speed-up over the heuristic: 0 if it has none, and infinite if that fails
};

enum class reach_basis : std::uint8_t {
  probed,    // its shape, or a capture of its launches
  launched,  // the sizes at which it has launched
  untold,    // an import or a release without bounds, which says only the architecture
};

/// Where a config may serve.
struct config_reach {
  reach_basis basis;
  std::vector<launch_region> regions;
  bool is_abrupt = false;  // as in `launch_bounds`
};

/// By the configs' places in the table. One that is absent may serve anywhere.
using config_reaches = std::map<std::size_t, config_reach>;

/// The sizes around one of a list's entries, at which it takes the place of the config that it has beaten.
struct listed_departure {
  size_box supported;
  std::size_t entry = 0;
  std::size_t incumbent = 0;  // among the table's configs
};

struct device_table {
  device_info device;
  std::string cache;
  std::vector<table_entry> entries;
  bool estimated = false;
  std::optional<learned_table> learned = {};  // then the first entries are its members, in their order
  bool on_record = false;                     // the records hold that table already
  target kind = {};
  config_reaches reaches = {};
  std::vector<fields> possible_reserves = {};     // whose bounds are not known yet
  std::vector<listed_departure> departures = {};  // from the kernel's heuristic, unless the table is learned
};

inline std::vector<size_row> tuned_sizes(const device_table& device) {
  std::vector<size_row> all;
  if (device.learned) {
    for (const served_size& each : device.learned->tuned) all.push_back(each.sizes);
  } else {
    for (const table_entry& each : device.entries) {
      if (!each.is_reserve) all.push_back(each.sizes);
    }
  }
  return all;
}

struct table_config {
  fields values;
  std::vector<int> only_on;
  std::optional<validation_status> validated = {};  // of a fallback or a pinned config, which have no entry
  std::string fault = {};      // only the default config and a pinned one are in a table despite a fault
  bool is_heuristics = false;  // the kernel's heuristic gives it somewhere
};

/// The config that code for one target is compiled with.
struct target_constant {
  int target = 0;
  std::size_t config = 0;
  device_info tuned_on = {};
  estimate speedup = {};  // over all sizes
  std::string baseline = {};
  bool is_heuristics = false;  // then nothing was tuned
};

struct kernel_table {
  kernel_schema schema;
  std::vector<table_config> configs;  // the default config first, or the pinned one alone
  std::vector<device_table> devices;
  bool pinned = false;
  std::size_t stale_entries = 0;
  std::vector<std::string> gaps = {};       // declared problems that a tuned device has no entry for
  std::vector<std::size_t> fallbacks = {};  // the configs to try, in order, where valid() rejects the first
  std::size_t held_back = 0;                // configs that would be in the table if they were validated
  config_reaches fallback_reaches = {};
  std::vector<target_constant> constants = {};     // in the order of their targets
  std::optional<kernel_id> lender = {};            // the member whose rows these are, if this one is not tuned
  std::vector<std::string> heuristic_faults = {};  // of the heuristic's configs, which the header then never gives
};

/// The place of a config among the table's. One that the table lacks is added first.
inline std::size_t find_or_add(kernel_table& table, table_config config) {
  const std::string key = fields_key(config.values);
  const auto is_same = [&](const table_config& each) { return fields_key(each.values) == key; };
  const auto place = static_cast<std::size_t>(std::ranges::find_if(table.configs, is_same) - table.configs.begin());
  if (place == table.configs.size()) table.configs.push_back(std::move(config));
  return place;
}

/// Whether the header asks the user's heuristic. A pinned config replaces that.
inline bool has_heuristic(const kernel_table& table) { return table.schema.heuristic && !table.pinned; }

/// Up to so many sizes, a table simply lists each one's winner.
inline constexpr std::size_t few_sizes = 12;

struct table_options {
  double tolerance = 0.02;
  std::string cache = {};  // empty takes each device's latest mode
  bool allow_simulated = false;
  std::size_t most_configs = 0;  // 0 takes `few_sizes`, and more only for confirmed winners
  bool reweighs = false;         // the schema's weights replace those that a table on record was learned with
  std::optional<tuning_terms> tuning = {};  // of the run that has just measured, if there is one
  std::vector<learned_table> earlier = {};  // tables to keep if they still hold, beside those on record
  bool proposed = false;  // the table is about to be validated, so it may hold configs that have not passed yet
  std::set<std::string> reopened = {};      // the ids of the faults that this validation will look at again
  freshness unjudged = freshness::unknown;  // as in `freshness_index`

  std::size_t most_learned_configs() const {
    if (most_configs > 0) return most_configs;
    return few_sizes;
  }
};

/// The last of the tables that are of this kernel, device, cache mode and source. One of the same code comes first.
inline const learned_table* latest_table(const std::vector<learned_table>& tables, const context& where) {
  const learned_table* latest = nullptr;
  for (const learned_table& each : tables) {
    const context& own = each.where;
    if (std::tie(own.kernel, own.device.name, own.device.arch, own.how.cache, own.source) !=
        std::tie(where.kernel, where.device.name, where.device.arch, where.how.cache, where.source))
      continue;
    if (latest == nullptr || own.code_hash == where.code_hash || latest->where.code_hash != where.code_hash)
      latest = &each;
  }
  return latest;
}

/// The config that the kernel's heuristic gives at this place. Null if there is none, or it is not known.
inline const fields* heuristic_choice(const context& where, const kernel_schema& schema) {
  if (!schema.heuristic || !has_sizes_of(schema, where.problem)) return nullptr;
  return schema.heuristic->choice_at(where.device.arch, ordered_sizes(schema, where.problem));
}

inline bool calls_valid(const kernel_schema& schema) { return schema.valid_sizes >= 0 && !schema.config_type.empty(); }

inline bool calls_keyed_valid(const kernel_schema& schema) { return calls_valid(schema) && schema.valid_takes_keys; }

/// Whether a header tests the config's shape itself, and not the region's boxes.
inline bool calls_shape(const kernel_schema& schema, const launch_region& region) {
  return region.limits && !schema.shape.empty() && !schema.config_type.empty();
}

/// A recorded config as the current space spells it, or nothing if the space no longer holds it.
using config_resolver = std::function<std::optional<fields>(const fields&)>;

/// The config with all its parameters, if the schema lists its values.
inline std::optional<fields> completed(const kernel_schema& schema, const fields& config) {
  if (!schema.alternatives.empty()) {
    if (!alternative_of(schema, config)) return std::nullopt;
    const kernel_schema& alternative = struct_of(schema, config);
    const std::optional<fields> own = completed(alternative, without_alternative(config));
    if (!own) return std::nullopt;
    return with_alternative(alternative.kernel.name(), *own);
  }
  fields whole;
  std::size_t named = 0;
  for (const parameter& declared : schema.parameters) {
    const scalar& default_value = *find_field(schema.default_config, declared.name);
    std::string key = scalar_key(default_value);
    if (const scalar* given = find_field(config, declared.name)) {
      key = scalar_key(*given);
      ++named;
    }
    const auto found = std::ranges::find(declared.values, key, scalar_key);
    if (found != declared.values.end()) {
      whole.push_back({.name = declared.name, .value = *found});
    } else if (key == scalar_key(default_value)) {
      whole.push_back({.name = declared.name, .value = default_value});
    } else {
      return std::nullopt;
    }
  }
  if (named != config.size()) return std::nullopt;
  return whole;
}

/// Resolves by the schema alone, as far as that goes without the constraints' source.
inline config_resolver resolver_of(const kernel_schema& schema) {
  return [&schema](const fields& config) -> std::optional<fields> {
    std::optional<fields> whole = completed(schema, with_presence_flags(schema, config));
    const auto is_it = [&](const fields& each) { return fields_hash(each) == fields_hash(*whole); };
    if (whole && std::ranges::any_of(schema.excluded, is_it)) whole.reset();
    return whole;
  };
}

}  // namespace warptune::detail
