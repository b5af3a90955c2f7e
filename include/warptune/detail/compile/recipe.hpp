// How variants of one kernel are compiled: what their source is made from, and the command.
//
// It is the tuner's own code, compiler and flags. NVRTC makes other machine code than nvcc, so a winner found with it
// might not be the code that ships.
#pragma once

#include <warptune/detail/compile/cuda_target.hpp>
#include <warptune/detail/compile/macro_file.hpp>
#include <warptune/detail/support/format.hpp>
#include <warptune/problem/description.hpp>
#include <warptune/space/detail/view.hpp>

namespace warptune::detail {

inline constexpr std::string_view variant_marker = "warptune_variant_";

/// A spelled name as source code can use it from the same file.
inline std::string usable_name(std::string name) {
  for (const std::string_view unnamed : {"{anonymous}::", "(anonymous namespace)::"})
    name = replaced(name, unnamed, "");
  return name;
}

/// Leaves out a standard before C++20, which the tuner's file cannot have, and a folder that would take its
/// by-products.
inline void add_flags(std::vector<std::string>& words, const std::vector<std::string>& flags) {
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const std::string name = flags[i].substr(0, flags[i].find('='));
    const std::size_t last = name == flags[i] && i + 1 < flags.size() ? i + 1 : i;
    const bool old_standard = (name == "-std" || name == "--std") && !contains(flags[last], "++2");
    if (old_standard || name == "-keep-dir" || name == "--keep-dir") {
      i = last;
    } else {
      words.push_back(flags[i]);
    }
  }
}

struct recipe {
  build_info build;
  bool for_gpu = false;
  bool makes_cubin = false;  // else a shared object, for host functions
  std::string declaration;   // the struct that the kernel's macro made
  std::string config_type;
  std::string kernel;
  std::string expression;              // the instantiation as the user wrote it; empty if it is the template `kernel`
  std::vector<std::string> members;    // the tuned ones, in the order of a row
  std::vector<std::string> constants;  // the variables that problems set
  cuda_target target;
  std::string processor;  // for a host function, since -march=native means another thing on each
  bool with_ptx = false;  // a simulated device runs PTX

  // For a kernel written with macros: its file, its type, and the macros in the order of a row. A
  // run-time parameter has none.
  std::string macro_file;
  std::string macro_type;
  std::vector<std::string> macros;
  std::optional<repeatable_file> repeats;
  std::vector<std::pair<std::string, std::string>>
      named_constants;  // each with the type of its values, if those are numbers

  bool uses_nvcc() const { return build.one("language") == "CUDA"; }
  std::string extension() const { return makes_cubin ? ".cubin" : ".so"; }

  /// Runs in a folder of its own. Warnings are off, so that all that mentions a variant is an error.
  std::vector<std::string> command(bool repeated) const {
    std::vector<std::string> words = {build.one("compiler")};
    add_flags(words, compiler_arguments(build).flags);
    words.push_back("-std=" + build.one("standard"));
    if (!build.one("host_compiler").empty()) words.push_back("-ccbin=" + build.one("host_compiler"));
    if (uses_nvcc()) words.emplace_back("-forward-unknown-to-host-compiler");
    add_flags(words, compile_flags(build).flags);
    const std::vector<std::string> own = build.all("toolchain_include");
    for (const std::string& each : build.all("include")) {
      if (std::find(own.begin(), own.end(), each) == own.end()) words.push_back("-I" + each);
    }
    words.insert(words.end(), {"-w", source_name(), "-o", "module" + extension()});
    // -arch=sm_90a would also make PTX for plain sm_90, in which wgmma is an error.
    if (for_gpu && uses_nvcc()) {
      words.push_back(fmt::format("-gencode=arch=compute_{},code=[sm_{}{}]", target.virtual_arch, target.real_arch,
                                  with_ptx && !makes_cubin ? ",compute_" + target.virtual_arch : ""));
    }
    if (makes_cubin) {
      words.insert(words.end(), {"-cubin", "-Xptxas=-v", "--keep"});
      if (with_ptx) words.emplace_back("-lineinfo");
      return words;
    }
    // Hidden symbols bind inside the object, as they do in a program, and never to another variant's.
    words.insert(words.end(), {"-shared", "-fPIC", "-fvisibility=hidden"});
    if (uses_nvcc()) words.insert(words.end(), {"-cudart=shared", "-Xlinker=-Bsymbolic"});
    if (!uses_nvcc()) words.emplace_back("-Wl,-Bsymbolic");
    // Inside a namespace, a declaration of one of the tuner's functions would name one that does not exist.
    if (repeated) words.emplace_back(uses_nvcc() ? "-Xlinker=--no-undefined" : "-Wl,--no-undefined");
    return words;
  }

  /// Settings as `child_process` takes them. The command names the one target, so nvcc's variables must name none.
  std::vector<std::string> environment() const {
    std::vector<std::string> settings = build.all("environment");
    for (std::string& each : settings) {
      const std::size_t value = each.find('=') + 1;
      const parsed_flags given = parse_flags(shell_words(each.substr(value)));
      if (!sets_nvcc_flags(each) || given.architectures.empty()) continue;
      each.resize(value);
      for (const std::string& flag : given.flags) each += contains(flag, " ") ? " \"" + flag + "\"" : " " + flag;
    }
    return settings;
  }

  std::string source_name() const { return uses_nvcc() ? "variants.cu" : "variants.cpp"; }

  /// Names a cache folder. Like the hash in records it holds no path, so checkouts share their compiles.
  std::string key() const {
    hasher all;
    all.add("layout 2").add(build.one("code")).add(build.one("standard")).add(declaration).add(extension());
    all.add(target.virtual_arch).add(target.real_arch).add(processor);
    all.add(joined(members, ",")).add(joined(macros, ",")).add(joined(constants, ",")).add(with_ptx ? "ptx" : "");
    return all.text();
  }
};

}  // namespace warptune::detail
