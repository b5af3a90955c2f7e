// Spells a family's keys in C++17, and declares the types that they name.
#pragma once

#include <warptune/detail/table/identifiers.hpp>
#include <warptune/detail/table/lending.hpp>
#include <warptune/detail/table/table.hpp>

namespace warptune::detail {

/// The possibly qualified names in a type's spelling, as `my::pair` and `__half` in "my::pair<__half, 2>".
inline std::vector<std::string> names_in_type(std::string type) {
  std::ranges::replace_if(type, [](char c) { return !is_word(c) && c != ':'; }, ' ');
  std::vector<std::string> names;
  for (const std::string_view each : split(type, ' ')) {
    if (is_qualified_name(each) || each.starts_with("std::")) names.emplace_back(each);
  }
  return names;
}

/// The header of a struct that CUDA declares at global scope. Empty for any other name.
inline std::string_view cuda_header_of(std::string_view name) {
  constexpr std::pair<std::string_view, std::string_view> headers[] = {{"__half", "cuda_fp16.h"},
                                                                       {"__nv_bfloat16", "cuda_bf16.h"},
                                                                       {"__nv_fp8", "cuda_fp8.h"},
                                                                       {"__nv_fp6", "cuda_fp6.h"},
                                                                       {"__nv_fp4", "cuda_fp4.h"}};
  for (const auto& [start, header] : headers) {
    if (name.starts_with(start)) return header;
  }
  const std::string item(name.substr(0, name.size() - 1));
  const bool is_vector =
      name.back() >= '1' && name.back() <= '4' &&
      is_among(" char uchar short ushort int uint long ulong longlong ulonglong float double ", item);
  if (is_vector) return "vector_types.h";
  return "";
}

inline std::string private_key_text(const kernel_schema& schema, const schema_key& key) {
  return printable(fmt::format(
      "the type {} of the key '{}' of {} is defined in the tuner's own file, where a generated header cannot name it; "
      "move it into a header",
      key.type, key.name, schema.kernel.name()));
}

/// Why a header cannot hold both members; empty if it can.
inline std::string mismatch_of_members(const kernel_schema& a, const kernel_schema& b) {
  const auto is_same_kind = [](const schema_key& x, const schema_key& y) {
    return x.name == y.name && x.value.has_value() == y.value.has_value() && (!x.value || x.type == y.type);
  };
  std::string_view what;
  const auto heuristic_of = [](const kernel_schema& each) { return each.heuristic ? each.heuristic->function : ""; };
  if (heuristic_of(a) != heuristic_of(b)) what = "heuristics";
  if (a.sizes != b.sizes) what = "sizes";
  if (!a.kernel.is_sibling_of(b.kernel) || !std::ranges::equal(a.keys, b.keys, is_same_kind)) what = "keys";
  if (what.empty()) return "";
  return printable(
      fmt::format("{} and {} declare different {}, so one header cannot hold both", a.kernel, b.kernel, what));
}

/// The lines that let a header name a member's keys. A struct of CUDA's is only declared, so that a file which uses
/// other members needs no CUDA, unless the member's own code needs its definition.
inline std::vector<std::string> key_declarations(const kernel_schema& schema) {
  std::vector<std::string> lines;
  for (const schema_key& key : schema.keys) {
    if (key.is_private) refuse("{}", private_key_text(schema, key));
    for (const std::string& name : names_in_type(key.type)) {
      if (name == "std::complex") lines.emplace_back("#include <complex>\n");
      const std::string_view header = cuda_header_of(name);
      if (header.empty()) continue;
      if (contains(schema.config_type, name) || has_own_fallback(schema)) {
        lines.push_back(fmt::format("#include <{}>\n", header));
      } else {
        lines.push_back(fmt::format("struct {};\n", name));
      }
    }
  }
  return lines;
}

/// From the global namespace, since the header's own names could hide the user's.
inline std::string global_type(const std::string& type) {
  const std::string first = checked_type(type).substr(0, type.find_first_of(" <:"));
  const bool is_built_in = identifier(first) != first || first.starts_with("_Float") ||
                           is_among(" __int128 __float128 __fp16 __bf16 ", first);
  if (is_built_in) return type;
  return "::" + type;
}

/// One key of a family, with what all members have as its value.
class header_key {
 public:
  header_key(const std::vector<const kernel_table*>& members, std::size_t place)
      : name_(members.front()->schema.kernel.keys()[place].name), place_(place) {
    const std::vector<schema_key>& declared = members.front()->schema.keys;
    if (!declared.empty()) {
      is_type_ = !declared[place].value;
      if (!is_type_) type_ = global_type(declared[place].type);
      return;
    }
    const auto all_are = [&]<class Kind>(Kind /*example*/) {
      return std::ranges::all_of(
          members, [this](const kernel_table* each) { return std::holds_alternative<Kind>(value_in(each->schema)); });
    };
    if (all_are(std::int64_t{})) type_ = "std::int64_t";
    if (all_are(false)) type_ = "bool";
  }

  bool is_type() const { return is_type_; }
  /// Imported text is neither a type nor a constant.
  bool is_template_argument() const { return is_type_ || type_ != text_type; }
  std::string member() const { return identifier(name_); }
  /// As a run-time value. A type is known by its name then.
  const std::string& value_type() const { return type_; }
  std::string argument() const { return fmt::format("Key{}", place_); }
  std::string template_parameter() const {
    if (is_type_) return "class " + argument();
    return type_ + " " + argument();
  }

  const scalar& value_in(const kernel_schema& schema) const { return *find_field(schema.kernel.keys(), name_); }

  /// An expression of the `value_type`.
  std::string literal(const kernel_schema& schema) const {
    const scalar& value = value_in(schema);
    if (type_ == text_type) return cpp_literal(scalar_text(value));
    if (const auto* word = std::get_if<std::string>(&value)) return type_ + "::" + identifier(*word);
    if (type_.starts_with("::")) return fmt::format("static_cast<{}>({})", type_, scalar_text(value));
    const bool has_wrapped = contains(type_, "unsigned") && value < scalar(std::int64_t{0});
    if (has_wrapped) return fmt::format("{}U", static_cast<std::uint64_t>(std::get<std::int64_t>(value)));
    return scalar_text(value);
  }

 private:
  static constexpr std::string_view text_type = "std::string_view";

  std::string name_;
  std::size_t place_;
  bool is_type_ = false;
  std::string type_{text_type};
};

/// `part` of each key, with `separator` between them.
template <class Part>
std::string key_list(const std::vector<header_key>& keys, Part part, std::string_view separator = ", ") {
  std::vector<std::string> parts;
  parts.reserve(keys.size());
  for (const header_key& each : keys) parts.push_back(std::invoke(part, each));
  return joined(parts, separator);
}

/// The members of a struct that holds the keys at run time.
inline std::string key_members(const std::vector<header_key>& keys) {
  return key_list(keys, [](const header_key& each) { return each.value_type() + " " + each.member() + ";"; }, " ");
}

}  // namespace warptune::detail
