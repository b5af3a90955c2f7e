#include "header_forms.hpp"

namespace header_forms {

/// A global variable for each word of `code` that could name one.
std::string globals_named_as_in(const std::string& code) {
  std::set<std::string> names;
  for (const std::string_view line : split(code, '\n')) {
    if (line.starts_with('#')) continue;
    std::string spaced = replaced(line.substr(0, line.find("//")), "std::", "Std");
    spaced = replaced(spaced, " ::", " Global");
    std::ranges::replace_if(spaced, [](char c) { return !is_word(c); }, ' ');
    for (const std::string_view word : split(spaced, ' ')) {
      const bool is_namespace = word.ends_with("_form") || word.starts_with("warptune");
      if (identifier(word) == word && word[0] >= 'a' && !is_namespace) names.emplace(word);
    }
  }
  for (const char* taken : {"my", "generic", "without_sizes", "keyed", "valid", "index", "stderr", "time", "write",
                            "sigfillset", "lseek", "off_t", "pthread_join"})
    names.erase(taken);
  // A constructor's parameters need some name, and GCC compares it with the globals.
  for (const char* unusual : {"along_x", "along_y", "along_z", "with_axes", "of_any_width"}) names.erase(unusual);
  REQUIRE(names.contains("config"));
  return fmt::format("extern int {};\n", fmt::join(names, ", "));
}

TEST_CASE("all forms of header compile together under strict warnings, whatever the application's globals are called") {
  const project all;
  std::string code = read_file(in_source("include/warptune/shape.hpp"));
  for (const auto& [name, table] : all.forms) code += all.folder.read(name + ".hpp");
  code += all.folder.read("family_form.hpp") + all.folder.read("heuristic_family_form.hpp");
  CHECK(occurrences_in(code, "#pragma") == occurrences_in(code, "#pragma once"));
  const std::string file = all.folder.write("use.cpp", globals_named_as_in(code) + all.source);
  for (const char* compiler : {paths::cxx, "clang++-22"}) {
    for (const words& options : {words{"-std=c++17"}, {"-std=c++20", "-DWARPTUNE_CAPTURE", "-fno-exceptions"}})
      run(words{compiler, "-c", file, "-o", all.folder / "use.o"} + options + strict_warnings + all.includes()).ok();
  }
}

TEST_CASE("each form of header holds all the shared code that it needs") {
  const project all;
  for (const auto& [name, table] : all.forms) {
    const std::string file = all.folder.write("use.cpp", use_of(name));
    run(words{paths::cxx, "-std=c++17", "-fsyntax-only", file} + strict_warnings + all.includes()).ok();
  }
  for (const std::string_view use : {use_of_family, use_of_heuristic_families}) {
    const std::string file = all.folder.write("use.cpp", use);
    run(words{paths::cxx, "-std=c++17", "-fsyntax-only", file} + strict_warnings + all.includes()).ok();
  }
}

TEST_CASE("a header holds no shared code that its tables do not use") {
  const project all;
  CHECK(occurrences_in(all.folder.read("empty_form.hpp"), "#ifndef") == 1);
  CHECK_THAT(all.folder.read("one_row_form.hpp"), !mentions("logs_of"));
  for (const char* unused : {"words_of", "name_marks", "rule_size", "build_has", "launches(", "refuse("}) {
    CHECK_THAT(all.folder.read("plain_form.hpp"), !mentions(unused));
    CHECK_THAT(all.folder.read("full_form.hpp") + all.folder.read("learned_form.hpp"), mentions(unused));
  }
}

TEST_CASE("all forms of header compile as HIP for gfx90a, with a kernel for each config") {
  const project all;
  // Debian's HIP predates this clang, which no longer defines the macro. Assembly needs no device library.
  const words hip = words{"clang++-22",        "-std=c++17", "--offload-arch=gfx90a",
                          "--rocm-path=/usr",  "-nogpulib",  "-D__AMDGCN_WAVEFRONT_SIZE=64",
                          "-DWARPTUNE_CAPTURE"} +
                    strict_warnings + all.includes() + words{"-x", "hip", all.folder.write("use.hip", all.source)};
  run(hip + words{"--offload-host-only", "-c", "-o", all.folder / "use.o"}).ok();
  run(hip + words{"--offload-device-only", "-S", "-o", all.folder / "use.s"}).ok();
  CHECK(occurrences_in(all.folder.read("use.s"), ".amdhsa_kernel ") == kernel_count(all, false));
}

}  // namespace header_forms
