// A kernel's heuristic as the engine uses it: its choices as rows, and as a schema holds them.
#pragma once

#include <warptune/detail/kernels/kernel_view.hpp>

namespace warptune::detail {

class heuristic_view {
 public:
  /// A kernel with alternatives may have a heuristic that knows only one of them.
  heuristic_view(const kernel_view& kernel, const heuristic_spec& spec) : kernel_(&kernel), spec_(spec) {
    const auto has_its_type = [&](const kernel_view& each) {
      return std::string_view(each.space().config_signature) == spec.config_type;
    };
    if (has_its_type(kernel)) return;
    const std::vector<kernel_view>& all = kernel.alternatives();
    if (std::ranges::count_if(all, has_its_type) != 1)
      refuse("the heuristic returns {}, but the config is {}", spelled(spec.config_type),
             spelled(kernel.space().config_signature));
    alternative_ = static_cast<std::size_t>(std::ranges::find_if(all, has_its_type) - all.begin());
  }

  /// It may lie outside the space.
  row at(int arch, const size_row& sizes) const {
    const space_view& space = alternative_ ? kernel_->alternatives()[*alternative_].space() : kernel_->space();
    row values(space.parameters.size());
    spec_.choose(arch, sizes.data(), space.read_config, values.data());
    return alternative_ ? kernel_->row_in(*alternative_, values) : values;
  }

  /// Nothing where it throws.
  std::optional<row> try_at(int arch, const size_row& sizes) const {
    try {
      return at(arch, sizes);
    } catch (const std::exception&) {
      return std::nullopt;
    }
  }

  heuristic_config config_of(const row& values) const {
    return {.values = kernel_->to_fields(values), .only_on = kernel_->only_on(values, {}, 0)};
  }

 private:
  const kernel_view* kernel_;
  heuristic_spec spec_;
  std::optional<std::size_t> alternative_;
};

/// The config that the problem's heuristic gives, if it has one. It has to be one that can be measured.
inline std::optional<row> heuristic_at(const kernel_view& kernel, const description& problem, int arch) {
  if (problem.heuristic.signature == nullptr) return std::nullopt;
  const std::string at = problem.sizes.empty() ? "" : " at " + sizes_text(problem);
  row values;
  try {
    values = heuristic_view(kernel, problem.heuristic).at(arch, size_values(problem));
  } catch (const std::exception& failure) {
    refuse("{}: the heuristic throws{}: {}", kernel.name(), at, failure.what());
  }
  if (!kernel.is_in_space(values)) {
    refuse("{}: the heuristic gives {}{}, which the space does not hold; add those values, so that it can be measured",
           kernel.name(), fields_text(kernel.to_fields(values)), at);
  }
  return values;
}

}  // namespace warptune::detail
