// Tells whether fewer of one kernel's records still give its header, by building that header.
#pragma once

#include <warptune/detail/measure/problem_sizes.hpp>
#include <warptune/detail/table/header.hpp>
#include <warptune/detail/upkeep/record_roles.hpp>

namespace warptune::detail {

class header_check {
 public:
  /// `given` are the options that the user says the header has.
  header_check(const record_list& reference, table_options given) : open_faults_(open_fault_sites(reference)) {
    const record_set records = decoded(reference);
    const std::vector<kernel_schema> schemas = current_schemas(records);
    if (schemas.empty()) return;
    const kernel_schema& schema = schemas.front();
    fallback_inputs_ = fallback_inputs(records, schema);
    given.allow_simulated = true;  // without it, the header is the same or there is none
    for (const std::string& cache : cache_modes(records)) {
      given.cache = cache;
      add(records, schema, {}, given, coverage::always);
      for (const table_options& each : neighbours_of(given)) add(records, schema, {}, each, coverage::if_validated);
    }
    for (const std::string& pin : pins_in(records, schema)) add(records, schema, {pin}, given, coverage::always);
  }

  bool passes(const record_list& fewer) const {
    if (open_fault_sites(fewer) != open_faults_) return false;
    if (headers_.empty()) return true;
    const record_set records = decoded(fewer);
    const kernel_schema schema = current_schemas(records).at(0);
    if (fallback_inputs(records, schema) != fallback_inputs_) return false;
    return std::ranges::all_of(headers_, [&](const expected_header& each) {
      return text_of(table_for(records, {schema, {}}, each.options)) == each.text;
    });
  }

 private:
  /// Other options may ask for configs that were never validated. Such a header fails --strict, and fills its gaps
  /// from any older code, so it is no reason to keep a record.
  enum class coverage : bool { if_validated, always };

  struct expected_header {
    emit_options options;
    std::string text;
  };

  void add(const record_set& records, const kernel_schema& schema, std::vector<std::string> pins,
           const table_options& table_choices, coverage covered) {
    emit_options options;
    options.pins = std::move(pins);
    options.table = table_choices;
    const kernel_table table = table_for(records, {schema, {}}, options);
    if (covered == coverage::always || table.held_back == 0) headers_.push_back({std::move(options), text_of(table)});
  }

  /// With what only --strict shows of it.
  static std::string text_of(const kernel_table& table) {
    const std::string header = is_of_member(table) ? summary_lines(table) + table_text_of(table)
                                                   : header_text({table}, table.schema.kernel.name() + "_tuned");
    return fmt::format("{}\n{}\n{}", header, table.held_back, joined(table.gaps, "\n"));
  }

  /// The empty one takes each device's own mode.
  static std::set<std::string> cache_modes(const record_set& records) {
    std::set<std::string> modes = {""};
    for (const measurement& each : records.measurements) modes.insert(each.where.how.cache);
    for (const decision& each : records.decisions) modes.insert(each.where.how.cache);
    if (modes.size() <= 2) return {""};
    return modes;
  }

  static std::vector<table_options> neighbours_of(const table_options& given) {
    std::vector<table_options> all(3, given);
    all[0].tolerance = 0;
    all[1].tolerance = 0.1;
    all[2].most_configs = 2;
    return all;
  }

  static std::set<std::string> pins_in(const record_set& records, const kernel_schema& schema) {
    std::set<std::string> pins;
    for (const validation& each : records.validations) {
      if (each.pinned && resolver_of(schema)(each.config)) pins.insert(fields_text(each.config));
    }
    return pins;
  }

  static std::set<std::string> open_fault_sites(const record_list& records) {
    std::set<std::string> sites;
    for (const fault& each : faults_in(records)) {
      if (!each.is_cleared) sites.insert(fault_site(each));
    }
    return sites;
  }

  /// A tuner chooses its fallbacks anew for each header. It prefers configs that have run on any device, and shuns
  /// those that have failed on any.
  static std::set<std::string> fallback_inputs(const record_set& records, const kernel_schema& schema) {
    std::set<std::string> inputs;
    if (schema.fallbacks.empty()) return inputs;
    const freshness_index index(records, schema, resolver_of(schema));
    for (const measurement& each : records.measurements) {
      const std::string config = fields_key(each.config);
      if (each.result.timed()) {
        if (std::ranges::count(schema.fallbacks, config, fields_key) > 0) inputs.insert("has run\n" + config);
      } else if (index.is_present_code(each.where) && !is_fault(each.result) && each.pruned_by != prune_cause::valid) {
        inputs.insert("has failed\n" + config);
      }
    }
    return inputs;
  }

  std::set<std::string> open_faults_;
  std::set<std::string> fallback_inputs_;
  std::vector<expected_header> headers_;
};

}  // namespace warptune::detail
