// The names and short expressions that several parts of a generated header use.
#pragma once

#include <warptune/detail/table/identifiers.hpp>
#include <warptune/detail/table/table.hpp>

namespace warptune::detail {

template <class Numbers>
std::string number_list(const Numbers& values) {
  return fmt::format("{{{}}}", fmt::join(values, ", "));
}

/// As in `{/*m=*/16, /*n=*/256}`.
inline std::string size_initialiser(const kernel_schema& schema, const size_row& sizes) {
  std::vector<std::string> parts;
  parts.reserve(sizes.size());
  for (std::size_t i = 0; i < sizes.size(); ++i)
    parts.push_back(fmt::format("/*{}=*/{}", identifier(schema.sizes[i]), sizes[i]));
  return number_list(parts);
}

/// The sizes `at` as further arguments of a user's function, whatever integers that takes.
inline std::string size_arguments(const kernel_schema& schema) {
  std::string text;
  for (const std::string& each : schema.sizes)
    text += fmt::format(", warptune_table_6::argument{{at.{}}}", identifier(each));
  return text;
}

/// The name of each device's rows, such as `on_nvidia_l4_sm_89`. It holds no place, so that a new device renames none.
inline std::vector<std::string> row_names(const kernel_table& table) {
  std::vector<std::string> names;
  for (const device_table& each : table.devices) {
    const std::string text = replaced(identifier("on " + lowered(each.device.name)), "_", " ");
    std::vector<std::string_view> words = split(text, ' ');
    std::erase(words, "");
    std::string stem = joined(words, "_");
    const std::string arch = fmt::format("_sm_{}", each.device.arch);
    if (each.device.arch != 0 && !stem.ends_with(arch)) stem += arch;
    if (stem == "on") stem = "on_device";
    std::string name = stem;
    for (int count = 2; std::ranges::count(names, name) > 0; ++count) name = fmt::format("{}_{}", stem, count);
    names.push_back(std::move(name));
  }
  return names;
}

}  // namespace warptune::detail
