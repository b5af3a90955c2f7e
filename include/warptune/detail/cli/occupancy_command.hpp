// warptune occupancy: the calculator, its advice and its pictures.
#pragma once

#include <warptune/detail/cli/command_line.hpp>
#include <warptune/detail/occupancy/pictures.hpp>
#include <warptune/detail/occupancy/targets.hpp>
#include <warptune/detail/records/writing.hpp>

namespace warptune::detail {

/// "256", or "16x16" for the product.
inline std::int64_t parse_extent(const std::string& text, std::string_view what, std::int64_t most,
                                 const extent& axes_most) {
  const std::string axes = replaced(lowered(text), "x", ",");
  const std::vector<std::string_view> parts = split(axes, ',');
  std::int64_t total = 1;
  const std::int64_t limits[] = {axes_most.x, axes_most.y, axes_most.z};
  for (std::size_t axis = 0; axis < parts.size(); ++axis) {
    const std::int64_t length = parse_count(parts[axis],
                                            fmt::format("{}{}", what,
                                                        axis == 1   ? " along y"
                                                        : axis == 2 ? " along z"
                                                                    : ""),
                                            1, limits[axis % 3]);
    if (parts.size() > 3 || length > most / total)
      refuse("{} needs one to three lengths whose product is at most {}", what, grouped(most));
    total *= length;
  }
  return total;
}

inline int parse_block(const arguments& given) {
  return static_cast<int>(parse_extent(given.required("block"), "--block", INT32_MAX, {INT32_MAX, INT32_MAX, 64}));
}

inline std::string limit_text(int limit) {
  return limit == block_limits::unlimited ? "no limit" : counted(limit, "block");
}

class occupancy_answer {
 public:
  explicit occupancy_answer(const arguments& given) : arch_(parse_target(given.required("arch"))) {
    needs_ = {parse_block(given),
              static_cast<int>(parse_count(given.required("registers"), "--registers", 0, 65536)),
              parse_bytes(given.text("shared", "0"), "--shared"),
              parse_bytes(given.text("dynamic-shared", "0"), "--dynamic-shared"),
              static_cast<int>(given.count("barriers", 0, 0, 16)),
              static_cast<int>(given.percent("carveout", 100))};
    if (given.has("target")) target_ = given.percent("target", 0);
    now_ = occupancy_of(arch_.limits, needs_);
    add_occupancy();
    add_room();
    if (given.has("grid"))
      add_waves(parse_extent(given.text("grid"), "--grid", INT64_MAX / 2, {INT32_MAX, 65535, 65535}),
                static_cast<int>(given.count("sms", arch_.sms, 1, 100'000)));
    add_advice();
    for (const curve& each : given.on("plot") ? curves_of(arch_.limits, needs_) : std::vector<curve>{})
      text += "\n" + terminal_picture(each);
    if (given.has("svg")) replace_output(given.text("svg"), svg_picture(arch_.limits, needs_, target_));
  }

  json value;
  std::string text;

 private:
  void add_occupancy() {
    const block_limits& all = now_.limits;
    const auto limit = [](int blocks) { return blocks == block_limits::unlimited ? json() : json(blocks); };
    value = {{"arch", arch_.name()},
             {"blocks_per_sm", now_.blocks_per_sm},
             {"warps_per_sm", now_.warps_per_sm},
             {"occupancy_percent", now_.percent},
             {"limited_by", limiters_of(now_)},
             {"limits",
              {{"warps", all.warps},
               {"registers", limit(all.registers)},
               {"shared_memory", limit(all.shared_memory)},
               {"blocks", all.blocks},
               {"barriers", limit(all.barriers)}}},
             {"needs_opt_in", now_.needs_opt_in},
             {"carveout_bytes", now_.carveout_bytes},
             {"advice", json::array()},
             {"changes", json::array()}};
    text = fmt::format("{}: {} occupancy, {} and {} of {} warps per SM, limited by {}\n\n", arch_.name(),
                       percent_text(now_.percent), counted(now_.blocks_per_sm, "block"), now_.warps_per_sm,
                       arch_.limits.warps_per_sm(), replaced(joined(limiters_of(now_), " and "), "_", " "));
    text += columns({{"  warps", fmt::format("{} per block", tiles(needs_.block, architecture::warp_size)),
                      limit_text(all.warps)},
                     {"  registers", fmt::format("{} per thread", needs_.registers), limit_text(all.registers)},
                     {"  shared memory", grouped(needs_.shared_bytes()) + " bytes per block",
                      limit_text(all.shared_memory)},
                     {"  blocks", "", limit_text(all.blocks)},
                     {"  barriers", fmt::format("{} per block", needs_.barriers), limit_text(all.barriers)}}) +
            "\n";
  }

  void add_room() {
    if (now_.blocks_per_sm == 0) return;
    const allowance most = allowance_for(arch_.limits, needs_, now_.blocks_per_sm);
    const int registers = std::max(0, most.registers - needs_.registers);
    const std::int64_t bytes = most.shared_bytes - needs_.shared_bytes();
    value["headroom"] = {{"registers", registers}, {"shared_bytes", bytes}};
    text += fmt::format("Room before the next cliff: {} and {} of shared memory.\n", counted(registers, "register"),
                        counted(bytes, "byte"));
    if (needs_.shared_bytes() > 0)
      text += fmt::format("These blocks need a carve-out of {} KiB.\n", now_.carveout_bytes / 1024);
    if (needs_.static_shared_bytes > default_shared_bytes) {
      text += "Static shared memory over 48 KiB compiles only for targets such as sm_90a; elsewhere make it dynamic.\n";
    } else if (now_.needs_opt_in) {
      text += "Over 48 KiB, the kernel has to opt in with cudaFuncAttributeMaxDynamicSharedMemorySize.\n";
    }
  }

  void add_waves(std::int64_t blocks, int sms) {
    if (sms == 0) refuse("--grid needs the number of SMs; give --sms, or a card that warptune knows as --arch");
    const waves all = waves_of(now_, sms, blocks);
    if (all.blocks_per_wave == 0) return;
    value["waves"] = {{"count", all.count},
                      {"sms", sms},
                      {"blocks_per_wave", all.blocks_per_wave},
                      {"tail_blocks", all.tail_blocks},
                      {"efficiency_percent", all.efficiency_percent}};
    text += fmt::format("On {} SMs, {} make {:.2f} waves of {}{}; the waves are {} full.\n", sms,
                        counted(blocks, "block"), all.count, grouped(all.blocks_per_wave),
                        all.tail_blocks > 0 ? ", with a tail of " + grouped(all.tail_blocks) : "",
                        percent_text(all.efficiency_percent));
  }

  void add_advice() {
    if (now_.blocks_per_sm == 0) {
      const std::string refusal = "It cannot launch: it " + launch_refusal(arch_.limits, needs_);
      value["advice"].push_back(refusal);
      text += refusal + ".\n";
    }
    const std::vector<change> changes = advise(arch_.limits, needs_, target_);
    if (target_) value["meets_target"] = changes.empty();
    if (target_ && changes.empty()) text += fmt::format("It meets the target of {}.\n", percent_text(*target_));
    if (!changes.empty())
      text += target_ ? fmt::format("To reach {}, any one of:\n", percent_text(*target_)) : "For more, any one of:\n";
    for (const change& each : changes) {
      value["advice"].push_back(each.text);
      value["changes"].push_back({{"block", each.after.block},
                                  {"registers", each.after.registers},
                                  {"shared", each.after.static_shared_bytes},
                                  {"dynamic_shared", each.after.dynamic_shared_bytes},
                                  {"barriers", each.after.barriers},
                                  {"carveout", each.after.carveout_percent},
                                  {"occupancy_percent", each.percent}});
      text += "  " + each.text + "\n";
    }
  }

  named_architecture arch_;
  kernel_needs needs_;
  std::optional<double> target_;
  occupancy now_;
};

inline command occupancy_command() {
  return {"occupancy",
          "",
          "Calculate a kernel's occupancy, and what would raise it",
          {{"arch", "ARCH", "sm_86, 8.6 or a card's name"},
           {"block", "N", "Threads per block, or a shape such as 16x16"},
           {"registers", "N", "Registers per thread"},
           {"shared", "BYTES", "Static shared memory per block, such as 4096 or 4K"},
           {"dynamic-shared", "BYTES", "Dynamic shared memory per block"},
           {"barriers", "N", "Barriers per block; they count from sm_90"},
           {"carveout", "PERCENT", "The preferred share of shared memory (default: 100)"},
           {"target", "PERCENT", "The occupancy to advise for (default: the next step up)"},
           {"grid", "N", "Blocks in the grid, for waves and the tail"},
           {"sms", "N", "The card's SMs, if --arch does not name it"},
           {"plot", "", "Draw the curves in the terminal"},
           {"svg", "FILE", "Draw the curves as SVG"}},
          [](const arguments& given) {
            const occupancy_answer answer(given);
            given.answer(answer.value, answer.text);
            return exit_status::done;
          }};
}

}  // namespace warptune::detail
