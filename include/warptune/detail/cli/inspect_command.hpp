// warptune inspect: each kernel's resources and occupancy, and the gate that holds a build to them.
#pragma once

#include <set>

#include <warptune/detail/binary/inspect.hpp>
#include <warptune/detail/cli/occupancy_command.hpp>

namespace warptune::detail {

/// A pattern matches the whole name, or the name without its template arguments or its namespace.
inline bool name_matches(const std::string& pattern, const std::string& name) {
  const std::string plain = name.substr(0, opening_of(name, '>'));
  const auto fits = [&](const std::string& each) { return matches(pattern, each, letter_case::exact); };
  return fits(name) || fits(plain) || fits(unqualified(plain));
}

inline const char* why_not_final(const kernel_resources& kernel) {
  if (kernel.stage == code_stage::in_doubt) {
    return "the log has functions that were compiled apart, so linking may change the figures; add -Xnvlink -v, keep "
           "nvcc's command lines in the log, or give the binary";
  }
  return kernel.stage == code_stage::ptx
             ? "there is no machine code for a GPU here, only PTX; build for a real architecture"
             : "it is relocatable device code, whose resources are final only when it is linked; give the linked "
               "program or shared library, or a log with the lines of -Xnvlink -v";
}

/// A library may hold a kernel both before and after linking, and a log may leave the architecture to --arch.
inline std::vector<kernel_resources> all_kernels(const arguments& given) {
  std::vector<kernel_resources> all;
  for (const std::string& file : given.files()) append_kernels(all, inspect_file(file));
  if (all.empty())
    refuse("{}: there is no machine code for a GPU here; a build with only PTX has none", joined(given.files(), ", "));
  std::set<std::pair<std::string, int>> linked;
  for (kernel_resources& each : all) {
    if (each.arch == 0 && given.all("arch").size() == 1) {
      each.arch = parse_target(given.text("arch")).limits.number;
      if (each.arch >= 90 && each.shared_bytes >= 1024) each.shared_bytes -= 1024;
    }
    if (each.stage == code_stage::linked) linked.insert({{each.symbol, each.arch}, {each.symbol, 0}});
  }
  std::erase_if(all, [&](const kernel_resources& each) {
    return each.stage != code_stage::linked &&
           linked.contains({each.symbol, each.stage == code_stage::ptx ? 0 : each.arch});
  });
  if (const auto doubted = std::ranges::find(all, code_stage::in_doubt, &kernel_resources::stage); doubted != all.end())
    warn(fmt::format("{}: {}", joined(given.files(), ", "), why_not_final(*doubted)));
  if (std::ranges::all_of(all, [](const kernel_resources& each) { return each.stage > code_stage::in_doubt; }))
    refuse("{}: {}", joined(given.files(), ", "), why_not_final(all.front()));
  for (const code_stage stage : {code_stage::relocatable, code_stage::ptx}) {
    std::set<std::string> parts;
    const kernel_resources* last = nullptr;
    for (const kernel_resources& each : all) {
      if (each.stage != stage) continue;
      last = &each;
      parts.insert(fmt::format("{} for sm_{}", each.symbol.empty() ? "an image" : printable(readable_name(each.symbol)),
                               each.arch));
    }
    if (last == nullptr) continue;
    warn(fmt::format("{}: passed over {}{}: {}", joined(given.files(), ", "), *parts.begin(),
                     parts.size() > 1 ? fmt::format(" and {} more", parts.size() - 1) : "", why_not_final(*last)));
  }
  std::erase_if(all, [](const kernel_resources& each) { return each.symbol.empty(); });
  return all;
}

inline std::vector<kernel_resources> selected_kernels(const arguments& given) {
  std::vector<kernel_resources> all = all_kernels(given);
  // A filter that matches nothing would let a gate pass for ever.
  const auto keep = [&](const char* option, auto fits) {
    const std::vector<std::string> wanted = given.all(option);
    for (const std::string& each : wanted) {
      if (std::none_of(all.begin(), all.end(), [&](const auto& kernel) { return fits(each, kernel); }))
        refuse("--{} '{}' matches no kernel", option, each);
    }
    std::erase_if(all, [&](const kernel_resources& kernel) {
      return !wanted.empty() &&
             std::none_of(wanted.begin(), wanted.end(), [&](const auto& each) { return fits(each, kernel); });
    });
  };
  keep("arch", [](const std::string& name, const kernel_resources& each) {
    return parse_target(name).limits.number == each.arch;
  });
  keep("kernel", [](const std::string& pattern, const kernel_resources& each) {
    return name_matches(pattern, readable_name(each.symbol));
  });
  std::set<std::tuple<std::string, int, int, std::int64_t, std::int64_t, bool, bool>> seen;
  std::erase_if(all, [&](const auto& each) {
    return !seen.emplace(each.symbol, each.arch, each.registers, each.shared_bytes, each.stack_bytes, each.spills,
                         each.spills_doubt != nullptr)
                .second;
  });
  std::stable_sort(all.begin(), all.end(), [](const auto& a, const auto& b) {
    return std::tie(a.arch, a.symbol) < std::tie(b.arch, b.symbol);
  });
  return all;
}

class inspection {
 public:
  explicit inspection(const arguments& given)
      : block_(given.has("block") ? parse_block(given) : 0),
        dynamic_bytes_(parse_bytes(given.text("dynamic-shared", "0"), "--dynamic-shared")),
        forbids_spills_(given.on("no-spills")) {
    if (given.has("min-occupancy")) floor_ = given.percent("min-occupancy", 0);
    for (const kernel_resources& each : selected_kernels(given)) add(each);
  }

