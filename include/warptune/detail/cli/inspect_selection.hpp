// Which kernels of its files warptune inspect is about, and which it has to pass over.
#pragma once

#include <set>

#include <warptune/detail/binary/inspect.hpp>
#include <warptune/detail/cli/command_line.hpp>
#include <warptune/detail/occupancy/targets.hpp>

namespace warptune::detail {

/// A pattern matches the name with or without its template arguments, and with or without each outer namespace.
inline bool name_matches(const std::string& pattern, std::string_view name) {
  std::string_view plain = name.substr(0, opening_of(name, '>'));
  while (!matches(pattern, name, letter_case::exact) && !matches(pattern, plain, letter_case::exact)) {
    const std::size_t scope = plain.find("::");
    if (scope == std::string_view::npos) return false;
    plain.remove_prefix(scope + 2);
    name.remove_prefix(scope + 2);
  }
  return true;
}

/// A symbol that cannot be read may be any kernel whose name it spells, and a gate must not pass by missing it.
inline bool kernel_matches(const std::string& pattern, const kernel_resources& kernel) {
  const std::string name = readable_name(kernel.symbol);
  if (pattern == kernel.symbol || name_matches(pattern, name)) return true;
  const std::string asked = unqualified(pattern.substr(0, pattern.find('<')));
  if (is_mangled(name) && matches("*" + asked + "*", name, letter_case::exact)) {
    refuse("--kernel '{}' may mean the symbol {}..., which cannot be demangled; put a recent c++filt on the PATH",
           printable(pattern), printable(name.substr(0, 60)));
  }
  return false;
}

inline const char* why_not_final(const kernel_resources& kernel) {
  if (kernel.stage == code_stage::in_doubt) {
    return "the log has functions that were compiled apart, so linking may change the figures; add -Xnvlink -v, keep "
           "nvcc's command lines in the log, or give the binary";
  }
  return kernel.stage == code_stage::ptx
             ? "there is no machine code for a GPU here, only PTX; build for a real architecture"
             : "it is relocatable device code, whose resources are final only when it is linked; give the linked "
               "program or shared library, or a log with the lines of -Xnvlink -v";
}

/// A library may hold a kernel both before and after linking, and a log may leave the architecture to --arch.
inline std::vector<kernel_resources> all_kernels(const arguments& given) {
  std::vector<kernel_resources> all;
  for (const std::string& file : given.files()) append_kernels(all, inspect_file(file));
  if (all.empty())
    refuse("{}: there is no machine code for a GPU here; a build with only PTX has none", joined(given.files(), ", "));
  std::set<std::pair<std::string, int>> linked;
  for (kernel_resources& each : all) {
    if (each.arch == 0 && given.all("arch").size() == 1) {
      each.arch = parse_target(given.text("arch")).limits.number;
      each.shared_bytes = without_reserved_shared(each.shared_bytes, each.arch);
    }
    if (each.stage == code_stage::linked) linked.insert({{each.symbol, each.arch}, {each.symbol, 0}});
  }
  std::erase_if(all, [&](const kernel_resources& each) {
    return each.stage != code_stage::linked &&
           linked.contains({each.symbol, each.stage == code_stage::ptx ? 0 : each.arch});
  });
  if (const auto doubted = std::ranges::find(all, code_stage::in_doubt, &kernel_resources::stage); doubted != all.end())
    warn(fmt::format("{}: {}", joined(given.files(), ", "), why_not_final(*doubted)));
  if (std::ranges::all_of(all, [](const kernel_resources& each) { return each.stage > code_stage::in_doubt; }))
    refuse("{}: {}", joined(given.files(), ", "), why_not_final(all.front()));
  for (const code_stage stage : {code_stage::relocatable, code_stage::ptx}) {
    std::set<std::string> parts;
    const kernel_resources* last = nullptr;
    for (const kernel_resources& each : all) {
      if (each.stage != stage) continue;
      last = &each;
      parts.insert(fmt::format("{} for sm_{}", each.symbol.empty() ? "an image" : printable(readable_name(each.symbol)),
                               each.arch));
    }
    if (last == nullptr) continue;
    warn(fmt::format("{}: passed over {}{}: {}", joined(given.files(), ", "), *parts.begin(),
                     parts.size() > 1 ? fmt::format(" and {} more", parts.size() - 1) : "", why_not_final(*last)));
  }
  std::erase_if(all, [](const kernel_resources& each) { return each.symbol.empty(); });
  return all;
}

inline std::vector<kernel_resources> selected_kernels(const arguments& given) {
  std::vector<kernel_resources> all = all_kernels(given);
  // A filter that matches nothing would let a gate pass for ever.
  const auto keep = [&](const char* option, auto fits) {
    const std::vector<std::string> wanted = given.all(option);
    for (const std::string& each : wanted) {
      if (std::none_of(all.begin(), all.end(), [&](const auto& kernel) { return fits(each, kernel); }))
        refuse("--{} '{}' matches no kernel", option, each);
    }
    std::erase_if(all, [&](const kernel_resources& kernel) {
      return !wanted.empty() &&
             std::none_of(wanted.begin(), wanted.end(), [&](const auto& each) { return fits(each, kernel); });
    });
  };
  keep("arch", [](const std::string& name, const kernel_resources& each) {
    return parse_target(name).limits.number == each.arch;
  });
  keep("kernel", kernel_matches);
  std::set<std::tuple<std::string, int, int, std::int64_t, std::int64_t, bool, bool>> seen;
  std::erase_if(all, [&](const auto& each) {
    return !seen.emplace(each.symbol, each.arch, each.registers, each.shared_bytes, each.stack_bytes, each.spills,
                         each.spills_doubt != nullptr)
                .second;
  });
  std::stable_sort(all.begin(), all.end(), [](const auto& a, const auto& b) {
    return std::tie(a.arch, a.symbol) < std::tie(b.arch, b.symbol);
  });
  return all;
}

}  // namespace warptune::detail
