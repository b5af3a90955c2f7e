// Which of a table's devices, and which of a device's entries, come first for a look-up. Generated headers hold the
// same rules as text, and a property test compares the two.
#pragma once

#include <bit>

#include <warptune/detail/table/table.hpp>

namespace warptune::detail {

/// log2 to within 0.01, in units of 2^-20. That of 0 is far from all others.
inline std::int64_t fixed_log(std::int64_t value) {
  if (value < 1) return -(std::int64_t{64} << 20);
  const auto bits = static_cast<std::uint64_t>(value);
  const int zeros = std::countl_zero(bits);
  const auto fraction = static_cast<std::int64_t>((bits << zeros >> 43) & 0xfffff);
  return (std::int64_t{63 - zeros} << 20) + fraction + ((fraction * (0x100000 - fraction) * 355) >> 30);
}

/// An exact size that differs outweighs any distance of the others.
inline std::int64_t size_distance(const kernel_schema& schema, const size_row& a, const size_row& b) {
  std::int64_t distance = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    distance += std::abs(fixed_log(a[i]) - fixed_log(b[i]));
    if (schema.is_exact(i) && a[i] != b[i]) distance += std::int64_t{1} << 40;
  }
  return distance;
}

/// The first twelve runs of letters and digits, in lower case.
inline std::vector<std::string> words_of_name(std::string_view name) {
  std::string spaced = lowered(name);
  std::ranges::replace_if(spaced, [](char c) { return !is_digit(c) && (c < 'a' || c > 'z'); }, ' ');
  std::vector<std::string> words;
  for (const std::string_view each : split(spaced, ' ')) {
    if (!each.empty() && words.size() < 12) words.emplace_back(each);
  }
  return words;
}

/// The first word with a digit, such as "l40s", or nothing.
inline std::string model_among(const std::vector<std::string>& words) {
  const auto found =
      std::ranges::find_if(words, [](const std::string& each) { return std::ranges::any_of(each, is_digit); });
  if (found == words.end()) return "";
  return *found;
}

/// How alike two devices' names are. The same model counts most, and then the same model but for its last letters. Of
/// two names with the model, the one that adds fewer words of its own is closer.
inline int name_likeness(std::string_view asked, std::string_view tuned) {
  const std::vector<std::string> wanted = words_of_name(asked);
  const std::vector<std::string> words = words_of_name(tuned);
  const auto stem_of = [](const std::string& model) { return model.substr(0, model.find_last_of("0123456789") + 1); };
  const auto shared = static_cast<int>(
      std::ranges::count_if(words, [&](const std::string& each) { return std::ranges::count(wanted, each) > 0; }));
  const std::string model = model_among(wanted);
  const int own_words = static_cast<int>(words.size()) - shared;
  if (std::ranges::count(words, model) > 0) return 16 * shared + 256 - own_words;
  if (!model.empty() && stem_of(model) == stem_of(model_among(words))) return 16 * shared + 128;
  return 16 * shared;
}

/// Cards before their release share one name across architectures.
inline bool is_same_device(const device_info& asked, const device_info& tuned) {
  return !asked.name.empty() && asked.name == tuned.name &&
         (asked.arch == tuned.arch || asked.arch == 0 || tuned.arch == 0);
}

struct ranked_device {
  const device_table* tuned;
  int rank;  // 0 for the same device, 1 for its architecture, and more for the rest of its family
};

/// The devices whose entries may serve this one, the closest first.
inline std::vector<ranked_device> devices_near(const kernel_table& table, const device_info& asked) {
  const target kind = target_of(asked.arch, asked.name);
  std::vector<ranked_device> all;
  for (const device_table& each : table.devices) {
    if (is_same_device(asked, each.device)) {
      all.push_back({.tuned = &each, .rank = 0});
    } else if (const std::optional<int> distance = distance_between(kind, each.kind)) {
      // Of other architectures, any measured one comes first.
      int rank = *distance;
      if (each.estimated && rank > 1) rank += 100;
      all.push_back({.tuned = &each, .rank = rank});
    }
  }
  std::ranges::stable_sort(all, {}, [&](const ranked_device& each) {
    return std::pair(each.rank, -name_likeness(asked.name, each.tuned->device.name));
  });
  return all;
}

}  // namespace warptune::detail
