// What a tuner knows of itself: the hash of its code, and each kernel's C++ names.
#pragma once

#include <warptune/detail/fingerprint/declared_names.hpp>
#include <warptune/detail/fingerprint/user_headers.hpp>
#include <warptune/detail/kernels/problems.hpp>
#include <warptune/detail/kernels/shape_name.hpp>

/// Defined by the file that warptune_add_tuning generates, and absent from a tuner built without CMake.
extern "C" __attribute__((weak)) const char* warptune_build_info();

namespace warptune::detail {

/// Without CMake the flags are unknown, so the hash is of the whole program.
inline build_info own_build_info(const registered_kernel& first) {
  if (warptune_build_info != nullptr) return build_info(warptune_build_info());
  build_info info;
  info.add("code", hasher().add(read_file("/proc/self/exe")).text());
  if (!file_exists(first.file)) return info;
  info.add("source", first.file);
  for (const fs::path& each : user_headers({}).reached_from(fs::weakly_canonical(first.file))) info.add("file", each);
  return with_declared_names(info);
}

inline std::string config_name(const kernel_view& kernel) {
  const std::string type = spelled(kernel.space().config_signature);
  return unqualified(type.substr(0, type.find('<')));
}

/// The headers that define a valid() whose first parameter has the word `type`, or any valid() if that is empty. ""
/// stands for the tuner's own file.
inline std::set<std::string> files_with_valid(const build_info& info, const std::string& type) {
  std::set<std::string> found;
  for (const std::string& line : info.all("valid")) {
    const std::vector<std::string_view> parts = split(line, '\t');
    if (type.empty() || parts[0] == type) found.emplace(parts[1]);
  }
  return found;
}

/// The header that defines the config's struct: empty if the tuner's own file does, and nothing if none was found.
inline std::optional<std::string> include_for(const build_info& info, const kernel_view& kernel) {
  const std::string type = spelled(kernel.space().config_signature);
  const std::string name = config_name(kernel);
  std::optional<std::string> found;
  std::size_t most_words = 0;
  std::vector<std::string> lines = info.all("type");
  std::erase_if(lines, [&](const std::string& line) { return !line.starts_with(name + "\t"); });
  for (const std::string& line : lines) {
    const std::vector<std::string_view> parts = split(line, '\t');
    // Structs of one name may live in several namespaces. The right file mentions this one's scopes and members.
    std::size_t words = 1;
    if (lines.size() > 1 && file_exists(parts[2])) {
      const std::vector<std::string> tokens = source_lexer::tokens_of(read_text(parts[2]));
      std::vector<std::string> wanted = source_lexer::tokens_of(type);
      for (const parameter_view& each : kernel.space().parameters)
        wanted.push_back(unqualified(spelled(each.member_signature)));
      for (const std::string& word : wanted)
        words += std::find(tokens.begin(), tokens.end(), word) != tokens.end() ? 1U : 0U;
    }
    if (words > most_words) found = std::string(parts[1]);
    most_words = std::max(most_words, words);
  }
  return found;
}

inline parameter schema_of(const parameter_view& declared) {
  parameter made{declared.name, unqualified(spelled(declared.member_signature)), "", {}};
  for (const std::int64_t value : declared.values) made.values.push_back(kernel_view::label(declared, value));
  made.when = declared.when;
  if (declared.type_signature != nullptr) made.enum_type = spelled(declared.type_signature);
  return made;
}

/// One for each value of a row. That of an alternative has its qualified name.
inline std::vector<parameter> parameters_of_row(const kernel_view& kernel) {
  std::vector<parameter> all;
  if (kernel.alternatives().empty()) {
    for (const parameter_view& each : kernel.space().parameters) all.push_back(schema_of(each));
    return all;
  }
  all.push_back({.name = alternative_field, .member = alternative_field, .enum_type = "", .values = {}});
  for (const kernel_view& alternative : kernel.alternatives()) {
    all.front().values.push_back(parse_scalar(alternative.name()));
    for (parameter& each : parameters_of_row(alternative)) {
      each.name = qualified_parameter(alternative.name(), each.name);
      all.push_back(std::move(each));
    }
  }
  return all;
}

/// The tuner's hash leaves the space out. But a name that moves to another member changes what records mean, and so
/// does a parameter that the compiler no longer sees.
inline std::string code_hash_of(const kernel_view& kernel, const build_info& info) {
  const std::string whole = info.one("code");
  const std::size_t stop = std::min(whole.find('.'), whole.size());
  std::string sources = whole.substr(0, stop);
  for (const parameter_view& each : kernel.space().parameters) {
    const std::string member = unqualified(spelled(each.member_signature));
    if (member != each.name) sources = hasher().add(sources).add(each.name).add(member).text();
    if (each.is_run_time()) sources = hasher().add(sources).add("run time").add(each.name).text();
  }
  return sources + whole.substr(stop);
}

/// What concerns the config's struct and its valid().
inline void add_struct(kernel_schema& made, const kernel_view& kernel, const build_info& info, const description& first,
                       const std::string& given_include) {
  const std::optional<std::string> include = given_include.empty() ? include_for(info, kernel) : given_include;
  // An application cannot name a struct that lives in the tuner's own file, so then the header defines its like.
  if (include != "") made.config_type = spelled(kernel.space().config_signature);
  made.include = include.value_or("");
  std::vector<parameter_view> parameters = kernel.space().parameters;
  std::sort(parameters.begin(), parameters.end(), [](const auto& a, const auto& b) { return a.offset < b.offset; });
  for (const parameter_view& each : parameters) made.parameters.push_back(schema_of(each));
  made.default_config = kernel.to_fields(kernel.space().default_config);
  if (first.valid != nullptr) made.valid_sizes = first.valid_sizes;
  made.valid_takes_keys = first.valid_takes_keys;
}

inline void add_alternatives(kernel_schema& made, const kernel_view& kernel, const build_info& info,
                             const description& first, const std::string& given_include) {
  for (std::size_t i = 0; i < kernel.alternatives().size(); ++i) {
    kernel_schema& added = made.alternatives.emplace_back();
    added.kernel = kernel.alternatives()[i].id();
    add_struct(added, kernel.alternatives()[i], info, first.alternatives[i], given_include);
    made.valid_takes_keys = made.valid_takes_keys || added.valid_takes_keys;
  }
  join_alternatives(made);
  made.config_type = spelled(kernel.space().config_signature);
}

inline kernel_schema schema_of(const kernel_view& kernel, const build_info& info,
                               const std::vector<problem_summary>& problems, const description& first,
                               const std::string& given_include) {
  kernel_schema made;
  made.kernel = kernel.id();
  for (const key_view& each : kernel.source().keys) made.keys.push_back(schema_of(each));
  made.code_hash = code_hash_of(kernel, info);
  made.cache = first.traits->default_cache == cache_mode::warm ? "warm" : "cold";
  made.constant = kernel.space().constant;
  made.built_from_source = first.traits->builds_in_worker;
  if (kernel.alternatives().empty()) {
    add_struct(made, kernel, info, first, given_include);
  } else {
    add_alternatives(made, kernel, info, first, given_include);
  }
  for (const size_spec& each : first.sizes) {
    made.sizes.emplace_back(each.name);
    if (each.exact) made.exact_sizes.emplace_back(each.name);
  }
  if (kernel.source().is_compiled()) made.shape = callable_shape(info, made, first);
  for (const problem_summary& each : problems) made.problems.push_back(each.facts);
  return made;
}

/// Notes in `schema` where an application finds the user's valid(). Returns why it cannot find it, or nothing.
inline std::string locate_valid(const kernel_view& kernel, const build_info& info, kernel_schema& schema) {
  std::string objection;
  for (std::size_t i = 0; i < schema.alternatives.size(); ++i) {
    const std::string own = locate_valid(kernel.alternatives()[i], info, schema.alternatives[i]);
    if (!own.empty()) objection = fmt::format("{}: {}", kernel.name(), own);
    schema.valid_sizes = std::max(schema.valid_sizes, schema.alternatives[i].valid_sizes);
  }
  if (!schema.alternatives.empty()) return objection;
  const std::set<std::string> files = files_with_valid(info, config_name(kernel));
  if (schema.valid_sizes < 0) {
    if (!files.empty()) {
      warn_once_for_family(
          kernel.id(),
          fmt::format("the valid() for {} is not used; it has to be in that struct's namespace, be declared before the "
                      "kernel's body, and take the config and then integers",
                      config_name(kernel)));
    }
    return "";
  }
  // One that takes the config through an alias or a template parameter is known only by being the sole one.
  const std::set<std::string> own_file = {""};
  if (!schema.config_type.empty() && (files.empty() ? files_with_valid(info, "") : files) != own_file) {
    if (!files.empty() && !files.contains(schema.include)) schema.valid_include = *files.rbegin();
    return "";
  }
  // Without sizes it is one more constraint, which every config of a table has met.
  if (schema.valid_sizes == 0) schema.valid_sizes = -1;
  if (schema.valid_sizes < 0) return "";
  return fmt::format(
      "the valid() of {} is defined in the tuner's own file, where a generated header cannot call it; move it and the "
      "struct {} into a header",
      kernel.name(), config_name(kernel));
}

}  // namespace warptune::detail
