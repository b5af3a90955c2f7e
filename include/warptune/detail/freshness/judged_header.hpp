// What each command that writes a tuner's header does first, and the list of the files that the header rests on.
#pragma once

#include <warptune/detail/fingerprint/build_inputs.hpp>
#include <warptune/detail/freshness/record_fingerprints.hpp>
#include <warptune/detail/freshness/record_judgements.hpp>
#include <warptune/detail/records/writing.hpp>

namespace warptune::detail {

inline kernel_list all_kernels(const catalogue& kernels) {
  kernel_list all;
  for (const kernel_entry& each : kernels.kernels()) all.push_back(&each);
  return all;
}

inline kernel_list selected_kernels(const catalogue& kernels) {
  kernel_list all = all_kernels(kernels);
  std::erase_if(all, [](const kernel_entry* each) { return !each->selected; });
  return all;
}

/// With the other members of their families, whose fallbacks depend on the selected ones.
inline kernel_list selected_families(const catalogue& kernels) {
  std::set<std::string> names;
  for (const kernel_entry* each : selected_kernels(kernels)) names.insert(each->schema.kernel.name());
  kernel_list all = all_kernels(kernels);
  std::erase_if(all, [&](const kernel_entry* each) { return !names.contains(each->schema.kernel.name()); });
  return all;
}

/// Brings the file up to date, and gives its records with all the verdicts that the tuner's own header needs.
inline record_set updated_records(kernel_list kernels, present_code& present, record_store& store,
                                  const emit_options& options, const std::set<std::string>& measured = {}) {
  kernels = judgeable(std::move(kernels), store.records());
  record_fingerprints(kernels, present, store, options, measured);
  const std::vector<judgement> verdicts = record_judgements(kernels, present, store, options);
  complete_identities(kernels, verdicts, present, store);
  record_set records = store.records();
  std::ranges::copy(verdicts, std::back_inserter(records.judgements));
  return records;
}

/// One path on a line. With an empty `list` it does nothing.
inline void write_input_list(const std::string& list, const present_code& present) {
  if (list.empty()) return;
  std::set<std::string> files = all_user_files(present.build());
  files.insert(present.extra_files().begin(), present.extra_files().end());
  replace_output(list, fmt::format("{}\n", fmt::join(files, "\n")));
}

}  // namespace warptune::detail
