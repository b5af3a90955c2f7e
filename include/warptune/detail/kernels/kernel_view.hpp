// A registered kernel as the engine uses it: its configs as rows, as records' fields, and as things to run.
#pragma once

#include <map>
#include <numeric>

#include <warptune/detail/kernels/keys.hpp>
#include <warptune/detail/measure/candidate.hpp>
#include <warptune/detail/records/record.hpp>
#include <warptune/detail/registration/registry.hpp>
#include <warptune/occupancy/architecture.hpp>
#include <warptune/search/search_space.hpp>

namespace warptune::detail {

class kernel_view {
 public:
  explicit kernel_view(const registered_kernel& source) : source_(source), id_(id_of(source)), space_(source.space()) {
    for (const variant& each : source.variants()) {
      built_in_[row(each.values, each.values + space_.parameters.size())] = each.function;
    }
  }

  const kernel_id& id() const { return id_; }
  /// With its keys, for messages.
  std::string name() const { return id_.text(); }
  const registered_kernel& source() const { return source_; }
  bool on_demand() const { return source_.on_demand; }
  const space_view& space() const { return space_; }

  static scalar label(const parameter_view& parameter, std::int64_t value) {
    if (parameter.kind == value_kind::boolean) return value != 0;
    for (const enumerator& each : parameter.enumerators) {
      const std::string text = spelled(each.signature);
      if (each.value == value && is_word(text.front()) && !is_digit(text.front())) return unqualified(text);
    }
    return value;
  }

  fields to_fields(const row& values) const {
    fields config;
    for (std::size_t i = 0; i < values.size(); ++i) {
      config.push_back({space_.parameters[i].name, label(space_.parameters[i], values[i])});
    }
    return config;
  }

  /// The config if it is the default or in the space. Parameters that it does not name take their defaults.
  std::optional<row> to_row(const fields& config) const {
    row values = space_.default_config;
    bool listed = true;
    std::size_t named = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const parameter_view& parameter = space_.parameters[i];
      if (const scalar* given = find_field(config, parameter.name)) {
        const auto matches = [&](std::int64_t value) {
          return *given == scalar(value) || scalar_key(*given) == scalar_key(label(parameter, value));
        };
        const auto found = std::find_if(parameter.values.begin(), parameter.values.end(), matches);
        if (found == parameter.values.end() && !matches(values[i])) return std::nullopt;
        if (found != parameter.values.end()) values[i] = *found;
        ++named;
      }
      listed =
          listed && std::find(parameter.values.begin(), parameter.values.end(), values[i]) != parameter.values.end();
    }
    const auto allowed = [&](const constraint_view& each) { return each.allows(values.data()); };
    const bool inside = listed && std::all_of(space_.constraints.begin(), space_.constraints.end(), allowed);
    return named == config.size() && (inside || values == space_.default_config) ? std::optional(values) : std::nullopt;
  }

  std::vector<std::max_align_t> config_bytes(const std::int64_t* values) const {
    std::vector<std::max_align_t> bytes(tiles(space_.config_bytes, sizeof(std::max_align_t)));
    space_.write_config(values, bytes.data());
    return bytes;
  }

  /// In how many parameters the config differs from the default one.
  int changes_in(const row& values) const {
    return std::inner_product(values.begin(), values.end(), space_.default_config.begin(), 0, std::plus{},
                              std::not_equal_to{});
  }

  row variant_of(row values) const {
    return detail::variant_of(space_.parameters, std::move(values), space_.default_config);
  }

  bool is_built_in(const row& values) const {
    const auto found = built_in_.find(variant_of(values));
    return found != built_in_.end() && found->second != nullptr;
  }

  /// The config with the code that is built into this program, if any is.
  candidate built_in(const row& values) const {
    const auto found = built_in_.find(variant_of(values));
    return {config_bytes(values.data()),
            {found == built_in_.end() ? nullptr : found->second, "", "", {}, 0},
            name() + " " + fields_text(to_fields(values))};
  }

  /// The configs that meet the constraints, the user's valid() at this problem, and any other `rules`.
  search_space configs_for(const description& problem, std::vector<space_rule> rules = {}) const {
    search_space::value_lists values;
    for (const parameter_view& each : space_.parameters) values.push_back(each.values);
    for (const constraint_view& each : space_.constraints) rules.push_back({each.reads, each.allows});
    if (problem.valid != nullptr) {
      rules.push_back(
          {~std::uint32_t{0}, [this, valid = problem.valid, sizes = size_values(problem)](const std::int64_t* each) {
             return valid(config_bytes(each).data(), sizes.data());
           }});
    }
    return {std::move(values), std::move(rules)};
  }

  /// The architectures that an application may compile the config for; empty for all.
  std::vector<int> only_on(const row& values, const footprint& uses, int measured_on) const {
    std::vector<int> allowed;
    for (const architecture& each : architectures) {
      if (space_.builds_for(values.data(), each.number)) allowed.push_back(each.number);
    }
    if (allowed.size() < std::size(architectures)) return allowed;
    return uses.static_shared_bytes > default_shared_bytes && measured_on != 0 ? std::vector{measured_on}
                                                                               : std::vector<int>{};
  }

 private:
  registered_kernel source_;
  kernel_id id_;
  space_view space_;
  std::map<row, entry_point> built_in_;
};

inline shape shape_of(const kernel_view& kernel, const description& problem, const std::int64_t* values) {
  return problem.shape_for(kernel.config_bytes(values).data(), size_values(problem).data());
}

}  // namespace warptune::detail
