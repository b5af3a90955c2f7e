// A whole tuning run: for each kernel, search every problem, confirm the finalists, validate the winners, and write the
// header.
#pragma once

#include <list>
#include <thread>

#include <warptune/detail/cluster/local_agents.hpp>
#include <warptune/detail/engine/kernel_turns.hpp>
#include <warptune/detail/engine/tune.hpp>
#include <warptune/detail/formats/import.hpp>
#include <warptune/detail/freshness/judged_header.hpp>
#include <warptune/detail/kernels/failures.hpp>
#include <warptune/detail/kernels/fallbacks.hpp>
#include <warptune/detail/process/standard_streams.hpp>
#include <warptune/detail/records/writing.hpp>
#include <warptune/detail/tuning/device_run.hpp>

namespace warptune::detail {

class tuning_run {
 public:
  tuning_run(const std::vector<registered_kernel>& registered, run_options options, std::vector<agent_link> ranks)
      : options_(std::move(options)),
        kernels_(registered, options_.tuned_selection(),
                 options_.header.header.empty() ? catalogue_use::measuring : catalogue_use::header),
        ranks_(std::move(ranks)),
        present_(kernels_.build(), options_.jobs) {
    if (options_.shard.count > 1 && options_.records.empty())
      refuse("a shard needs --records, since those are all that it makes");
    const emit_options& header = options_.header;
    if (!header.header.empty() && !options_.records.empty() && same_file(header.header, options_.records)) {
      refuse("--header and --records name the same file");
    }
    // A mistake in these should not wait for a device, or for the end of a long search.
    refuse_to_overwrite_records(header.header);
    check_strategy_name(options_.search.strategy, options_.search.own_strategies);
    for (const std::string& each : options_.search.priors) priors_.push_back(load_records({each}));
    check_pins(header, kernels_.for_header());
    for (const emitted_kernel& each : kernels_.for_header()) {
      pinned_config(header.pins, each.schema, each.resolve);
      if (!header.header.empty() && !each.objection.empty()) refuse("{}", each.objection);
    }
    for (const kernel_entry& each : kernels_.kernels()) {
      if (each.selected && each.is_table && options_.shard.count > 1)
        refuse("the sizes of {} are searched as one table, which shards cannot share; use --device all, or MPI",
               each.schema.kernel);
      if (each.selected && !each.is_table && options_.search.measurements > 0)
        warn(fmt::format(
            "--measurements does not apply to {}, whose few sizes are searched one by one; --budget limits that",
            each.schema.kernel));
      if (each.selected && options_.least_occupancy > 0 && !each.has_occupancy()) {
        warn(fmt::format("--min-occupancy does not apply to {}, whose candidates are not CUDA kernels",
                         each.schema.kernel));
      }
    }
  }

  run_report run() {
    const interrupt_watch watch;
    const stopwatch run_watch;
    std::vector<const kernel_entry*> selected;
    for (const kernel_entry& each : kernels_.kernels()) {
      if (each.selected) selected.push_back(&each);
    }
    take_turns(turns_of(selected, options_));
    early_.reset();
    release_device();
    for (const std::string& each : notes_) warn(each);
    if (interrupt_watch::interrupted())
      warn("interrupted: these are the best configs so far, and the same command resumes");
    if (report_.problems.empty() && report_.tables.empty() && !options_.validate_only) {
      // With the fingerprint of what has failed, undoing the edit is enough.
      if (has_device_ && keeps_records()) record_fingerprints(selected, present_, store(), options_.header, measured_);
      throw_failures(report_.failures);
    }
    if (options_.shard.count == 1) conclude();
    report_.run_seconds = run_watch.seconds();
    return std::move(report_);
  }

 private:
  /// One kernel on all its devices.
  struct kernel_run {
    std::optional<local_agents> forked;
    std::vector<device_group> groups;
    fallback_choice fallbacks;
    std::list<device_run> runs;
  };

  bool keeps_records() const { return !options_.records.empty() && options_.shard.count == 1; }

