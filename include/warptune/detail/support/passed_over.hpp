// Collects the parts of a file that a reader does not use, so that the command can say so in one line.
#pragma once

#include <map>

#include <warptune/detail/support/format.hpp>

namespace warptune::detail {

class passed_over {
 public:
  /// More of a `noun`, such as "row", for the reason `why`.
  void count(const std::string& noun, const std::string& why, std::int64_t number = 1) {
    if (number > 0) counts_[{noun, why}] += number;
  }

  /// A `noun`, such as "column", by its name.
  void name(const std::string& noun, const std::string& called) {
    std::vector<std::string>& known = names_[noun];
    if (known.size() <= most_names && std::ranges::count(known, called) == 0) known.push_back(called);
  }

  /// Empty if all was used.
  std::string text() const {
    std::vector<std::string> parts;
    for (auto [noun, known] : names_) {
      for (std::string& each : known) each = fmt::format("'{}'", each.substr(0, 60));
      if (known.size() > most_names) known.back() = "and more";
      parts.push_back(fmt::format("the {}{} {}", noun, known.size() > 1 ? "s" : "", joined(known, ", ")));
    }
    for (const auto& [what, number] : counts_) parts.push_back(counted(number, what.first) + " " + what.second);
    return printable(joined(parts, "; "));
  }

  void tell_of(const std::string& file) const {
    if (const std::string all = text(); !all.empty()) tell(fmt::format("{}: passed over {}\n", file, all));
  }

 private:
  static constexpr std::size_t most_names = 8;

  std::map<std::string, std::vector<std::string>> names_;
  std::map<std::pair<std::string, std::string>, std::int64_t> counts_;
};

}  // namespace warptune::detail
