// Finds all that a tuner is built from: its command, the files that its compiler reads, and the libraries that it
// links.
#pragma once

#include <list>
#include <span>

#include <warptune/detail/fingerprint/code_hash.hpp>
#include <warptune/detail/fingerprint/real_command.hpp>
#include <warptune/detail/fingerprint/user_headers.hpp>
#include <warptune/detail/support/parallel.hpp>

namespace warptune::detail {

/// The files that the compiler reads for these commands, each once and in the order of their inclusion.
inline std::vector<fs::path> files_read_by(const std::vector<real_command>& commands, const build_info& info) {
  std::vector<fs::path> all;
  std::set<fs::path> seen;
  std::list<compiler_query> running;
  const auto collect_oldest = [&] {
    for (const fs::path& each : running.front().files()) {
      if (seen.insert(each).second) all.push_back(each);
    }
    running.pop_front();
  };
  for (const real_command& each : commands) {
    if (running.size() == usable_cores()) collect_oldest();
    running.emplace_back(each.for_listing_inputs(), info, each.directory);
  }
  while (!running.empty()) collect_oldest();
  return all;
}

/// The files of kernels that are written with macros or in OpenCL, which `file` names but does not include.
inline std::vector<fs::path> kernel_files_named_in(const fs::path& file, const fs::path& source,
                                                   user_headers& headers) {
  const std::vector<std::string>& tokens = headers.read(file).tokens;
  std::vector<fs::path> all;
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (!is_among(" WARPTUNE_MACRO_KERNEL WARPTUNE_OPENCL_KERNEL ", tokens[at])) continue;
    std::vector<std::string> arguments(tokens.begin() + static_cast<std::ptrdiff_t>(at),
                                       tokens.begin() + static_cast<std::ptrdiff_t>(closing_bracket(tokens, at + 1)));
    for (std::size_t i = 2; i + 1 < tokens.size(); ++i) {
      const bool defines_one = tokens[i - 1] == "define" && std::ranges::count(arguments, tokens[i]) > 0;
      if (defines_one) arguments.push_back(tokens[i + 1]);
    }
    for (const std::string& each : arguments) {
      if (const std::optional<fs::path> found = headers.find(each, source)) all.push_back(*found);
    }
  }
  return all;
}

/// Those files with their headers. A config's macros may decide which they read, so all that they mention count.
inline std::set<fs::path> kernel_files(const build_info& info) {
  user_headers headers(user_folders(info));
  const fs::path source = info.one("source");
  std::vector<fs::path> named;
  for (const std::string& each : info.all("file"))
    std::ranges::copy(kernel_files_named_in(each, source, headers), std::back_inserter(named));
  for (const std::string& flag : real_arguments(info).flags) {
    if (!flag.starts_with("-D")) continue;
    if (const std::optional<fs::path> found = headers.find(flag.substr(flag.find('=') + 1), source))
      named.push_back(*found);
  }
  std::set<fs::path> all;
  for (const fs::path& each : named) all.merge(headers.reached_from(each));
  return all;
}

/// The file that the linker takes for -l`name`, if a "link_folder" has one.
inline std::optional<fs::path> library_named(const std::string& name, const build_info& info) {
  for (const std::string& folder : info.all("link_folder")) {
    for (const char* extension : {".so", ".a"}) {
      fs::path file = fs::path(folder) / ("lib" + name + extension);
      if (file_exists(file)) return file;
    }
  }
  return std::nullopt;
}

struct build_inputs {
  build_info info;
  std::vector<fs::path> toolchain_headers;
};

/// Adds to what CMake has written:
/// - the "directory" of the tuner's command, an "argument" for each of its words, and each "response_file";
/// - "own_object", and an "object" for each other source of the tuner;
/// - the "environment" and the "compiler_version";
/// - a "file" for each of the user's that is read, and a "library" for each "library_name";
/// - "reads_own_header" if the tuner includes the header that it writes, which is no "file": tuning changes it.
inline build_inputs find_build_inputs(const build_info& declared) {
  build_inputs made{with_environment(declared), {}};
  build_info& info = made.info;
  const std::vector<real_command> commands = tuner_commands(info);
  info.add("directory", commands.front().directory);
  for (const std::string& each : std::span(commands.front().words).subspan(1)) info.add("argument", each);
  for (const fs::path& each : commands.front().response_files) info.add("response_file", each);
  for (const real_command& each : commands) info.add(&each == &commands.front() ? "own_object" : "object", each.object);
  info.add("compiler_version", compiler_version(info));

  const file_owners owners(info);
  const fs::path header = fs::weakly_canonical(info.one("header"));
  std::set<fs::path> listed;
  for (const fs::path& each : files_read_by(commands, info)) {
    listed.insert(each);
    if (each == header) {
      info.add("reads_own_header", "yes");
    } else if (owners.is_the_users(each)) {
      info.add("file", each);
    } else if (!file_owners::is_the_builds(each)) {
      made.toolchain_headers.push_back(each);
    }
  }
  for (const fs::path& each : kernel_files(info)) {
    if (!listed.contains(each)) info.add("file", each);
  }
  for (const std::string& name : info.all("library_name")) {
    if (const std::optional<fs::path> file = library_named(name, info)) info.add("library", *file);
  }
  return made;
}

/// The user's files that the tuner and its libraries are made from. It asks the compiler about each linked source.
inline std::set<std::string> all_user_files(const build_info& info) {
  std::set<std::string> all;
  for (const char* key : {"file", "response_file", "linked_source", "library"}) {
    for (const std::string& each : info.all(key)) all.insert(fs::weakly_canonical(each));
  }
  if (info.all("linked_folder").empty()) return all;
  std::vector<real_command> commands = commands_into(info.all("linked_folder"), info);
  // A library that is linked only under some condition may not even compile here.
  std::erase_if(commands, [](const real_command& each) { return !file_exists(each.object); });
  for (const real_command& each : commands) all.insert(each.response_files.begin(), each.response_files.end());
  const file_owners owners(info);
  for (const fs::path& each : files_read_by(commands, info)) {
    if (owners.is_the_users(each)) all.insert(each);
  }
  return all;
}

}  // namespace warptune::detail
