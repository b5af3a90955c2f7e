// Compiles one batch for its digests, and works out what to try next for the variants that it leaves open.
#pragma once

#include <warptune/detail/machine_code/compiled_batch.hpp>
#include <warptune/detail/machine_code/digest_cache.hpp>

namespace warptune::detail {

/// Variants of one build and one target.
struct digest_batch {
  std::vector<std::size_t> members;  // their places among all that are wanted
  source_places places = source_places::blanked;
};

/// Several may run at once, since each writes only the results of its own members.
class batch_run {
 public:
  batch_run(std::span<const wanted_variant> wanted, std::span<digested_variant> results, digest_batch batch)
      : results_(results), batch_(std::move(batch)) {
    assert(!batch_.members.empty());
    for (const std::size_t each : batch_.members) variants_.push_back(wanted[each]);
  }

  /// Gives the batches that have to follow.
  std::vector<digest_batch> run() {
    try {
      compile();
    } catch (const error& failure) {
      for (const std::size_t each : batch_.members) results_[each] = {.result = {.doubt = failure.what()}};
      following_.clear();
    }
    return following_;
  }

 private:
  const recipe& how() const { return *variants_.front().how; }

  void compile() {
    const digest_compiler compiler(how(), batch_.places);
    const bool for_host =
        std::ranges::any_of(variants_, [](const wanted_variant& each) { return !each.how->makes_cubin; });
    digest_compiler::output made;
    try {
      made = compiler.compile(digest_source(variants_, how().build, batch_.places), for_host);
    } catch (const compile_failure& failure) {
      note_files(compiler);
      return share_blame(compiler, failure.what(), for_host);
    }
    note_files(compiler);
    compiled_batch code(variants_, compiler, std::move(made));
    std::vector<variant_digest> all;
    for (std::size_t slot = 0; slot < variants_.size(); ++slot) all.push_back(digest_slot(code, slot));
    code.add_resources(all);
    for (std::size_t slot = 0; slot < all.size(); ++slot) results_[batch_.members[slot]].result = std::move(all[slot]);
  }

  variant_digest digest_slot(compiled_batch& code, std::size_t slot) {
    try {
      return {.digest = code.digest(slot)};
    } catch (const needs_own_batch&) {
      follow_with({batch_.members[slot]}, batch_.places);
      return {};
    } catch (const compile_failure& failure) {
      return {.compile_error = first_error(failure.what())};
    } catch (const error& failure) {
      return {.doubt = failure.what()};
    }
  }

  void note_files(const digest_compiler& compiler) {
    const std::optional<std::vector<fs::path>> inputs = compiler.inputs();
    std::optional<std::set<std::string>> files;
    if (inputs) {
      std::vector<std::string> foreign = how().build.all("toolchain_include");
      std::ranges::copy(how().build.all("warptune_include"), std::back_inserter(foreign));
      for (std::string& each : foreign) each = (fs::weakly_canonical(each) / "").string();
      files.emplace();
      for (const fs::path& each : *inputs) {
        const std::string file = fs::weakly_canonical(each);
        const auto holds = [&](const std::string& folder) { return file.starts_with(folder); };
        if (std::ranges::none_of(foreign, holds) && !contains(file, "/CMakeFiles/")) files->insert(file);
      }
    }
    for (const std::size_t each : batch_.members) results_[each].files = files;
  }

  /// Only a failure of the source as it is written counts against a variant.
  void share_blame(const digest_compiler& compiler, const std::string& log, bool for_host) {
    std::map<std::size_t, std::string> blamed = blamed_variants(log, {});
    const bool as_written = batch_.places == source_places::as_written;
    if (blamed.empty() && how().macro_file.empty() && !compiles_without_variants(compiler, for_host)) {
      if (as_written) refuse("the tuner's source does not compile here: {}", first_error(log));
      return follow_with(batch_.members, source_places::as_written);
    }
    if (blamed.empty() && variants_.size() == 1) blamed[0] = first_error(log);
    std::vector<std::size_t> suspects;
    std::vector<std::size_t> rest;
    for (std::size_t slot = 0; slot < variants_.size(); ++slot) {
      const std::size_t member = batch_.members[slot];
      (blamed.contains(slot) ? suspects : rest).push_back(member);
      if (blamed.contains(slot) && as_written) results_[member].result = {.compile_error = blamed[slot]};
    }
    if (!as_written) follow_with(suspects, source_places::as_written);
    const auto middle = rest.begin() + (suspects.empty() ? std::ssize(rest) / 2 : 0);
    follow_with({rest.begin(), middle}, batch_.places);
    follow_with({middle, rest.end()}, batch_.places);
  }

  bool compiles_without_variants(const digest_compiler& compiler, bool for_host) const {
    try {
      compiler.compile(digest_source({}, how().build, batch_.places), for_host);
      return true;
    } catch (const compile_failure&) {
      return false;
    }
  }

  void follow_with(std::vector<std::size_t> members, source_places places) {
    if (!members.empty()) following_.push_back({.members = std::move(members), .places = places});
  }

  std::span<digested_variant> results_;
  digest_batch batch_;
  std::vector<wanted_variant> variants_;
  std::vector<digest_batch> following_;
};

}  // namespace warptune::detail
