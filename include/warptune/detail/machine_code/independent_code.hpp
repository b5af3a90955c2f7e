// Makes a host compiler give each function code that does not depend on what else its file holds.
//
// Compilers treat a function differently when they see all its callers, and pool the constants of a file. So a
// variant's code would follow the other variants of its batch. Each compiler stops half way, and its output is amended.
#pragma once

#include <warptune/detail/fingerprint/build_info.hpp>
#include <warptune/detail/support/hash.hpp>

namespace warptune::detail {

/// Gives each constant in GCC's assembly a section of its own, which -fdata-sections does not.
inline std::string with_separate_constants(std::string_view assembly) {
  std::string result;
  bool pooled = false;
  for (const std::string_view whole : split(assembly, '\n')) {
    const std::string_view line = trimmed(whole);
    if (line == ".text" || line == ".data" || line == ".bss") pooled = false;
    if (line.starts_with(".section")) {
      const std::string_view rest = trimmed(line.substr(std::string_view(".section").size()));
      pooled = is_among(" .rodata .data.rel.ro .data.rel.ro.local ", std::string(rest.substr(0, rest.find(','))));
    }
    if (pooled && (line.starts_with(".align") || line.starts_with(".p2align"))) continue;
    if (pooled && line.ends_with(':'))
      result.append("\t.section .rodata.").append(line.substr(0, line.size() - 1)).append(",\"a\"\n");
    result.append(whole).append("\n");
  }
  return result;
}

/// Lets the local functions and variables in LLVM's code have users that the optimiser cannot see.
inline std::string without_internal_linkage(std::string_view code) {
  return replaced(replaced(code, "\ndefine internal ", "\ndefine linkonce_odr dso_local "), " = internal global ",
                  " = linkonce_odr dso_local global ");
}

/// The two halves of a compile. Each has flags that follow the build's.
struct host_stages {
  std::vector<std::string> first;
  std::string (*amend)(std::string_view);
  std::vector<std::string> second;  // ends with the language of the amended text
};

inline host_stages gcc_stages() {
  return {.first = {"-S",
                    "-g0",
                    "-fno-lto",
                    "-ffunction-sections",
                    "-fdata-sections",
                    "-fno-section-anchors",
                    "-fkeep-static-functions",
                    "-fno-inline-functions-called-once",
                    "-fno-partial-inlining",
                    "-fno-devirtualize-speculatively",
                    "-fno-ipa-cp",
                    "-fno-ipa-icf",
                    "-fno-ipa-profile",
                    "-fno-ipa-ra",
                    "-fno-ipa-reference",
                    "-fno-ipa-reference-addressable",
                    "-fno-ipa-sra",
                    "-fno-ipa-stack-alignment",
                    "--param=comdat-sharing-probability=100",
                    "--param=inline-unit-growth=100000"},
          .amend = with_separate_constants,
          .second = {"-c", "-g0", "-x", "assembler"}};
}

inline host_stages clang_stages() {
  return {
      .first = {"-S", "-g0", "-fno-lto", "-emit-llvm", "-Xclang", "-disable-llvm-passes"},
      .amend = without_internal_linkage,
      .second = {"-c", "-g0", "-fno-lto", "-ffunction-sections", "-fdata-sections", "-mno-global-merge", "-x", "ir"}};
}

/// The build's flags whose effect those of the stages may hide. They count by their text.
inline hasher overridden_flags(const build_info& build) {
  constexpr std::string_view signs[] = {"-ipa-", "-fipa",         "inlin",          "comdat-sharing",
                                        "-flto", "-devirtualize", "-fdevirtualize", "section-anchors"};
  hasher all;
  for (const std::string& flag : real_arguments(build).flags) {
    const bool overridden = std::ranges::any_of(signs, [&](std::string_view each) { return contains(flag, each); });
    const bool is_about_code = shapes_code(flag) && !flag.starts_with("-D") && !contains(flag, "/");
    if (overridden && is_about_code && !contains(flag, "-fvisibility")) all.add(flag);
  }
  return all;
}

}  // namespace warptune::detail
