// The commands about benchmarks that need no tuner: compare, check, hotspots and report.
#pragma once

#include <warptune/detail/cli/records_commands.hpp>
#include <warptune/detail/cli/report_options.hpp>
#include <warptune/detail/report/dashboard.hpp>

namespace warptune::detail {

/// Defined by a file that the build makes from tools/dashboard/.
std::array<std::string_view, 4> embedded_dashboard();

inline exit_status answer_findings(const arguments& given, const std::vector<finding>& findings) {
  answer_in(
      given,
      [&] { return json{{"passed", status_of(findings) == exit_status::done}, {"results", findings_json(findings)}}; },
      [&](table_format format) { return findings_text(findings, format); });
  return status_of(findings);
}

inline exit_status run_compare(const arguments& given) {
  const std::vector<std::string>& files = given.files();
  if (files.size() != 2) refuse("compare needs two files, OLD and NEW");
  const gate_options options = read_gate_options(given);
  // Two files that name no kernel or device are about the same one, whatever they are called.
  import_options naming;
  naming.stem = stem_of(files[contains(stem_of(files[1]), "__") ? 1 : 0]);
  std::vector<benchmark> before = comparable_results(load_records({files[0]}, naming), !options.budgets.empty());
  std::vector<benchmark> after = comparable_results(load_records({files[1]}, naming), !options.budgets.empty(), before);
  drop_inherited(after, before);
  if (const std::size_t retired = drop_retired(before, after); retired > 0) {
    tell(fmt::format("{}: passed over {} that its last commit did not measure\n", files[0],
                     counted(static_cast<std::int64_t>(retired), "result")));
  }
  const std::vector<finding> findings = compare_results(before, after, options);
  if (findings.empty()) refuse("neither {} nor {} has a result with a time", files[0], files[1]);
  if (std::none_of(findings.begin(), findings.end(), [](const finding& each) { return each.ratio() > 0; }) &&
      !before.empty() && !after.empty() && place_of(before.front().where) != place_of(after.front().where)) {
    warn(printable(
        fmt::format("nothing was compared: {} is from {}, and {} from {}; --across-devices compares different devices",
                    files[0], place_of(before.front().where), files[1], place_of(after.front().where))));
  }
  return answer_findings(given, findings);
}

inline command compare_command() {
  return {"compare",
          "OLD NEW",
          "Give each result a verdict: pass, fail, inconclusive or missing",
          {budgets_option,
           change_option,
           {"across-devices", "", "Compare results although their devices differ"},
           format_option},
          run_compare};
}

inline command check_command() {
  return {"check",
          "RECORDS...",
          "Hold the latest results to performance budgets",
          {budgets_option, format_option},
          [](const arguments& given) {
            given.required("budgets");
            const gate_options options = read_gate_options(given);
            const std::vector<benchmark> results = current_results(load_records(given.files()));
            return answer_findings(given, check_results(results, options));
          }};
}

inline command hotspots_command() {
  return {"hotspots",
          "RECORDS...",
          "Rank kernels and problems by their time, and by what could be gained",
          {calls_option, {"by", "time|gain", "The order (default: time)"}, format_option},
          [](const arguments& given) {
            const std::string order = lowered(given.text("by", "time"));
            if (order != "time" && order != "gain") refuse("--by needs time or gain, not '{}'", printable(order));
            std::vector<benchmark> results = current_results(load_records(given.files()));
            set_calls(results, given.all("calls"));
            const std::vector<hotspot> spots = hotspots_of(results, order == "gain");
            if (spots.empty()) refuse("no result has a time");
            answer_in(
                given, [&] { return json{{"hotspots", hotspots_json(spots)}}; },
                [&](table_format format) { return hotspots_text(spots, format); });
            return exit_status::done;
          }};
}

inline command report_command() {
  return {
      "report",
      "RECORDS...",
      "Write a dashboard as one HTML file that works offline",
      {{"output", "FILE.html", "The page to write"},
       {"title", "TEXT", "The page's title"},
       budgets_option,
       change_option,
       calls_option},
      [](const arguments& given) {
        const std::string output = separate_output(given);
        if (given.has("budgets") && same_file(output, given.text("budgets")))
          refuse("--output would overwrite the budgets");
        refuse_to_overwrite_records(output);
        const gate_options options = read_gate_options(given);
        const auto [page, style, script, charts] = embedded_dashboard();
        if (charts.empty())
          warn("this warptune was built without Chart.js, so the page has tables and no charts; see docs/dashboard.md");
        dashboard board(load_records(given.files()), options, given.all("calls"));
        replace_file(output, dashboard_page({page, style, script, charts},
                                            board.data(given.text("title", "Kernel performance"))));
        given.answer({{"output", output}, {"results", board.results()}, {"tuning_runs", board.tuning_runs()}},
                     fmt::format("wrote {}\n", output));
        return exit_status::done;
      }};
}

}  // namespace warptune::detail
