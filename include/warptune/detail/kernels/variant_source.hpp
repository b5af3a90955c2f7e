// Where a kernel's candidates come from: built into the tuner, compiled on demand, or built by a driver.
#pragma once

#include <warptune/detail/compile/compiler.hpp>
#include <warptune/detail/kernels/catalogue.hpp>

namespace warptune::detail {

inline std::vector<std::string> constant_names(const description& problem) {
  std::vector<std::string> names;
  names.reserve(problem.constants.size());
  for (const constant_spec& each : problem.constants)
    names.push_back(each.name != nullptr ? each.name : usable_name(spelled(each.signature)));
  return names;
}

inline recipe recipe_for(const kernel_entry& entry, const build_info& build, cuda_target target = {}) {
  const registered_kernel& source = entry.kernel.source();
  recipe how;
  how.build = build;
  how.for_gpu = entry.traits->has_architectures;
  how.makes_cubin = entry.has_occupancy();
  how.declaration = usable_name(spelled(source.declaration_signature));
  const description first = describe(entry.kernel, entry.problems.front().sizes);
  how.constants = constant_names(first);
  for (const constant_spec& each : first.constants) {
    if (each.name != nullptr)
      how.named_constants.emplace_back(each.name, each.item_signature != nullptr ? spelled(each.item_signature) : "");
  }
  how.target = std::move(target);
  for (const parameter_view& each : entry.kernel.space().parameters) {
    how.members.push_back(spelled(each.member_signature));
    if (source.macro_file == nullptr) continue;
    if (!each.run_time && identifier(each.name) != each.name)
      refuse("{}: the parameter '{}' cannot be the name of a macro", source.name, each.name);
    how.macros.emplace_back(each.run_time ? "" : each.name);
  }
  if (source.macro_file == nullptr) return how;
  const fs::path beside = fs::path(build.one("source")).parent_path() / source.macro_file;
  how.macro_file = file_exists(beside) ? beside.string() : source.macro_file;
  how.macro_function = source.name;
  how.macro_type = spelled(source.function_signature);
  if (entry.traits->runs_in_worker && !how.uses_nvcc() && how.constants.empty() && file_exists(beside))
    how.repeats = repeatable(read_text(beside));
  return how;
}

class variant_source {
 public:
  variant_source(const kernel_entry& entry, const build_info& build, const device_info& device, std::size_t jobs)
      : entry_(&entry), arch_(device.arch), jobs_(jobs > 0 ? jobs : usable_cores()) {
    if (!entry.kernel.on_demand()) return;
    if (entry.traits->builds_in_worker) {
      for_driver_ = recipe_for(entry, build);
      if (!file_exists(for_driver_->macro_file))
        refuse("{}: there is no file {} beside {}", entry.kernel.name(), for_driver_->macro_file, build.one("source"));
      check_source();
      // Some drivers' caches overlook a change to an included file.
      options_ = fmt::format("-DWARPTUNE_CODE_{} {}", entry.schema.code_hash,
                             describe(entry.kernel, entry.problems.front().sizes).build_options);
      return;
    }
    recipe how =
        recipe_for(entry, build, entry.traits->has_architectures ? target_for(build, device.arch) : cuda_target{});
    if (entry.traits->runs_in_worker) how.processor = device.name;
    how.with_ptx = device.simulated;
    compiler_.emplace(std::move(how), jobs);
  }

  std::size_t jobs() const { return jobs_; }

  /// Null when every variant is built in, and when a driver builds them.
  variant_compiler* compiler() { return compiler_ ? &*compiler_ : nullptr; }

  /// Variants that are compiled on demand have room only for the constants of the first problem.
  bool sets_same_constants(const description& problem) const {
    return !compiler_ || constant_names(problem) == compiler_->how().constants;
  }

  bool needs_compiling(const row& values) const {
    return compiler_ && entry_->kernel.built_in(values).code.function == nullptr;
  }

  bool is_compiling(const row& values) const {
    return needs_compiling(values) && compiler_->result(entry_->kernel.variant_of(values)) == nullptr;
  }

  std::uint64_t compiled() const { return compiler_ ? compiler_->compiled() : 0; }

  void request(std::vector<row> rows) {
    if (!rows.empty()) check_source();
    std::erase_if(rows, [&](const row& each) { return !needs_compiling(each); });
    for (row& each : rows) each = entry_->kernel.variant_of(std::move(each));
    if (compiler_) compiler_->request(rows);
  }

  /// Returns when no compiler runs any more.
  void compile_all(const std::vector<row>& rows) {
    request(rows);
    while (compiler_ && compiler_->busy()) compiler_->wait_a_moment();
  }

  /// Why the config has no code, or nothing. It waits for the compile, as `get` does.
  std::optional<outcome> failure(const row& values) {
    const bool absent = !compiler_ && !for_driver_ && entry_->kernel.built_in(values).code.function == nullptr;
    if (absent || (arch_ != 0 && !entry_->kernel.space().builds_for(values.data(), arch_))) {
      return failed(status::pruned, "only_on() leaves it out for this device, or for the build's last architecture",
                    false);
    }
    if (!needs_compiling(values)) return std::nullopt;
    const compiled_variant& compiled = compiler_->get(entry_->kernel.variant_of(values));
    return compiled.failure.empty() ? std::nullopt
                                    : std::optional(failed(status::compile_error, compiled.failure, compiled.lasting));
  }

  candidate get(const row& values) {
    candidate made = entry_->kernel.built_in(values);
    if (for_driver_) {
      made.code = {nullptr, fs::absolute(for_driver_->macro_file), entry_->kernel.name(), {}, 0, options_};
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (!for_driver_->macros[i].empty())
          made.code.options += fmt::format(" -D{}={}", for_driver_->macros[i], values[i]);
      }
    }
    if (!needs_compiling(values)) return made;
    const compiled_variant& compiled = compiler_->get(entry_->kernel.variant_of(values));
    made.code = {nullptr, compiled.module, compiled.symbol, compiled.constants, compiled.resources.code_hash};
    return made;
  }

 private:
  /// A driver reads the file as it is now. A tuner that was built without CMake cannot tell whether it has changed.
  void check_source() const {
    if (for_driver_ && !for_driver_->build.one("compiler").empty()) check_unchanged(for_driver_->build);
  }

  const kernel_entry* entry_;
  int arch_;
  std::size_t jobs_;
  std::optional<variant_compiler> compiler_;
  std::optional<recipe> for_driver_;
  std::string options_;  // for the driver's compiler
};

}  // namespace warptune::detail
