// The build step that describes a tuner to itself: warptune_scan STEM. It reads what CMake has written to STEM.txt, and
// writes the source STEM.cpp, the toolchain's mark in the folder STEM, and in STEM.d what STEM.stamp depends on.
#include <cstdio>

#include <warptune/detail/fingerprint/build_inputs.hpp>
#include <warptune/detail/fingerprint/declared_names.hpp>
#include <warptune/detail/machine_code/library_digest.hpp>

namespace {

using namespace warptune::detail;

std::multiset<std::string> library_digests(const build_info& info) {
  std::multiset<std::string> all;
  for (const char* key : {"library", "linked_object"}) {
    for (const std::string& each : info.all(key)) all.insert(digest_of_library(each, info.all("root")));
  }
  return all;
}

/// An upgrade gives a file an old date and a link a new target, but it always touches the folder that holds them.
std::set<fs::path> toolchain_places(const build_inputs& inputs) {
  std::set<fs::path> all(inputs.toolchain_headers.begin(), inputs.toolchain_headers.end());
  for (const fs::path& each : inputs.toolchain_headers) all.insert(each.parent_path());
  for (const char* key : {"compiler", "host_compiler"}) {
    fs::path link = inputs.info.one(key);
    while (file_exists(link)) {
      all.insert({link, fs::canonical(link.parent_path())});
      link = fs::is_symlink(link) ? fs::canonical(link.parent_path()) / fs::read_symlink(link) : fs::path();
    }
  }
  return all;
}

std::string dependency_rule(const std::string& target, const build_inputs& inputs) {
  std::set<fs::path> all = toolchain_places(inputs);
  for (const char* key : {"file", "response_file", "linked_source", "library", "linked_object"}) {
    for (const std::string& each : inputs.info.all(key)) {
      if (file_exists(each)) all.insert(each);
    }
  }
  const auto escaped = [](const std::string& path) {
    return replaced(replaced(replaced(path, " ", "\\ "), "#", "\\#"), "$", "$$");
  };
  std::string rule = escaped(target) + ":";
  for (const fs::path& each : all) rule += " " + escaped(each);
  return rule + "\n";
}

void describe_tuner(const std::string& stem) {
  build_info declared(read_text(stem + ".txt"));
  // A target that is linked only under some condition has not been built unless that holds.
  for (const char* key : {"library", "linked_object"}) declared.erase_if(key, std::not_fn(file_exists));
  const build_inputs inputs = find_build_inputs(declared);
  build_info info = with_declared_names(inputs.info);
  const std::string toolchain = toolchain_hash(info, inputs.toolchain_headers);
  info.add("code", code_hash_of(sources_hash(info), toolchain, library_digests(info)));
  info.add("declarations", declarations_hash(info));
  for (const std::string& each : info.all("linked_object")) info.add("object", each);
  replace_file(stem + ".d", dependency_rule(stem + ".stamp", inputs));

  hasher mark;
  mark.add(toolchain).add(joined(info.all("argument"), " ")).add(joined(info.all("file"), " "));
  replace_file(fs::path(stem) / toolchain_mark, "// " + mark.text() + "\n");

  std::string source = "extern \"C\" const char* warptune_build_info() {\n  return";
  const std::string text = info.text();
  for (const std::string_view line : split(text, '\n')) source += "\n      " + cpp_literal(std::string(line) + "\n");
  replace_file(stem + ".cpp", source + ";\n}\n");
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw warptune::error("usage: warptune_scan STEM");
    describe_tuner(argv[1]);
    return 0;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "warptune_scan: %s\n", failure.what());
    return 2;
  }
}
