// What the records say about how a kernel's results stand under the code that its schema names.
#pragma once

#include <unordered_map>

#include <warptune/detail/fingerprint/code_parts.hpp>
#include <warptune/detail/table/table.hpp>

namespace warptune::detail {

class freshness_index {
 public:
  /// `unjudged` is the state of results of other sources that no judgement speaks of.
  freshness_index(const record_set& records, const kernel_schema& schema, config_resolver resolve,
                  freshness unjudged = freshness::unknown)
      : code_hash_(schema.code_hash), resolve_(std::move(resolve)), unjudged_(unjudged) {
    for (const judgement& each : records.judgements) {
      if (each.where.kernel != schema.kernel || each.under != code_hash_) continue;
      for (const config_verdict& verdict : each.verdicts) note(each.where, verdict);
    }
  }

  /// Nothing if the config has not been judged.
  std::optional<freshness> verdict_on(const context& where, const fields& config) const {
    const verdicts* all = verdicts_of(where);
    if (all == nullptr) return std::nullopt;
    const auto found = all->find(key_of(config));
    if (found == all->end()) return std::nullopt;
    return found->second;
  }

  freshness state_of(const context& where, const fields& config) const {
    return verdict_on(where, config).value_or(presumed(where));
  }

  /// The worst state among the configs of a generation that have been judged.
  freshness state_of_generation(const context& where) const {
    const verdicts* all = verdicts_of(where);
    if (all == nullptr) return presumed(where);
    return std::ranges::max_element(*all, {}, &verdicts::value_type::second)->second;
  }

  /// Whether a generation's code is the present one, as far as has been looked.
  bool is_present_code(const context& where) const {
    if (where.code_hash == code_hash_) return true;
    return !where.code_hash.empty() && state_of_generation(where) == freshness::current;
  }

 private:
  using verdicts = std::map<std::uint64_t, freshness>;

  /// The state of results that no judgement speaks of. Those of the same sources count as current, since two people may
  /// tune them with different system headers, and neither has judged the other's results.
  freshness presumed(const context& where) const {
    const bool same = where.code_hash == code_hash_ || have_same_sources(where.code_hash, code_hash_);
    if (same || where.code_hash.empty()) return freshness::current;
    return unjudged_;
  }

  const verdicts* verdicts_of(const context& where) const {
    if (generations_.empty()) return nullptr;
    const auto found = generations_.find(generation_of(where));
    if (found == generations_.end()) return nullptr;
    return &found->second;
  }

  std::uint64_t key_of(const fields& config) const { return fields_hash(resolve_(config).value_or(config)); }

  /// A machine that cannot tell does not undo the verdict of one that could.
  void note(const context& where, const config_verdict& verdict) {
    const auto [place, is_new] = generations_[generation_of(where)].try_emplace(key_of(verdict.config), verdict.state);
    if (verdict.state != freshness::unknown) place->second = verdict.state;
  }

  std::string code_hash_;
  config_resolver resolve_;
  freshness unjudged_;
  std::unordered_map<std::string, verdicts> generations_;
};

/// How a header marks a row in this state. Empty for a current one.
inline std::string mark_for(freshness state) {
  if (state == freshness::current) return "";
  if (state == freshness::unknown) return "perhaps stale";
  return std::string(name_of(state));
}

}  // namespace warptune::detail
