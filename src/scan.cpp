// The build step that fingerprints a tuner: warptune_scan STEM. It reads the description STEM.txt, and writes the
// source STEM.cpp, the list STEM.files, and in STEM.d what STEM.stamp depends on.
#include <cstdio>

#include <warptune/detail/fingerprint/real_command.hpp>

int main(int argc, char** argv) {
  using namespace warptune::detail;
  try {
    if (argc != 2) throw warptune::error("usage: warptune_scan STEM");
    const std::string stem = argv[1];
    const build_info declared(read_text(stem + ".txt"));
    const build_info info = scanned(with_compiler_inputs(with_environment(with_real_command(declared))));
    const auto escaped = [](const std::string& path) {
      return replaced(replaced(replaced(path, " ", "\\ "), "#", "\\#"), "$", "$$");
    };
    std::string dependencies = escaped(stem + ".stamp") + ":";
    for (const std::string& each : info.all("file")) dependencies += " " + escaped(each);
    replace_file(stem + ".d", dependencies + "\n");
    replace_file(stem + ".files", joined(info.all("file"), "\n") + "\n");
    std::string source = "extern \"C\" const char* warptune_build_info() {\n  return";
    const std::string text = info.text();
    for (const std::string_view line : split(text, '\n')) source += "\n      " + cpp_literal(std::string(line) + "\n");
    replace_file(stem + ".cpp", source + ";\n}\n");
    return 0;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "warptune_scan: %s\n", failure.what());
    return 2;
  }
}
