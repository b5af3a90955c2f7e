// Makes a header comparable with records, which know names and bounds that it does not.
#pragma once

#include <warptune/detail/diff/kernel_version.hpp>
#include <warptune/detail/diff/read_members.hpp>

namespace warptune::detail {

/// A header has a member's C++ name, an enum's value as an identifier, and any value of a mixed column as a string.
inline void respell(field& member, const kernel_schema& schema) {
  const auto declared =
      std::ranges::find(schema.parameters, member.name, [](const parameter& each) { return identifier(each.member); });
  if (declared == schema.parameters.end()) return;
  member.name = declared->name;
  const std::string text = scalar_text(member.value);
  auto value = std::ranges::find(declared->values, text, scalar_text);
  if (value == declared->values.end() && !declared->enum_type.empty())
    value = std::ranges::find(declared->values, text, [](const scalar& each) { return identifier(scalar_text(each)); });
  if (value != declared->values.end()) member.value = *value;
}

inline void respell(kernel_table& header, const kernel_schema& schema) {
  header.schema.kernel = schema.kernel;
  for (table_config& config : header.configs) {
    const kernel_schema& own = struct_of(schema, config.values);
    for (field& each : config.values) respell(each, own);
  }
  header.schema.default_config = header.configs.front().values;
  for (std::vector<std::string>* names : {&header.schema.sizes, &header.schema.exact_sizes}) {
    for (std::string& name : *names) {
      const auto size = std::ranges::find(schema.sizes, name, identifier);
      if (size != schema.sizes.end()) name = *size;
    }
  }
}

/// Where a header calls the shape function, it holds only the hull of the recorded boxes.
inline void keep_hulls(kernel_table& table) {
  for (device_table& device : table.devices) {
    for (auto& [config, reach] : device.reaches) {
      for (launch_region& each : reach.regions) {
        if (!each.boxes.empty() && calls_shape(table.schema, each)) each.boxes = {hull_of(each.boxes)};
      }
    }
  }
}

/// It changes only kernels that one side has from a header and the other from records.
inline void align_headers(std::vector<kernel_version>& before, std::vector<kernel_version>& after) {
  for (kernel_version& a : before) {
    for (kernel_version& b : after) {
      const bool is_mixed = (a.records == nullptr) != (b.records == nullptr);
      if (!is_mixed || as_in_header(a.table.schema.kernel) != as_in_header(b.table.schema.kernel)) continue;
      kernel_version& header = a.records == nullptr ? a : b;
      kernel_version& recorded = a.records == nullptr ? b : a;
      respell(header.table, recorded.table.schema);
      keep_hulls(recorded.table);
      if (recorded.proposed) keep_hulls(*recorded.proposed);
    }
  }
}

}  // namespace warptune::detail
