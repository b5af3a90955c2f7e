// Judges the results that a header rests on, by compiling its few configs for each recorded target. It needs no device.
//
// Verdicts decide which results a table takes, so it goes in rounds until the table holds none that are not judged.
#pragma once

#include <warptune/detail/freshness/shipped_results.hpp>
#include <warptune/detail/freshness/verdict.hpp>

namespace warptune::detail {

using kernel_list = std::vector<const kernel_entry*>;

class code_judge {
 public:
  /// It works on a copy of the records, and trusts a recorded verdict only where it can reach none itself.
  code_judge(present_code& present, record_set records, emit_options options)
      : present_(&present), records_(std::move(records)), options_(std::move(options)) {
    recorded_.judgements.swap(records_.judgements);
  }

  std::vector<judgement> run(const kernel_list& kernels) && {
    // The first round takes the tables as they were last tuned.
    judge_tables(kernels, freshness::current);
    judge_earlier_code(kernels);
    // A recorded verdict may bring other results into a table, and it may be for another target or other data.
    std::vector<judgement>& all = records_.judgements;
    all.insert(all.begin(), recorded_.judgements.begin(), recorded_.judgements.end());
    while (judge_tables(kernels, freshness::unknown)) {
    }
    return {all.begin() + std::ssize(recorded_.judgements), all.end()};
  }

  /// Whether a generation is current with no need to compile anything.
  static bool is_unchanged(const generation& results, const build_info& build) {
    if (results.where.code_hash != results.entry->schema.code_hash) return false;
    if (results.fingerprints.empty()) return true;
    const fingerprint& latest = *results.fingerprints.back();
    return !latest.accepted && latest.target == results.target && build.one("reads_own_header").empty();
  }

 private:
  /// Returns whether there was anything left to judge.
  bool judge_tables(const kernel_list& kernels, freshness unjudged) {
    options_.table.unjudged = unjudged;
    generation_list shipped(present_->build(), records_);
    for (const kernel_entry* each : kernels) {
      shipped.add_table(*each, recorded_table(*each, records_, options_));
      shipped.add_regressions(*each);
    }
    return judge(std::move(shipped.all()));
  }

  /// After an edit has been undone, an earlier generation is the current one. The configs that are compiled already
  /// rule out most others at no cost.
  void judge_earlier_code(const kernel_list& kernels) {
    generation_list earlier(present_->build(), records_);
    for (const kernel_entry* entry : kernels) {
      const auto note = [&](const context& where, const fields& config) {
        if (where.kernel == entry->schema.kernel && outdated_.contains({where.kernel, where.device.name}) &&
            !judged_.contains(generation_of(where)))
          earlier.add(*entry, where, config);
      };
      for (const decision& each : records_.decisions) note(each.where, each.contenders.front().config);
      for (const fingerprint& each : records_.fingerprints) {
        for (const config_fingerprint& one : each.configs) note(each.where, one.config);
      }
    }
    std::erase_if(earlier.all(), [this](const generation& each) { return !may_be_current(each); });
    judge(std::move(earlier.all()));
  }

  bool may_be_current(const generation& results) {
    generation compiled = results;
    compiled.configs.insert(results.entry->kernel.space().default_config);
    std::erase_if(compiled.configs, [&](const row& each) { return !present_->has(results, each); });
    present_->read(std::span(&compiled, 1));
    std::set<freshness> states;
    for (const row& each : compiled.configs) states.insert(verdict_on(compiled, each, *present_, records_));
    return !states.contains(freshness::stale) && !states.empty() && !is_outdated(*states.begin());
  }

  bool judge(std::vector<generation> open) {
    for (generation& each : open) {
      const std::set<row>& done = judged_[generation_of(each.where)];
      std::erase_if(each.configs, [&](const row& config) { return done.contains(config); });
    }
    std::erase_if(open, [](const generation& each) { return each.configs.empty(); });
    std::vector<generation> changed = open;
    std::erase_if(changed, [this](const generation& each) { return is_unchanged(each, present_->build()); });
    // Every application compiles the default config too, and every fingerprint has it.
    for (generation& each : changed) each.configs.insert(each.entry->kernel.space().default_config);
    present_->read(changed);
    for (const generation& each : open) records_.judgements.push_back(judgement_of(each));
    return !open.empty();
  }

