// Reads a file of performance budgets, and says which results each is about. docs/benchmarks.md has the format.
#pragma once

#include <map>

#include <warptune/detail/report/budget_limits.hpp>
#include <warptune/detail/report/results.hpp>

namespace warptune::detail {

struct budget {
  std::string place;  // "budgets.ini:12"
  std::string title;
  std::map<std::string, std::string> patterns;  // by kernel, subject, device, cache or name
  fields sizes;
  bool optional = false;
  std::vector<limit> limits;
  fields keys = {};  // of a family's members

  /// Baselines are left out, unless the budget asks for a subject or a name.
  bool covers(const benchmark& result) const {
    const context& where = result.where;
    const auto fits = [&](const char* key, const std::string& text) {
      const auto found = patterns.find(key);
      return found == patterns.end() || matches(found->second, text);
    };
    const auto has = [&](const field& each) {
      const scalar* own = find_field(where.problem, each.name);
      return own != nullptr && matches(scalar_text(each.value), scalar_text(*own));
    };
    const bool aside = result.is_baseline || where.how.cache == profiled_mode;
    if (aside && !patterns.contains("subject") && !patterns.contains("name") &&
        !(patterns.contains("cache") && !result.is_baseline))
      return false;
    return (fits("kernel", where.kernel.name()) || fits("kernel", where.kernel.text())) &&
           where.kernel.has_keys(keys) && fits("subject", result.subject) && fits("cache", where.how.cache) &&
           (fits("device", where.device.name) || fits("device", "sm_" + std::to_string(where.device.arch))) &&
           std::all_of(sizes.begin(), sizes.end(), has) &&
           (!patterns.contains("name") || fits("name", name_of(result)));
  }
};

/// `file` is the name for complaints.
std::vector<budget> parse_budgets(std::string_view text, const std::string& file);

/// No file gives no budgets.
std::vector<budget> read_budgets(const std::string& file);

}  // namespace warptune::detail
