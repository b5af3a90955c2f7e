// Takes a device's winners for code that they were not measured with, provided that they still compile and fit.
#pragma once

#include <warptune/detail/freshness/judge.hpp>
#include <warptune/detail/occupancy/forecast.hpp>
#include <warptune/detail/occupancy/targets.hpp>
#include <warptune/detail/records/store.hpp>

namespace warptune::detail {

/// What became of one kernel's outdated winners on one device.
struct acceptance {
  kernel_id kernel;
  device_info device;
  std::vector<fields> configs = {};
  std::string obstacle = {};  // why none of them was accepted; empty if all were
};

/// Why a kernel cannot launch at these sizes as it is compiled now. Empty if it can.
inline std::string launch_obstacle(const generation& results, const row& config, const size_row& sizes,
                                   const kernel_resources& uses) {
  const kernel_entry& entry = *results.entry;
  const architecture* arch = find_architecture(results.where.device.arch);
  if (!entry.has_occupancy() || arch == nullptr) return "";
  const description problem = describe(entry.kernel, sizes);
  if (!valid_at(problem, entry.kernel.config_bytes(config.data()).data())) return "";  // the header asks valid() too
  const shape size = shape_of(entry.kernel, problem, config.data());
  const launch_forecast launch =
      forecast_launch(*arch, find_card(results.where.device.name).value_or(card{}).sms, size, uses);
  std::string reason = launch.refusal;
  if (reason.empty() && launch.resident.blocks_per_sm == 0)
    reason = fmt::format("a block of {} threads with {} registers each and {} bytes of shared memory fits no SM",
                         size.block.count(), uses.registers, uses.shared_bytes + size.shared_bytes);
  if (reason.empty() && uses.launch_bound > 0 && size.block.count() > uses.launch_bound)
    reason =
        fmt::format("its block of {} threads is over its launch bound of {}", size.block.count(), uses.launch_bound);
  return reason.empty() ? "" : fmt::format("cannot launch at {}: {}", sizes_text(problem), reason);
}

class acceptor {
 public:
  /// `is_chosen` says which devices' results to accept.
  acceptor(present_code& present, record_store& store, emit_options options,
           std::function<bool(const device_info&)> is_chosen)
      : present_(&present), store_(&store), options_(std::move(options)), is_chosen_(std::move(is_chosen)) {}

  /// Records the fingerprints. A device's winners of one kernel are accepted all together, or not at all.
  std::vector<acceptance> run(const kernel_list& kernels) && {
    const record_set actual = judged(store_->records(), kernels, *present_, options_);
    const record_set hoped = as_if_accepted(actual);
    options_.table.unjudged = freshness::accepted;
    generation_list open(present_->build(), actual);
    for (const kernel_entry* entry : kernels) {
      const freshness_index index(actual, entry->schema, entry->for_header().resolve);
      for (const device_table& device : recorded_table(*entry, hoped, options_).devices) {
        if (is_chosen_(device.device)) add_outdated(open, *entry, device, index);
      }
    }
    present_->read(open.all());
    for (const generation& each : open.all()) check(each);
    for (const generation& each : open.all()) {
      if (!outcome_of(each).obstacle.empty()) continue;
      fingerprint made = fingerprint_of(each, *present_);
      made.accepted = true;
      store_->append(made);
    }
    return std::move(outcomes_);
  }

 private:
  /// Its tables have back the sizes that are left out while they are stale.
  record_set as_if_accepted(record_set records) const {
    for (judgement& each : records.judgements) {
      for (config_verdict& verdict : each.verdicts) {
        if (is_outdated(verdict.state) && is_chosen_(each.where.device)) verdict.state = freshness::accepted;
      }
    }
    return records;
  }

  void add_outdated(generation_list& open, const kernel_entry& entry, const device_table& device,
                    const freshness_index& actual) {
    for (std::size_t i = 0; i < device.entries.size(); ++i) {
      const table_entry& each = device.entries[i];
      if (each.state == freshness::current || actual.state_of(each.where, each.chosen.config) == freshness::accepted)
        continue;
      open.add(entry, each.where, each.chosen.config);
      std::set<size_row>& sizes = served_[{generation_of(each.where), entry.kernel.to_row(each.chosen.config).value()}];
      sizes.insert(each.sizes);
      if (!device.learned) continue;
      for (const served_size& one : device.learned->tuned) {
        if (one.member == i) sizes.insert(one.sizes);
      }
    }
  }

  acceptance& outcome_of(const generation& results) {
    const auto found = std::ranges::find_if(outcomes_, [&](const acceptance& each) {
      return each.kernel == results.where.kernel && each.device.name == results.where.device.name;
    });
    if (found != outcomes_.end()) return *found;
    return outcomes_.emplace_back(acceptance{results.where.kernel, results.where.device});
  }

  void check(const generation& results) {
    acceptance& outcome = outcome_of(results);
    if (results.entry->traits->builds_in_worker)
      present_->warn_once(
          fmt::format("only a device's own driver can compile {}, so that was not tried", outcome.kernel));
    for (const row& each : results.configs) {
      const fields& config = outcome.configs.emplace_back(results.entry->kernel.to_fields(each));
      if (!outcome.obstacle.empty()) continue;
      if (const std::string reason = obstacle_to(results, each); !reason.empty())
        outcome.obstacle = fields_text(config) + " " + reason;
    }
  }

  std::string obstacle_to(const generation& results, const row& config) {
    const present_config now = present_->of(results, config);
    const int arch = results.where.device.arch;
    if (arch != 0 && !results.entry->kernel.space().builds_for(config.data(), arch)) return "is left out by only_on()";
    if (!now.code.compile_error.empty()) return "does not compile: " + now.code.compile_error;
    if (!now.doubt.empty()) return "cannot be checked here: " + now.doubt;
    for (const size_row& sizes : served_[{generation_of(results.where), config}]) {
      if (std::string reason = launch_obstacle(results, config, sizes, now.code.resources); !reason.empty())
        return reason;
    }
    return "";
  }

  present_code* present_;
  record_store* store_;
  emit_options options_;
  std::function<bool(const device_info&)> is_chosen_;
  std::map<std::pair<std::string, row>, std::set<size_row>> served_;  // by generation and config
  std::vector<acceptance> outcomes_;
};

}  // namespace warptune::detail
