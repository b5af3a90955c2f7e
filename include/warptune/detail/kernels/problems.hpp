// Runs a kernel's body to describe a problem, and checks what the body says.
#pragma once

#include <set>

#include <warptune/detail/kernels/alternative_calls.hpp>
#include <warptune/detail/kernels/heuristic_view.hpp>
#include <warptune/detail/measure/checked_buffer.hpp>
#include <warptune/detail/support/units.hpp>
#include <warptune/detail/table/identifiers.hpp>

namespace warptune::detail {

inline fields size_fields(const description& problem) {
  fields sizes;
  for (const size_spec& each : problem.sizes) sizes.push_back({each.name, each.value});
  return sizes;
}

inline void check_buffer(const buffer_spec& spec, std::size_t index) {
  const std::string name = buffer_name(spec, index);
  if (spec.count < 0) refuse("{} has a negative number of items", name);
  if (!(spec.low <= spec.high) || !std::isfinite(spec.high - spec.low))
    refuse("{} needs a finite range with low <= high", name);
  if (!(spec.allowed.absolute >= 0 && spec.allowed.relative >= 0)) refuse("{} has a negative tolerance", name);
  if (holds_result(spec) && !spec.equal &&
      (!spec.comparable || (spec.has_tolerance && spec.type == element::opaque && spec.codec.read == nullptr))) {
    refuse("{} holds a struct that its bytes cannot judge; call compared_by() on it", name);
  }
}

inline void check_heuristic(const kernel_view& kernel, const description& problem) {
  const heuristic_spec& spec = problem.heuristic;
  if (spec.signature == nullptr) return;
  static_cast<void>(heuristic_view(kernel, spec));
  const bool has_constants = kernel.space().constant != constant_kind::none;
  if (has_constants && spec.sizes != 0)
    refuse("a constant for each target serves all sizes, so its heuristic takes only the architecture");
  if (has_constants && std::ranges::any_of(problem.baselines, &baseline_spec::leads))
    refuse("beats_baseline can follow a heuristic or a baseline, but not both; make the baseline a comparison");
  if (spec.sizes != 0 && spec.sizes != std::ssize(problem.sizes))
    refuse("the heuristic takes {} after the architecture, but the body declares {}", counted(spec.sizes, "size"),
           problem.sizes.size());
}

inline void check_description(const kernel_view& kernel, const description& problem) {
  if (problem.mistake != nullptr) refuse("{}", problem.mistake);
  const int count = static_cast<int>(problem.sizes.size());
  if (count > most_sizes) refuse("a problem has at most {} sizes", most_sizes);
  std::set<std::string> names;
  for (const size_spec& each : problem.sizes) {
    if (identifier(each.name) != each.name) refuse("the size '{}' needs a name that is a C++ identifier", each.name);
    if (!names.insert(each.name).second) refuse("the size '{}' is declared twice", each.name);
    if (each.value < 0) refuse("the size '{}' is negative", each.name);
  }
  const auto check_count = [&](const char* function, int takes) {
    if (takes != 0 && takes != count)
      refuse("{} takes {} after the config, but the body declares {}", function, counted(takes, "size"), count);
  };
  check_count("the shape function", problem.shape_sizes);
  for (const description& each : problem.alternatives) {
    check_count("a shape function", each.shape_sizes);
    check_count("a valid()", each.valid_sizes);
  }
  check_count("valid()", problem.valid_sizes);
  check_heuristic(kernel, problem);
  for (std::size_t i = 0; i < problem.buffers.size(); ++i) check_buffer(problem.buffers[i], i);
  if (std::none_of(problem.buffers.begin(), problem.buffers.end(), holds_result)) {
    refuse("there is nothing to check; declare an output, in_out or accumulator buffer");
  }
  for (const constant_spec& each : problem.constants) {
    if (each.name != nullptr && kernel.source().macro_file == nullptr)
      refuse("only a macro kernel's constant is set by its name; write constant<{}>(...)", printable(each.name));
    if (each.name != nullptr && !is_qualified_name(each.name))
      refuse("the constant '{}' needs the name of a variable", printable(each.name));
    if (each.bytes.size() > each.capacity) {
      refuse("{} bytes do not fit the {} of the constant {}", each.bytes.size(), each.capacity,
             spelled(each.signature));
    }
  }
  for (const std::string_view type : problem.config_types) {
    if (problem.alternatives.empty() && type != kernel.space().config_signature) {
      refuse("the body takes the config as {}, but it is {}", spelled(type), spelled(kernel.space().config_signature));
    }
  }
  if (!(problem.weight > 0) || !std::isfinite(problem.weight)) refuse("a weight must be above 0");
}

/// If it throws, `described` holds what the body had said by then.
inline void run_unchecked(const kernel_view& kernel, size_choice& choice, description& described) {
  choice.kernel = &kernel.id();
  problem handle(described, choice);
  kernel.source().describe(handle);
  if (!described.alternatives.empty()) alternative_joiner(described, kernel).run();
}

inline description run_body(const kernel_view& kernel, size_choice& choice) {
  description described;
  try {
    run_unchecked(kernel, choice, described);
    for (buffer_spec& each : described.buffers) settle_number_format(each);
    check_description(kernel, described);
  } catch (const std::exception& failure) {
    refuse("{}{}: {}", kernel.name(), described.sizes.empty() ? "" : ", at " + sizes_text(described), failure.what());
  }
  return described;
}

inline description describe(const kernel_view& kernel, const size_row& sizes) {
  size_choice choice{sizes, {}, {}};
  return run_body(kernel, choice);
}

/// What the engine keeps of a problem while it works on others. A description may hold much of the user's data.
struct problem_summary {
  schema_problem facts;
  size_row sizes;
  bool repeats = true;  // false if the body gives other data each time that it runs
  double bulk = 1;      // its flops, or else its bytes, which stand for its time before that is measured
  bool tunable = true;  // false if valid() rejects the default config
  bool hashed = false;
  double listed_weight = 1;  // without what the body says
};

/// The hash of the data that the user gives, which the hash of the code cannot see. Empty if there is none.
inline std::string inputs_of(const description& problem) {
  std::string digests;
  for (const buffer_spec& each : problem.buffers) {
    if (each.digest) digests += fmt::format("{} ", each.digest());
    if (each.low != buffer_spec{}.low || each.high != buffer_spec{}.high)
      digests += fmt::format("{}..{} ", bits_as<std::uint64_t>(each.low), bits_as<std::uint64_t>(each.high));
  }
  for (const constant_spec& each : problem.constants) digests += fmt::format("{} ", each.digest);
  return digests.empty() ? "" : hasher().add(digests).text();
}

/// The hash of what judges a result and is not surely in the hash of the code, since the body may compute it.
inline std::string checks_of(const description& problem, const std::string& inputs) {
  hasher all;
  all.add(fmt::format("{} {} {}", static_cast<bool>(problem.reference), problem.baselines.size(), inputs));
  for (const buffer_spec& each : problem.buffers) {
    all.add(fmt::format("{} {} {} {} {}", each.has_tolerance, each.allowed.absolute, each.allowed.relative,
                        static_cast<bool>(each.equal), each.partly_written));
  }
  return all.text();
}

inline double buffer_bytes(const description& problem) {
  double bytes = 0;
  for (const buffer_spec& each : problem.buffers)
    bytes += static_cast<double>(each.count) * static_cast<double>(each.item_bytes);
  return bytes;
}

inline double bulk_of(const description& problem) {
  if (problem.flops > 0) return problem.flops;
  return problem.bytes > 0 ? problem.bytes : buffer_bytes(problem);
}

/// Data that is drawn anew each time, as with `rand()`, says nothing about a change, so it gets no hash.
inline void hash_inputs(const kernel_view& kernel, const description& problem, problem_summary& summary) {
  const std::string inputs = inputs_of(problem);
  summary.repeats = inputs.empty() || inputs == inputs_of(describe(kernel, summary.sizes));
  summary.facts.inputs = summary.repeats ? inputs : "";
  summary.hashed = true;
}

inline problem_summary summarize(const kernel_view& kernel, const description& problem, bool hashed) {
  problem_summary made{{size_fields(problem), problem.weight, problem.bytes, problem.flops}, size_values(problem)};
  made.bulk = bulk_of(problem);
  made.tunable = valid_at(problem, kernel.config_bytes(kernel.space().default_config.data()).data());
  if (hashed) hash_inputs(kernel, problem, made);
  return made;
}

}  // namespace warptune::detail