  json value = {{"kernels", json::array()}};
  std::vector<std::vector<std::string>> rows = {
      {"arch", "registers", "shared", "stack", "spills", "block", "occupancy", "kernel"}};
  std::vector<std::string> failures;

 private:
  void add(const kernel_resources& kernel) {
    const std::string name = readable_name(kernel.symbol);
    const std::string target = kernel.arch > 0 ? fmt::format("sm_{}", kernel.arch) : "unknown";
    const std::string who = printable(name) + (kernel.arch > 0 ? " on " + target : "");
    if (kernel.stage != code_stage::linked) {
      if (floor_ || forbids_spills_)
        failures.push_back(fmt::format("the resources of {} are unknown: {}", who, why_not_final(kernel)));
      if (kernel.stage != code_stage::in_doubt) return;
    }
    if (floor_ && kernel.arch == 0) refuse("the log does not name the architecture of {}; give --arch", who);
    const bool unknown = kernel.spills_doubt != nullptr;
    const auto amount = [](const std::optional<std::int64_t>& bytes) { return bytes ? json(*bytes) : json(); };
    json entry = {{"name", name},
                  {"symbol", kernel.symbol},
                  {"arch", target},
                  {"registers", kernel.registers},
                  {"shared_bytes", kernel.shared_bytes},
                  {"stack_bytes", kernel.stack_bytes},
                  {"spills", unknown ? json() : json(kernel.spills)},
                  {"spill_store_bytes", amount(kernel.spill_store_bytes)},
                  {"spill_load_bytes", amount(kernel.spill_load_bytes)},
                  {"barriers", kernel.barriers},
                  {"launch_bound", kernel.launch_bound > 0 ? json(kernel.launch_bound) : json()}};
    const std::string spills = unknown          ? "unknown"
                               : !kernel.spills ? "no"
                               : kernel.spill_store_bytes
                                   ? grouped(*kernel.spill_store_bytes + *kernel.spill_load_bytes) + " bytes"
                                   : "yes";
    rows.push_back({target, std::to_string(kernel.registers), grouped(kernel.shared_bytes), grouped(kernel.stack_bytes),
                    spills, "-", "-", name});

    const kernel_needs needs{block_ > 0 ? block_ : kernel.launch_bound, kernel.registers, kernel.shared_bytes,
                             dynamic_bytes_, kernel.barriers};
    if (floor_ && needs.block == 0)
      refuse(
          "{} has no launch bounds to take its block size from; add __launch_bounds__, or give --block (BLOCK in a "
          "gate) if that size is fixed",
          who);
    const architecture* arch = floor_ ? &known_architecture(kernel.arch) : find_architecture(kernel.arch);
    std::string room;
    if (arch != nullptr && needs.block > 0) room = add_occupancy(entry, *arch, needs, kernel.launch_bound, who);
    if (forbids_spills_ && kernel.spills) {
      failures.push_back(fmt::format(
          "{} spills with {} registers and {} bytes of stack; raise its register cap, or keep fewer values live{}", who,
          kernel.registers, grouped(kernel.stack_bytes), room));
    }
    if (forbids_spills_ && unknown)
      failures.push_back(fmt::format("it is unknown whether {} spills: {}", who, kernel.spills_doubt));
    value["kernels"].push_back(std::move(entry));
  }

