// warptune lookup: which config a header gives a device and sizes, and why.
#pragma once

#include <ranges>

#include <warptune/detail/cli/header_options.hpp>
#include <warptune/detail/formats/import.hpp>
#include <warptune/detail/occupancy/targets.hpp>
#include <warptune/detail/records/decode.hpp>
#include <warptune/detail/support/name_choice.hpp>
#include <warptune/detail/table/faults.hpp>
#include <warptune/detail/table/lookup_reasons.hpp>

namespace warptune::detail {

/// The kernel that --kernel names, or all members of that family.
inline std::vector<emitted_kernel> chosen_kernels(const record_set& records, const arguments& given) {
  std::map<std::string, std::vector<emitted_kernel>> by_name;
  for (kernel_schema& each : current_schemas(records)) {
    std::vector<emitted_kernel>& own = by_name[each.kernel.name()];
    own.push_back({.schema = std::move(each), .resolve = {}});
  }
  if (by_name.empty()) refuse("{}: no schema record describes a kernel", joined(given.files(), ", "));
  named_choices names;
  for (const auto& [name, own] : by_name) names.emplace(name, name);
  const std::string files = joined(given.files(), ", ");
  if (given.has("kernel")) return std::move(by_name.at(only_match(names, given.text("kernel"), "kernel", files)));
  if (by_name.size() > 1) refuse("--kernel needs one of {}", printable(joined(std::views::keys(names), ", ")));
  return std::move(by_name.begin()->second);
}

/// As in a header, every key is needed, even if the others leave only one member.
inline const emitted_kernel& chosen_member(const std::vector<emitted_kernel>& kernels, const arguments& given) {
  const fields keys = parse_keys(given.all("key"));
  std::vector<kernel_id> ids;
  ids.reserve(kernels.size());
  for (const emitted_kernel& each : kernels) ids.push_back(each.schema.kernel);
  check_keys(keys, ids);
  for (const field& each : keys) {
    if (std::ranges::count(keys, each.name, &field::name) > 1) refuse("--key {} needs one value", printable(each.name));
  }
  const auto found = std::ranges::find(ids, kernel_id(ids.front().name(), keys));
  if (found != ids.end()) return kernels[static_cast<std::size_t>(found - ids.begin())];
  std::vector<std::string> names;
  for (const field& each : ids.front().keys()) names.push_back(each.name);
  refuse("--key needs a value for each of {}", printable(joined(names, ", ")));
}

inline size_row asked_sizes(const kernel_schema& schema, const arguments& given) {
  const fields sizes = parse_fields(joined(given.all("size"), ","), "--size");
  check_sizes(sizes);
  for (const field& each : sizes) {
    if (std::ranges::count(schema.sizes, each.name) == 0)
      refuse("--size {} names no size of {}", printable(each.name), printable(schema.kernel.text()));
    if (std::ranges::count(sizes, each.name, &field::name) > 1)
      refuse("--size {} is given twice", printable(each.name));
  }
  if (sizes.size() < schema.sizes.size())
    refuse("--size needs a value for each of {}", printable(joined(schema.sizes, ", ")));
  return ordered_sizes(schema, sizes);
}

/// --device is a name as the application gives it, or an architecture such as sm_86.
inline device_info asked_device(const kernel_table& table, const arguments& given) {
  device_info device;
  device.name = given.text("device");
  const auto tuned =
      std::ranges::find(table.devices, device.name, [](const device_table& each) { return each.device.name; });
  if (tuned != table.devices.end() && !device.name.empty()) {
    device.arch = tuned->device.arch;
  } else if (const std::optional<named_architecture> numbered = numbered_architecture(device.name)) {
    device = {"", numbered->limits.number, "", ""};
  } else if (!table.schema.built_from_source) {
    device.arch = find_card(device.name).value_or(card{}).arch;
  }
  // A header also takes the number of an architecture that warptune does not know.
  if (given.has("arch")) {
    const int number = to_number<int>(given.text("arch")).value_or(0);
    device.arch = number >= 10 ? number : parse_target(given.text("arch")).limits.number;
  }
  return device;
}

inline void answer_lookup(const arguments& given, const kernel_table& table, const device_info& device,
                          const size_row& sizes, const std::map<std::string, fault>& faults) {
  const fields* choice = recorded_choice(table, device.arch, sizes);
  const looked_up found = look_up_beside(choice, table, device, sizes);
  const lookup_reasons reasons(table, device, sizes, found);
  const target kind = target_of(device.arch, device.name);
  const fields* config = reasons.config();
  const std::string_view level = match_level_names[static_cast<std::size_t>(found.level)];
  json answer = with_kernel(table.schema.kernel, {{"device", encode(device)},
                                                  {"target",
                                                   {{"vendor", vendor_names[static_cast<std::size_t>(kind.maker)]},
                                                    {"architecture", kind.architecture()},
                                                    {"warp_size", kind.warp_size}}},
                                                  {"config", config != nullptr ? encode(*config) : json()},
                                                  {"level", level},
                                                  {"reason", reasons.for_choice()},
                                                  {"passed_over", json::array()},
                                                  {"not_evaluated", reasons.not_evaluated()}});
  if (table.lender && found.from != nullptr) answer["borrowed_from"] = encode(table.lender->keys());
  if (has_heuristic(table)) answer["heuristic"] = table.schema.heuristic.value().function;
  if (const fields* beaten = beaten_config(table, found); beaten != nullptr && choice == nullptr)
    answer["if_heuristic_gives"] = encode(*beaten);
  const auto line = [](const std::string& text) { return printable(text) + "\n"; };
  const std::string at = sizes.empty() ? "" : " at " + fields_text(named_sizes(table.schema.sizes, sizes));
  const std::string shown = config != nullptr ? fields_text(*config) : "the heuristic's config, which is not on record";
  std::string text = line(fmt::format("{} on {}{}: {}", table.schema.kernel, device_text(device), at, shown));
  text += line(fmt::format("  level {}: {}", level, reasons.for_choice()));
  std::vector<std::pair<fields, std::string>> others = reasons.for_others();
  for (const auto& [key, each] : faults) {
    const auto is_same = [&](const table_config& held) { return held.values == each.config; };
    if (std::ranges::none_of(table.configs, is_same))
      others.emplace_back(each.config, "it has a fault, " + fault_text(each));
  }
  for (const auto& [other, why] : others) {
    answer["passed_over"].push_back({{"config", encode(other)}, {"reason", why}});
    text += line(fmt::format("  not {}: {}", fields_text(other), why));
  }
  for (const std::string& each : reasons.not_evaluated())
    text += line(fmt::format("  {} needs the source and was not evaluated, so the header's answer may differ", each));
  if (kind.maker == vendor::unknown && found.from == nullptr)
    text += "  warptune does not know what kind of device this is; give an NVIDIA card's architecture with --arch\n";
  given.answer(answer, text);
}

inline command lookup_command() {
  return {"lookup", "RECORDS...", "Say which config the header gives a device and sizes, and why",
          with_table_options({{"device", "NAME", "The device's full name, or an architecture such as sm_86"},
                              {"arch", "ARCH", "The device's architecture (default: from the records, or its name)"},
                              {"size", "NAME=N,...", "The sizes"},
                              {"key", "NAME=VALUE,...", "The keys, if the kernel is a family"},
                              {"kernel", "NAME", "The kernel, if the records hold several"}}),
          [](const arguments& given) {
            if (!given.has("device") && !given.has("arch")) refuse("--device is required");
            const record_set records = load_records(given.files(), {.for_header = true});
            const std::vector<emitted_kernel> family = chosen_kernels(records, given);
            const emitted_kernel& kernel = chosen_member(family, given);
            const size_row sizes = asked_sizes(kernel.schema, given);
            const kernel_table table = table_among(records, kernel, family, read_emit_options(given, ""));
            answer_lookup(given, table, asked_device(table, given), sizes,
                          configs_at_fault(records, kernel.schema, resolver_of(kernel.schema), {}));
            return exit_status::done;
          }};
}

}  // namespace warptune::detail
