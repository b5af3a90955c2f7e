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
    for (const registered_kernel& each : source.alternatives) {
      const kernel_view& added = alternatives_.emplace_back(each);
      for (const auto& [own, function] : added.built_in_) built_in_[row_in(alternatives_.size() - 1, own)] = function;
    }
  }

  const kernel_id& id() const { return id_; }
  /// With its keys, for messages.
  std::string name() const { return id_.text(); }
  const registered_kernel& source() const { return source_; }
  bool on_demand() const { return source_.on_demand; }
  const space_view& space() const { return space_; }

  /// Each as a kernel without a body. A row then starts with the number of one, and has the parameters of all.
  const std::vector<kernel_view>& alternatives() const { return alternatives_; }

  /// The row in which an alternative has its `own` values, and every other its default ones.
  row row_in(std::size_t alternative, const row& own) const {
    row values = space_.default_config;
    values[0] = static_cast<std::int64_t>(alternative);
    std::ranges::copy(own, values.data() + first_of(alternative));
    return values;
  }

  static scalar label(const parameter_view& parameter, std::int64_t value) {
    if (parameter.kind == value_kind::boolean) return value != 0;
    for (const enumerator& each : parameter.enumerators) {
      const std::string text = spelled(each.signature);
      if (each.value == value && is_word(text.front()) && !is_digit(text.front())) return unqualified(text);
    }
    return value;
  }

  fields to_fields(const row& values) const {
    if (!alternatives_.empty()) {
      const auto number = static_cast<std::size_t>(values[0]);
      const kernel_view& own = alternatives_[number];
      const std::int64_t* first = values.data() + first_of(number);
      return with_alternative(own.name(), own.to_fields({first, first + own.space_.parameters.size()}));
    }
    fields config;
    for (std::size_t i = 0; i < values.size(); ++i) {
      config.push_back({space_.parameters[i].name, label(space_.parameters[i], values[i])});
    }
    return config;
  }

  /// How many fields `to_fields` gives.
  std::size_t field_count(const row& values) const {
    if (alternatives_.empty()) return values.size();
    return 1 + alternatives_[static_cast<std::size_t>(values[0])].space_.parameters.size();
  }

  /// The config if it is the default or in the space. Parameters that it does not name take their defaults.
  std::optional<row> to_row(const fields& config) const {
    if (!alternatives_.empty()) return row_of_alternative(config);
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

  bool is_in_space(const row& values) const { return to_row(to_fields(values)) == values; }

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

  std::vector<row> built_in_variants() const {
    std::vector<row> all;
    for (const auto& [variant, function] : built_in_) {
      if (function != nullptr) all.push_back(variant);
    }
    return all;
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
    if (!alternatives_.empty()) return union_of_alternatives(std::move(values), rules);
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
  std::size_t first_of(std::size_t alternative) const {
    std::size_t first = 1;
    for (std::size_t i = 0; i < alternative; ++i) first += alternatives_[i].space_.parameters.size();
    return first;
  }

  /// A config that names no alternative is of the first.
  std::optional<row> row_of_alternative(const fields& config) const {
    const std::string name = alternative_in(config).value_or(alternatives_.front().name());
    const auto found = std::ranges::find(alternatives_, name, &kernel_view::name);
    const std::optional<row> own =
        found != alternatives_.end() ? found->to_row(without_alternative(config)) : std::nullopt;
    if (!own) return std::nullopt;
    return row_in(static_cast<std::size_t>(found - alternatives_.begin()), *own);
  }

  /// A parameter rests at its default value in the other alternatives, so that is among the `values` in any case.
  search_space union_of_alternatives(search_space::value_lists values, const std::vector<space_rule>& shared) const {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (std::ranges::count(values[i], space_.default_config[i]) == 0) values[i].push_back(space_.default_config[i]);
    }
    std::vector<search_space> branches;
    for (std::size_t i = 0; i < alternatives_.size(); ++i) {
      std::vector<space_rule> rules = rules_of_alternative(i);
      rules.insert(rules.end(), shared.begin(), shared.end());
      branches.emplace_back(values, std::move(rules));
    }
    return search_space(std::move(branches));
  }

  std::vector<space_rule> rules_of_alternative(std::size_t alternative) const {
    const space_view& own = alternatives_[alternative].space_;
    const std::size_t first = first_of(alternative);
    const row resting = row_in(alternative, {});
    std::vector<space_rule> rules;
    std::uint32_t own_bits = 0;
    for (std::size_t i = 0; i < resting.size(); ++i) {
      const bool is_own = i >= first && i < first + own.parameters.size();
      if (is_own) own_bits |= 1U << i;
      const row allowed = is_own ? space_.parameters[i].values : row{resting[i]};
      rules.push_back(
          {1U << i, [i, allowed](const std::int64_t* at) { return std::ranges::count(allowed, at[i]) > 0; }});
    }
    for (const constraint_view& each : own.constraints) {
      rules.push_back({static_cast<std::uint32_t>(std::uint64_t{each.reads} << first) & own_bits,
                       [first, allows = each.allows](const std::int64_t* at) { return allows(at + first); }});
    }
    return rules;
  }

  registered_kernel source_;
  kernel_id id_;
  space_view space_;
  std::map<row, entry_point> built_in_;
  std::vector<kernel_view> alternatives_;
};

inline shape shape_of(const kernel_view& kernel, const description& problem, const std::int64_t* values) {
  return problem.shape_for(kernel.config_bytes(values).data(), size_values(problem).data());
}

}  // namespace warptune::detail
