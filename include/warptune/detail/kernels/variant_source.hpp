// Where a kernel's candidates come from: built into the tuner, compiled on demand, or built by a driver.
#pragma once

#include <warptune/detail/compile/compiler.hpp>
#include <warptune/detail/kernels/recipes.hpp>

namespace warptune::detail {

class variant_source : public compiler_pool {
 public:
  /// Where `target` is empty, it is the one that the application would load on `device`.
  variant_source(const kernel_entry& entry, const build_info& build, const device_info& device, compile_limits limits,
                 const cuda_target& target = {})
      : entry_(&entry), arch_(device.arch), jobs_(limits.jobs > 0 ? limits.jobs : usable_cores()) {
    if (!entry.kernel.on_demand()) return;
    if (entry.traits->builds_in_worker) {
      for_driver_ = recipe_for(entry, build);
      if (!file_exists(for_driver_->macro_file))
        refuse("{}: there is no file {} beside {}", entry.kernel.name(), for_driver_->macro_file, build.one("source"));
      check_source();
      // Some drivers' caches overlook a change to an included file.
      options_ = fmt::format("-DWARPTUNE_CODE_{} {}", replaced(entry.schema.code_hash, ".", "_"),
                             describe(entry.kernel, entry.problems.front().sizes).build_options);
      return;
    }
    recipe how = recipe_for(
        entry, build, entry.traits->has_architectures && target.name().empty() ? target_for(build, arch_) : target);
    if (entry.traits->runs_in_worker) how.processor = device.name;
    how.with_ptx = device.simulated;
    parameters_ = parameters_as_compiled(entry.kernel, how);
    compiler_.emplace(std::move(how), limits).spare(default_config());
  }

  /// Null when every variant is built in, and when a driver builds them. Then this is no `compiler_pool` either.
  variant_compiler* compiler() { return compiler_ ? &*compiler_ : nullptr; }

  std::size_t jobs() const override { return jobs_; }
  std::size_t idle_jobs() const override { return compiler_->idle_jobs(); }
  std::size_t largest_batch() const override { return compiler_->largest_batch(); }
  const compile_costs& costs() const override { return compiler_->costs(); }
  std::size_t compiling() const override { return compiler_->compiling().size(); }
  bool shapes_code(std::size_t place) const override { return !parameters_[place].is_run_time(); }

  code_state state_of(const row& config) override {
    if (!needs_compiling(config)) return code_state::ready;
    const row variant = variant_of(config);
    if (const compiled_variant* done = compiler_->result(variant)) return state_of(*done);
    return compiler_->compiling().contains(variant) ? code_state::compiling : code_state::absent;
  }

  std::vector<code_change> variants() override {
    std::vector<code_change> all;
    for (const row& each : built_in_variants()) all.push_back({each, code_state::ready});
    for (const auto& [variant, done] : compiler_->results()) all.push_back({variant, state_of(done)});
    for (const row& each : compiler_->compiling()) all.push_back({each, code_state::compiling});
    return all;
  }

  void start(const std::vector<row>& configs) override { compiler_->request(variants_of(configs), 1); }

  std::vector<code_change> poll() override {
    compiler_->poll();
    std::vector<code_change> all;
    for (const row& each : compiler_->take_ended()) all.push_back({each, state_of(each)});
    return all;
  }

  /// It keeps at least one.
  void set_jobs(std::size_t jobs) {
    jobs_ = std::max<std::size_t>(jobs, 1);
    if (compiler_) compiler_->set_jobs(jobs_);
  }

  const row& default_config() const { return entry_->kernel.space().default_config; }
  std::vector<row> built_in_variants() const { return entry_->kernel.built_in_variants(); }
  bool needs_compiling(const row& values) const { return compiler_ && !entry_->kernel.is_built_in(values); }

  /// Of those configs that need compiling.
  std::vector<row> variants_of(const std::vector<row>& configs) const {
    std::vector<row> all;
    for (const row& each : configs) {
      if (needs_compiling(each)) all.push_back(variant_of(each));
    }
    return all;
  }

