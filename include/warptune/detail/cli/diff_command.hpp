// warptune diff: what a change of the records or of the header does to the table.
#pragma once

#include <warptune/detail/cli/header_options.hpp>
#include <warptune/detail/cli/report_options.hpp>
#include <warptune/detail/cli/run_filter_options.hpp>
#include <warptune/detail/diff/align_header.hpp>
#include <warptune/detail/diff/diff_json.hpp>
#include <warptune/detail/diff/diff_views.hpp>
#include <warptune/detail/diff/read_header.hpp>
#include <warptune/detail/support/gzip.hpp>
#include <warptune/detail/table/header.hpp>

namespace warptune::detail {

struct diff_input {
  std::string file;
  std::string text = read_input(file);
  bool is_header = is_source_code(text, file);
};

/// Two files that name no kernel or device are about the same one. A pipe's name is only a number.
inline std::string shared_stem(const diff_input& before, const diff_input& after) {
  const bool is_named = !before.is_header && file_exists(before.file);
  const bool takes_new = !after.is_header && (!is_named || contains(stem_of(after.file), "__"));
  return stem_of((takes_new ? after : before).file);
}

inline std::vector<kernel_version> read_side(const diff_input& input, const diff_input& other, const std::string& stem,
                                             emit_options options) {
  if (trimmed(input.text).empty()) return {};
  if (input.is_header) {
    std::vector<kernel_version> versions;
    for (kernel_table& each : read_header(input.text, input.file)) versions.push_back({.table = std::move(each)});
    return versions;
  }
  record_set records = load_records({input.file}, {.stem = stem, .for_header = true, .content = input.text});
  if (records.schemas.empty() && !records.empty()) refuse("{}: no schema record describes a kernel", input.file);
  // As when `emit` writes over that header.
  if (other.is_header) options.table.earlier = kept_tables_in(other.text);
  try {
    return versions_of(std::move(records), options);
  } catch (const error& failure) {
    refuse("{}: {}", input.file, failure.what());
  }
}

inline exit_status run_diff(const arguments& given) {
  if (given.files().size() != 2) refuse("diff needs two files, OLD and NEW");
  read_format(given);  // a mistake in it is told before the work
  const emit_options options = read_emit_options(given, "");
  const diff_input old_input{.file = given.files()[0]};
  const diff_input new_input{.file = given.files()[1]};
  const std::string stem = shared_stem(old_input, new_input);
  std::vector<kernel_version> before = read_side(old_input, new_input, stem, options);
  std::vector<kernel_version> after = read_side(new_input, old_input, stem, options);

  std::vector<emitted_kernel> recorded;
  for (const auto* side : {&before, &after}) {
    for (const kernel_version& each : *side) {
      if (each.records != nullptr) recorded.push_back({.schema = each.table.schema, .resolve = {}});
    }
  }
  if (recorded.empty() && given.has("pin")) refuse("--pin applies to records, and neither side has any");
  check_pins(options, recorded);
  align_headers(before, after);

  const diff_filter filter{
      .kernel = given.text("kernel"), .device = given.text("device"), .keys = parse_keys(given.all("key"))};
  const table_diff diff = table_differ(before, after, filter).run();
  answer_in(
      given, [&] { return diff_json(diff); },
      [&](table_format format) { return diff_writer(diff, format, given.on("all")).text(); });
  return given.on("exit-code") && !diff.empty() ? exit_status::check_failed : exit_status::done;
}

inline command diff_command() {
  return {
      "diff", "OLD NEW", "Show where two versions of the records or the header give other configs, and why",
      with_table_options({{"kernel", "NAME", "Only this kernel"},
                          key_option,
                          {"device", "NAME", "Only this device: a part of its name, or an architecture such as sm_86"},
                          format_option,
                          {"all", "", "List every change and range of a large table"},
                          {"exit-code", "", "Exit with 1 if the two differ"}}),
      run_diff};
}

}  // namespace warptune::detail
