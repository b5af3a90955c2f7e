// What a column of a CSV file of results holds, from its title.
#pragma once

#include <warptune/detail/formats/foreign.hpp>

namespace warptune::detail {

struct csv_column {
  enum class kind : std::uint8_t {
    parameter,
    key,
    size,
    time,
    unit,
    status,
    kernel,
    device,
    source,
    cache,
    ignored
  } use = kind::parameter;
  std::string name;
  double factor = 1;
  int rank = 0;             // of several columns of times, the one with the lowest counts
  bool guessed = false;     // it is ignored only because its title sounds like a measurement
  bool numeric = false;     // most of its cells are numbers, so one that is not is a mistake
  bool lacks_unit = false;  // of times, whose `factor` is then only assumed
};

/// "Time (ms)", "time_ms" and "timeMs" all give "time" and "ms".
inline std::vector<std::string> title_words(const std::string& title) {
  std::vector<std::string> words(1);
  char before = ' ';
  for (const char c : title) {
    const bool gap = contains("_-()[]/ ", std::string_view(&c, 1));
    if ((gap || (before >= 'a' && before <= 'z' && c >= 'A' && c <= 'Z')) && !words.back().empty())
      words.emplace_back();
    if (!gap) words.back() += lowered(std::string_view(&c, 1));
    before = c;
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

/// A column of times, or of another statistic of them. Only a plain "time" may leave out its unit.
inline std::optional<csv_column> time_column(const std::string& title, std::vector<std::string> words) {
  using kind = csv_column::kind;
  if (words.size() == 1 && words[0].starts_with("time") && words[0].size() > 5) words = {"time", words[0].substr(4)};
  const double factor = words.size() > 1 ? time_unit(words.back()).value_or(0) : 0;
  if (factor > 0) words.pop_back();
  if (words == std::vector<std::string>{"time"})
    return csv_column{.use = kind::time, .name = title, .factor = factor > 0 ? factor : 1, .lacks_unit = factor == 0};
  const auto count = [&](std::string_view list) {
    return static_cast<std::size_t>(
        std::ranges::count_if(words, [&](const std::string& each) { return is_among(list, each); }));
  };
  const std::size_t times = count(" time latency duration runtime elapsed ");
  const std::size_t medians = count(" median p50 ");
  const std::size_t means = count(" mean avg average ");
  const std::size_t extremes = count(" min max std stdev stddev p90 p95 p99 ");
  if (factor > 0 && times + medians + means > 0 &&
      times + medians + means + count(" kernel gpu exec execution in ") == words.size())
    return csv_column{kind::time, title, factor, medians > 0 ? 2 : means > 0 ? 3 : 1};
  if (times > 0 && times + medians + means + extremes == words.size() && words.size() > 1)
    return csv_column{kind::ignored, title};
  return std::nullopt;
}

/// "GFLOP/s" and "energy_j" are, and "flops_per_thread" is not.
inline bool is_other_measurement(const std::string& title, const std::vector<std::string>& words) {
  const std::string lower = lowered(title);
  const std::string& last = words.back();
  const auto per = std::ranges::find(words, "per");
  const bool per_item = per != words.end() && per + 1 != words.end() && !time_unit(*(per + 1));
  const bool rate = ((contains(lower, "flop") || contains(lower, "bandwidth")) && !per_item) || contains(title, "/s") ||
                    is_among(" gbps gbs ", last);
  return rate || (words.size() > 1 &&
                  (is_among(" ms us joules watts ", last) || (words[0] == "energy" && is_among(" j mj ", last)) ||
                   (words[0] == "power" && last == "w")));
}

inline csv_column csv_column_named(const std::string& title) {
  using kind = csv_column::kind;
  const std::vector<std::string> words = title_words(title);
  const std::string key = joined(words, " ");
  // Spreadsheets' and pandas' filler.
  if (key.empty() || key.starts_with("unnamed:")) return {kind::ignored, ""};
  if (key.starts_with("key:")) return {kind::key, std::string(trimmed(title.substr(title.find(':') + 1)))};
  if (key.starts_with("size:")) return {kind::size, std::string(trimmed(title.substr(title.find(':') + 1)))};
  if (const std::optional<csv_column> time = time_column(title, words)) return *time;
  if (key == "unit" || key == "units" || key == "time unit") return {kind::unit, title};
  if (key == "status") return {kind::status, title};
  if (key == "kernel" || key == "kernel name") return {kind::kernel, title};
  if (key == "device" || key == "device name") return {kind::device, title};
  if (key == "source") return {kind::source, title};
  if (key == "cache") return {kind::cache, title};
  const bool remark = contains(
      "|times|timestamp|compile time|verification time|benchmark time|strategy time|framework "
      "time|std|stdev|stddev|speedup|reason|note|notes|comment|comments|remark|remarks|",
      "|" + key + "|");
  const bool guessed = !remark && is_other_measurement(title, words);
  return {.use = remark || guessed ? kind::ignored : kind::parameter, .name = title, .guessed = guessed};
}

}  // namespace warptune::detail
