// The build step that fingerprints a tuner: warptune_scan DESCRIPTION OUTPUT.cpp DEPFILE FILE_LIST.
#include <cstdio>

#include <warptune/detail/fingerprint/build_info.hpp>

int main(int argc, char** argv) {
  using namespace warptune::detail;
  try {
    if (argc != 5) throw warptune::error("usage: warptune_scan DESCRIPTION OUTPUT.cpp DEPFILE FILE_LIST");
    const build_info info = scanned(with_environment(build_info(read_text(argv[1]))));
    const auto escaped = [](const std::string& path) {
      return replaced(replaced(replaced(path, " ", "\\ "), "#", "\\#"), "$", "$$");
    };
    std::string dependencies = escaped(argv[2]) + ":";
    for (const std::string& each : info.all("file")) dependencies += " " + escaped(each);
    replace_file(argv[3], dependencies + "\n");
    replace_file(argv[4], joined(info.all("file"), "\n") + "\n");
    std::string source = "extern \"C\" const char* warptune_build_info() {\n  return";
    const std::string text = info.text();
    for (const std::string_view line : split(text, '\n')) source += "\n      " + cpp_literal(std::string(line) + "\n");
    // Make runs a step again for as long as its output is older than its inputs.
    if (!replace_file(argv[2], source + ";\n}\n")) fs::last_write_time(argv[2], fs::file_time_type::clock::now());
    return 0;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "warptune_scan: %s\n", failure.what());
    return 2;
  }
}
