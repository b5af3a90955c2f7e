// A tuner's kernels with their problems, as the command line selects them.
#pragma once

#include <warptune/detail/kernels/identity.hpp>
#include <warptune/detail/table/emit.hpp>

namespace warptune::detail {

struct kernel_entry {
  kernel code;
  schema names;
  std::vector<problem_summary> problems;
  call_kind kind = call_kind::host_function;
  backend* (*open_backend)(int device) = nullptr;
  bool selected = true;
  std::string objection;  // why no header can be written; empty if one can
};

struct selection {
  std::vector<std::string> kernels;  // empty selects all
  std::vector<std::string> sizes;
  std::string include;
};

class catalogue {
 public:
  catalogue(const std::vector<registered_kernel>& registered, const selection& wanted) {
    if (registered.empty()) refuse("this program declares no kernel; add one with WARPTUNE_KERNEL");
    build_ = own_build_info(registered.front());
    std::set<std::string> used_sizes;
    std::vector<std::string> names;
    for (const registered_kernel& each : registered) {
      if (std::find(names.begin(), names.end(), each.name) != names.end())
        refuse("two kernels are called {}", each.name);
      names.emplace_back(each.name);
      add(kernel(each), wanted, used_sizes);
    }
    for (const std::string& each : wanted.kernels) {
      if (std::find(names.begin(), names.end(), each) == names.end())
        refuse("there is no kernel '{}'; choose from {}", each, joined(names, ", "));
    }
    for (const std::string& each : wanted.sizes) {
      if (!used_sizes.contains(each)) refuse("--size '{}' names no size of a kernel", each);
    }
    std::sort(kernels_.begin(), kernels_.end(),
              [](const auto& a, const auto& b) { return a.names.kernel < b.names.kernel; });
  }

  const std::vector<kernel_entry>& kernels() const { return kernels_; }
  const build_info& build() const { return build_; }

  /// A header always covers every kernel, selected or not.
  std::vector<emitted_kernel> for_header() const {
    std::vector<emitted_kernel> all;
    all.reserve(kernels_.size());
    for (const kernel_entry& each : kernels_) {
      all.push_back({each.names,
                     [&each](const fields& config) -> std::optional<fields> {
                       const std::optional<row> values = each.code.to_row(config);
                       return values ? std::optional(each.code.to_fields(*values)) : std::nullopt;
                     },
                     each.objection});
    }
    return all;
  }

 private:
  void add(kernel code, const selection& wanted, std::set<std::string>& used_sizes) {
    const std::vector<problem_summary> declared = declared_problems(code);
    const description first = describe(code, declared.front().sizes);
    schema names = schema_of(code, build_, declared, first, wanted.include);
    if (!first.shape_for && first.config_types.empty() &&
        std::ranges::any_of(code.space().parameters, &parameter_view::run_time))
      warn(fmt::format("the run-time parameters of {} reach nothing; pass them as p.config(&Config::member)",
                       code.name()));
    std::string objection = locate_valid(code, build_, names);
    std::vector<problem_summary> problems = resized(code, declared, wanted.sizes, used_sizes);
    const bool selected = wanted.kernels.empty() ||
                          std::find(wanted.kernels.begin(), wanted.kernels.end(), code.name()) != wanted.kernels.end();
    kernels_.push_back({std::move(code), std::move(names), std::move(problems), first.kind, first.open_backend,
                        selected, std::move(objection)});
  }

  build_info build_;
  std::vector<kernel_entry> kernels_;
};

}  // namespace warptune::detail