  judgement judgement_of(const generation& results) {
    const kernel_entry& entry = *results.entry;
    judgement made{.where = results.where, .under = entry.schema.code_hash};
    for (const row& config : results.configs) {
      const freshness state = is_unchanged(results, present_->build()) ? freshness::current : state_of(results, config);
      made.verdicts.push_back({entry.kernel.to_fields(config), state});
      judged_[generation_of(results.where)].insert(config);
      if (state != freshness::current) outdated_.emplace(entry.schema.kernel, results.where.device.name);
    }
    return made;
  }

  /// Where this machine cannot tell, another may have judged the very same code.
  freshness state_of(const generation& results, const row& config) {
    const freshness state = verdict_on(results, config, *present_, records_);
    if (state != freshness::unknown) return state;
    const kernel_entry& entry = *results.entry;
    const freshness_index recorded(recorded_, entry.schema, entry.for_header().resolve);
    if (const auto known = recorded.verdict_on(results.where, entry.kernel.to_fields(config)); known && *known != state)
      return *known;
    if (results.where.code_hash == entry.schema.code_hash) return freshness::current;
    if (const std::string doubt = present_->of(results, config).doubt; !doubt.empty())
      present_->warn_once(fmt::format("the code of {} cannot be judged here: {}", entry.schema.kernel, doubt));
    return state;
  }

  present_code* present_;
  record_set records_;
  record_set recorded_;
  emit_options options_;
  std::map<std::string, std::set<row>> judged_;           // by generation
  std::set<std::pair<kernel_id, std::string>> outdated_;  // kernels and devices
};

/// Whether a kernel has results that its code hash alone does not vouch for.
inline bool needs_judging(const kernel_entry& entry, const build_info& build, const record_set& records) {
  const auto is_other_code = [&](const auto& record) {
    const context& where = record.where;
    return where.kernel == entry.schema.kernel && !where.code_hash.empty() && where.code_hash != entry.schema.code_hash;
  };
  const auto has_changed = [&](const fingerprint& each) {
    return each.where.kernel == entry.schema.kernel &&
           !code_judge::is_unchanged(generation_at(entry, build, records, each.where), build);
  };
  const auto is_judged = [&](const judgement& each) { return each.where.kernel == entry.schema.kernel; };
  return std::ranges::any_of(records.measurements, is_other_code) ||
         std::ranges::any_of(records.decisions, is_other_code) || std::ranges::any_of(records.judgements, is_judged) ||
         std::ranges::any_of(records.fingerprints, has_changed);
}

/// How the results in these kernels' tables stand under the tuner's own code.
inline std::vector<judgement> judge_results(kernel_list kernels, present_code& present, const record_set& records,
                                            const emit_options& options) {
  std::erase_if(kernels, [&](const kernel_entry* each) { return !needs_judging(*each, present.build(), records); });
  if (kernels.empty()) return {};
  return code_judge(present, records, options).run(kernels);
}

/// Without the members that are not compiled, and that another tuner has measured since this command began.
inline kernel_list judgeable(kernel_list kernels, const record_set& records) {
  const auto is_compiled = [](const kernel_entry* each) { return each->kernel.source().is_compiled(); };
  if (std::ranges::all_of(kernels, is_compiled)) return kernels;
  const std::set<kernel_id> measured = kernels_with_results(records);
  std::erase_if(kernels,
                [&](const kernel_entry* each) { return !is_compiled(each) && measured.contains(each->schema.kernel); });
  return kernels;
}

/// The records with those judgements, for a command that leaves their file alone.
inline record_set judged(record_set records, const kernel_list& kernels, present_code& present,
                         const emit_options& options) {
  std::ranges::copy(judge_results(judgeable(kernels, records), present, records, options),
                    std::back_inserter(records.judgements));
  return records;
}

}  // namespace warptune::detail