  /// A run that found no device leaves the records alone.
  void conclude() {
    const bool has_header = !options_.header.header.empty();
    const kernel_list kernels = has_header ? all_kernels(kernels_) : selected_families(kernels_);
    if (!has_header && !(has_device_ && keeps_records())) return;
    const record_set records = has_device_ && keeps_records()
                                   ? updated_records(kernels, present_, store(), options_.header, measured_)
                                   : judged(store().records(), kernels, present_, options_.header);
    if (has_header && (report_.failures.empty() || !options_.header.strict)) write_header(records);
  }

  /// What `validate` has found is reported even if the header then fails --strict.
  void write_header(const record_set& records) {
    try {
      report_.header = emit_header(records, kernels_, options_.header, fallbacks_);
      write_input_list(options_.input_list, present_);
    } catch (const error& failure) {
      if (!options_.validate_only || failure.status() != exit_status::check_failed) throw;
      report_.failures.push_back({"", failure.what()});
    }
  }

  record_store& store() {
    if (!store_) store_.emplace(options_.records);
    return *store_;
  }

  /// Opens the devices. False if there is none, and that is allowed.
  template <class Open>
  bool found_devices(Open open) {
    try {
      open();
      return true;
    } catch (const error& failure) {
      if (failure.status() != exit_status::no_device) throw;
      if (!options_.allow_no_device) {
        throw error(fmt::format("{}, so nothing can be measured here, but 'plan' still lists the "
                                "candidates and 'emit' writes the header from the records.",
                                failure.what()),
                    exit_status::no_device);
      }
      notes_.insert(fmt::format("{}, so nothing was measured", failure.what()));
      return false;
    }
  }

  /// A group without agents is measured by this process.
  std::vector<device_group> open_devices(const kernel_entry& entry, std::optional<local_agents>& forked) {
    if (!ranks_.empty()) return group_by_device(ranks_, entry, options_.jobs, true);
    std::vector<int> ordinals = options_.devices.listed;
    std::optional<device_info> first;
    if (ordinals.size() < 2 || entry.traits->runs_in_worker) {
      if (!devices_.contains(entry.traits))
        devices_[entry.traits] = identify_device(opener_for(entry, options_, options_.devices.first()));
      first = devices_[entry.traits];
      if (!options_.devices.all || first->among == 1) return {{*first, {}}};
      ordinals.resize(static_cast<std::size_t>(first->among));
      std::iota(ordinals.begin(), ordinals.end(), 0);
    }
    release_device();
    return group_by_device(forked.emplace(kernels_, options_, ordinals, first).links, entry, options_.jobs, false);
  }

  void release_device() {
    turn_.reset();
    lock_.reset();
  }

  /// This process keeps a device from kernel to kernel. Whoever held it before may have added records.
  void take_device(const device_group& group) {
    if (group.agents.empty() && turn_ && held_unit_ == group.device.unit) return;
    release_device();
    held_unit_ = group.device.unit;
    if (group.agents.empty()) turn_.emplace(&lock_.emplace(group.device));
    if (!options_.records.empty()) store_.reset();
  }

  /// Null if this process measures.
  evaluator_maker remote_maker(const device_group& group) {
    if (group.agents.empty()) return nullptr;
    return
        [this, &group](device_context& on) { return std::make_unique<remote_evaluator>(on, group.agents, running_); };
  }

  /// Null if there is no device, and that is allowed.
  std::unique_ptr<kernel_run> open(const kernel_entry& entry) {
    auto made = std::make_unique<kernel_run>();
    if (!found_devices([&] { made->groups = open_devices(entry, made->forked); })) return nullptr;
    take_device(made->groups.front());
    // One run of the compiler serves all kernels.
    if (!has_device_ && keeps_records())
      judge_results(selected_kernels(kernels_), present_, store().records(), options_.header);
    has_device_ = true;
    made->fallbacks = fallbacks_for(entry, store().records());
    store().keep_current(schema_to_record(entry, made->fallbacks, store().records()));
    if (keeps_records()) record_judgements({&entry}, present_, store(), options_.header);
    for (const device_group& each : made->groups) {
      note_foreign_build(each.device);
      made->runs.emplace_back(run_context{options_, kernels_.build(), store(), priors_}, entry, each.device,
                              remote_maker(each), made->fallbacks.configs,
                              made->groups.size() > 1 ? " on " + each.device.name : "");
    }
    return made;
  }

