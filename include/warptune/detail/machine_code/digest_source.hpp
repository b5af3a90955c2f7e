// The source that instantiates the variants of several kernels for their digests.
#pragma once

#include <warptune/detail/compile/variant_text.hpp>
#include <warptune/detail/machine_code/digests.hpp>

namespace warptune::detail {

/// What the macros say that tell a place in the source, or the time of the build.
enum class source_places : bool {
  blanked,     // the same everywhere, so that a comment or a new name changes no code
  as_written,  // for a source that needs them to compile, as when it makes names of line numbers
};

inline std::string blanking_lines() {
  std::string text = "#undef __LINE__\n#define __LINE__ 1\n#define __builtin_LINE() 1\n";
  text += "#define __builtin_FILE() \"\"\n#define __builtin_FUNCTION() \"\"\n";
  for (const char* name : {"__FILE__", "__FILE_NAME__", "__BASE_FILE__", "__func__", "__FUNCTION__",
                           "__PRETTY_FUNCTION__", "__DATE__", "__TIME__", "__TIMESTAMP__"})
    text += fmt::format("#undef {0}\n#define {0} \"\"\n", name);
  return text;
}

/// Stands before the C library's header, whose macro keeps the text of the condition.
inline constexpr std::string_view blank_assert_header = R"(#include_next <assert.h>
#if !defined(NDEBUG) && defined(__GLIBC__)
#undef assert
#define assert(...) ((__VA_ARGS__) ? (void)0 : __assert_fail("", "", 1, ""))
#endif
)";

/// The array of the variables that a host function's problems set.
inline std::string constants_marker(std::size_t slot) { return fmt::format("warptune_constants_{}", slot); }

inline std::string digest_source(std::span<const wanted_variant> variants, const build_info& build,
                                 source_places places) {
  std::string text = places == source_places::blanked ? blanking_lines() : "";
  if (variants.empty() || variants.front().how->macro_file.empty())
    text += fmt::format("#include \"{}\"\n", build.one("source"));
  for (std::size_t slot = 0; slot < variants.size(); ++slot) {
    const recipe& how = *variants[slot].how;
    if (how.macro_file.empty()) {
      text += variant_line(how, slot, variant_function(how, variants[slot].values, source_form::whole));
    } else {
      text += variant_text(how, {variants[slot].values}, source_form::whole, "");
    }
    if (how.makes_cubin || how.constants.empty()) continue;
    text += fmt::format("extern \"C\" {{ const void* {}[] = {{&{}}}; }}\n", constants_marker(slot),
                        fmt::join(how.constants, ", &"));
  }
  return text;
}

}  // namespace warptune::detail
