// A whole tuning run: for each kernel, search every problem, confirm the finalists, and then write the header.
#pragma once

#include <warptune/formats/import.hpp>
#include <warptune/measure/device_lock.hpp>
#include <warptune/tuner/decide.hpp>
#include <warptune/tuner/search_loop.hpp>

namespace warptune::detail {

struct problem_report {
  decision result;
  schema_problem facts;
  std::map<status, std::uint64_t> statuses;
  std::vector<std::string> examples;  // one candidate for each kind of failure
};

struct run_report {
  search_counts counts;
  std::uint64_t compiled = 0;
  std::vector<problem_report> problems;
  std::optional<emit_summary> header;
};

class engine {
 public:
  engine(const std::vector<registered_kernel>& registered, settings options)
      : options_(std::move(options)), kernels_(registered, options_.wanted) {
    const emit_options& header = options_.header;
    if (!header.header.empty() && !options_.run.records.empty() && same_file(header.header, options_.run.records)) {
      refuse("--header and --records name the same file");
    }
    // A mistake in these should not wait for a device, or for the end of a long search.
    check_strategy_name(options_.run.strategy, options_.run.strategies);
    for (const std::string& each : options_.run.priors) priors_.push_back(read_measurements({each}));
    check_pins(header, kernels_.for_header());
    for (const auto& [names, resolve] : kernels_.for_header()) pinned_config(header.pins, names, resolve);
    for (const kernel_entry& each : kernels_.kernels()) {
      problems_left_ += each.selected ? each.problems.size() : 0;
      if (each.selected && options_.least_occupancy > 0 && each.kind != call_kind::cuda_kernel) {
        warn(fmt::format("--min-occupancy does not apply to {}, whose candidates are host functions",
                         each.names.kernel));
      }
    }
  }

  run_report run() {
    const interrupt_watch watch;
    for (const kernel_entry& each : kernels_.kernels()) {
      if (each.selected && !interrupt_watch::interrupted()) tune(each);
    }
    for (const std::string& each : notes_) warn(each);
    if (interrupt_watch::interrupted())
      warn("interrupted: these are the best configs so far, and the same command resumes");
    if (!options_.header.header.empty())
      report_.header = emit_header(store().records(), kernels_.for_header(), options_.header);
    return std::move(report_);
  }

 private:
  record_store& store() {
    if (!store_) store_.emplace(options_.run.records);
    return *store_;
  }

  std::optional<device_info> find_device(const backend_opener& open) {
    try {
      return identify_device(open);
    } catch (const error& failure) {
      if (failure.status() != exit_status::no_device) throw;
      if (!options_.allow_no_device) {
        throw error(fmt::format("{}, so nothing can be measured here, but 'plan' still gives each candidate's "
                                "occupancy and 'emit' writes the header from the records.",
                                failure.what()),
                    exit_status::no_device);
      }
      notes_.insert(fmt::format("{}, so nothing was measured", failure.what()));
      return std::nullopt;
    }
  }

  void tune(const kernel_entry& entry) {
    backend_opener open = options_.backend;
    if (!open) open = [&] { return std::unique_ptr<backend>(entry.open_backend(options_.run.device)); };
    const std::optional<device_info> device = find_device(open);
    if (!device) return;
    const descriptor lock = lock_device(*device);
    if (!options_.run.records.empty()) store_.reset();  // the tuner that held the device may have added records
    note_foreign_build(*device);
    variant_source variants(entry, kernels_.build(), *device, options_.jobs);
    const bench_place place{&entry,   &options_, &store(), &variants,
                            &priors_, open,      *device,  cache_mode_for(entry, options_)};
    store().keep_current(entry.names);

    std::vector<job> jobs;
    std::vector<row> guests;
    for (const problem_summary& problem : entry.problems) {
      if (interrupt_watch::interrupted()) break;
      search(jobs.emplace_back(place, problem));
      for (const row& each : leaders(jobs.back().known(), 2, median_time)) add_unique(guests, each);
    }
    const auto faulty = faulty_configs(store().records(), entry.names);
    for (job& each : jobs) {
      each.rule_out(faulty);
      const decision result = naming(each, [&] { return decider(each, guests).run(notes_); });
      if (const auto winner = entry.code.to_row(result.contenders.front().config))
        guests.insert(guests.begin(), *winner);
      report_.problems.push_back(report_on(each, result));
    }
    if (variants.compiler() != nullptr) report_.compiled += variants.compiler()->compiled();
  }

  void note_foreign_build(const device_info& device) {
    const std::vector<std::string> built = kernels_.build().all("architecture");
    const auto serves = [&](const std::string& each) {
      return !is_digit(each.front()) || std::atoi(each.c_str()) == device.arch;
    };
    if (device.arch == 0 || built.empty() || std::any_of(built.begin(), built.end(), serves)) return;
    notes_.insert(
        fmt::format("the build has no code made for sm_{0}; if you add it, tune again with --remeasure", device.arch));
  }

  /// Puts the kernel's name before an error that comes from a worker.
  template <class Work>
  static std::invoke_result_t<Work> naming(const job& work, Work run) {
    try {
      return run();
    } catch (const error& failure) {
      if (std::string_view(failure.what()).starts_with(work.code().name())) throw;
      throw error(work.code().name() + ": " + failure.what(), failure.status());
    }
  }

  /// Each problem gets an equal share of the time that is left.
  void search(job& work) {
    const double limit = options_.run.time_seconds;
    const double share =
        limit > 0 ? std::max(1e-6, (limit - searched_seconds_) / static_cast<double>(problems_left_--)) : 0;
    const stopwatch watch;
    const search_counts counts = naming(work, [&] { return search_loop(work, share).run(); });
    searched_seconds_ += watch.seconds();
    report_.counts.measured += counts.measured;
    report_.counts.reused += counts.reused;
  }

  static problem_report report_on(const job& work, const decision& result) {
    problem_report report{result, work.problem().facts, {}, {}};
    for (const auto& [values, each] : work.known()) {
      if (++report.statuses[each.state] > 1 || each.state == status::ok || each.state == status::abandoned) continue;
      report.examples.push_back(
          fmt::format("{}: {}: {}", fields_text(work.code().to_fields(values)), name_of(each.state), each.reason));
    }
    return report;
  }

  settings options_;
  catalogue kernels_;
  std::optional<record_store> store_;
  std::vector<record_set> priors_;
  std::size_t problems_left_ = 0;
  double searched_seconds_ = 0;
  std::set<std::string> notes_;
  run_report report_;
};

}  // namespace warptune::detail
