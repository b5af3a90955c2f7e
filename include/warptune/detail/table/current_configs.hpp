// Numbers the recorded configs that may enter a kernel's table, as the current space spells them.
#pragma once

#include <deque>
#include <set>
#include <unordered_map>

#include <warptune/detail/table/faults.hpp>

namespace warptune::detail {

class current_configs {
 public:
  /// A tuner's default config is in every header, whatever its faults.
  current_configs(const kernel_schema& schema, config_resolver resolve, const std::map<std::string, fault>& faults)
      : resolve_(std::move(resolve)) {
    for (const auto& [key, each] : faults) faulty_.insert(key);
    if (!schema.code_hash.empty()) faulty_.erase(fields_key(schema.default_config));
  }

  /// Nothing if the config has left the space, or has a fault.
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
