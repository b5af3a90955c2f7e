// Writes what a generated header needs for devices without an architecture number: CPUs and AMD's cards.
#pragma once

#include <warptune/detail/table/table.hpp>

namespace warptune::detail {

inline constexpr int cpu_family = 1000;
inline constexpr int first_amd_family = 2000;

/// As a header's `target`, whose one number for the family also tells the vendor.
inline std::string target_text(const device_table& device) {
  target kind = device.kind;
  if (device.device.arch != 0) kind = target::nvidia(device.device.arch);
  int first = 0;
  if (kind.maker == vendor::cpu) first = cpu_family;
  if (kind.maker == vendor::amd) first = first_amd_family;
  return fmt::format("{{{}, {}}}", first + kind.family, kind.step);
}

inline bool is_known_by_name(const device_table& device) {
  return device.kind.maker == vendor::cpu || device.kind.maker == vendor::amd;
}

inline bool has_named_targets(const kernel_table& table) {
  return std::ranges::any_of(table.devices, is_known_by_name);
}

/// As with the code of header_logic.hpp, any change to this or to `name_marks` needs a new number in its names.
inline std::string header_named_targets_code() {
  std::string marks;
  for (const name_mark& each : name_marks) marks += fmt::format(" {{\"{}\", {:#x}}},", each.text, each.gfx);
  return fmt::format(R"text(// Where `mark`, which is in lower case, ends in `name`; 0 if it is not there.
constexpr std::size_t end_of(std::string_view mark, std::string_view name) {{
  for (std::size_t start = 0; start + mark.size() <= name.size(); ++start) {{
    std::size_t i = 0;
    while (i != mark.size() && (name[start + i] >= 'A' && name[start + i] <= 'Z' ? name[start + i] | 32 : name[start + i]) == mark[i]) ++i;
    if (i == mark.size()) return start + i;
  }}
  return 0;
}}
struct name_mark {{ std::string_view text; int gfx; }};  // 0 is a CPU
inline constexpr name_mark name_marks[] = {{{marks} }};
constexpr target named_target_of(const device& on) {{
  if (on.arch != 0) return target_of(on);
  if (on.name.empty()) return {{{cpu}, 0}};
  int gfx = 0;
  for (std::size_t start = end_of("gfx", on.name), i = start; start != 0 && i != on.name.size() && i != start + 4; ++i) {{
    const char c = on.name[i];
    const int digit = c >= '0' && c <= '9' ? c - '0' : (c | 32) >= 'a' && (c | 32) <= 'f' ? (c | 32) - 'a' + 10 : -1;
    if (digit < 0) break;
    gfx = 16 * gfx + digit;
  }}
  for (const name_mark& each : name_marks) {{
    if (gfx != 0 || end_of(each.text, on.name) == 0) continue;
    if (each.gfx == 0) return {{{cpu}, 0}};
    gfx = each.gfx;
  }}
  return gfx != 0 ? target{{{amd} + gfx / 16, gfx % 16}} : target{{0, 0}};
}}
)text",
                     fmt::arg("marks", marks), fmt::arg("cpu", cpu_family), fmt::arg("amd", first_amd_family));
}

}  // namespace warptune::detail
