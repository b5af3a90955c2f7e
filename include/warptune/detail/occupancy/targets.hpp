// Reads an architecture as people type it: sm_86, SM86, 86, 8.6, sm_90a, or a card's name.
#pragma once

#include <warptune/detail/support/format.hpp>
#include <warptune/occupancy/architecture.hpp>

namespace warptune::detail {

struct card {
  std::string_view name;
  int arch;
  int sms;  // 0 where the name alone does not say
};

inline constexpr card cards[] = {{"V100", 70, 80},
                                 {"TITAN V", 70, 80},
                                 {"GV100", 70, 80},
                                 {"T4", 75, 40},
                                 {"RTX 2060", 75, 30},
                                 {"RTX 2070", 75, 36},
                                 {"RTX 2080", 75, 46},
                                 {"RTX 2080 Ti", 75, 68},
                                 {"TITAN RTX", 75, 72},
                                 {"A100", 80, 108},
                                 {"A800", 80, 108},
                                 {"A30", 80, 56},
                                 {"A10", 86, 72},
                                 {"A10G", 86, 80},
                                 {"A16", 86, 0},
                                 {"A40", 86, 84},
                                 {"A2000", 86, 0},
                                 {"A4500", 86, 0},
                                 {"A4000", 86, 48},
                                 {"A5000", 86, 64},
                                 {"A6000", 86, 84},
                                 {"RTX 3050", 86, 0},
                                 {"RTX 3060", 86, 28},
                                 {"RTX 3060 Laptop", 86, 30},
                                 {"RTX 3070", 86, 46},
                                 {"RTX 3080", 86, 68},
                                 {"RTX 3090", 86, 82},
                                 {"Orin", 87, 0},
                                 {"L4", 89, 58},
                                 {"L20", 89, 92},
                                 {"L40", 89, 142},
                                 {"L40S", 89, 142},
                                 {"RTX 4060", 89, 24},
                                 {"RTX 4070", 89, 46},
                                 {"RTX 4080", 89, 76},
                                 {"RTX 4090", 89, 128},
                                 {"RTX 4000 Ada", 89, 0},
                                 {"RTX 4500 Ada", 89, 0},
                                 {"RTX 5000 Ada", 89, 0},
                                 {"RTX 5880 Ada", 89, 0},
                                 {"RTX 6000 Ada", 89, 142},
                                 {"H100", 90, 132},
                                 {"H100 PCIe", 90, 114},
                                 {"H200", 90, 132},
                                 {"GH200", 90, 132},
                                 {"H800", 90, 0},
                                 {"H20", 90, 78},
                                 {"L20Y", 90, 0},  // an H800 under another name
                                 {"B100", 100, 0},
                                 {"B200", 100, 148},
                                 {"GB200", 100, 0},
                                 {"B300", 103, 0},
                                 {"GB300", 103, 0},
                                 {"Thor", 110, 0},
                                 {"RTX 5060", 120, 30},
                                 {"RTX 5070", 120, 48},
                                 {"RTX 5080", 120, 84},
                                 {"RTX 5090", 120, 170},
                                 {"RTX PRO 4000", 120, 0},
                                 {"RTX PRO 4500", 120, 0},
                                 {"RTX PRO 5000", 120, 0},
                                 {"RTX PRO 6000", 120, 188},
                                 {"GB10", 121, 48},
                                 {"DGX Spark", 121, 48}};

/// Runs of letters and of digits, in lower case: "A100-PCIe" is a, 100, pcie.
inline std::vector<std::string> name_parts(std::string_view name) {
  std::vector<std::string> parts;
  char before = ' ';
  for (const char c : lowered(name)) {
    const auto kind = [](char each) { return is_digit(each) ? 1 : each >= 'a' && each <= 'z' ? 2 : 0; };
    if (kind(c) != 0 && kind(c) != kind(before)) parts.emplace_back();
    if (kind(c) != 0) parts.back() += c;
    before = c;
  }
  return parts;
}

/// The card that a name such as "NVIDIA A100-PCIE-40GB" or "rtx3090" holds.
inline std::optional<card> find_card(std::string_view name) {
  const std::vector<std::string> parts = name_parts(name);
  // Intel has an Arc Pro A40, and AMD an A10.
  if (std::ranges::count(parts, "intel") + std::ranges::count(parts, "amd") > 0) return std::nullopt;
  std::optional<card> found;
  std::size_t longest = 0;
  bool variant = false;
  for (std::size_t first = 0; first < std::min<std::size_t>(parts.size(), 32); ++first) {
    std::string run;
    for (std::size_t last = first; last < std::min(parts.size(), first + 4); ++last) {
      run += parts[last];
      for (const card& each : cards) {
        const std::string key = joined(name_parts(each.name), "");
        if ((key != run && (first > 0 || key != "rtx" + run)) || key.size() <= longest) continue;
        found = each;
        longest = key.size();
        variant = std::any_of(
            parts.begin() + static_cast<std::ptrdiff_t>(last) + 1, parts.end(),
            [](const std::string& part) { return contains(" ti super laptop mobile mig d ", " " + part + " "); });
      }
    }
  }
  if (found && variant) found->sms = 0;  // the same architecture, cut differently
  return found;
}

struct named_architecture {
  architecture limits;
  std::string suffix;  // "a" or "f" for an architecture-specific target
  int sms = 0;

  std::string name() const { return fmt::format("sm_{}{}", limits.number, suffix); }
};

inline const architecture& known_architecture(int number) {
  const architecture* found = find_architecture(number);
  if (found == nullptr) refuse("warptune does not know the limits of sm_{}", number);
  return *found;
}

/// Nothing unless it is the number of an architecture that warptune knows.
inline std::optional<named_architecture> numbered_architecture(std::string_view given) {
  std::string text = lowered(trimmed(given));
  for (const std::string_view prefix : {"compute", "sm", "cc"}) {
    if (text.starts_with(prefix)) text.erase(0, text.find_first_not_of("_- ", prefix.size()));
  }
  const bool specific = text.ends_with('a') || text.ends_with('f');
  std::string digits = text.substr(0, text.size() - (specific ? 1 : 0));
  if (digits.size() > 2 && digits[digits.size() - 2] == '.') digits.erase(digits.size() - 2, 1);
  const architecture* limits = find_architecture(to_number<int>(digits).value_or(0));
  if (limits != nullptr && (!specific || limits->number >= 90))
    return named_architecture{*limits, specific ? text.substr(text.size() - 1) : "", 0};
  return std::nullopt;
}

inline named_architecture parse_target(std::string_view given) {
  if (const std::optional<named_architecture> numbered = numbered_architecture(given)) return *numbered;
  if (contains(given, ",")) refuse("'{}' is a list, and this takes one architecture", printable(given));
  if (const auto named = find_card(given)) return {known_architecture(named->arch), "", named->sms};
  std::vector<int> numbers;
  for (const architecture& each : architectures) numbers.push_back(each.number);
  refuse("'{}' is no architecture or card that warptune knows; choose from sm_{}, or name a card such as A100",
         printable(given), fmt::join(numbers, ", sm_"));
}

}  // namespace warptune::detail