  /// The cores have nothing to do while a GPU confirms, so they start on the next kernel.
  void start_early(kernel_run& current, const kernel_entry& entry, const kernel_entry* next) {
    if (next == nullptr || next->traits != entry.traits || !entry.traits->times_beside_compilers ||
        !next->kernel.on_demand() || !current.groups.front().agents.empty() || options_.confirm_only ||
        interrupt_watch::interrupted() || seconds_left() <= 0)
      return;
    // An error comes again in that kernel's own turn.
    const auto guarded = [this](const std::function<void()>& work) {
      try {
        work();
      } catch (const error&) {
        early_.reset();
      }
    };
    const auto feed = [this, guarded] {
      if (early_) guarded([this] { early_->runs.front().start_early(seconds_left()); });
    };
    guarded([&] { early_ = open(*next); });
    feed();
    current.runs.front().while_confirming(feed);
  }

  /// A kernel that fails has no further turn. After an interrupt, only those that have begun are settled.
  void take_turns(const std::vector<kernel_turn>& planned) {
    std::list<kernel_turn> turns(planned.begin(), planned.end());
    std::set<const kernel_entry*> begun;
    while (!turns.empty()) {
      double shares_left = 0;
      for (const kernel_turn& each : turns) shares_left += each.time_shares;
      const kernel_turn turn = turns.front();
      turns.pop_front();
      if (interrupt_watch::interrupted() && !begun.contains(turn.entry)) continue;
      begun.insert(turn.entry);
      const double share = turn.time_shares / shares_left;
      const std::size_t failures = report_.failures.size();
      isolate_failure(turn.entry->schema.kernel, report_.failures,
                      [&] { tune(turn, share, turns.empty() ? nullptr : turns.front().entry); });
      if (report_.failures.size() > failures)
        turns.remove_if([&](const kernel_turn& each) { return each.entry == turn.entry; });
    }
  }

  /// What a later turn reuses was counted in the first.
  void add_work(const device_run& run) {
    search_counts counts = run.counts();
    if (!counted_.emplace(run.where().kernel, run.where().device.name).second) counts.reused = 0;
    report_.counts += counts;
    report_.work += run.account();
    report_.choosing_seconds += run.choosing_seconds();
  }

  void tune(const kernel_turn& turn, double share, const kernel_entry* next) {
    const kernel_entry& entry = *turn.entry;
    const std::unique_ptr<kernel_run> current = early_ ? std::move(early_) : open(entry);
    if (!current) return;
    const stopwatch watch;
    if (!options_.validate_only) search(current->runs, turn.budget, share);
    if (!turn.is_last()) {
      for (const device_run& each : current->runs) add_work(each);
      return;
    }
    if (!options_.validate_only) start_early(*current, entry, next);
    // Only now, since a config that is wrong on one device cannot win on another.
    if (options_.shard.count == 1) settle(entry, current->runs, watch);
    const fallback_choice fallbacks = fallbacks_for(entry, store().records());
    store().keep_current(schema_to_record(entry, fallbacks, store().records()));
    fallbacks_[entry.schema.kernel] = fallbacks;
    for (const device_run& each : current->runs) {
      if (!options_.validate_only && !options_.confirm_only) measured_.insert(generation_of(each.where()));
      add_work(each);
      report_.problems.insert(report_.problems.end(), each.reports().begin(), each.reports().end());
      if (each.table()) report_.tables.push_back(*each.table());
      report_.validations.insert(report_.validations.end(), each.validations().begin(), each.validations().end());
      if (!options_.validate_only && options_.shard.count == 1) each.conclude(notes_);
    }
  }

  /// Those that a header may hold if the reopened faults are cleared.
  fallback_choice proposed_fallbacks(const kernel_entry& entry, const std::list<device_run>& runs) {
    std::set<std::string> reopened;
    for (const device_run& each : runs) reopened.insert(each.reopened_faults().begin(), each.reopened_faults().end());
    fallback_choice made = fallbacks_for(entry, store().records(), reopened);
    made.configs.resize(made.usable);
    return made;
  }

