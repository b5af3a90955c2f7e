// Reads a trace of allocations in CSV: a pool's own recording, or the log of RMM's logging adaptor.
#pragma once

#include <array>
#include <functional>
#include <unordered_map>

#include <warptune/detail/support/csv.hpp>
#include <warptune/detail/support/files.hpp>
#include <warptune/detail/support/passed_over.hpp>
#include <warptune/detail/traces/trace.hpp>

namespace warptune::detail {

/// Reads whole numbers as spreadsheets save them: 4096, 4096.0, 4.096E+03, 4,096, 4.096 or 4 096.
class whole_numbers {
 public:
  std::optional<std::uint64_t> read(std::string_view text) {
    if (const auto plain = to_number<std::uint64_t>(text)) return plain;
    if (text.find_first_of("eE") != std::string_view::npos) return with_exponent(text);
    const std::size_t mark = text.find_last_of(".,");
    if (mark != std::string_view::npos && text.find_first_not_of('0', mark + 1) == std::string_view::npos) {
      const bool three = text.size() - mark == 4 && mark <= 3 && !text.starts_with('0');
      if (three && text[mark] != separator_)
        refuse("'{}' could be a whole number or thousands; write it without '{}'", text, text[mark]);
      if (text.size() - mark != 4 || (!three && text.find(text[mark]) == mark)) text = text.substr(0, mark);
    }
    const std::size_t first = text.find_first_of(".,' ");
    if (first == std::string_view::npos) return to_number<std::uint64_t>(text);
    const std::vector<std::string_view> groups = split(text, text[first]);
    const auto has_three = [](std::string_view each) { return each.size() == 3; };
    if (first == 0 || first > 3 || text[0] == '0' || !std::all_of(groups.begin() + 1, groups.end(), has_three))
      return std::nullopt;
    separator_ = text[first];
    return to_number<std::uint64_t>(joined(groups, ""));
  }

 private:
  /// A spreadsheet rounds such a number, so it counts only if it shows all its digits.
  static std::optional<std::uint64_t> with_exponent(std::string_view text) {
    const std::optional<double> value = to_number<double>(replaced(text, ",", "."));
    if (!(value >= 0 && value <= 0x1p53) || *value != std::floor(*value)) return std::nullopt;
    const auto whole = static_cast<std::uint64_t>(*value);
    const auto digits = std::ranges::count_if(text.substr(0, text.find_first_of("eE")), is_digit);
    if (digits < std::ssize(std::to_string(whole)))
      refuse("expected all digits of a number, and not '{}', which may have been rounded", text);
    return whole;
  }

  char separator_ = 0;  // of thousands, once a cell has shown it
};

class csv_trace_reader {
 public:
  allocation_trace read(std::string_view text, const fs::path& path) {
    csv_reader rows = find_header(text, path);
    try {
      for (auto cells = rows.next(); cells; cells = rows.next()) {
        if (is_data_row(*cells, titles_, unused_)) add(*cells, rows.line());
      }
    } catch (const error& failure) {
      refuse("{}:{}: {}", path.string(), rows.line(), printable(failure.what()));
    }
    if (trace_.blocks == 0) refuse("{} holds no allocation", path.string());
    trace_.streams = streams_.size();
    unused_.tell_of(path.string());
    return std::move(trace_);
  }

 private:
  static constexpr int most_title_lines = 50;
  static constexpr std::size_t most_graph_streams = 10'000;
  static constexpr std::size_t absent = SIZE_MAX;

  struct live_block {
    std::uint32_t number;
    std::size_t bytes;
    std::size_t line;
  };

  csv_reader find_header(std::string_view text, const fs::path& path) {
    for (const char delimiter : {',', ';', '\t', '|'}) {
      csv_reader rows(text, delimiter);
      try {
        for (int line = 0; line < most_title_lines; ++line) {
          titles_ = rows.next().value_or(std::vector<std::string>{""});
          if (titles_[0].starts_with('#')) titles_[0] = trimmed(titles_[0].substr(1));
          if (column({"op", "action"}) != absent && column({"id", "pointer"}) != absent &&
              column({"bytes", "size"}) != absent)
            break;
          titles_.clear();
        }
      } catch (const error&) {
        titles_.clear();
      }
      if (titles_.empty()) continue;
      const auto only = [&](std::initializer_list<std::string_view> names) {
        const std::size_t first = column(names);
        if (first != absent && column(names, first + 1) != absent)
          refuse("{}:{}: two columns give the {}", path.string(), rows.line(), *names.begin());
        return first;
      };
      operation_ = only({"op", "action"});
      id_ = only({"id", "pointer"});
      bytes_ = only({"bytes", "size"});
      stream_ = only({"stream"});
      thread_ = only({"thread"});
      alignment_ = only({"alignment"});
      for (std::size_t at = 0; at < titles_.size(); ++at) {
        if (!titles_[at].empty() &&
            std::ranges::count(std::array{operation_, id_, bytes_, stream_, thread_, alignment_}, at) == 0)
          unused_.name("column", titles_[at]);
      }
      return rows;
    }
    refuse(
        "{} is no trace: none of its first {} lines names the columns op, id and bytes, or RMM's Action, Pointer and "
        "Size",
        path.string(), most_title_lines);
  }

