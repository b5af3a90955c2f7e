// A tuner's compile command.
#pragma once

#include <warptune/detail/cli/plan_command.hpp>
#include <warptune/detail/cli/tuner_options.hpp>
#include <warptune/detail/engine/fill_cache.hpp>
#include <warptune/detail/kernels/failures.hpp>

namespace warptune::detail {

struct compile_target {
  const kernel_entry* entry;
  device_info device;
  cuda_target code = {};

  std::string name() const { return code.name().empty() ? "the CPU" : "sm_" + code.name(); }
};

/// Code for the CPU is cached by processor, and code for the stand-in apart from that for GPUs.
inline std::vector<compile_target> compile_targets(const arguments& given, const catalogue& kernels) {
  std::vector<compile_target> all;
  for (const kernel_entry& entry : kernels.kernels()) {
    if (!entry.selected || !entry.kernel.on_demand() || entry.traits->builds_in_worker) continue;
    if (!entry.traits->has_architectures) {
      all.push_back({&entry, identify_device(opener_for(entry, {}, 0))});
      continue;
    }
    const std::vector<named_architecture> targets = plan_targets(given, kernels.build());
    if (targets.empty()) refuse("--arch is required, since the build names no architecture");
    for (const named_architecture& arch : targets) {
      device_info device;
      device.arch = arch.limits.number;
      device.sms = arch.sms;
      device.simulated = entry.traits->is_simulated != nullptr && entry.traits->is_simulated();
      all.push_back({&entry, device, target_for(kernels.build(), device.arch)});
    }
  }
  return all;
}

inline exit_status run_compile(const arguments& given) {
  const run_options options = read_run_options(given);
  const catalogue kernels(registered_kernels(), options.selection, catalogue_use::planning);
  const std::vector<compile_target> targets = compile_targets(given, kernels);
  const bool timed = options.search.time_seconds > 0;
  const fill_options fill{options.search.budget > 0 || timed ? options.search.budget : 2000, options.search.seed,
                          options.least_occupancy, options.quiet};
  const double end = timed ? steady_seconds() + options.search.time_seconds : HUGE_VAL;
  const interrupt_watch watch;
  json value = {{"compiled", 0}, {"kernels", json::array()}};
  std::string text =
      targets.empty() ? "No selected kernel is compiled on demand by warptune, so there is nothing to do.\n" : "";
  std::vector<kernel_failure> failures;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const compile_target& each = targets[i];
    const std::string title = each.entry->kernel.name() + " for " + each.name();
    variant_source variants(*each.entry, kernels.build(), each.device, compile_limits_of(options), each.code);
    const double now = steady_seconds();
    const fill_report made = cache_filler(*each.entry, each.device, variants, fill)
                                 .run(now + (end - now) / static_cast<double>(targets.size() - i), title);
    value["compiled"] = value["compiled"].get<std::uint64_t>() + made.compiled;
    value["kernels"].push_back(
        with_name(each.entry->kernel.id(), {{"target", each.code.name().empty() ? json() : json(each.name())},
                                            {"compiled", made.compiled},
                                            {"cached", made.cached},
                                            {"failed", made.failed},
                                            {"whole", made.whole}}));
    text +=
        fmt::format("{}: {} compiled, {} in the cache already, {} failed; {}\n", title, made.compiled, made.cached,
                    made.failed, made.whole ? "that is the whole space" : "more are left (see --budget and --time)");
    if (made.compiled + made.cached <= made.failed && (made.failed > 0 || (!made.whole && fill.budget != 1)))
      failures.push_back({each.entry->kernel.id(), title + ": the cache has no variant that compiled"});
  }
  given.answer(value, text);
  throw_failures(failures);
  return exit_status::done;
}

inline command compile_command() {
  return {"compile",
          "",
          "Fill the compile cache, so that tuning only has to measure; needs no GPU",
          {{"arch", "ARCH,...", "sm_86, 8.6 or a card's name (default: the build's)"},
           {"kernel", "NAME", "Compile only this kernel; may repeat"},
           key_option,
           {"size", "NAME=N,...", "Take these values of a size instead; may repeat"},
           sizes_option,
           {"budget", "N", "Variants of each kernel, cached ones too (default: 2000, or no limit with --time)"},
           {"time", "TIME", "Time for the whole command, such as 90s or 5m"},
           {"seed", "N", "Seeds the sample of a larger space (default: 1)"},
           {"min-occupancy", "PERCENT", "Leave out configs whose shape alone puts them under this occupancy"},
           {"jobs", "N", "Compilers at once (default: the cores)"},
           compile_timeout_option,
           {"quiet", "", "Show no progress"}},
          run_compile};
}

}  // namespace warptune::detail