  /// Confirms and validates, until no device rules out another config. `since_search` started with the kernel's search.
  void settle(const kernel_entry& entry, std::list<device_run>& runs, const stopwatch& since_search) {
    std::optional<double> finding_seconds;
    for (bool again = true; again;) {
      const stopwatch confirming;
      if (!options_.validate_only) {
        const std::vector<row> fallbacks = proposed_fallbacks(entry, runs).configs;
        const auto confirm = [&](device_run& each) { each.confirm(fallbacks, notes_); };
        if (entry.schema.has_constants()) {
          const std::scoped_lock turn(running_);  // choosing a constant forks
          std::ranges::for_each(runs, confirm);
        } else {
          side_by_side(runs, confirm);
        }
      }
      report_.confirming_seconds += confirming.seconds();
      if (!finding_seconds) finding_seconds = since_search.seconds();

      const stopwatch validating;
      emitted_kernel kernel = entry.for_header();
      kernel.schema = schema_with(entry, proposed_fallbacks(entry, runs));
      const std::scoped_lock turn(running_);
      again = false;
      for (device_run& each : runs) again = each.validate(kernel, *finding_seconds, notes_) || again;
      report_.validating_seconds += validating.seconds();
    }
  }

  double seconds_left() const {
    return options_.search.time_seconds > 0 ? options_.search.time_seconds - report_.search_seconds : HUGE_VAL;
  }

  /// The kernel has a `share` of the time that is left, and may go past that for a compile that has begun.
  void search(std::list<device_run>& runs, const table_budget& budget, double share) {
    const double start = steady_seconds();
    const double left = seconds_left();
    try {
      side_by_side(runs, [&](device_run& each) { each.search(budget, start + share * left, start + left, notes_); });
    } catch (const error&) {
      report_.search_seconds += steady_seconds() - start;
      throw;
    }
    const double seconds = steady_seconds() - start;
    report_.search_seconds += seconds;
    for (const device_run& each : runs) report_.job_seconds += seconds * static_cast<double>(each.account().jobs);
  }

  /// The first run stays on this thread, which is the only one that may fork. A failure ends the others' searches too.
  void side_by_side(std::list<device_run>& runs, const std::function<void(device_run&)>& work) {
    std::exception_ptr failure;
    const auto guarded = [&](device_run& each) {
      const std::scoped_lock turn(running_);
      try {
        work(each);
      } catch (...) {
        if (!failure) failure = std::current_exception();
        interrupt_watch::halt(true);
      }
    };
    std::vector<std::jthread> others;
    for (auto each = std::next(runs.begin()); each != runs.end(); ++each) others.emplace_back(guarded, std::ref(*each));
    guarded(runs.front());
    others.clear();
    interrupt_watch::halt(false);
    if (failure) std::rethrow_exception(failure);
  }

  void note_foreign_build(const device_info& device) {
    if (device.arch == 0 || targets_of(kernels_.build()).empty()) return;
    if (!own_target(kernels_.build(), device.arch))
      notes_.insert(fmt::format("the build has no code made for sm_{}; if you add it, tune again", device.arch));
  }

  run_options options_;
  catalogue kernels_;
  std::vector<agent_link> ranks_;
  present_code present_;
  std::set<std::string> measured_;  // the generations that this run has searched
  bool has_device_ = false;
  std::mutex running_;
  std::optional<record_store> store_;
  std::vector<record_set> priors_;
  std::set<std::pair<kernel_id, std::string>> counted_;  // the kernels and devices that have had a turn
  std::map<const backend_traits*, device_info> devices_;
  std::optional<device_lock> lock_;
  std::optional<device_turn> turn_;
  std::string held_unit_;
  std::unique_ptr<kernel_run> early_;
  std::map<kernel_id, fallback_choice> fallbacks_;
  std::set<std::string> notes_;
  run_report report_;
};

run_report run_tuning(const std::vector<registered_kernel>& registered, const run_options& options,
                      std::vector<agent_link> ranks) {
  guard_standard_streams();
  return tuning_run(registered, options, std::move(ranks)).run();
}

}  // namespace warptune::detail