  std::size_t column(std::initializer_list<std::string_view> names, std::size_t from = 0) const {
    for (std::size_t at = from; at < titles_.size(); ++at) {
      if (std::ranges::count(names, lowered(titles_[at])) > 0) return at;
    }
    return absent;
  }

  /// 7 and 7.0 name the same thing.
  static std::string key_of(const std::string& cell) {
    const std::size_t mark = cell.find_last_of(".,");
    const bool zeros = mark != std::string::npos && cell.size() - mark < 4 &&
                       cell.find_first_not_of('0', mark + 1) == std::string::npos;
    return lowered(zeros ? cell.substr(0, mark) : cell);
  }

  void add(std::vector<std::string>& cells, std::size_t line) {
    const auto past = cells.begin() + static_cast<std::ptrdiff_t>(std::min(cells.size(), titles_.size()));
    if (!std::all_of(past, cells.end(), std::mem_fn(&std::string::empty)))
      refuse("the row has more cells than the header");
    cells.resize(titles_.size());
    const std::string operation = lowered(cells[operation_]);
    if (operation == "allocate failure") return unused_.count("allocation", "that failed");
    const bool frees = operation == "free" || operation == "deallocate";
    if (!frees && operation != "alloc" && operation != "allocate")
      refuse("expected alloc or free, not '{}'", printable(cells[operation_]));
    const std::string id = key_of(cells[id_]);
    if (id.empty()) refuse("the id is missing");
    if (id == "(nil)" || id == "0x0") return unused_.count("request", "for nothing");  // as RMM logs them
    const std::optional<std::uint64_t> bytes = numbers_.read(cells[bytes_]);
    if (!bytes && !(frees && cells[bytes_].empty()))
      refuse("expected a whole number of bytes, not '{}'", cells[bytes_]);
    const std::uint32_t stream = stream_of(cells);

    const auto known = live_.find(id);
    if (!frees) {
      if (known != live_.end()) refuse("the id '{}' is still live from line {}", cells[id_], known->second.line);
      const auto number = static_cast<std::uint32_t>(trace_.blocks++);
      live_[id] = {number, *bytes, line};
      return trace_.steps.push_back({*bytes, number, stream, false, alignment_of(cells)});
    }
    if (known == live_.end())
      refuse("it frees the id '{}', which is not live: it was never allocated, or is freed already", cells[id_]);
    const live_block gone = known->second;
    if (bytes.value_or(gone.bytes) != gone.bytes)
      refuse("it frees {} bytes of the id '{}', but line {} allocated {}", *bytes, cells[id_], gone.line, gone.bytes);
    trace_.steps.push_back({gone.bytes, gone.number, stream, true});
    live_.erase(known);
  }

  std::uint32_t alignment_of(const std::vector<std::string>& cells) {
    if (alignment_ == absent || cells[alignment_].empty()) return 0;
    const std::uint64_t bytes = numbers_.read(cells[alignment_]).value_or(0);
    if (!is_alignment(bytes)) refuse("an alignment is a power of two up to 2 MiB, and not '{}'", cells[alignment_]);
    return static_cast<std::uint32_t>(bytes);
  }

  std::uint32_t stream_of(const std::vector<std::string>& cells) {
    std::string name = stream_ == absent ? "0" : key_of(cells[stream_]);
    if (name.empty()) refuse("the stream is missing");
    if (name == "none") return trace_step::no_stream;
    // The handle cudaStreamPerThread stands for another stream in each thread.
    if (thread_ != absent && name.starts_with("0x") &&
        name.substr(std::min(name.find_first_not_of('0', 2), name.size())) == "2")
      name += " " + key_of(cells[thread_]);
    const auto [known, is_new] = streams_.try_emplace(name, static_cast<std::uint32_t>(streams_.size()));
    if (is_new) trace_.graphs.push_back(name.starts_with("graph") ? graph_of(name) : 0);
    if (is_new && trace_.graphs.back() != 0 && ++graph_streams_ > most_graph_streams)
      refuse("a trace may have at most {} streams of graphs", most_graph_streams);
    return known->second;
  }

  /// "graph2.1" is a stream of graph 2.
  std::uint32_t graph_of(const std::string& stream) {
    return graphs_.try_emplace(stream.substr(0, stream.find('.')), static_cast<std::uint32_t>(graphs_.size() + 1))
        .first->second;
  }

  std::vector<std::string> titles_;
  std::size_t operation_ = absent;
  std::size_t id_ = absent;
  std::size_t bytes_ = absent;
  std::size_t stream_ = absent;
  std::size_t thread_ = absent;
  std::size_t alignment_ = absent;
  passed_over unused_;
  whole_numbers numbers_;
  std::unordered_map<std::string, live_block> live_;
  std::unordered_map<std::string, std::uint32_t> streams_;
  std::unordered_map<std::string, std::uint32_t> graphs_;
  std::size_t graph_streams_ = 0;
  allocation_trace trace_;
};

}  // namespace warptune::detail
