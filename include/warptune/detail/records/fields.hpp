// Named values: how records hold a config or a problem's sizes, apart from any C++ type.
#pragma once

#include <variant>

#include <warptune/detail/support/format.hpp>
#include <warptune/detail/support/random.hpp>

namespace warptune::detail {

using scalar = std::variant<std::int64_t, bool, double, std::string>;

struct field {
  std::string name;
  scalar value;

  friend bool operator==(const field&, const field&) = default;
};

using fields = std::vector<field>;

inline std::string scalar_text(const scalar& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

/// Reads "4", "true" or "0.5" as what they say, and anything else as text.
inline scalar parse_scalar(std::string_view text) {
  text = trimmed(text);
  if (const auto whole = to_number<std::int64_t>(text)) return *whole;
  if (const auto real = to_number<double>(text)) {
    if (*real == std::floor(*real) && std::abs(*real) < 1e15) return static_cast<std::int64_t>(*real);
    return *real;
  }
  const std::string lower = lowered(text);
  if (lower == "true" || lower == "false") return lower == "true";
  return std::string(text);
}

/// Text for comparing values, in which true is 1 as other tuners write it.
inline std::string scalar_key(const scalar& value) {
  const bool* flag = std::get_if<bool>(&value);
  return flag != nullptr ? (*flag ? "1" : "0") : scalar_text(value);
}

inline const scalar* find_field(const fields& all, std::string_view name) {
  const auto found = std::find_if(all.begin(), all.end(), [&](const field& each) { return each.name == name; });
  return found == all.end() ? nullptr : &found->value;
}

/// "block=256 items=4".
inline std::string fields_text(const fields& all) {
  std::string text;
  for (const field& each : all) text += (text.empty() ? "" : " ") + each.name + "=" + scalar_text(each.value);
  return text;
}

/// Equal for the same values in any order.
inline std::string fields_key(const fields& all) {
  std::vector<std::string> parts;
  parts.reserve(all.size());
  for (const field& each : all) parts.push_back(each.name + "=" + scalar_key(each.value));
  std::sort(parts.begin(), parts.end());
  return joined(parts, "\n");
}

/// Like `fields_key`, for where there are millions. It is never stored.
inline std::uint64_t fields_hash(const fields& all) {
  std::uint64_t sum = 0;
  for (const field& each : all) {
    const bool* flag = std::get_if<bool>(&each.value);
    sum += random_bits(std::hash<std::string>{}(each.name),
                       std::hash<scalar>{}(flag != nullptr ? scalar(std::int64_t{*flag ? 1 : 0}) : each.value));
  }
  return sum;
}

/// Reads "block=256,items=4" or "block=256 items=4".
inline fields parse_fields(std::string_view text, std::string_view what) {
  fields all;
  const std::string spaced = replaced(replaced(replaced(std::string(text), ",", " "), " =", "="), "= ", "=");
  for (const std::string_view part : split(spaced, ' ')) {
    const std::size_t equals = part.find('=');
    if (part.empty()) continue;
    if (equals == std::string_view::npos || equals == 0) refuse("{} needs NAME=VALUE pairs, not '{}'", what, part);
    all.push_back({std::string(part.substr(0, equals)), parse_scalar(part.substr(equals + 1))});
  }
  return all;
}

}  // namespace warptune::detail