  /// Gives a remark on the registers that the kernel could have.
  std::string add_occupancy(json& entry, const architecture& arch, const kernel_needs& needs, int bound,
                            const std::string& who) {
    const bool past_bound = bound > 0 && needs.block > bound;
    const occupancy now = past_bound ? occupancy{} : occupancy_of(arch, needs);
    const std::vector<std::string> limiters = past_bound ? std::vector<std::string>{"launch_bounds"} : limiters_of(now);
    std::vector<std::string> advice;
    if (now.blocks_per_sm == 0)
      advice.push_back(past_bound ? fmt::format("its launch bounds allow {} threads per block", bound)
                                  : launch_refusal(arch, needs));
    for (const change& each : past_bound ? std::vector<change>{} : advise(arch, needs, floor_))
      advice.push_back(each.text);
    entry.update({{"block", needs.block},
                  {"blocks_per_sm", now.blocks_per_sm},
                  {"occupancy_percent", now.percent},
                  {"limited_by", limiters},
                  {"advice", advice}});
    rows.back()[5] = std::to_string(needs.block);
    rows.back()[6] = fmt::format("{} ({})", percent_text(now.percent), joined(limiters, ", "));
    if (floor_ && !meets(now.percent, *floor_)) {
      failures.push_back(fmt::format("{} has {} occupancy, under the target of {}:\n  {}", who,
                                     percent_text(now.percent), percent_text(*floor_), joined(advice, "\n  ")));
    }
    if (now.blocks_per_sm == 0) return "";
    return fmt::format(" (up to {} registers keep its {} occupancy)",
                       allowance_for(arch, needs, now.blocks_per_sm).registers, percent_text(now.percent));
  }

  int block_;
  std::int64_t dynamic_bytes_;
  bool forbids_spills_;
  std::optional<double> floor_;
};

inline command inspect_command() {
  return {"inspect",
          "FILE...",
          "List the kernels of a cubin, object, library, program or log of ptxas -v",
          {{"block", "N", "Threads per block (default: each kernel's launch bound)"},
           {"dynamic-shared", "BYTES", "Dynamic shared memory per block"},
           {"arch", "ARCH", "Only this architecture; may repeat"},
           {"kernel", "PATTERN", "Only kernels of this name, in which * is any text; may repeat"},
           {"min-occupancy", "PERCENT", "Fail if a kernel is under this occupancy"},
           {"no-spills", "", "Fail if a kernel spills"},
           {"quiet", "", "Print only failures"}},
          [](const arguments& given) {
            inspection found(given);
            found.value["failures"] = found.failures;
            given.answer(found.value, given.on("quiet") ? "" : columns(found.rows));
            for (const std::string& each : found.failures) tell(fmt::format("error: {}\n", each));
            return found.failures.empty() ? exit_status::done : exit_status::check_failed;
          }};
}

}  // namespace warptune::detail
