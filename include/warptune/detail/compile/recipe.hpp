// How variants of one kernel are compiled: what their source is made from, and the command.
//
// It is the tuner's own code, compiler and flags. NVRTC makes other machine code than nvcc, so a winner found with it
// might not be the code that ships.
#pragma once

#include <span>

#include <warptune/detail/compile/costs.hpp>
#include <warptune/detail/compile/cuda_target.hpp>
#include <warptune/detail/compile/macro_file.hpp>
#include <warptune/detail/support/format.hpp>
#include <warptune/detail/support/hash.hpp>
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

/// Leaves out a folder that would take a batch's by-products, and relocatable device code, which no module can load.
inline std::vector<std::string> for_one_module(const std::vector<std::string>& command) {
  std::vector<std::string> words;
  for (std::size_t i = 0; i < command.size(); ++i) {
    const std::string name = command[i].substr(0, command[i].find('='));
    if (is_among(" -keep-dir --keep-dir -rdc --relocatable-device-code ", name)) {
      if (name == command[i]) ++i;
    } else if (name != "-dlto") {
      words.push_back(command[i]);
    }
  }
  return words;
}

inline constexpr const char* exports_file = "exports.map";

/// How a kernel, or one of its alternatives, is instantiated.
struct kernel_template {
  std::string declaration;     // the struct that the kernel's macro made
  std::string key_parameters;  // those of that struct, if it is a family's template
  std::string config_type;
  std::string kernel;
  std::string expression;            // the instantiation as the user wrote it; empty if it is the template `kernel`
  std::vector<std::string> members;  // the tuned ones, in the order of a row
};

struct recipe : kernel_template {
  build_info build;
  bool for_gpu = false;
  bool makes_cubin = false;  // else a shared object, for host functions
  std::vector<kernel_template> alternatives;
  std::vector<std::string> constants;  // the variables that problems set
  cuda_target target;
  std::string processor;  // for a host function, since -march=native means another thing on each
  // Its variants are the members of the family `declaration`, and a row is the number of a combination of keys. Their
  // library is compiled for all the build's targets, and keeps its object file.
  bool compiles_members = false;
  bool with_ptx = false;  // a simulated device runs PTX

  // For a kernel written with macros: its file, its type, and the macros in the order of a row. A
  // run-time parameter has none.
  std::string macro_file;
  std::string macro_type;
  std::vector<std::string> macros;
  std::optional<repeatable_file> repeats;
  std::vector<std::pair<std::string, std::string>>
      named_constants;  // each with the type of its values, if those are numbers

  /// Those of its alternatives, or else its own.
  std::span<const kernel_template> templates() const {
    if (alternatives.empty()) return {static_cast<const kernel_template*>(this), 1};
    return alternatives;
  }

  bool uses_nvcc() const { return build.one("language") == "CUDA"; }
  bool shares_variables() const { return !makes_cubin && macro_file.empty(); }
  std::string extension() const { return makes_cubin ? ".cubin" : ".so"; }

  /// The fixed time of a run over a variant's. The host compiler reads a file with macros again for each variant, and
  /// those share little more than the compiler's start and the link.
  double expected_cost_ratio() const { return macro_file.empty() || uses_nvcc() ? compile_costs::usual_ratio : 0.5; }

  /// Runs in a folder of its own. Warnings are off, so that all that mentions a variant is an error.
  std::vector<std::string> command(bool repeated) const {
    std::vector<std::string> words = for_one_module(compiler_command(build));
    words.insert(words.end(), {"-DWARPTUNE_VARIANTS_ONLY=1", "-w", source_name(), "-o", "module" + extension()});
    // -arch=sm_90a would also make PTX for plain sm_90, in which wgmma is an error.
    if (compiles_members) {
      words.emplace_back(uses_nvcc() ? "--keep" : "-save-temps");
      for (const cuda_target& each : targets_of(build)) words.push_back(option_for(each));
    } else if (for_gpu && uses_nvcc()) {
      words.push_back(fmt::format("-gencode=arch=compute_{},code=[sm_{}{}]", target.virtual_arch, target.real_arch,
                                  with_ptx && !makes_cubin ? ",compute_" + target.virtual_arch : ""));
    }
    if (makes_cubin) {
      words.insert(words.end(), {"-cubin", "-Xptxas=-v", "--keep"});
      if (with_ptx) words.emplace_back("-lineinfo");
      return words;
    }
    // Symbols bind inside the object, as they do in a program, and never to another variant's. Only the variables that
    // it shares with the tuner do not. With macros, each variant gives the same names another meaning.
    const std::string to_linker = uses_nvcc() ? "-Xlinker=" : "-Wl,";
    words.insert(words.end(), {"-shared", "-fPIC"});
    if (uses_nvcc()) words.emplace_back("-cudart=shared");
    if (shares_variables()) {
      words.insert(words.end(), {"-fno-semantic-interposition", to_linker + "--version-script=" + exports_file,
                                 to_linker + "--undefined-version"});
    } else {
      words.insert(words.end(), {"-fvisibility=hidden", to_linker + "-Bsymbolic"});
    }
    // Inside a namespace, a declaration of one of the tuner's functions would name one that does not exist.
    if (repeated) words.push_back(to_linker + "--no-undefined");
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
      for (const std::string& flag : given.words) each += contains(flag, " ") ? " \"" + flag + "\"" : " " + flag;
    }
    return settings;
  }

  std::string source_name() const { return uses_nvcc() ? "variants.cu" : "variants.cpp"; }

  /// Names a cache folder. Like the hash in records it holds no path, so checkouts share their compiles.
  std::string key() const {
    hasher all;
    all.add("layout 4").add(build.one("code")).add(declaration).add(extension());
    all.add(target.virtual_arch).add(target.real_arch).add(processor);
    all.add(joined(members, ",")).add(joined(macros, ",")).add(joined(constants, ",")).add(with_ptx ? "ptx" : "");
    for (const kernel_template& each : alternatives) all.add(each.declaration).add(joined(each.members, ","));
    // A body may name files beside its source.
    if (compiles_members) all.add(build.one("declarations")).add(build.one("source")).add(joined(command(false), " "));
    return all.text();
  }
};

}  // namespace warptune::detail
