// Compiles one batch for its digests, and works out what to try next for the variants that it leaves open.
#pragma once

#include <warptune/detail/machine_code/compiled_batch.hpp>
#include <warptune/detail/machine_code/digest_cache.hpp>

namespace warptune::detail {

/// Those of `inputs` that are not the toolchain's, warptune's or the build tool's.
inline std::set<std::string> users_inputs(const std::vector<fs::path>& inputs, const build_info& build) {
  const file_owners owners(build);
  std::set<std::string> files;
  for (const fs::path& each : inputs) {
    if (owners.is_the_users(each)) files.insert(each);
  }
  return files;
}

/// CUB and Thrust choose their policies on the host by the list of targets. warptune reads it only for built-in
/// variants.
inline bool host_code_follows_target(const std::vector<fs::path>& inputs) {
  return std::ranges::any_of(inputs, [](const fs::path& each) {
    return !each.string().ends_with("/detail/registration/variants.hpp") &&
           contains(read_file(each), "__CUDA_ARCH_LIST__");
  });
}

/// Several may run at once, since each writes only the results of its own members.
class batch_run {
 public:
  batch_run(std::span<const wanted_variant> wanted, std::span<digested_variant> results, digest_batch batch)
      : results_(results), batch_(std::move(batch)) {
    assert(!batch_.members.empty());
    for (const std::size_t each : batch_.members) variants_.push_back(wanted[each]);
    for (const std::vector<std::size_t>& members : batch_.borrowers) {
      std::vector<std::size_t>& slots = lent_slots_.emplace_back();
      for (const std::size_t each : members) slots.push_back(has_host_code(wanted[each]) ? slot_for(wanted[each]) : 0);
    }
  }

  /// Gives the batches that have to follow.
  std::vector<digest_batch> run() {
    try {
      compile();
    } catch (const error& failure) {
      for (const std::size_t each : batch_.members) results_[each] = {.result = {.doubt = failure.what()}};
      following_.clear();
    }
    for (std::size_t i = 0; i < batch_.borrowers.size(); ++i) {
      following_.push_back({.members = batch_.borrowers[i], .host = lent_});
      if (lent_) following_.back().host->slots = lent_slots_[i];
    }
    return following_;
  }

 private:
  const recipe& how() const { return *variants_.front().how; }

  /// A borrower's variant that is no member is compiled after the members.
  std::size_t slot_for(const wanted_variant& borrowed) {
    const auto found = std::ranges::find_if(variants_, [&](const wanted_variant& each) {
      return each.how->declaration == borrowed.how->declaration && each.values == borrowed.values;
    });
    const auto slot = static_cast<std::size_t>(found - variants_.begin());
    if (found == variants_.end()) variants_.push_back(borrowed);
    return slot;
  }

  void compile() {
    const digest_compiler compiler(how(), batch_.places);
    const bool for_host = !batch_.host && std::ranges::any_of(variants_, has_host_code);
    digest_compiler::output made;
    try {
      made = compiler.compile(digest_source(variants_, how().build, batch_.places), for_host);
    } catch (const compile_failure& failure) {
      if (variants_.size() > batch_.members.size()) return follow_with(batch_.members, batch_.places);
      note_files(compiler.inputs());
      return share_blame(compiler, failure.what(), for_host);
    }
    const std::optional<std::vector<fs::path>> inputs = compiler.inputs();
    note_files(inputs);
    if (!batch_.borrowers.empty() && inputs && !host_code_follows_target(*inputs)) {
      lent_ = {.object = std::make_shared<const std::string>(made.object),
               .slots = {},
               .files = users_inputs(*inputs, how().build)};
    }
    compiled_batch code(variants_, compiler, std::move(made), batch_.host);
    std::vector<variant_digest> all(batch_.members.size());
    for (std::size_t slot = 0; slot < all.size(); ++slot) all[slot] = digest_slot(code, slot);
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

  void note_files(const std::optional<std::vector<fs::path>>& inputs) {
    std::optional<std::set<std::string>> files;
    if (inputs) files = users_inputs(*inputs, how().build);
    if (inputs && batch_.host) files->insert(batch_.host->files.begin(), batch_.host->files.end());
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
  std::vector<wanted_variant> variants_;              // the members, and then those that only borrowers want
  std::vector<std::vector<std::size_t>> lent_slots_;  // by borrower
  std::optional<borrowed_host> lent_;
  std::vector<digest_batch> following_;
};

}  // namespace warptune::detail
