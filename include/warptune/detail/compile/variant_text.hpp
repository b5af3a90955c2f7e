// The source file that instantiates a batch of variants.
#pragma once

#include <warptune/detail/compile/lean_includes.hpp>
#include <warptune/detail/compile/recipe.hpp>

namespace warptune::detail {

enum class source_form : std::uint8_t {
  whole,     // the tuner's own file, or one copy of a file with macros
  lean,      // only the kernel's headers
  repeated,  // a file with macros, once for each variant
};

inline std::string copy_scope(std::size_t slot) { return fmt::format("warptune_copy_{}", slot); }

inline std::string lean_scope(std::size_t alternative) { return fmt::format("warptune_lean_{}", alternative); }

inline std::set<std::string> names_needed_by(const kernel_template& how) {
  std::set<std::string> names = names_in(how.expression.empty() ? how.kernel : how.expression);
  for (const std::string& each : names_in(how.key_parameters)) names.erase(each);
  names.merge(names_in(how.declaration.substr(std::min(how.declaration.find('<'), how.declaration.size()))));
  names.merge(names_in(how.config_type));
  return names;
}

/// What the kernel's macro would declare, with its helpers in the namespace `scope`.
inline std::string lean_declaration(const kernel_template& how, const std::string& scope) {
  std::string text = fmt::format(
      "namespace {} {{\ntemplate <class F> void names_function(F*) {{}}\n"
      "template <class F> constexpr F* function_pointer(F* warptune_function) {{ return warptune_function; }}\n"
      "constexpr auto from_row(const long long* warptune_row) {{\n  {} warptune_made{{}};\n",
      scope, how.config_type);
  for (std::size_t i = 0; i < how.members.size(); ++i) {
    text += fmt::format("  warptune_made.{0} = static_cast<decltype(warptune_made.{0})>(warptune_row[{1}]);\n",
                        unqualified(how.members[i]), i);
  }
  text +=
      "  return warptune_made;\n}\ntemplate <class, long long... warptune_values> struct config_of {\n"
      "  static constexpr long long values[] = {warptune_values..., 0};\n"
      "  static constexpr auto value = from_row(values);\n};\n}\n";
  const std::string body =
      how.expression.empty()
          ? fmt::format(
                "if constexpr (requires {{ ::{1}::names_function(&{0}<carrier>); }}) return &{0}<carrier>; "
                "else return &{0}<config>;",
                how.kernel, scope)
          : fmt::format("return ::{}::function_pointer({});", scope, how.expression);
  const std::string qualified = how.declaration.substr(0, how.declaration.find('<'));
  const std::string name = unqualified(qualified);
  const std::string head = how.key_parameters.empty() ? "" : fmt::format("template <{}> ", how.key_parameters);
  const std::string declaration = fmt::format(
      "{}struct {} {{ template <class carrier> static constexpr auto function() {{ constexpr auto config = "
      "carrier::value; {} }} }};",
      head, name, body);
  if (name == qualified) return text + declaration + '\n';
  return text +
         fmt::format("namespace {} {{ {} }}\n", qualified.substr(0, qualified.size() - name.size() - 2), declaration);
}

/// What stands for the tuner's file in the lean form, or nothing if the kernel needs that file.
inline std::optional<std::string> lean_prologue(const recipe& how) {
  if (!how.macro_file.empty() || how.compiles_members) return std::nullopt;
  const std::span<const kernel_template> templates = how.templates();
  std::set<std::string> names;
  for (const kernel_template& each : templates) names.merge(names_needed_by(each));
  for (const std::string& each : how.constants) names.merge(names_in(each));
  const fs::path tuner = fs::weakly_canonical(how.build.one("source"));
  std::optional<std::string> text = lean_includes(tuner, user_folders(how.build)).directives_for(names);
  if (!text) return text;
  if (!how.alternatives.empty()) *text += "#include <variant>\n";
  for (std::size_t i = 0; i < templates.size(); ++i) *text += lean_declaration(templates[i], lean_scope(i));
  return text;
}

/// The expression that gives a variant's function.
inline std::string variant_function(const recipe& how, const row& values, source_form form) {
  if (how.compiles_members)
    return fmt::format("&::warptune::detail::member_registration<{}, {}>", how.declaration, values.front());
  std::size_t alternative = 0;
  std::size_t first = 0;
  if (!how.alternatives.empty()) {
    alternative = static_cast<std::size_t>(values[first++]);
    for (std::size_t i = 0; i < alternative; ++i) first += how.alternatives[i].members.size();
  }
  const kernel_template& own = how.templates()[alternative];
  std::string arguments = own.declaration;
  for (std::size_t i = 0; i < own.members.size(); ++i) arguments += fmt::format(", {}", values[first + i]);
  return fmt::format("{}::function<::{}::config_of<{}>>()", own.declaration,
                     form == source_form::lean ? lean_scope(alternative) : "warptune::detail", arguments);
}

inline const char* export_word(const recipe& how) {
  return how.makes_cubin ? "__device__" : "__attribute__((visibility(\"default\")))";
}

/// Each variant is on a line of its own "file", so that an error about it names it.
inline std::string variant_line(const recipe& how, std::size_t slot, const std::string& function) {
  return fmt::format(
      "#line 1 \"{0}{1}_\"\nconstexpr auto warptune_function_{1} = {2}; extern \"C\" {{ {3} void* {0}{1} = "
      "(void*)warptune_function_{1}; }}\n",
      variant_marker, slot, function, export_word(how));
}

/// The compiler checks a constant that is known only by its name. A shared object exports each one's place and size.
inline std::string constant_lines(const recipe& how) {
  std::string text = "#line 1 \"warptune_constants\"\n";
  for (const auto& [name, type] : how.named_constants) {
    const std::string item = fmt::format("::std::remove_cv_t<::std::remove_all_extents_t<decltype({})>>", name);
    text += fmt::format(
        "static_assert(!::std::is_arithmetic_v<{0}> || ::std::is_same_v<{0}, {1}>, \"the items of {2} are not "
        "{1}\");\n",
        item, type.empty() ? item : type, name);
  }
  for (std::size_t i = 0; i < how.constants.size() && !how.makes_cubin; ++i) {
    text += fmt::format(
        "extern \"C\" {{ {0} const void* warptune_constant_{1} = &{2}; {0} void* warptune_constant_{1}_bytes = "
        "(void*)sizeof({2}); }}\n",
        export_word(how), i, how.constants[i]);
  }
  return text;
}

inline std::string macro_variant(const recipe& how, std::size_t slot, const row& values) {
  std::string text;
  for (std::size_t i = 0; i < how.macros.size(); ++i) {
    if (!how.macros[i].empty()) text += fmt::format("#undef {0}\n#define {0} {1}\n", how.macros[i], values[i]);
  }
  return text + fmt::format("#include \"{}\"\n", how.macro_file) +
         variant_line(how, slot, fmt::format("static_cast<{}>(&{})", how.macro_type, how.kernel)) + constant_lines(how);
}

inline std::string repeated_variant(const recipe& how, std::size_t slot, const row& values) {
  std::set<std::string> renamed = how.repeats->kernels;
  renamed.insert(how.kernel);
  std::string text;
  for (const std::string& each : how.repeats->macros) text += fmt::format("#pragma push_macro(\"{}\")\n", each);
  for (const std::string& each : renamed) text += fmt::format("#undef {0}\n#define {0} {0}_warptune{1}\n", each, slot);
  // A using-declaration needs something to name, which the overload that nothing can call provides.
  for (const std::string& each : how.repeats->helpers) {
    text += fmt::format("#ifndef {0}\nvoid {0}(struct warptune_none&);\nnamespace {1} {{ using ::{0}; }}\n#endif\n",
                        each, copy_scope(slot));
  }
  text += fmt::format("namespace {} {{\n{}}}\n", copy_scope(slot), macro_variant(how, slot, values));
  for (const std::string& each : how.repeats->macros) text += fmt::format("#pragma pop_macro(\"{}\")\n", each);
  return text;
}

/// Only the lean form reads `prologue`.
inline std::string variant_text(const recipe& how, const std::vector<row>& rows, source_form form,
                                const std::string& prologue) {
  std::string text = how.named_constants.empty() ? "" : "#include <type_traits>\n";
  if (form == source_form::repeated) {
    text += how.repeats->includes;
    for (std::size_t slot = 0; slot < rows.size(); ++slot) text += repeated_variant(how, slot, rows[slot]);
    return text;
  }
  if (!how.macro_file.empty()) return rows.empty() ? text : text + macro_variant(how, 0, rows.front());
  const bool lean = form == source_form::lean;
  text += lean ? prologue : fmt::format("#include \"{}\"\n", how.build.one("source"));
  for (std::size_t slot = 0; slot < rows.size(); ++slot)
    text += variant_line(how, slot, variant_function(how, rows[slot], form));
  return rows.empty() ? text : text + constant_lines(how);
}

}  // namespace warptune::detail
