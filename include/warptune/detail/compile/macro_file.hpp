// Lets variants of a kernel that is written with macros share one compile, where that cannot change their meaning.
#pragma once

#include <warptune/detail/compile/declarations.hpp>
#include <warptune/detail/fingerprint/user_headers.hpp>

namespace warptune::detail {

/// How a file can be included several times in one source, each time in a namespace and with other macros.
struct repeatable_file {
  std::string includes;           // its headers, which have to come first and outside the namespaces
  std::set<std::string> macros;   // those that it defines, which must not reach the next variant
  std::set<std::string> kernels;  // they may have C linkage, so each copy needs other names for them
  std::set<std::string> helpers;  // its other functions, which must not hide global ones of the same name
};

inline bool is_toolchain_header(std::string_view quoted) {
  constexpr std::string_view known =
      " algorithm array bit chrono complex limits numeric type_traits utility vector assert ctype float inttypes math "
      "omp stdalign stdbool stddef stdint stdio stdlib string time arm_neon cuComplex cooperative_groups cuda "
      "curand_kernel device_launch_parameters math_constants mma vector_types ";
  if (quoted.size() < 3 || (quoted.front() != '<' && quoted.front() != '"')) return false;
  std::string_view name = quoted.substr(1, quoted.size() - 2);
  for (const std::string_view family : {"cuda_", "cuda/", "cub/", "thrust/", "cooperative_groups/"}) {
    if (name.starts_with(family)) return true;
  }
  const bool c_header = name.ends_with(".h");
  name.remove_suffix(c_header ? 2 : 0);
  const auto listed = [&](std::string_view each) { return contains(known, " " + std::string(each) + " "); };
  return listed(name) || (c_header ? name.ends_with("intrin") : name.starts_with('c') && listed(name.substr(1)));
}

/// Whether a header of the user's means the same to every variant, and does nothing when it is included again.
inline bool is_shared_header(user_headers& headers, const fs::path& path, const std::vector<std::string>& parameters) {
  const std::vector<std::string>& tokens = headers.read(path).tokens;
  const bool guarded =
      has_guard_macro(headers.read(path)) || (tokens.size() > 2 && tokens[1] == "pragma" && tokens[2] == "once");
  return guarded && std::ranges::all_of(headers.reached_from(path), [&](const fs::path& each) {
           const user_headers::file& file = headers.read(each);
           return std::ranges::all_of(file.libraries, is_toolchain_header) &&
                  std::ranges::none_of(parameters, [&](const std::string& name) { return file.words.contains(name); });
         });
}

/// The name of the function whose `__global__` is at `at`.
inline std::string kernel_name_at(const std::vector<std::string>& tokens, std::size_t at) {
  for (; at + 1 < tokens.size(); ++at) {
    if (tokens[at + 1] != "(") continue;
    if (!tokens[at].starts_with("__")) return tokens[at];
    at = closing_bracket(tokens, at + 1);
  }
  return "";
}

/// Nothing if the file includes a header that may read the `parameters`, or includes one after its first line of code,
/// or has a pragma that lasts.
inline std::optional<repeatable_file> repeatable(user_headers& headers, const fs::path& path,
                                                 const std::vector<std::string>& parameters) {
  const std::vector<std::string>& tokens = headers.read(path).tokens;
  repeatable_file file{"", headers.read(path).macros, {}, outer_functions(tokens)};
  std::size_t at = 0;
  for (; at + 3 < tokens.size() && tokens[at] == "#" && tokens[at + 1] == "include"; at += 4) {
    const std::optional<fs::path> own = headers.find(tokens[at + 2], path);
    if (own ? !is_shared_header(headers, *own, parameters) : !is_toolchain_header(tokens[at + 2])) return std::nullopt;
    file.includes += "#include " + (own ? '"' + own->string() + '"' : tokens[at + 2]) + "\n";
  }
  for (; at + 3 < tokens.size(); ++at) {
    if (tokens[at] == "_Pragma") return std::nullopt;
    if (tokens[at] == "__global__") file.kernels.insert(kernel_name_at(tokens, at));
    if (tokens[at] != "#") continue;
    const std::string& word = tokens[at + 1];
    const std::string& subject = tokens[at + (tokens[at + 2] == "GCC" || tokens[at + 2] == "clang" ? 3 : 2)];
    if (word.starts_with("include") ||
        (word == "pragma" && !contains(" unroll nounroll ivdep omp loop ", " " + subject + " ")))
      return std::nullopt;
  }
  std::erase_if(file.kernels, [](const std::string& each) { return each.empty() || !is_word(each.front()); });
  std::erase_if(file.helpers, [&](const std::string& each) {
    return each == "operator" || file.kernels.contains(each) || file.macros.contains(each);
  });
  return file;
}

}  // namespace warptune::detail
