// Projects that hold many small kernels, before and after an edit of each.
#pragma once

#include <regex>

#include <warptune/detail/machine_code/digests.hpp>
#include <warptune/detail/support/hash.hpp>

#include "../support/process.hpp"

enum class effect : bool { harmless, real };
enum class version : bool { before, after };
enum class variant_kind : std::uint8_t { kernel, launcher, host_function };

/// In its code, `[[[old|||new]]]` marks what the edit replaces.
struct edit {
  const char* what;
  effect is;
  const char* code;            // defines a function template of one `int`
  const char* function = "f";  // its name
};

inline std::string text_of(const std::string& marked, version wanted) {
  static const std::regex mark(R"(\[\[\[([\s\S]*?)\|\|\|([\s\S]*?)\]\]\](?!\]))");
  return std::regex_replace(marked, mark, wanted == version::before ? "$1" : "$2");
}

/// Stands for warptune.hpp, which would take most of the time of these compiles.
inline constexpr const char* tuner_prelude = R"(
#if __has_include(<cassert>)
#include <cassert>
#else
#define assert(condition)
#endif
extern "C" int printf(const char*, ...);
namespace warptune::detail { template <class, long N> struct config_of { static constexpr int value = N; }; }
#define DECLARE(name, ...) \
  struct name { template <class C> static constexpr auto function() { return &__VA_ARGS__<C::value>; } };
#define CHECK(status) if (int code = (status)) printf("%d in %s at %s:%d", code, __PRETTY_FUNCTION__, __FILE__, __LINE__)
)";

/// A folder with a tuner's source, and a compile cache of its own.
class project {
 public:
  explicit project(const words& command) : command_(command), uses_nvcc_(contains(command.front(), "nvcc")) {}

  const scratch& folder() const { return folder_; }
  void link(const char* key, const std::string& file) { linked_.emplace_back(key, folder_ / file); }

  void write_tuner(const std::string& name, const std::string& text) {
    source_ = folder_.write(name + (uses_nvcc_ ? ".cu" : ".cpp"), text);
  }

  recipe recipe_for(variant_kind kind, const std::string& declaration, const std::string& target = paths::arch) const {
    recipe how;
    how.build = build();
    how.for_gpu = kind != variant_kind::host_function;
    how.makes_cubin = kind == variant_kind::kernel;
    how.declaration = declaration;
    how.members = {"value"};
    if (how.for_gpu) how.target = plain_target(target);
    return how;
  }

  digest_report digests(const std::vector<wanted_variant>& wanted) const {
    ::setenv("WARPTUNE_CACHE_DIR", (folder_ / "cache").c_str(), 1);
    return digest_variants(wanted, 2);
  }

 private:
  build_info build() const {
    build_info made;
    made.add("source", source_);
    made.add("file", source_);
    made.add("code", hasher().add(read_file(source_)).add(joined(command_, " ")).text());
    made.add("language", uses_nvcc_ ? "CUDA" : "CXX");
    made.add("compiler", command_.front());
    for (std::size_t i = 1; i < command_.size(); ++i) made.add("argument", command_[i]);
    made.add("directory", folder_ / "");
    made.add("root", fs::path(source_).parent_path());
    made.add("toolchain_include", "/usr");
    if (uses_nvcc_) made.add("toolchain_include", fs::canonical(paths::nvcc).parent_path().parent_path());
    made.add("warptune_include", in_source("include/warptune"));
    for (const auto& [key, file] : linked_) made.add(key, file);
    return made;
  }

  scratch folder_;
  words command_;
  bool uses_nvcc_;
  std::string source_;
  std::vector<std::pair<std::string, std::string>> linked_;
};

inline std::string digest_of(const variant_digest& made) {
  INFO(made.compile_error << made.doubt);
  REQUIRE_FALSE(made.digest.empty());
  return made.digest;
}

/// The digest of each edit's variant for 3. Afterwards the file has another name and a comment more, its kernels are in
/// the reverse order, and no other variant is compiled with them.
inline std::vector<std::string> digests_of_edits(project& files, const std::vector<edit>& edits, version now,
                                                 variant_kind kind, const std::string& target = paths::arch) {
  const bool before = now == version::before;
  std::string kernels;
  for (std::size_t i = 0; i < edits.size(); ++i) {
    const std::string marked =
        fmt::format("namespace [[[old|||new]]]_{0} {{\n{1}\n}}\nDECLARE(tuned_{0}, [[[old|||new]]]_{0}::{2})\n", i,
                    edits[i].code, edits[i].function);
    kernels.insert(before ? kernels.size() : 0, text_of(marked, now));
  }
  files.write_tuner(before ? "tune" : "tune_renamed", (before ? "" : "// A comment.\n") + (tuner_prelude + kernels));
  std::vector<recipe> recipes;
  recipes.reserve(edits.size());
  for (std::size_t i = 0; i < edits.size(); ++i)
    recipes.push_back(files.recipe_for(kind, fmt::format("tuned_{}", i), target));
  const row values = before ? row{2, 5, 3} : row{3};
  std::vector<wanted_variant> wanted;
  for (const std::int64_t value : values) {
    for (const recipe& each : recipes) wanted.push_back({&each, {value}});
  }
  const digest_report report = files.digests(wanted);
  std::vector<std::string> digests;
  for (std::size_t i = 0; i < edits.size(); ++i) {
    INFO(edits[i].what);
    digests.push_back(digest_of(report.variants[wanted.size() - edits.size() + i]));
  }
  return digests;
}

inline void check_effects(const std::vector<edit>& edits, const std::vector<std::string>& before,
                          const std::vector<std::string>& after) {
  for (std::size_t i = 0; i < edits.size(); ++i) {
    INFO(edits[i].what);
    CHECK((before[i] == after[i]) == (edits[i].is == effect::harmless));
  }
}

/// The second project also has debug information.
inline void check_edits(const words& command, const words& debug_flags, const std::vector<edit>& edits,
                        variant_kind kind, const std::string& target = paths::arch) {
  INFO(joined(command, " "));
  project first(command);
  project second(command + debug_flags);
  check_effects(edits, digests_of_edits(first, edits, version::before, kind, target),
                digests_of_edits(second, edits, version::after, kind, target));
}
