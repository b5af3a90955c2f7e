// The functions of budgets.hpp.
#pragma once

#include <set>

#include <warptune/detail/report/budgets.hpp>
#include <warptune/detail/support/gzip.hpp>

namespace warptune::detail {

class budget_file {
 public:
  static constexpr std::size_t most_budgets = 10'000;

  static std::vector<budget> parse(std::string_view text, const std::string& file) {
    budget_file reader;
    std::size_t number = 0;
    for (const std::string_view line : split(text, '\n')) {
      const std::string place = fmt::format("{}:{}", file, ++number);
      try {
        reader.add(replaced(replaced(std::string(line), "\xc2\xa0", " "), "\xe2\x80\xaf", " "), place);
      } catch (const error& failure) {
        refuse("{}: {}", place, failure.what());
      }
    }
    if (reader.all_.empty()) refuse("{} holds no budget", file);
    for (const budget& each : reader.all_) {
      if (each.limits.empty()) refuse("{}: the budget [{}] sets no limit", each.place, printable(each.title));
    }
    return std::move(reader.all_);
  }

 private:
  /// Without its comment, or the quotes that keep a # or ; in it.
  static std::string value_in(std::string_view text) {
    text = trimmed(text);
    const bool quoted = text.starts_with('"') || text.starts_with('\'');
    const std::size_t close = quoted ? text.find(text[0], 1) : 0;
    if (close == std::string_view::npos) refuse("a quote is never closed");
    std::size_t end = close;
    while (end < text.size() &&
           !((text[end] == '#' || text[end] == ';') && (end == 0 || text[end - 1] == ' ' || text[end - 1] == '\t')))
      ++end;
    if (quoted && trimmed(text.substr(0, end)).size() > close + 1) refuse("there is more after the closing quote");
    return std::string(quoted ? text.substr(1, close - 1) : trimmed(text.substr(0, end)));
  }

  void add(const std::string& whole, const std::string& place) {
    const std::string_view line = trimmed(whole);
    if (line.empty() || line.starts_with('#') || line.starts_with(';')) return;
    if (line.starts_with('[')) return open(line, place);
    const std::size_t equals = line.find_first_of("=:");
    if (equals == std::string_view::npos)
      refuse("'{}' is no [title], KEY = VALUE or # comment", printable(line.substr(0, 80)));
    if (all_.empty()) refuse("a budget starts with a [title]");
    const std::string key = replaced(replaced(lowered(trimmed(line.substr(0, equals))), " ", "_"), "-", "_");
    const std::string value = value_in(line.substr(equals + 1));
    if (!keys_.insert(key).second) refuse("{} is set twice; start another budget with a [title]", printable(key));
    if (value.empty()) refuse("{} has no value", printable(key));
    set(all_.back(), key, value);
  }

  void open(std::string_view line, const std::string& place) {
    const std::size_t close = line.find(']');
    if (close == std::string_view::npos || !value_in(line.substr(close + 1)).empty())
      refuse("a title needs the form [title]");
    if (all_.size() == most_budgets) refuse("there are more than {} budgets", grouped(most_budgets));
    all_.push_back({place, std::string(trimmed(line.substr(1, close - 1))), {}, {}, false, {}});
    keys_.clear();
  }

  static void set(budget& current, const std::string& key, const std::string& value) {
    if (contains(" kernel subject device cache name ", " " + key + " ")) {
      current.patterns[key] = value;
    } else if (key == "problem") {
      if (value != "*") current.sizes = parse_fields(value, "problem");
    } else if (key == "keys") {
      if (value != "*") current.keys = parse_keys({value}, "keys");
    } else if (key == "optional") {
      current.optional = contains(" true yes on 1 ", " " + lowered(value) + " ");
      if (!current.optional && !contains(" false no off 0 ", " " + lowered(value) + " "))
        refuse("optional needs true or false");
    } else if (const std::optional<limit> read = parse_limit(key, value)) {
      current.limits.push_back(*read);
    } else {
      refuse(
          "there is no key '{}'; use kernel, keys, problem, device, subject, cache, name, optional, max_latency, "
          "max_p95, "
          "max_p99, "
          "min_bandwidth, min_throughput, min_occupancy or max_regression",
          printable(key));
    }
  }

  std::vector<budget> all_;
  std::set<std::string> keys_;
};

std::vector<budget> parse_budgets(std::string_view text, const std::string& file) {
  return budget_file::parse(text, file);
}

std::vector<budget> read_budgets(const std::string& file) {
  return file.empty() ? std::vector<budget>{} : budget_file::parse(read_input(file), file);
}

}  // namespace warptune::detail
