// What a header needs to know of a kernel, so that writing one needs no source.
#pragma once

#include <map>

#include <warptune/detail/records/alternative.hpp>
#include <warptune/detail/records/kernel_id.hpp>
#include <warptune/detail/records/size_rule.hpp>
#include <warptune/space/detail/constant_kind.hpp>
#include <warptune/space/detail/stage.hpp>

namespace warptune::detail {

struct parameter {
  std::string name;
  std::string member;
  std::string enum_type;  // empty unless the member is an enum
  std::vector<scalar> values;
  stage when = stage::compile_time;
  std::string presence_of = {};  // the optional parameter that this one is the flag of, or empty; never stored

  bool is_run_time() const { return when == stage::launch; }
};

/// One of a member's keys, as C++ knows it.
struct schema_key {
  std::string name = {};
  std::string type = {};                   // the key itself, or the type of its value
  std::optional<std::int64_t> value = {};  // none if the key is a type
  std::int64_t bytes = 0;                  // of the type
  bool is_floating = false;                // the type is a floating-point number
  std::string include = {};                // the user's header that declares the type; empty if there is none
  bool is_private = false;                 // the tuner's own file declares it
};

struct schema_problem {
  fields sizes;
  double weight = 1;
  double bytes = 0;
  double flops = 0;
  std::string inputs = {};    // the hash of the data that the user gives; empty if there is none, or it never repeats
  bool counts_calls = false;  // the weight is a number of calls, so the problem matters by that times its time
};

struct heuristic_config {
  fields values;
  std::vector<int> only_on = {};  // the architectures that it compiles for; empty for all
};

/// The user's function from keys, sizes and an architecture to a config.
struct schema_heuristic {
  std::string function = {};  // its C++ name, without the keys
  std::string include = {};
  bool takes_sizes = true;
  bool takes_keys = false;                                       // it is a template over them
  std::vector<heuristic_config> configs = {};                    // all that it has been seen to give
  std::map<std::pair<int, size_row>, std::size_t> choices = {};  // by architecture and sizes, where there are results

  std::size_t add(heuristic_config config) {
    const auto is_same = [&](const heuristic_config& each) {
      return fields_hash(each.values) == fields_hash(config.values);
    };
    const auto place = static_cast<std::size_t>(std::ranges::find_if(configs, is_same) - configs.begin());
    if (place == configs.size()) configs.push_back(std::move(config));
    return place;
  }

  /// Null if that is not known.
  const fields* choice_at(int arch, const size_row& sizes) const {
    const auto found = choices.find({arch, takes_sizes ? sizes : size_row{}});
    return found != choices.end() ? &configs[found->second].values : nullptr;
  }
};

/// Those that warptune cannot tune, but on which an application may run and ask its heuristic.
inline constexpr int older_architectures[] = {35, 37, 50, 52, 53, 60, 61, 62, 72};

/// What speed-ups against a heuristic's config call it.
inline constexpr std::string_view heuristic_title = "the heuristic";

struct kernel_schema {
  kernel_id kernel;
  std::string code_hash;
  std::string config_type;  // empty when the header has to define the struct
  std::string include;
  std::vector<parameter> parameters;  // in the order of the struct's members
  fields default_config;
  std::vector<std::string> sizes;
  std::vector<schema_problem> problems;
  int valid_sizes = -1;            // how many sizes the user's valid() takes; -1 if there is none
  bool built_from_source = false;  // by the application, so its header gives the options of that build
  std::string cache;               // the mode that the kernel is measured in unless the user says otherwise
  std::string valid_include;       // the header that defines valid(), if it is not `include`
  std::vector<fields> fallbacks;   // for sizes at which valid() rejects the default config
  std::string at;
  std::vector<std::string> exact_sizes = {};
  std::string shape = {};  // the C++ name of its shape function, if a header can call that
  std::vector<fields> excluded =
      {};  // recorded winners and finalists that the space's constraints have since ruled out
  std::vector<schema_key> keys = {};  // in the order of the template's parameters; an import has none
  bool valid_takes_keys = false;      // the user's valid() is a template over them
  std::vector<fields> admitted = {};  // the configs of other members that this one may borrow while it is untuned
  std::vector<fields> retired = {};   // the keys of recorded members that the family no longer declares
  // Each has its name as `kernel`, and what concerns its struct and its valid(). The only one of `parameters` then
  // chooses among them.
  std::vector<kernel_schema> alternatives = {};
  constant_kind constant = constant_kind::none;
  std::optional<schema_heuristic> heuristic = {};

  bool has_constants() const { return constant != constant_kind::none; }
  bool is_exact(std::size_t size) const { return std::ranges::count(exact_sizes, sizes[size]) > 0; }
};

/// The place of a config's alternative. One that names none is of the first. Nothing if the kernel lacks it.
inline std::optional<std::size_t> alternative_of(const kernel_schema& schema, const fields& config) {
  const std::optional<std::string> name = alternative_in(config);
  for (std::size_t i = 0; i < schema.alternatives.size(); ++i) {
    if (!name || schema.alternatives[i].kernel.name() == *name) return i;
  }
  return std::nullopt;
}

/// What describes a config's struct: its alternative, or else the kernel's own schema.
inline const kernel_schema& struct_of(const kernel_schema& schema, const fields& config) {
  const std::optional<std::size_t> alternative = alternative_of(schema, config);
  return alternative ? schema.alternatives[*alternative] : schema;
}

const kernel_schema& struct_of(kernel_schema&& schema, const fields& config) = delete;

/// Gives a kernel the parameter that chooses among its alternatives, and the default config of the first.
inline void join_alternatives(kernel_schema& schema) {
  schema.parameters = {{.name = alternative_field, .member = alternative_field, .enum_type = "", .values = {}}};
  for (const kernel_schema& each : schema.alternatives)
    schema.parameters[0].values.push_back(parse_scalar(each.kernel.name()));
  const kernel_schema& first = schema.alternatives.front();
  schema.default_config = with_alternative(first.kernel.name(), first.default_config);
}

inline bool has_all_parameters(const kernel_schema& schema, const fields& config) {
  if (!schema.alternatives.empty() && !alternative_of(schema, config)) return false;
  return std::ranges::all_of(struct_of(schema, config).parameters,
                             [&](const parameter& each) { return find_field(config, each.name) != nullptr; });
}

inline bool has_sizes_of(const kernel_schema& schema, const fields& problem) {
  return problem.size() == schema.sizes.size() && std::ranges::all_of(schema.sizes, [&](const std::string& size) {
           return find_field(problem, size) != nullptr;
         });
}

/// The problem's sizes in the order in which the kernel declares them.
inline std::vector<std::int64_t> ordered_sizes(const kernel_schema& schema, const fields& problem) {
  std::vector<std::int64_t> sizes;
  sizes.reserve(schema.sizes.size());
  for (const std::string& name : schema.sizes) sizes.push_back(std::get<std::int64_t>(*find_field(problem, name)));
  return sizes;
}

}  // namespace warptune::detail
