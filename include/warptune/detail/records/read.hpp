// Reads record files, and puts the lines of several into one order that does not depend on the files' order.
#pragma once

#include <warptune/detail/records/decode.hpp>
#include <warptune/detail/support/text_file.hpp>

namespace warptune::detail {

/// Whether `tail`, a last line with no line end, is a record whose writer was killed.
inline bool is_cut_short(std::string_view tail) {
  constexpr std::string_view start = "{\"warptune\":";
  return !tail.empty() && (tail.starts_with(start) || start.starts_with(tail)) &&
         !json::accept(tail.begin(), tail.end());
}

/// Calls `take(record, line)` for each line, and puts the file and the line before any complaint.
template <class Take>
void for_each_record(std::string_view text, const std::string& file, Take take) {
  const std::vector<std::string_view> all = split(text, '\n');
  for (std::size_t number = 1; number <= all.size(); ++number) {
    const std::string_view each = trimmed(all[number - 1]);
    if (each.empty()) continue;
    if (number == all.size() && is_cut_short(each)) {
      warn(fmt::format("{}:{}: the last record is cut short, and is left out", file, number));
      continue;
    }
    try {
      if (each.starts_with("<<<<<<<"))
        refuse("this is a git conflict; keep the lines of both sides, without the markers");
      take(parse_json(each), each);
    } catch (const error& failure) {
      refuse("{}:{}: {}", file, number, failure.what());
    }
  }
}

/// Records with their lines as they were stored, which keeps the fields that this release does not know.
class record_lines {
 public:
  void add_text(std::string_view text, const std::string& file) {
    for_each_record(text, file, [this](const json& record, std::string_view stored) { add(record, stored); });
  }

  void add(const json& record) { add(record, json_text(record)); }

  std::size_t size() { return in_order().size(); }

  std::size_t results() const {
    return static_cast<std::size_t>(std::count_if(lines_.begin(), lines_.end(), [](const line& each) {
      return !each.record.measurements.empty() || !each.record.benchmarks.empty();
    }));
  }

  std::string text() {
    std::string all;
    for (const line& each : in_order()) all += each.text + '\n';
    return all;
  }

  record_set records() && {
    record_set all;
    for (line& each : in_order()) move_records(each.record, all);
    return all;
  }

 private:
  struct line {
    std::string at;
    std::string text;
    record_set record;
  };

  void add(const json& record, std::string_view text) {
    line next{"", std::string(text), {}};
    decode_into(next.record, record);
    next.at = member_or<std::string>(record, "at", "");
    lines_.push_back(std::move(next));
  }

  std::vector<line>& in_order() {
    std::sort(lines_.begin(), lines_.end(),
              [](const line& a, const line& b) { return std::tie(a.at, a.text) < std::tie(b.at, b.text); });
    const auto same = [](const line& a, const line& b) { return a.text == b.text; };
    lines_.erase(std::unique(lines_.begin(), lines_.end(), same), lines_.end());
    return lines_;
  }

  std::vector<line> lines_;
};

inline record_lines read_record_files(const std::vector<std::string>& files) {
  record_lines lines;
  for (const std::string& file : files) lines.add_text(read_text(file), file);
  return lines;
}

}  // namespace warptune::detail
