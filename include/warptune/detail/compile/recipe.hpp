// How variants of one kernel are compiled: the source that instantiates them, and the command.
//
// It is the tuner's own file, compiler and flags. NVRTC makes other machine code than nvcc, so a winner found with it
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
  bool makes_cubin = false;            // else a shared object, for host functions
  std::string declaration;             // the struct that the kernel's macro made
  std::vector<std::string> members;    // the tuned ones, in the order of a row
  std::vector<std::string> constants;  // the variables that problems set
  cuda_target target;
  std::string processor;  // for a host function, since -march=native means another thing on each
  bool with_ptx = false;  // a simulated device runs PTX

  // For a kernel written with macros: its file, its name and type, and the macros in the order of a row. A
  // run-time parameter has none.
  std::string macro_file;
  std::string macro_function;
  std::string macro_type;
  std::vector<std::string> macros;
  std::optional<repeatable_file> repeats;
  std::vector<std::pair<std::string, std::string>>
      named_constants;  // each with the type of its values, if those are numbers

  bool uses_nvcc() const { return build.one("language") == "CUDA"; }
  std::string extension() const { return makes_cubin ? ".cubin" : ".so"; }

  /// Macros hold for a whole file, so such variants share a compile only if the file can be repeated.
  std::size_t largest_batch() const { return macro_file.empty() || repeats ? 64 : 1; }
  bool repeats_for(std::size_t variants) const { return repeats && variants > 1; }

  /// The function's name changes too, since it may have C linkage.
  std::string repeated_source(const std::vector<row>& rows) const {
    std::string text = "#define WARPTUNE_VARIANTS_ONLY 1\n" + repeats->includes;
    for (std::size_t slot = 0; slot < rows.size(); ++slot) {
      for (const std::string& each : repeats->macros) text += fmt::format("#pragma push_macro(\"{}\")\n", each);
      text += fmt::format(
          "{0}#undef {1}\n#define {1} {1}_{2}\nnamespace warptune_copy_{2} {{\n#include \"{3}\"\n"
          "extern \"C\" {{ __attribute__((visibility(\"default\"))) void* {4}{2} = (void*)static_cast<{5}>(&{1}); "
          "}}\n}}\n",
          macro_lines(rows[slot]), macro_function, slot, macro_file, variant_marker, macro_type);
      for (const std::string& each : repeats->macros) text += fmt::format("#pragma pop_macro(\"{}\")\n", each);
    }
    return text;
  }

  std::string macro_lines(const row& values) const {
    std::string text;
    for (std::size_t i = 0; i < macros.size(); ++i) {
      if (!macros[i].empty()) text += fmt::format("#undef {0}\n#define {0} {1}\n", macros[i], values[i]);
    }
    return text;
  }

  /// Each variant is on a line of its own "file", so that an error about it names it.
  std::string source(const std::vector<row>& rows) const {
    if (repeats_for(rows.size())) return repeated_source(rows);
    std::string text = named_constants.empty() ? "" : "#include <type_traits>\n";
    text += "#define WARPTUNE_VARIANTS_ONLY 1\n" + (rows.empty() ? "" : macro_lines(rows.front()));
    if (macro_file.empty() || !rows.empty())
      text += fmt::format("#include \"{}\"\n", macro_file.empty() ? build.one("source") : macro_file);
    const char* exported = makes_cubin ? "__device__" : "__attribute__((visibility(\"default\")))";
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::string function = macro_file.empty()
                                       ? fmt::format("{0}::function<::warptune::detail::config_of<{0}, {1}>>()",
                                                     declaration, fmt::join(rows[i], ", "))
                                       : fmt::format("static_cast<{}>(&{})", macro_type, macro_function);
      text += fmt::format(
          "#line 1 \"{0}{1}_\"\nconstexpr auto warptune_function_{1} = {2}; extern \"C\" {{ {3} void* {0}{1} = "
          "(void*)warptune_function_{1}; }}\n",
          variant_marker, i, function, exported);
    }
    return rows.empty() ? text : text + constant_lines(exported);
  }

  /// The compiler checks a constant that is known only by its name. A shared object exports each one's place and size.
  std::string constant_lines(const char* exported) const {
    std::string text = "#line 1 \"warptune_constants\"\n";
    for (const auto& [name, type] : named_constants) {
      const std::string item = fmt::format("::std::remove_cv_t<::std::remove_all_extents_t<decltype({})>>", name);
      text += fmt::format(
          "static_assert(!::std::is_arithmetic_v<{0}> || ::std::is_same_v<{0}, {1}>, \"the items of {2} are not "
          "{1}\");\n",
          item, type.empty() ? item : type, name);
    }
    for (std::size_t i = 0; i < constants.size() && !makes_cubin; ++i) {
      text += fmt::format(
          "extern \"C\" {{ {0} const void* warptune_constant_{1} = &{2}; {0} void* warptune_constant_{1}_bytes = "
          "(void*)sizeof({2}); }}\n",
          exported, i, constants[i]);
    }
    return text;
  }

  /// Runs in a folder of its own. Warnings are off, so that all that mentions a variant is an error.
  std::vector<std::string> command(std::size_t variants) const {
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
    if (repeats_for(variants)) words.emplace_back("-Wl,-z,defs");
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