  /// The config whose code this one runs.
  row variant_of(row values) const {
    // That a file never reads a macro is judged from its tokens too.
    if (as_built_.contains(values)) return entry_->kernel.variant_of(std::move(values));
    return detail::variant_of(parameters_, std::move(values), default_config());
  }

  /// Variants that are compiled on demand have room only for the constants of the first problem.
  bool sets_same_constants(const description& problem) const {
    return !compiler_ || constant_names(problem) == compiler_->how().constants;
  }

  /// Starts on the configs' variants, shared among the jobs.
  void request(const std::vector<row>& configs) {
    if (!configs.empty()) check_source();
    if (compiler_) compiler_->request(variants_of(configs));
  }

  /// Waits for the configs' variants, however long they take.
  void compile_all(const std::vector<row>& configs) {
    for (const row& each : variants_of(configs)) compiler_->spare(each);
    request(configs);
    for (const row& each : variants_of(configs)) compiler_->get(each);
  }

  /// Whether the config's code, which is compiled, is surely what the build makes of it.
  bool is_as_built(const row& values) {
    if (compiler_ && variant_of(values) != entry_->kernel.variant_of(values)) return false;
    return !needs_compiling(values) || compiler_->get(variant_of(values)).as_built;
  }

  /// Whether the config's code is compiled apart from the tuner, whose default config is built in.
  bool is_apart(const row& values) const { return needs_compiling(values) && !needs_compiling(default_config()); }

  /// From now on these configs get their code from the tuner's whole source.
  void request_as_built(const std::vector<row>& configs) {
    as_built_.insert(configs.begin(), configs.end());
    for (const row& each : variants_of(configs)) compiler_->spare(each);
    if (compiler_) compiler_->request_as_built(variants_of(configs));
  }

  void compile_as_built(const std::vector<row>& configs) {
    request_as_built(configs);
    compile_all(configs);
  }

  /// The default config, compiled apart as the others are. Nothing if it does not compile so.
  std::optional<candidate> default_apart() {
    compiler_->request_as_built({default_config()});
    const compiled_variant& compiled = compiler_->get(default_config());
    if (!compiled.failure.empty()) return std::nullopt;
    return with_code(entry_->kernel.built_in(default_config()), compiled);
  }

  /// Why the config has no code, or nothing. It waits for the compile, as `get` does.
  std::optional<outcome> failure(const row& values) {
    const bool absent = !compiler_ && !for_driver_ && !entry_->kernel.is_built_in(values);
    if (absent || !builds(values)) {
      return failed(status::pruned, "only_on() leaves it out for this device, or for the build's last architecture",
                    false);
    }
    if (!needs_compiling(values)) return std::nullopt;
    const compiled_variant& compiled = compiler_->get(variant_of(values));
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
    return needs_compiling(values) ? with_code(std::move(made), compiler_->get(variant_of(values))) : made;
  }

  /// A driver reads the file as it is now. A tuner that was built without CMake cannot tell whether it has changed.
  void check_source() {
    if (for_driver_ && !for_driver_->build.one("compiler").empty()) sources_.check(for_driver_->build);
  }

 private:
  static candidate with_code(candidate made, const compiled_variant& compiled) {
    made.code = {nullptr, compiled.module, compiled.symbol, compiled.constants, compiled.resources.code_hash};
    return made;
  }

  static code_state state_of(const compiled_variant& done) {
    return done.failure.empty() ? code_state::ready : code_state::failed;
  }

  bool builds(const row& values) const { return arch_ == 0 || entry_->kernel.space().builds_for(values.data(), arch_); }

  const kernel_entry* entry_;
  int arch_;
  std::size_t jobs_;
  std::vector<parameter_view> parameters_;
  std::set<row> as_built_;
  std::optional<variant_compiler> compiler_;
  std::optional<recipe> for_driver_;
  source_watch sources_;
  std::string options_;  // for the driver's compiler
};

}  // namespace warptune::detail
