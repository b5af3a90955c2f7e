// Finds the header of a file of sizes, and what each of its columns holds.
#pragma once

#include <set>

#include <warptune/detail/records/kernel_id.hpp>
#include <warptune/detail/support/csv.hpp>

namespace warptune::detail {

inline constexpr std::size_t no_column = SIZE_MAX;

inline std::string size_title(const std::string& cell) {
  return std::string(trimmed(lowered(cell).starts_with("size:") ? cell.substr(5) : cell));
}

/// "size:" marks a size whose name is also that of another column. Letter case counts only where two titles differ in
/// nothing else.
inline std::size_t column_of_size(const std::vector<std::string>& titles, const std::string& name,
                                  const std::vector<std::string>& all_names) {
  auto found = std::ranges::find(titles, "size:" + name);
  if (found == titles.end()) found = std::ranges::find(titles, name, size_title);
  if (found == titles.end())
    found = std::ranges::find_if(titles, [&](const std::string& each) {
      return lowered(size_title(each)) == lowered(name) && std::ranges::count(all_names, size_title(each)) == 0;
    });
  return found == titles.end() ? no_column : static_cast<std::size_t>(found - titles.begin());
}

/// The row's titles, if they name every size. NumPy writes them as a comment.
inline std::optional<std::vector<std::string>> titles_naming(const std::vector<std::string>& names,
                                                             std::vector<std::string> cells, char delimiter) {
  if (cells.front().starts_with('#')) {
    cells.front() = trimmed(cells.front().substr(1));
    if (delimiter == ' ' && cells.front().empty()) cells.erase(cells.begin());
  }
  const auto is_named = [&](const std::string& name) { return column_of_size(cells, name, names) != no_column; };
  if (!std::ranges::all_of(names, is_named)) return std::nullopt;
  return cells;
}

struct sizes_header {
  csv_reader rows;  // those under it
  std::vector<std::string> titles;
  char delimiter = ',';
  bool is_comment = false;
};

/// The first row that names every size. Of delimiters that all fit, the one that gives most cells. A sentence may name
/// the sizes too, so spaces are the last resort.
inline std::optional<sizes_header> find_sizes_header(std::string_view text, const std::vector<std::string>& names) {
  std::optional<sizes_header> best;
  for (const char delimiter : {',', ';', '\t', '|', ' '}) {
    if (best && delimiter == ' ') break;
    csv_reader rows(text, delimiter);
    try {
      for (auto cells = rows.next(); cells && (!best || rows.line() <= best->rows.line() + 100); cells = rows.next()) {
        const std::optional<std::vector<std::string>> titles = titles_naming(names, *cells, delimiter);
        if (!titles) continue;
        if (!best || titles->size() > best->titles.size())
          best = {
              .rows = rows, .titles = *titles, .delimiter = delimiter, .is_comment = cells->front().starts_with('#')};
        break;
      }
    } catch (const error&) {
      continue;  // the quotes make no sense with this delimiter
    }
  }
  return best;
}

struct sizes_columns {
  std::vector<std::string> titles;
  std::vector<std::size_t> sizes;  // in the order of the kernel's
  std::vector<std::pair<std::string, std::size_t>> keys;
  std::size_t weight = no_column;
  std::size_t kernel = no_column;
  bool counts_calls = false;
  std::set<std::string> others;  // the titles that mean nothing here
};

inline sizes_columns columns_under(const std::vector<std::string>& titles, const kernel_id& kernel,
                                   const std::vector<std::string>& names) {
  sizes_columns made;
  made.titles = titles;
  for (const std::string& each : names) made.sizes.push_back(column_of_size(titles, each, names));
  const auto other = [&](const char* name) {
    for (std::size_t i = 0; i < titles.size(); ++i) {
      if (lowered(titles[i]) == name && std::ranges::count(made.sizes, i) == 0) return i;
    }
    return no_column;
  };
  const std::size_t calls = std::min(other("calls"), other("count"));
  made.counts_calls = calls != no_column;
  if (made.counts_calls && other("weight") != no_column) refuse("give either calls or a weight, and not both");
  made.weight = std::min(calls, other("weight"));
  made.kernel = other("kernel");
  std::set<std::string> seen;
  for (std::size_t i = 0; i < titles.size(); ++i) {
    if (titles[i].empty()) continue;
    if (!seen.insert(titles[i]).second) refuse("the column '{}' repeats an earlier one", printable(titles[i]));
    const std::string key = lowered(titles[i]).starts_with("key:") ? std::string(trimmed(titles[i].substr(4))) : "";
    if (find_field(kernel.keys(), key) != nullptr) {
      made.keys.emplace_back(key, i);
    } else if (std::ranges::count(made.sizes, i) == 0 && i != made.weight && i != made.kernel) {
      made.others.insert(titles[i]);
    }
  }
  return made;
}

}  // namespace warptune::detail
