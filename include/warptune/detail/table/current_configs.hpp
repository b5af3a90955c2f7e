// Numbers the recorded configs that may enter a kernel's table, as the current space spells them.
#pragma once

#include <deque>
#include <set>
#include <unordered_map>

#include <warptune/detail/table/table.hpp>

namespace warptune::detail {

/// A stale or imported table serves untuned sizes too, so a fault holds until the config has run with other code. The
/// current code's verdict stands, or else the last one.
inline std::set<std::string> configs_at_fault(const record_set& records, const kernel_schema& schema,
                                              const config_resolver& resolve) {
  if (std::ranges::none_of(records.measurements, [](const measurement& each) { return is_fault(each.result.state); }))
    return {};
  std::unordered_map<std::uint64_t, const measurement*> verdicts;
  std::set<std::pair<std::uint64_t, std::string>> faults;
  for (const run_results& run : runs_of(records, {schema.kernel, "", "", {}})) {
    for (const measurement* each : run) {
      if (each->result.time_ms <= 0 && !is_fault(each->result.state)) continue;
      const std::uint64_t config = fields_hash(each->config);
      if (is_fault(each->result.state)) faults.emplace(config, each->where.code_hash);
      const measurement*& verdict = verdicts[config];
      if (verdict == nullptr || verdict->where.code_hash != schema.code_hash) verdict = each;
    }
  }
  std::set<std::string> keys;
  for (const auto& [config, code] : faults) {
    if (verdicts[config]->where.code_hash != code) continue;
    // Since a new parameter was added, the config may have run under its longer name.
    const std::optional<fields> now = resolve(verdicts[config]->config);
    if (now && (code == schema.code_hash || fields_hash(*now) == config || !verdicts.contains(fields_hash(*now))))
      keys.insert(fields_key(*now));
  }
  if (!schema.code_hash.empty()) keys.erase(fields_key(schema.default_config));
  return keys;
}

class current_configs {
 public:
  current_configs(const record_set& records, const kernel_schema& schema, config_resolver resolve)
      : resolve_(std::move(resolve)), faulty_(configs_at_fault(records, schema, resolve_)) {}

  /// Nothing if the config has left the space, or is wrong or crashes anywhere.
  std::optional<std::size_t> find(const fields& recorded) {
    const auto [place, is_new] = recorded_.try_emplace(fields_hash(recorded));
    if (!is_new) return place->second;
    std::optional<fields> config = resolve_(recorded);
    if (!config || faulty_.contains(fields_key(*config))) return std::nullopt;
    place->second = numbers_.try_emplace(fields_key(*config), configs_.size()).first->second;
    if (place->second == configs_.size()) configs_.push_back(std::move(*config));
    return place->second;
  }

  const fields& operator[](std::size_t number) const { return configs_[number]; }

  /// Those whose configs are current.
  std::vector<contender> keep(std::vector<contender> contenders) {
    std::erase_if(contenders, [this](const contender& each) { return !find(each.config); });
    for (contender& each : contenders) each.config = configs_[*find(each.config)];
    return contenders;
  }

 private:
  config_resolver resolve_;
  std::set<std::string> faulty_;
  std::unordered_map<std::uint64_t, std::optional<std::size_t>> recorded_;
  std::map<std::string, std::size_t> numbers_;
  std::deque<fields> configs_;
};

/// The problems that a schema declares, by their sizes.
class declared_sizes {
 public:
  explicit declared_sizes(const kernel_schema& schema) {
    for (const schema_problem& each : schema.problems) problems_.emplace(fields_hash(each.sizes), &each);
  }

  const schema_problem* find(const fields& sizes) const {
    const auto found = problems_.find(fields_hash(sizes));
    return found == problems_.end() ? nullptr : found->second;
  }

  std::size_t count() const { return problems_.size(); }

  double weight_of(const fields& sizes) const { return find(sizes) != nullptr ? find(sizes)->weight : 1; }

 private:
  std::unordered_map<std::uint64_t, const schema_problem*> problems_;
};

}  // namespace warptune::detail
