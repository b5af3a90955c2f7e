// warptune inspect: each kernel's resources and occupancy, and the gate that holds a build to them.
#pragma once

#include <warptune/detail/cli/inspect_selection.hpp>
#include <warptune/detail/cli/occupancy_command.hpp>

namespace warptune::detail {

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
