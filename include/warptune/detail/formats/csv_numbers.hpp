// Reads a CSV file's numbers, whichever way its author's locale writes them.
#pragma once

#include <warptune/detail/support/format.hpp>

namespace warptune::detail {

/// A comma is a decimal mark or a thousands separator throughout one file. Some cell has to show which.
class number_style {
 public:
  void learn(std::string_view cell) {
    cell = cell.substr(0, cell.find_first_not_of("0123456789.,+-"));
    const std::size_t comma = cell.rfind(',');
    const std::size_t point = cell.rfind('.');
    const std::size_t last = cell.find_last_of(".,");
    if (last == std::string_view::npos) return;
    const bool both = comma != std::string_view::npos && point != std::string_view::npos;
    if (both || !is_grouped(cell, cell[last])) {
      (last == comma ? decimal_comma_ : decimal_point_) = true;
    } else if (cell.find(cell[last]) != last) {
      learn_from_whole(cell);
    }
  }

  /// A mark in a number that has to be whole groups its thousands, so the other is the decimal mark.
  void learn_from_whole(std::string_view cell) {
    if (is_grouped(cell, '.')) decimal_comma_ = true;
    if (is_grouped(cell, ',')) decimal_point_ = true;
  }

  /// Whether `cell` is a number such as 1.234, and nothing has shown what its point means.
  bool doubts(std::string_view cell) const { return !decimal_comma_ && !decimal_point_ && is_grouped(cell, '.'); }

  bool decided() const { return decimal_comma_ != decimal_point_; }
  bool has_decimal_comma() const { return decimal_comma_; }

  /// The number as C writes it, or the cell itself if it holds no number.
  std::string plain(const std::string& cell) const {
    if (std::ranges::all_of(cell, is_digit) || cell.find_first_not_of("0123456789.,' eE+-") != std::string::npos ||
        !std::any_of(cell.begin(), cell.end(), is_digit))
      return cell;
    if (contains(cell, ",") && !decided()) return cell;
    const bool swapped = decimal_comma_ && !decimal_point_;
    std::string digits = cell;
    for (const char separator : {swapped ? '.' : ',', '\'', ' '}) {
      const std::string_view whole = std::string_view(digits).substr(0, digits.find(swapped ? ',' : '.'));
      if (is_grouped(whole, separator)) std::erase(digits, separator);
    }
    return swapped ? replaced(digits, ",", ".") : digits;
  }

 private:
  /// As in 1,234,567.
  static bool is_grouped(std::string_view text, char separator) {
    if (text.size() < 5 || text[text.size() - 4] != separator) return false;
    const std::vector<std::string_view> groups = split(text, separator);
    const auto three = [](std::string_view each) { return each.size() == 3; };
    return text.find_first_not_of(std::string("0123456789+-") + separator) == std::string_view::npos &&
           !groups[0].empty() && groups[0].size() <= 3 && groups[0][0] != '0' &&
           std::all_of(groups.begin() + 1, groups.end(), three);
  }

  bool decimal_comma_ = false;
  bool decimal_point_ = false;
};

}  // namespace warptune::detail
