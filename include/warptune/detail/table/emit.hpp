// Turns records into a header file, and says what in it deserves a warning.
#pragma once

#include <warptune/detail/table/table.hpp>

namespace warptune::detail {

struct emit_options {
  std::string header = {};
  std::string outer_namespace = {};  // empty takes the header's name
  std::vector<std::string> pins = {};
  bool strict = false;
  table_options table = {};
  std::string defines = {};
  std::string tuning = {};  // its name in CMake, for messages
};

struct emitted_kernel {
  kernel_schema schema;
  config_resolver resolve = {};  // empty resolves by the schema
  std::string objection = {};    // why no header can be written; empty if one can
  /// The user's own. Without it, the schema's choices are all that is known.
  std::function<std::optional<heuristic_config>(int arch, const size_row& sizes)> heuristic = {};
};

struct emit_summary {
  bool changed = false;
  std::size_t entries = 0;
  std::size_t stale_entries = 0;
  std::vector<learned_table> learned = {};
};

std::string namespace_for(const emit_options& options);

void check_pins(const emit_options& options, const std::vector<emitted_kernel>& kernels);

/// The config that `pins` fixes for this kernel, if any. pins.hpp has their form.
std::optional<fields> pinned_config(const std::vector<std::string>& pins, const kernel_schema& schema,
                                    const config_resolver& resolve);

/// The kernel's schema, with its heuristic's choice wherever the records have a result.
kernel_schema with_choices(const emitted_kernel& kernel, const record_set& records);

/// What the kernel's own records say. That is its header, unless it is an untuned member of a family.
kernel_table table_for(const record_set& records, const emitted_kernel& kernel, const emit_options& options);

/// What a header of these kernels says of each, with the tables that untuned members borrow.
std::vector<kernel_table> tables_for(const record_set& records, const std::vector<emitted_kernel>& kernels,
                                     const emit_options& options);

/// What a header says of `kernel` if it also has the `others`.
kernel_table table_among(const record_set& records, const emitted_kernel& kernel,
                         const std::vector<emitted_kernel>& others, const emit_options& options);

/// Returns whether the file changed.
bool write_header(const std::string& file, const std::vector<kernel_table>& tables, const std::string& outer_namespace);

emit_summary emit_header(const record_set& records, const std::vector<emitted_kernel>& kernels, emit_options options);

/// The latest schema of each kernel, in order of name. An imported one has the values of all the kernel's imports.
/// Members that their family no longer declares are left out.
std::vector<kernel_schema> current_schemas(const record_set& records);

}  // namespace warptune::detail
