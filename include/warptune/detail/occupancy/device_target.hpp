// What kind of device a name and an architecture number stand for, and how closely two kinds are related.
#pragma once

#include <array>
#include <charconv>
#include <optional>
#include <vector>

#include <warptune/detail/support/format.hpp>
#include <warptune/occupancy/architecture.hpp>

namespace warptune::detail {

enum class vendor : std::uint8_t { unknown, cpu, nvidia, amd };

inline constexpr std::array<std::string_view, 4> vendor_names = {"unknown", "cpu", "nvidia", "amd"};

struct target {
  vendor maker = vendor::unknown;
  int family = 0;  // 8 for sm_86, and 0x94 for gfx942
  int step = 0;    // 6 and 2
  int warp_size = 0;

  static target nvidia(int arch) { return {vendor::nvidia, arch / 10, arch % 10, 32}; }
  static target amd(int gfx) { return {vendor::amd, gfx / 16, gfx % 16, gfx < 0x1000 ? 64 : 32}; }
  static target cpu() { return {vendor::cpu, 0, 0, 1}; }

  /// "sm_86" or "gfx942"; empty for the others.
  std::string architecture() const {
    if (maker == vendor::nvidia) return fmt::format("sm_{}{}", family, step);
    return maker == vendor::amd ? fmt::format("gfx{:x}{:x}", family, step) : "";
  }
};

/// 1 for the same architecture, and more within a family, where an older one is nearer than a newer one. Nothing if the
/// two are not related.
inline std::optional<int> distance_between(const target& asked, const target& tuned) {
  if (asked.maker == vendor::unknown || asked.maker != tuned.maker || asked.family != tuned.family) return std::nullopt;
  return asked.step > tuned.step ? 2 * (asked.step - tuned.step) : 2 * (tuned.step - asked.step) + 1;
}

/// The known architectures of this one's family, itself too.
inline std::vector<architecture> family_of(int arch) {
  std::vector<architecture> all;
  for (const architecture& each : architectures) {
    if (distance_between(target::nvidia(each.number), target::nvidia(arch))) all.push_back(each);
  }
  return all;
}

/// A part of a device's name, in lower case, and the chip that it names. 0 is a CPU.
struct name_mark {
  std::string_view text;
  int gfx;
};

inline constexpr name_mark name_marks[] = {
    {"mi100", 0x908},    {"mi210", 0x90a}, {"mi250", 0x90a},  {"mi300", 0x942},  {"mi308", 0x942},  {"mi325", 0x942},
    {"mi350", 0x950},    {"mi355", 0x950}, {"w6600", 0x1032}, {"w6800", 0x1030}, {"w7800", 0x1100}, {"w7900", 0x1100},
    {"rx 7900", 0x1100}, {"cpu", 0},       {"processor", 0},  {"pthread", 0},    {"xeon", 0},       {"core(tm)", 0},
    {"epyc", 0},         {"ryzen", 0},     {"neoverse", 0},   {"cortex", 0}};

/// A device with neither an architecture nor a name is the CPU.
inline target target_of(int arch, std::string_view name) {
  if (arch != 0) return target::nvidia(arch);
  if (name.empty()) return target::cpu();
  const std::string lower = lowered(name);
  if (const std::size_t at = lower.find("gfx"); at != std::string::npos) {
    const std::string digits = lower.substr(at + 3, 4);
    unsigned gfx = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), gfx, 16);
    if (gfx != 0) return target::amd(static_cast<int>(gfx));
  }
  for (const name_mark& each : name_marks) {
    if (contains(lower, each.text)) return each.gfx != 0 ? target::amd(each.gfx) : target::cpu();
  }
  return {};
}

}  // namespace warptune::detail
