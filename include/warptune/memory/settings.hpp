// What a pool is told: its strategy and its budget, as fields or as one line of text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace warptune::memory {

enum class strategy : std::uint8_t {
  best_fit,          ///< wastes least
  buddy,             ///< blocks at multiples of a power of two, whose unused tails are given back
  caching,           ///< keeps segments for small and for large blocks apart, until memory runs short
  caching_best_fit,  ///< caching in front of best fit, which takes idle segments back before it grows
  caching_buddy,     ///< the same in front of a buddy system
};

inline constexpr std::size_t unlimited = SIZE_MAX;

/// A strategy as `settings::parse` reads it.
constexpr std::string_view name_of(strategy chosen) {
  constexpr std::string_view names[] = {"best-fit", "buddy", "caching", "caching+best-fit", "caching+buddy"};
  return names[static_cast<std::size_t>(chosen)];
}

namespace detail {

/// Takes words and sizes from the front of a text, in any letter case.
class settings_reader {
 public:
  constexpr explicit settings_reader(std::string_view text) : rest_(text) {}

  constexpr std::string_view rest() {
    while (skip(" \t\r\n,;+:=")) {
    }
    return rest_;
  }

  /// A space in a word stands for a hyphen, an underscore or nothing as well.
  constexpr bool take(std::initializer_list<std::string_view> words) {
    for (const std::string_view word : words) {
      settings_reader ahead = *this;
      bool same = true;
      for (const char c : word) {
        const char cases[] = {c, static_cast<char>(c - 'a' + 'A')};
        same = same && (c == ' ' ? ahead.skip(" -_") || true : ahead.skip({cases, 2}));
      }
      if (!same || (!ahead.rest_.empty() && (ahead.rest_[0] | 32) >= 'a' && (ahead.rest_[0] | 32) <= 'z')) continue;
      rest_ = ahead.rest_;
      return true;
    }
    return false;
  }

  /// 4GB, 4 gb, 4G and 4GiB all mean 4 x 2^30 bytes. A fraction needs a unit, and is rounded down.
  constexpr std::optional<std::size_t> size() {
    settings_reader ahead = *this;
    double value = 0;
    double divisor = 1;
    if (ahead.digits(value) == 0) return std::nullopt;
    for (int count = ahead.skip(".") ? ahead.digits(value) : 0; count > 0; --count) divisor *= 10;
    ahead.skip(" ");
    const double unit = ahead.take({"kib", "kb", "k"})   ? 0x1p10
                        : ahead.take({"mib", "mb", "m"}) ? 0x1p20
                        : ahead.take({"gib", "gb", "g"}) ? 0x1p30
                        : ahead.take({"tib", "tb", "t"}) ? 0x1p40
                                                         : 1;
    if (unit == 1) ahead.take({"bytes", "b"});
    if ((unit == 1 && divisor > 1) || !(value / divisor * unit <= 0x1p53)) return std::nullopt;
    rest_ = ahead.rest_;
    return static_cast<std::size_t>(value / divisor * unit);
  }

 private:
  constexpr bool skip(std::string_view any) {
    if (rest_.empty() || any.find(rest_[0]) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  constexpr int digits(double& value) {
    int count = 0;
    for (; !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; rest_.remove_prefix(1), ++count) {
      value = value * 10 + (rest_[0] - '0');
    }
    return count;
  }

  std::string_view rest_;
};

[[noreturn]] inline void refuse_settings(std::string_view text, std::string_view place, const char* cause) {
  throw std::invalid_argument("the pool settings '" + std::string(text) + "', at '" + std::string(place) +
                              "': " + cause);
}

}  // namespace detail

struct settings {
  memory::strategy strategy = memory::strategy::best_fit;
  std::size_t budget_bytes = unlimited;  ///< the most that the pool ever holds
  std::size_t reserve_bytes = 0;         ///< taken at the start

  /// Reads text such as "caching, buddy system, 4GB" or "best-fit, budget 1.5 GiB, reserve 512M", or throws
  /// `std::invalid_argument`.
  static constexpr settings parse(std::string_view text) {
    using enum memory::strategy;
    std::optional<memory::strategy> back;
    std::optional<std::size_t> budget;
    std::optional<std::size_t> reserve;
    bool cached = false;
    for (detail::settings_reader words(text); !words.rest().empty();) {
      const std::string_view place = words.rest();
      const auto once = [&](auto& field, auto value) {
        if (field) detail::refuse_settings(text, place, "this was set already");
        field = value;
      };
      if (words.take({"caching"})) {
        cached = true;
      } else if (words.take({"best fit", "default"})) {
        once(back, best_fit);
      } else if (words.take({"buddy system", "buddy"})) {
        once(back, buddy);
      } else if (!words.take({"over"})) {
        auto& field = !words.take({"budget"}) && words.take({"reserve"}) ? reserve : budget;
        words.rest();
        const auto bytes = words.take({"unlimited"}) ? unlimited : words.size();
        if (!bytes) detail::refuse_settings(text, place, "expected best-fit, buddy, caching or a size such as 4GB");
        once(field, *bytes);
      }
    }
    const auto fronted = !back ? caching : *back == buddy ? caching_buddy : caching_best_fit;
    return {cached ? fronted : back.value_or(best_fit), budget.value_or(unlimited), reserve.value_or(0)};
  }

  bool operator==(const settings&) const = default;
};

}  // namespace warptune::memory
