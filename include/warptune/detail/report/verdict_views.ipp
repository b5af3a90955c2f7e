// The functions of verdict_views.hpp.
#pragma once

#include <warptune/detail/report/verdict_views.hpp>

namespace warptune::detail {

std::string full_name(const benchmark& result, std::size_t places) {
  return places > 1 ? name_of(result) + " on " + place_of(result.where) : name_of(result);
}

inline std::set<std::string> places_in(const std::vector<finding>& findings) {
  std::set<std::string> places;
  for (const finding& each : findings) places.insert(labelled_place(each.result().where));
  return places;
}

exit_status status_of(const std::vector<finding>& findings) {
  return std::any_of(findings.begin(), findings.end(), std::mem_fn(&finding::blocks)) ? exit_status::check_failed
                                                                                      : exit_status::done;
}

json findings_json(const std::vector<finding>& findings) {
  const std::size_t places = places_in(findings).size();

  json all = json::array();
  for (const finding& each : findings) {
    all.push_back(identity_json(each.result()));
    all.back().update({{"name", full_name(each.result(), places)},
                       {"verdict", name_of(each.state)},
                       {"ratio", known(each.ratio())},
                       {"old_ms", known(each.before_ms)},
                       {"new_ms", known(each.after_ms)},
                       {"reason", joined(each.reasons, "; ")}});
  }
  return all;
}

inline std::string tally_text(const std::vector<finding>& findings) {
  std::map<verdict, std::int64_t, std::greater<>> counts;
  for (const finding& each : findings) ++counts[each.state];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [verdict, count] : counts) parts.push_back(fmt::format("{} {}", grouped(count), name_of(verdict)));
  return fmt::format("{}: {}", status_of(findings) == exit_status::done ? "Passed" : "Failed",
                     parts.empty() ? "no results" : joined(parts, ", "));
}

std::string findings_text(std::vector<finding> findings, table_format format) {
  if (format == table_format::csv) return csv_of(findings_json(findings));
  const std::set<std::string> places = places_in(findings);
  std::stable_sort(findings.begin(), findings.end(), [](const finding& a, const finding& b) {
    return std::pair(a.state, a.ratio()) > std::pair(b.state, b.ratio());
  });
  const auto time = [](double milliseconds) { return if_known(milliseconds, time_text(milliseconds)); };
  const auto rows_of = [&](auto first, auto last) {
    // A comment on a pull request holds 65,536 characters.
    constexpr std::ptrdiff_t most = 100;
    const std::ptrdiff_t left_out =
        format == table_format::markdown ? std::max<std::ptrdiff_t>(last - first - most, 0) : 0;
    text_table rows = {{"verdict", "result", "old", "new", "change", "why"}};
    for (auto each = first; each != last - left_out; ++each) {
      rows.push_back({std::string(name_of(each->state)), full_name(each->result(), places.size()),
                      time(each->before_ms), time(each->after_ms),
                      if_known(each->ratio(), fmt::format("{:+.1f}%", 100 * each->ratio() - 100)),
                      joined(each->reasons, "; ")});
    }
    return table_text(std::move(rows), format) +
           (left_out > 0 ? fmt::format("\nand {} more\n", grouped(left_out)) : "");
  };
  const std::string where = places.empty() ? "" : "On " + joined(places, "; ");
  if (format == table_format::table)
    return rows_of(findings.begin(), findings.end()) + printable(where) + "\n" + tally_text(findings) + "\n";
  const auto passed =
      std::find_if(findings.begin(), findings.end(), [](const finding& each) { return each.state == verdict::pass; });
  std::string text = fmt::format("### {}\n\n{}\n", tally_text(findings), markdown_text(where));
  if (passed != findings.begin()) text += "\n" + rows_of(findings.begin(), passed);
  if (passed != findings.end())
    text += fmt::format("\n<details><summary>{} passed</summary>\n\n{}\n</details>\n", grouped(findings.end() - passed),
                        rows_of(passed, findings.end()));
  return text;
}

}  // namespace warptune::detail
