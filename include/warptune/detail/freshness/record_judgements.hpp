// Adds to a record file how its older results stand, wherever it would imply something else.
#pragma once

#include <warptune/detail/freshness/judge.hpp>
#include <warptune/detail/kernels/fallbacks.hpp>
#include <warptune/detail/records/store.hpp>

namespace warptune::detail {

/// Whether the records come to the same verdicts under `schema` without this judgement.
inline bool is_implied(const judgement& made, const kernel_entry& entry, const kernel_schema& schema,
                       const record_set& records) {
  const freshness_index index(records, schema, entry.for_header().resolve);
  return std::ranges::all_of(
      made.verdicts, [&](const config_verdict& each) { return index.state_of(made.where, each.config) == each.state; });
}

inline bool differ_only_in_code(const kernel_schema& recorded, kernel_schema present) {
  present.code_hash = recorded.code_hash;
  present = decode_schema(encode(present));
  present.at = recorded.at;
  return encode(present) == encode(recorded);
}

/// Which results a table's rows are, and how they stand.
inline std::vector<std::string> rows_of_table(const kernel_entry& entry, const kernel_schema& schema,
                                              const record_set& records, emit_options options) {
  options.table.allow_simulated = true;
  const kernel_table table = table_for(records, {schema, entry.for_header().resolve}, options);
  std::vector<std::string> rows;
  for (const device_table& device : table.devices) {
    for (const table_entry& each : device.entries)
      rows.push_back(fmt::format("{} {} {}", each.where.key(), fields_key(each.chosen.config), name_of(each.state)));
  }
  return rows;
}

/// `verdicts` are those on this kernel.
inline void record_verdicts(const kernel_entry& entry, const std::vector<judgement>& verdicts, record_store& store,
                            const emit_options& options) {
  record_set copy;
  if (!verdicts.empty()) {
    copy = store.records();
    std::ranges::copy(verdicts, std::back_inserter(copy.judgements));
  }
  const record_set& with_verdicts = verdicts.empty() ? store.records() : copy;
  const kernel_schema schema = schema_to_record(entry, fallbacks_for(entry, with_verdicts), with_verdicts);
  const kernel_schema* recorded = latest_schema(store.records(), schema.kernel);
  if (recorded != nullptr && recorded->code_hash != schema.code_hash && differ_only_in_code(*recorded, schema)) {
    const auto is_known = [&](const judgement& each) { return is_implied(each, entry, *recorded, store.records()); };
    if (std::ranges::all_of(verdicts, is_known) && rows_of_table(entry, *recorded, store.records(), options) ==
                                                       rows_of_table(entry, schema, with_verdicts, options))
      return;
  }
  store.keep_current(schema);
  for (const judgement& each : verdicts) {
    if (!is_implied(each, entry, schema, store.records())) store.append(each);
  }
}

/// Afterwards the records alone give the header that the tuner would write. They stay as they are if they do so
/// already, as after a harmless edit. Gives the judgements, recorded or not.
inline std::vector<judgement> record_judgements(const kernel_list& kernels, present_code& present, record_store& store,
                                                const emit_options& options) {
  std::vector<judgement> all = judge_results(kernels, present, store.records(), options);
  for (const kernel_entry* entry : kernels) {
    std::vector<judgement> own;
    std::ranges::copy_if(all, std::back_inserter(own),
                         [&](const judgement& each) { return each.where.kernel == entry->schema.kernel; });
    record_verdicts(*entry, own, store, options);
  }
  return all;
}

}  // namespace warptune::detail
