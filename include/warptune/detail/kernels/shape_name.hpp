// Finds the name under which a generated header can call a kernel's shape function.
#pragma once

#include <warptune/detail/binary/elf.hpp>
#include <warptune/detail/binary/loaded_file.hpp>
#include <warptune/detail/binary/resources.hpp>
#include <warptune/detail/fingerprint/build_info.hpp>
#include <warptune/detail/kernels/problems.hpp>

namespace warptune::detail {

/// The qualified names that this program's symbols give a function. A stripped program has none.
inline std::set<std::string> names_of_function(entry_point function) {
  const loaded_file home = file_holding(function);
  const std::string program = read_file(home.path);
  const elf_file file(program);
  std::set<std::string> names;
  for (const elf_file::symbol& each : file.symbols()) {
    if (ELF64_ST_TYPE(each.entry.st_info) != STT_FUNC ||
        each.entry.st_value + home.load_offset != reinterpret_cast<std::uintptr_t>(function))
      continue;
    const std::string signature = demangled(std::string(each.name));
    names.insert(signature.substr(0, signature.find('(')));
  }
  return names;
}

/// It has to be constexpr, and stand in a header that the generated one includes anyway. Empty if it does not.
inline std::string callable_shape(const build_info& info, const kernel_schema& schema, const description& problem) {
  if (problem.shape_function == nullptr || schema.include.empty() || !problem.traits->has_architectures ||
      problem.shape_sizes != std::ssize(problem.sizes) || info.all("shape").empty())
    return "";
  const std::set<std::string> names = names_of_function(problem.shape_function);
  if (names.size() != 1 || !is_qualified_name(*names.begin())) return "";
  std::set<std::string> headers;
  for (const std::string& line : info.all("shape")) {
    const std::vector<std::string_view> parts = split(line, '\t');
    if (parts[0] == unqualified(*names.begin())) headers.emplace(parts[1]);
  }
  return headers == std::set{schema.include} ? *names.begin() : "";
}

}  // namespace warptune::detail
