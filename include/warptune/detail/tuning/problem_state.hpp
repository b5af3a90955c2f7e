// One problem on one device: what is known of its candidates, and the means to learn more.
#pragma once

#include <warptune/detail/kernels/ragged.hpp>
#include <warptune/detail/kernels/variant_source.hpp>
#include <warptune/detail/measure/supervisor.hpp>
#include <warptune/detail/occupancy/advice.hpp>
#include <warptune/detail/records/store.hpp>
#include <warptune/detail/tuning/shard.hpp>
#include <warptune/tune.hpp>

namespace warptune::detail {

struct device_choice {
  std::vector<int> listed;
  bool all = false;

  bool several() const { return all || listed.size() > 1; }
};

struct run_options {
  tune_options run;
  kernel_selection selection;
  device_choice devices;
  shard_spec shard;
  emit_options header;
  double timeout_seconds = 0;
  double least_gain = 0.02;
  double least_occupancy = 0;
  std::size_t jobs = 0;   // 0 takes every core
  std::size_t batch = 0;  // 0 leaves it to the strategy
  bool transfer = true;
  bool retry = false;
  bool remeasure = false;
  bool confirm_only = false;
  bool allow_no_device = false;
  backend_opener backend;  // replaces the kernels' own, for tests of the engine
};

inline cache_mode cache_mode_for(const kernel_entry& entry, const run_options& options) {
  const std::string& asked = options.header.table.cache;
  return (asked.empty() ? entry.schema.cache : asked) == "cold" ? cache_mode::cold : cache_mode::warm;
}

inline backend_opener opener_for(const kernel_entry& entry, const run_options& options, int ordinal) {
  if (options.backend) return options.backend;
  return [open = entry.open_backend, ordinal] { return std::unique_ptr<backend>(open(ordinal)); };
}

/// What all of a kernel's problems on one device share.
struct device_context {
  const kernel_entry* entry;
  const run_options* options;
  record_store* store;
  variant_source* variants;
  const std::vector<record_set>* priors;
  backend_opener open;
  device_info device;
  cache_mode cache;
};

class problem_state {
 public:
  problem_state(const device_context& place, const problem_summary& problem)
      : place_(&place), problem_(&problem), described_(describe(place.entry->kernel, problem.sizes)) {
    where_ = {kernel().name(),
              place.device,
              problem.facts.sizes,
              place.cache == cache_mode::cold ? "cold" : "warm",
              place.entry->schema.code_hash,
              kernel().source().compiler,
              place.device.simulated ? origin::simulated : origin::measured,
              ""};
    where_.streams_checked = place.entry->kind == call_kind::cuda_function;
    where_.inputs = problem.facts.inputs;
    if (place.cache == cache_mode::cold && is_cuda(place.entry->kind)) where_.flush = "read";
    if (place.options->remeasure && !place.options->confirm_only) return;
    const std::string key = where_.key();
    for (const measurement& each : place.store->records().measurements) {
      if (each.where.code_hash != where_.code_hash || each.where.kernel != where_.kernel) continue;
      if (each.where.key() != key || !trusts(each.where) || each.config.size() != kernel().space().parameters.size())
        continue;
      if (const auto values = kernel().to_row(each.config)) learn(*values, each.result);
    }
    if (place.options->retry && !place.options->confirm_only)
      std::erase_if(known_, [](const auto& each) {
        return each.second.state != status::ok && each.second.state != status::abandoned;
      });
  }

  const kernel_view& kernel() const { return place_->entry->kernel; }
  const run_options& options() const { return *place_->options; }
  const context& where() const { return where_; }
  const problem_summary& problem() const { return *problem_; }
  std::unique_ptr<backend> open() const { return place_->open(); }
  const description& described() const { return described_; }
  const kernel_entry& entry() const { return *place_->entry; }
  record_store& store() const { return *place_->store; }
  const std::vector<record_set>& given_priors() const { return *place_->priors; }
  variant_source& variants() const { return *place_->variants; }
  const std::map<row, outcome>& known() const { return known_; }
  std::string title() const { return std::string(trimmed(kernel().name() + " " + fields_text(where_.problem))); }

  /// A record of a host function from before streams were checked may hold any time at all.
  bool trusts(const context& recorded) const { return recorded.streams_checked || !where_.streams_checked; }

  /// A supervisor whose worker starts on first use.
  std::unique_ptr<supervisor> make_supervisor() {
    const row& default_config = kernel().space().default_config;
    const std::string text = fields_text(kernel().to_fields(default_config));
    if (const auto absent = variants().failure(default_config, where_.device.arch)) {
      throw error(fmt::format("{}: the default config ({}) has to serve as the fallback, but has no code: {}", title(),
                              text, absent->reason),
                  exit_status::check_failed);
    }
    if (!problem_->repeats) answers_ = std::make_shared<answer_caches>();
    session_plan plan{place_->open, describe(kernel(), problem_->sizes),
                      std::nullopt, variants().get(default_config),
                      text,         place_->cache,
                      answers_};
    if (!valid_at(plan.tuned, plan.default_config.config.data())) {
      throw error(fmt::format("{}: the default config ({}) has to serve as the fallback, but valid() rules it out",
                              title(), text),
                  exit_status::check_failed);
    }
    if (variants().compiler() != nullptr && constant_names(plan.tuned) != variants().compiler()->how().constants) {
      refuse("{}: when variants are compiled on demand, every problem must set the same constants", title());
    }
    plan.ragged = describe_ragged(kernel(), plan.tuned);
    return std::make_unique<supervisor>(std::move(plan), options().timeout_seconds);
  }

  bool under_floor(const footprint& uses) const {
    return uses.occupancy_percent > 0 && !meets(uses.occupancy_percent, options().least_occupancy);
  }

  /// Notes an outcome for this run alone, and holds it to the floor.
  void learn(const row& values, const outcome& result) {
    known_[values] = !under_floor(result.uses)
                         ? result
                         : failed(status::pruned, fmt::format("its occupancy of {} is under the floor of {}",
                                                              percent_text(result.uses.occupancy_percent),
                                                              percent_text(options().least_occupancy)));
  }

  /// Keeps the configs that are faulty elsewhere from winning here.
  void rule_out(const std::map<std::string, fields>& faulty) {
    for (const auto& [key, config] : faulty) {
      const std::optional<row> values = kernel().to_row(config);
      if (!values || values == kernel().space().default_config) continue;
      const bool fails_here = known_.contains(*values) && known_[*values].time_ms <= 0;
      if (!fails_here)
        known_[*values] = failed(status::pruned, "it is wrong or crashes at another size, or on another device");
    }
  }

  /// Returns whether the outcome was stored. One that the floor prunes is not, since the next run may have none.
  bool record(const row& values, const outcome& result) {
    learn(values, result);
    if (!result.lasting || under_floor(result.uses)) return false;
    store().append(measurement{where_, kernel().to_fields(values), result,
                               kernel().only_on(values, result.uses, where_.device.arch)});
    return true;
  }

 private:
  const device_context* place_;
  const problem_summary* problem_;
  description described_;
  context where_;
  std::map<row, outcome> known_;
  std::shared_ptr<answer_caches> answers_ = std::make_shared<answer_caches>();
};

}  // namespace warptune::detail
