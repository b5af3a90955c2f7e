// Reads record files, and puts the lines of several into one order that does not depend on the files' order.
#pragma once

#include <deque>
#include <functional>
#include <memory_resource>
#include <span>
#include <unordered_set>

#include <warptune/detail/records/decode.hpp>
#include <warptune/detail/support/parallel.hpp>
#include <warptune/detail/support/passed_over.hpp>
#include <warptune/detail/support/text_file.hpp>

namespace warptune::detail {

/// Whether `tail`, a last line with no line end, is a record whose writer was killed.
inline bool is_cut_short(std::string_view tail) {
  constexpr std::string_view start = "{\"warptune\":";
  return !tail.empty() && (tail.starts_with(start) || start.starts_with(tail)) &&
         !json::accept(tail.begin(), tail.end());
}

struct record_line {
  std::string_view text;
  std::size_t number;

  /// Puts the file and the line before any complaint, those of `take` too.
  void parse(const std::string& file, const std::function<void(const json&)>& take) const {
    try {
      if (text.starts_with("<<<<<<<"))
        refuse("this is a git conflict; keep the lines of both sides, without the markers");
      take(parse_json(text));
    } catch (const error& failure) {
      refuse("{}:{}: {}", file, number, failure.what());
    }
  }
};

inline std::vector<record_line> lines_of_records(std::string_view text, const std::string& file) {
  const std::vector<std::string_view> all = split(text, '\n');
  std::vector<record_line> lines;
  for (std::size_t number = 1; number <= all.size(); ++number) {
    const std::string_view each = trimmed(all[number - 1]);
    if (number == all.size() && is_cut_short(each)) {
      warn(fmt::format("{}:{}: the last record is cut short, and is left out", file, number));
    } else if (!each.empty() && !each.starts_with('#')) {
      lines.push_back({each, number});
    }
  }
  return lines;
}

/// How records of one time, or of none, are ordered.
enum class tie_order : std::uint8_t {
  as_read,  // so a later file replaces an earlier one
  by_text,  // as `merge` writes them, so the order of files and lines does not matter
};

/// Gathers the records of several files in order of time. A line that is repeated counts once.
class record_collector {
 public:
  explicit record_collector(tie_order ties) : ties_(ties) {}

  void add_text(std::string text, const std::string& file) {
    std::vector<record_line> lines = lines_of_records(texts_.emplace_back(std::move(text)), file);
    if (seen_.empty()) seen_.reserve(lines.size());
    std::erase_if(lines, [this](const record_line& each) { return !seen_.insert(each.text).second; });
    passed_over unused;
    for (std::size_t first = 0; first < lines.size(); first += lines_at_once) {
      add_lines(std::span(lines).subspan(first, std::min(lines_at_once, lines.size() - first)), file, unused);
      // A long file mostly goes on as it starts, and growing the list would take half as much memory again.
      if (first == 0 && all_.measurements.size() > lines_at_once / 2) all_.measurements.reserve(lines.size());
    }
    unused.tell_of(file);
  }

  /// Records that have no text keep their order among themselves.
  void add(record_set records) {
    move_records(records, all_);
    note_lines("");
  }

  record_set records() && {
    const auto taken = [](const auto& each) -> std::string_view { return each.where.at; };
    put_in_order(all_.schemas, lines_[0], [](const kernel_schema& each) -> std::string_view { return each.at; });
    put_in_order(all_.measurements, lines_[1], taken);
    put_in_order(all_.decisions, lines_[2], taken);
    put_in_order(all_.benchmarks, lines_[3], taken);
    put_in_order(all_.tables, lines_[4], taken);
    put_in_order(all_.validations, lines_[5], taken);
    put_in_order(all_.bounds, lines_[6], taken);
    put_in_order(all_.fingerprints, lines_[7], taken);
    put_in_order(all_.judgements, lines_[8], taken);
    return std::move(all_);
  }

 private:
  static constexpr std::size_t lines_at_once = 16'384;

  void add_lines(std::span<const record_line> lines, const std::string& file, passed_over& unused) {
    std::vector<record_set> decoded(lines.size());
    in_parallel_batches(lines.size(), [&](std::size_t i) {
      lines[i].parse(file, [&](const json& record) { decode_into(decoded[i], record); });
    });
    for (std::size_t i = 0; i < lines.size(); ++i) {
      if (decoded[i].empty())
        unused.name("unknown record type", member_as<std::string>(parse_json(lines[i].text), "type"));
      move_records(decoded[i], all_);
      note_lines(ties_ == tie_order::by_text ? lines[i].text : "");
    }
  }

  void note_lines(std::string_view line) {
    lines_[0].resize(all_.schemas.size(), line);
    lines_[1].resize(all_.measurements.size(), line);
    lines_[2].resize(all_.decisions.size(), line);
    lines_[3].resize(all_.benchmarks.size(), line);
    lines_[4].resize(all_.tables.size(), line);
    lines_[5].resize(all_.validations.size(), line);
    lines_[6].resize(all_.bounds.size(), line);
    lines_[7].resize(all_.fingerprints.size(), line);
    lines_[8].resize(all_.judgements.size(), line);
  }

  template <class Record, class Time>
  static void put_in_order(std::vector<Record>& records, const std::vector<std::string_view>& lines, Time time_of) {
    std::vector<std::tuple<std::string_view, std::string_view, std::size_t>> keys;
    keys.reserve(records.size());
    for (std::size_t i = 0; i < records.size(); ++i) keys.emplace_back(time_of(records[i]), lines[i], i);
    if (std::is_sorted(keys.begin(), keys.end())) return;
    std::sort(keys.begin(), keys.end());
    // Each cycle of the permutation is followed in place, since the records may fill much of the memory.
    for (std::size_t start = 0; start < keys.size(); ++start) {
      std::size_t at = start;
      while (std::get<2>(keys[at]) != start) {
        const std::size_t from = std::exchange(std::get<2>(keys[at]), at);
        std::swap(records[at], records[from]);
        at = from;
      }
      std::get<2>(keys[at]) = at;
    }
  }

  tie_order ties_;
  record_set all_;
  std::deque<std::string> texts_;
  std::pmr::monotonic_buffer_resource seen_memory_;
  std::pmr::unordered_set<std::string_view> seen_{&seen_memory_};
  std::array<std::vector<std::string_view>, 9> lines_;  // of each list's records
};

}  // namespace warptune::detail
