// Adds to a record file the fingerprints of what has run.
#pragma once

#include <warptune/detail/freshness/judge.hpp>
#include <warptune/detail/records/store.hpp>

namespace warptune::detail {

/// The generations of the tuner's own code, each with the configs that may come to ship.
inline std::vector<generation> own_generations(const kernel_list& kernels, const build_info& build,
                                               const record_set& records, const emit_options& options) {
  generation_list list(build, records);
  for (const kernel_entry* entry : kernels) {
    const auto is_own = [&](const context& where) {
      return where.kernel == entry->schema.kernel && where.code_hash == entry->schema.code_hash;
    };
    for (const validation& each : records.validations) {
      if (each.ok() && is_own(each.where)) list.add(*entry, each.where, each.config);
    }
    list.add_regressions(*entry);
    const auto ships_unvalidated = [&](const measurement& each) {
      return each.where.how.validation != validation_need::required && is_own(each.where);
    };
    if (std::ranges::any_of(records.measurements, ships_unvalidated))
      list.add_table(*entry, recorded_table(*entry, records, options));
    for (const decision& each : records.decisions) {
      if (is_own(each.where)) list.add(*entry, each.where, entry->schema.default_config);
    }
  }
  std::vector<generation> all = std::move(list.all());
  std::erase_if(all, [](const generation& each) { return each.where.code_hash != each.entry->schema.code_hash; });
  for (generation& each : all) each.configs.insert(each.entry->kernel.space().default_config);
  return all;
}

/// A tuner that was built without CMake never has fingerprints, and its manual says so.
inline void warn_of_doubts(const generation& results, present_code& present) {
  for (const row& each : results.configs) {
    const std::string doubt = present.of(results, each).doubt;
    if (doubt.empty() || present.build().one("compiler").empty()) continue;
    present.warn_once(
        fmt::format("the machine code of {} is not on record: {}. Before the next edit, run 'emit --update-records' "
                    "where the tuner was built",
                    results.where.kernel, doubt));
  }
}

/// Takes anew the fingerprints of the generations that have just been `measured`. Of any other, such as one that was
/// measured on a machine with no compiler, it adds what is missing.
inline void record_fingerprints(const kernel_list& kernels, present_code& present, record_store& store,
                                const emit_options& options, const std::set<std::string>& measured = {}) {
  const build_info& build = present.build();
  std::vector<generation> open = own_generations(kernels, build, store.records(), options);
  std::vector<fingerprint> kept(open.size());
  for (std::size_t i = 0; i < open.size(); ++i) {
    generation& each = open[i];
    const fingerprint* old = each.measured();
    if (old == nullptr || measured.contains(generation_of(each.where))) {
      each.problems = timed_problems(store.records(), each.entry->schema, each.where);
      if (each.entry->traits->has_architectures && loaded_target(build, each.where.device.arch))
        each.target = target_text(target_for(build, each.where.device.arch));
    } else if (old->target == each.target && old->host == host_kind(*each.entry, build)) {
      kept[i] = *old;
      std::erase_if(each.configs, [&](const row& config) { return each.find(*old, config) != nullptr; });
    } else {
      each.configs.clear();
    }
  }
  present.read(open);
  std::vector<fingerprint> fresh;
  for (std::size_t i = 0; i < open.size(); ++i) {
    fingerprint made = fingerprint_of(open[i], present);
    warn_of_doubts(open[i], present);
    const fingerprint* old = open[i].measured();
    const bool is_same = old != nullptr && old->configs == made.configs && old->target == made.target;
    if (made.configs.empty() || is_same) continue;
    std::ranges::copy(kept[i].configs, std::back_inserter(made.configs));
    fresh.push_back(std::move(made));
  }
  for (const fingerprint& each : fresh) store.append(each);
}

/// An identity covers less than a fingerprint. So results that it shows to be current get one, for the edits to come.
inline void complete_identities(const kernel_list& kernels, std::span<const judgement> verdicts, present_code& present,
                                record_store& store) {
  generation_list current(present.build(), store.records());
  for (const judgement& each : verdicts) {
    const auto entry =
        std::ranges::find(kernels, each.where.kernel, [](const kernel_entry* one) { return one->schema.kernel; });
    for (const config_verdict& verdict : each.verdicts) {
      if (verdict.state == freshness::current && each.where.code_hash != each.under)
        current.add(**entry, each.where, verdict.config);
    }
  }
  std::erase_if(current.all(), [](const generation& each) { return each.measured() != nullptr; });
  present.read(current.all());
  for (const generation& each : current.all()) {
    if (const fingerprint made = fingerprint_of(each, present); !made.configs.empty()) store.append(made);
  }
}

}  // namespace warptune::detail
