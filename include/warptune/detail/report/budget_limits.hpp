// The limits that a budget can set: how each is written, and what it is held against.
#pragma once

#include <warptune/detail/report/metrics.hpp>
#include <warptune/detail/support/units.hpp>

namespace warptune::detail {

struct limit {
  enum class kind : std::uint8_t { latency, p95, p99, bandwidth, bandwidth_share, items, flops, occupancy, regression };
  kind what = kind::latency;
  double amount = 0;

  bool is_most() const { return what <= kind::p99 || what == kind::regression; }

  std::string_view name() const {
    constexpr std::string_view names[] = {
        "latency",    "p95 latency", "p99 latency", "bandwidth", "share of peak bandwidth",
        "throughput", "throughput",  "occupancy",   "regression"};
    return names[static_cast<std::size_t>(what)];
  }

  std::string text(double value) const {
    if (what <= kind::p99) return time_text(value);
    if (what == kind::bandwidth) return rate_text(value, "B/s");
    if (what == kind::items || what == kind::flops) return rate_text(value, what == kind::items ? "items/s" : "FLOP/s");
    return percent_text(value);
  }

  /// 0 if the result does not have it.
  double value_in(const benchmark& result) const {
    switch (what) {
      case kind::latency: return result.result.measured_ms.value_or(0);
      case kind::p95: return latency_of(result).p95_ms;
      case kind::p99: return latency_of(result).p99_ms;
      case kind::bandwidth: return rates_of(result).bytes;
      case kind::bandwidth_share: return rates_of(result).bandwidth_percent;
      case kind::items: return rates_of(result).items;
      case kind::flops: return rates_of(result).flops;
      case kind::occupancy: return result.result.uses.occupancy_percent;
      default: return 0;
    }
  }
};

/// A rate such as "1.5 G" and then one of `endings`. Prefixes are decimal, and binary with an i.
inline std::optional<double> to_rate(std::string_view text, std::initializer_list<std::string_view> endings) {
  std::string lower = lowered(text);
  std::erase(lower, ' ');
  for (const std::string_view ending : endings) {
    if (!lower.ends_with(ending)) continue;
    return to_quantity(std::string_view(lower).substr(0, lower.size() - ending.size()), {{"", 1},
                                                                                         {"k", 1e3},
                                                                                         {"m", 1e6},
                                                                                         {"g", 1e9},
                                                                                         {"t", 1e12},
                                                                                         {"p", 1e15},
                                                                                         {"ki", 0x1p10},
                                                                                         {"mi", 0x1p20},
                                                                                         {"gi", 0x1p30},
                                                                                         {"ti", 0x1p40}});
  }
  return std::nullopt;
}

/// "1,2 ms" as "1.2 ms". "1,200 ms" could be either, so it is refused.
inline std::string with_decimal_point(const std::string& text) {
  const std::size_t comma = text.find(',');
  if (comma == std::string::npos) return text;
  const std::size_t digits = std::min(text.find_first_not_of("0123456789", comma + 1), text.size()) - comma - 1;
  if (digits == 3 && !text.starts_with("0,"))
    refuse("the comma in '{}' could be a decimal mark or a thousands separator; write a point or nothing",
           printable(text));
  return replaced(text, ",", ".");
}

/// Nothing if `key` names no limit. Every amount needs its unit, since a guess at one would pass or fail in silence.
inline std::optional<limit> parse_limit(const std::string& key, const std::string& given) {
  using kind = limit::kind;
  const auto read = [&](std::initializer_list<std::pair<kind, std::optional<double>>> readings, const char* example) {
    for (const auto& [what, amount] : readings) {
      if (amount && (*amount > 0 || what == kind::regression)) return limit{what, *amount};
    }
    refuse("{} needs an amount with its unit, such as {}, not '{}'", key, example, printable(given));
  };
  if (!key.starts_with("max_") && !key.starts_with("min_")) return std::nullopt;
  const std::string text = with_decimal_point(given);
  const std::optional<double> percent = to_quantity(text, {{"%", 1}});
  const std::optional<double> share = percent <= 100 ? percent : std::nullopt;
  const std::optional<double> time =
      to_quantity(text, {{"ns", 1e-6}, {"us", 1e-3}, {"µs", 1e-3}, {"μs", 1e-3}, {"ms", 1}, {"s", 1e3}});
  if (key == "max_latency") return read({{kind::latency, time}}, "250us or 1.2 ms");
  if (key == "max_p95") return read({{kind::p95, time}}, "250us or 1.2 ms");
  if (key == "max_p99") return read({{kind::p99, time}}, "250us or 1.2 ms");
  if (key == "max_regression") return read({{kind::regression, percent}}, "5%");
  if (key == "min_occupancy") return read({{kind::occupancy, share}}, "75%");
  if (key == "min_bandwidth")
    return read({{kind::bandwidth_share, share}, {kind::bandwidth, to_rate(text, {"b/s"})}}, "900 GB/s or 80%");
  if (key != "min_throughput") return std::nullopt;
  return read({{kind::flops, to_rate(text, {"flop/s", "flops", "flops/s"})},
               {kind::items, to_rate(text, {"items/s", "item/s", "/s"})}},
              "2 Gitems/s or 10 TFLOP/s");
}

}  // namespace warptune::detail
