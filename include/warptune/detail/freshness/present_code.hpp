// The digests that the configs of some generations have now, in this tuner and with this toolchain.
#pragma once

#include <warptune/detail/compile/source_watch.hpp>
#include <warptune/detail/freshness/generation.hpp>
#include <warptune/detail/freshness/launch_digest.hpp>
#include <warptune/detail/kernels/recipes.hpp>
#include <warptune/detail/support/parallel.hpp>

namespace warptune::detail {

struct present_config {
  variant_digest code;
  std::string launch;
  std::string doubt;  // why nothing can be said of it; empty if something can

  bool is_known() const { return doubt.empty() && code.compile_error.empty(); }
};

class present_code {
 public:
  /// `jobs` of 0 takes every core.
  present_code(const build_info& build, std::size_t jobs) : build_(&build), jobs_(jobs > 0 ? jobs : usable_cores()) {}

  const build_info& build() const { return *build_; }
  /// The user's files that these compiles have read, and that the tuner's own does not.
  const std::set<std::string>& extra_files() const { return extra_files_; }

  /// Works out what `of` will be asked for, with as few runs of the compiler as can be.
  void read(std::span<const generation> generations) {
    read_machine_code(generations);
    std::map<launch_terms, std::set<row>> missing;
    for (const generation& each : generations) {
      const launch_terms terms(each.entry, each.problems);
      for (const row& config : each.configs) {
        const bool compiles = !codes_.at(key_of(each, config)).digest.empty();
        if (compiles && !launches_[terms].contains(config)) missing[terms].insert(config);
      }
    }
    for (const auto& [terms, configs] : missing) read_launches(terms, {configs.begin(), configs.end()});
  }

  void warn_once(const std::string& text) {
    if (warnings_.insert(text).second) warn(text);
  }

  bool has(const generation& results, const row& config) const { return codes_.contains(key_of(results, config)); }

  present_config of(const generation& results, const row& config) const {
    const variant_digest& code = codes_.at(key_of(results, config));
    if (code.digest.empty()) return {code, "", code.doubt};
    const launch& call = launches_.at({results.entry, results.problems}).at(config);
    return {code, call.digest, call.doubt};
  }

 private:
  using variant_key = std::tuple<const kernel_entry*, std::string, row>;
  using launch_terms = std::pair<const kernel_entry*, std::vector<size_row>>;

  struct launch {
    std::string digest;
    std::string doubt;
  };

  static variant_key key_of(const generation& results, const row& config) {
    return {results.entry, results.target, results.entry->kernel.variant_of(config)};
  }

  void read_machine_code(std::span<const generation> generations) {
    std::vector<wanted_variant> wanted;
    std::vector<variant_digest*> places;
    for (const generation& each : generations) {
      for (const row& config : each.configs) {
        const auto [place, is_new] = codes_.try_emplace(key_of(each, config));
        if (!is_new) continue;
        try {
          const row& variant = std::get<row>(place->first);
          if (each.entry->traits->builds_in_worker) {
            place->second.digest = digest_of_source(recipe_of(each), variant);
          } else {
            sources_.check_with_compiler(*build_);
            wanted.push_back({&recipe_of(each), variant});
            places.push_back(&place->second);
          }
        } catch (const error& failure) {
          place->second.doubt = failure.what();
        }
      }
    }
    if (wanted.empty()) return;
    try {
      digest_report report = digest_variants(wanted, jobs_);
      sources_.check(*build_);
      for (std::size_t i = 0; i < places.size(); ++i) *places[i] = std::move(report.variants[i]);
      extra_files_.merge(report.files);
    } catch (const error& failure) {
      for (variant_digest* each : places) each->doubt = failure.what();
    }
  }

  const recipe& recipe_of(const generation& results) {
    const std::pair key(results.entry, results.target);
    if (const auto found = recipes_.find(key); found != recipes_.end()) return found->second;
    const std::optional<cuda_target> target = recorded_target(results.target);
    if (!target) refuse("a fingerprint has the unknown target '{}'", printable(results.target));
    recipe how = recipe_for(*results.entry, *build_, *target);
    how.processor = native_processor(*build_);
    return recipes_.emplace(key, std::move(how)).first->second;
  }

  /// Only the device's driver could compile it, so its tokens and its macros stand for its machine code.
  std::string digest_of_source(const recipe& how, const row& variant) {
    if (!build_->one("compiler").empty()) sources_.check(*build_);
    user_headers headers(user_folders(*build_));
    std::multiset<std::string> parts;
    for (const fs::path& each : headers.reached_from(how.macro_file)) parts.insert(source_hash(each));
    for (std::size_t i = 0; i < variant.size(); ++i) {
      if (!how.macros[i].empty()) parts.insert(fmt::format("{}={}", how.macros[i], variant[i]));
    }
    return hasher().add(fmt::format("{}", fmt::join(parts, " "))).text();
  }

  void read_launches(const launch_terms& terms, const std::vector<row>& configs) {
    std::map<row, launch>& known = launches_[terms];
    try {
      const std::vector<std::string> digests = launch_digests(*terms.first, *build_, terms.second, configs);
      for (std::size_t i = 0; i < configs.size(); ++i) known[configs[i]].digest = digests[i];
    } catch (const error& failure) {
      for (const row& each : configs) known[each].doubt = failure.what();
    }
  }

  const build_info* build_;
  std::size_t jobs_;
  source_watch sources_;
  std::map<std::pair<const kernel_entry*, std::string>, recipe> recipes_;
  std::map<variant_key, variant_digest> codes_;
  std::map<launch_terms, std::map<row, launch>> launches_;
  std::set<std::string> extra_files_;
  std::set<std::string> warnings_;
};

/// What the configs of `results` are now, less those of which that is not known.
inline fingerprint fingerprint_of(const generation& results, const present_code& present) {
  const kernel_entry& entry = *results.entry;
  fingerprint made{.where = results.where,
                   .target = results.target,
                   .host = host_kind(entry, present.build()),
                   .sizes = entry.schema.sizes,
                   .problems = results.problems};
  for (const row& each : results.configs) {
    const present_config now = present.of(results, each);
    if (now.is_known()) made.configs.push_back({entry.kernel.to_fields(each), now.code.digest, now.launch});
  }
  return made;
}

}  // namespace warptune::detail
