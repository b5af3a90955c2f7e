// What a header needs to know of a kernel, so that writing one needs no source.
#pragma once

#include <warptune/detail/records/alternative.hpp>
#include <warptune/detail/records/kernel_id.hpp>
#include <warptune/space/detail/constant_kind.hpp>
#include <warptune/space/detail/stage.hpp>

namespace warptune::detail {

struct parameter {
  std::string name;
  std::string member;
  std::string enum_type;  // empty unless the member is an enum
  std::vector<scalar> values;
  stage when = stage::compile_time;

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

/// The problem's sizes in the order in which the kernel declares them.
inline std::vector<std::int64_t> ordered_sizes(const kernel_schema& schema, const fields& problem) {
  std::vector<std::int64_t> sizes;
  sizes.reserve(schema.sizes.size());
  for (const std::string& name : schema.sizes) sizes.push_back(std::get<std::int64_t>(*find_field(problem, name)));
  return sizes;
}

}  // namespace warptune::detail
