// A tuner's emit and accept commands, which need no device.
#pragma once

#include <warptune/detail/cli/tuner_options.hpp>
#include <warptune/detail/formats/import.hpp>
#include <warptune/detail/freshness/accept.hpp>
#include <warptune/detail/freshness/judged_header.hpp>
#include <warptune/detail/support/name_choice.hpp>

namespace warptune::detail {

inline const option judging_jobs_option = {"jobs", "N", "Compilers at once (default: the cores)"};

inline catalogue catalogue_for_records(const arguments& given) {
  kernel_selection selection = read_selection(given);
  selection.needs_selected = false;
  return {registered_kernels(), selection, catalogue_use::header};
}

inline command emit_command() {
  return {"emit", "", "Judge the records against the code, and write the header from them; it needs no device",
          with_header_options(
              {{"records", "FILE", "The records; a missing file gives the default config"},
               {"header", "FILE", "The header to write"},
               {"update-records", "", "Add the verdicts to the records, so that they alone give this header"},
               judging_jobs_option,
               input_list_option,
               include_option}),
          [](const arguments& given) {
            const std::string header = given.required("header");
            const run_options options = read_run_options(given);
            const catalogue kernels = catalogue_for_records(given);
            present_code present(kernels.build(), options.jobs);
            std::error_code ignored;
            record_set records;
            if (given.on("update-records") && file_exists(options.records) &&
                starts_as_records(read_input(options.records))) {
              record_store store(options.records);
              records = updated_records(all_kernels(kernels), present, store, options.header);
            } else if (fs::exists(options.records, ignored)) {
              records = judged(load_records({options.records}, {.for_header = true}), all_kernels(kernels), present,
                               options.header);
            }
            const emit_summary summary = emit_header(records, kernels, options.header);
            write_input_list(options.input_list, present);
            report_header(given, header, summary);
            return exit_status::done;
          }};
}

/// The devices that --device names among those with results; all of them if it names none.
inline std::function<bool(const device_info&)> chosen_devices(const arguments& given, const record_set& records) {
  named_choices known;
  const auto note = [&](const context& where) { known.try_emplace(device_text(where.device), where.device.name); };
  for (const measurement& each : records.measurements) note(each.where);
  for (const decision& each : records.decisions) note(each.where);
  std::set<std::string> chosen;
  for (const std::string& each : given.all("device"))
    chosen.insert(only_match(known, each, "device", given.text("records")));
  return [chosen](const device_info& device) { return chosen.empty() || chosen.contains(device_text(device)); };
}

inline void report_acceptances(const arguments& given, const std::vector<acceptance>& all, const std::string& ending) {
  json results = json::array();
  std::string text = all.empty() ? "there is nothing to accept: no winner is stale\n" : "";
  for (const acceptance& each : all) {
    json& result = results.emplace_back(with_kernel(
        each.kernel, {{"device", each.device.name}, {"accepted", each.obstacle.empty()}, {"configs", json::array()}}));
    for (const fields& config : each.configs) result["configs"].push_back(encode(config));
    const std::string title = each.kernel.text() + " on " + device_text(each.device);
    if (each.obstacle.empty()) {
      text += printable(fmt::format("accepted {} of {}", counted(std::ssize(each.configs), "config"), title)) + "\n";
    } else {
      result["reason"] = each.obstacle;
      text += printable(fmt::format("refused {}: {}", title, each.obstacle)) + "\n";
    }
  }
  given.answer({{"results", results}}, text + ending);
}

inline command accept_command() {
  return {
      "accept", "", "Take stale winners for the code as it is now, if they still compile and fit; it needs no device",
      with_header_options({{"records", "FILE", "The records, to which that is added"},
                           {"header", "FILE", "The header to write afterwards"},
                           {"kernel", "NAME", "Only this kernel; may repeat"},
                           key_option,
                           {"device", "NAME", "Only this recorded device, by its name or architecture; may repeat"},
                           judging_jobs_option,
                           input_list_option,
                           include_option}),
      [](const arguments& given) {
        const std::string file = given.required("records");
        if (!file_exists(file)) refuse("there is no record file {}", file);
        const emit_options options = read_emit_options(given, given.text("header"));
        const catalogue kernels = catalogue_for_records(given);
        present_code present(kernels.build(), static_cast<std::size_t>(given.count("jobs", 0, 1, 1024)));
        record_store store(file);
        const std::vector<acceptance> results =
            acceptor(present, store, options, chosen_devices(given, store.records())).run(selected_kernels(kernels));
        const record_set records = updated_records(all_kernels(kernels), present, store, options);
        std::string ending;
        if (!options.header.empty()) {
          const bool changed = emit_header(records, kernels, options).changed;
          write_input_list(given.text("list-inputs"), present);
          ending = fmt::format("{} {}\n", changed ? "wrote" : "kept", options.header);
        }
        report_acceptances(given, results, ending);
        const bool refused =
            std::ranges::any_of(results, [](const acceptance& each) { return !each.obstacle.empty(); });
        return refused ? exit_status::check_failed : exit_status::done;
      }};
}

}  // namespace warptune::detail
