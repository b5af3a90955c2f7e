// Visits each selected problem on one device, with the configs that `bench` and `profile` are about.
#pragma once

#include <warptune/detail/engine/bench.hpp>
#include <warptune/detail/engine/fresh_problems.hpp>
#include <warptune/detail/freshness/judge.hpp>
#include <warptune/detail/kernels/failures.hpp>
#include <warptune/detail/kernels/fallbacks.hpp>
#include <warptune/detail/measure/device_lock.hpp>
#include <warptune/detail/table/departures.hpp>

namespace warptune::detail {

class problem_runner {
 public:
  /// The configs are the default, the tuned, any heuristic's, and the named ones.
  using visitor = std::function<void(problem_state&, const std::vector<named_config>&)>;

  /// Each of `named` is a config as "NAME=VALUE,...".
  /// With `fresh` above 0, it visits so many sizes that were never tuned, and adds each of the table's configs.
  problem_runner(run_options options, std::vector<std::string> named, std::size_t fresh = 0)
      : options_(std::move(options)),
        kernels_(registered_kernels(), options_.selection, catalogue_use::measuring),
        store_(options_.records),
        named_(std::move(named)),
        fresh_(fresh) {
    options_.remeasure = true;
    if (!options_.records.empty() && !file_exists(options_.records))
      warn(fmt::format("there is no file {} yet, so the tuned config is the default one", options_.records));
    check_pins(options_.header, kernels_.for_header());
    for (const std::string& each : named_) {
      const auto fits = [&](const kernel_entry& entry) {
        return entry.selected && entry.kernel.to_row(parse_fields(each, "--config"));
      };
      if (std::none_of(kernels_.kernels().begin(), kernels_.kernels().end(), fits))
        refuse("--config '{}' is in no kernel's space", printable(each));
    }
  }

  const char* source_file() const { return kernels_.kernels().front().kernel.source().file; }
  std::set<std::string>& notes() { return notes_; }
  const std::vector<kernel_failure>& failures() const { return failures_; }

  std::size_t problems() const {
    std::size_t count = 0;
    for (const kernel_entry& each : kernels_.kernels()) count += each.selected ? each.problems.size() : 0;
    return count;
  }

  /// A kernel that fails a check is left for `failures`.
  void run(const visitor& visit) {
    if (options_.devices.several())
      refuse("this command takes one device; run it once for each, with the same --records");
    for (const kernel_entry& each : kernels_.kernels()) {
      if (each.selected) isolate_failure(each.schema.kernel, failures_, [&] { visit_kernel(each, visit); });
    }
    for (const std::string& each : notes_) warn(each);
  }

 private:
  void visit_kernel(kernel_entry entry, const visitor& visit) {
    const int ordinal = options_.devices.first();
    const device_info device = identify_device(opener_for(entry, options_, ordinal));
    device_lock lock(device);
    const device_turn turn(&lock);
    const kernel_table table = shipped_table(entry, device);
    std::vector<fields> named;
    named.reserve(named_.size());
    for (const std::string& each : named_) named.push_back(parse_fields(each, "--config"));
    if (fresh_ > 0) {
      entry.problems = fresh_problems(entry, table, fresh_, device.arch);
      for (const table_config& each : table.configs) named.push_back(each.values);
    } else if (entry.is_table) {
      notes_.insert(fmt::format(
          "{} has {} sizes, and {} of them were measured; name others with --size, or check its table with --fresh",
          entry.schema.kernel, grouped(std::ssize(entry.wanted)), entry.problems.size()));
    }
    device_context on({options_, kernels_.build(), store_}, entry, device, ordinal);
    for (std::size_t index = 0; index < entry.problems.size(); ++index) {
      problem_state work(on, index);
      std::vector<named_config> configs = {{"default", entry.kernel.space().default_config},
                                           {"tuned", shipped_config(table, work)}};
      if (work.heuristic()) configs.push_back({heuristic_subject, *work.heuristic()});
      for (const fields& each : named) {
        const std::optional<row> values = entry.kernel.to_row(each);
        const auto same = [&](const named_config& other) { return other.values == values; };
        if (values && std::none_of(configs.begin() + 2, configs.end(), same))
          configs.push_back({fields_text(entry.kernel.to_fields(*values)), *values});
      }
      visit(work, configs);
    }
  }

  kernel_table shipped_table(const kernel_entry& entry, const device_info& device) {
    emit_options options = options_.header;
    options.table.allow_simulated = device.simulated;
    options.table.cache.clear();  // the header holds one mode, whichever the benchmark is run in
    emitted_kernel kernel = entry.for_header();
    present_code present(kernels_.build(), options_.jobs);
    kernel_list related = {&entry};
    std::vector<emitted_kernel> lenders;
    for (const kernel_entry& each : kernels_.kernels()) {
      if (!may_borrow(entry.schema, each.schema)) continue;
      related.push_back(&each);
      lenders.push_back(each.for_header());
    }
    const record_set records = judged(store_.records(), related, present, options);
    kernel.schema = schema_for_header(entry, fallbacks_for(entry, records), records);
    kernel_table table = table_among(records, kernel, lenders, options);
    if (table.stale_entries > 0)
      notes_.insert(fmt::format("the winners of {} may be stale; tune it again", kernel.schema.kernel));
    return table;
  }

  row shipped_config(const kernel_table& table, const problem_state& work) {
    const kernel_view& kernel = work.kernel();
    const auto values_of = [&](const fields& config) { return kernel.to_row(config).value(); };
    const auto valid = [&](const fields& config) {
      return valid_at(work.described(), kernel.config_bytes(values_of(config).data()).data());
    };
    const auto shape_at = [&](const fields& config) {
      return shape_of(kernel, work.described(), values_of(config).data());
    };
    const fields choice = work.heuristic() ? kernel.to_fields(*work.heuristic()) : fields{};
    const looked_up found =
        look_up_beside(&choice, table, work.where().device, work.problem().sizes, {valid, shape_at});
    const fields& config = table.configs[found.config].values;
    if (!table.pinned && options_.records.empty()) {
      notes_.insert("no --records was given, so \"tuned\" is what a header without winners gives");
    } else if (!table.pinned && !found.exact && fresh_ == 0) {
      notes_.insert(fmt::format("{} is not tuned on this device, so \"tuned\" is what its header falls back to: {}",
                                work.title(), fields_text(config)));
    }
    return values_of(config);
  }

  run_options options_;
  catalogue kernels_;
  record_store store_;
  std::vector<std::string> named_;
  std::size_t fresh_;
  std::set<std::string> notes_;
  std::vector<kernel_failure> failures_;
};

}  // namespace warptune::detail
