// The configs that the model scores, each with its running prediction.
#pragma once

#include <span>
#include <unordered_set>

#include <warptune/detail/search/encoding.hpp>
#include <warptune/detail/search/posterior.hpp>

namespace warptune::detail {

class scored_configs {
 public:
  struct block {
    std::vector<point> configs;
    posterior_block posterior;
  };

  scored_configs(const search_space& space, const encoding& features)
      : space_(&space),
        features_(&features),
        whole_(space.counted() && space.size() <= most_whole),
        slots_per_config_(space.slots() / std::max<std::uint64_t>(space.size(), 1) + 1) {}

  /// Whether it holds every config. Else it holds a sample, and what the search adds.
  bool whole() const { return whole_; }

  std::vector<block>& blocks() {
    add({kept_.begin() + static_cast<std::ptrdiff_t>(kept_added_), kept_.end()});
    kept_added_ = kept_.size();
    return blocks_;
  }

  /// Holds the config through every new sample.
  void keep(point config) {
    if (!whole_ && kept_.size() < most_whole) kept_.push_back(config);
  }

  /// Forgets the predictions, and draws a new sample if it holds one.
  void renew(std::uint64_t seed) {
    for (block& each : blocks_) each.posterior.reset();
    if (whole_ && !blocks_.empty()) return;
    blocks_.clear();
    members_.clear();
    kept_added_ = 0;
    shuffled_points order(*space_, seed);
    std::vector<point> sample;
    std::uint64_t draws = most_whole;
    // Where few slots hold a config, a smaller sample bounds the time.
    if (!whole_) draws = std::min(sample_size, 2'000'000 / slots_per_config_);
    for (std::uint64_t i = 0; i < draws; ++i) {
      if (const std::optional<point> next = order.next(4 * slots_per_config_)) sample.push_back(*next);
    }
    add(std::move(sample));
  }

  /// A block for these configs, before any observation.
  posterior_block posterior_of(std::span<const point> configs) const {
    WARPTUNE_ASSERT(!configs.empty() && configs.size() <= posterior_block::width, "the configs fit one block");
    std::vector<feature_row> rows(configs.size());
    std::ranges::transform(configs, rows.begin(), [&](point each) { return features_->row_of(each); });
    return posterior_block(rows);
  }

  void add(std::vector<point> configs) {
    std::erase_if(configs, [&](point each) { return !members_.insert(each).second; });
    for (auto first = configs.begin(); first != configs.end();) {
      const auto count = std::min<std::ptrdiff_t>(posterior_block::width, configs.end() - first);
      const std::vector<point> some(first, first + count);
      blocks_.push_back({.configs = some, .posterior = posterior_of(some)});
      first += count;
    }
  }

 private:
  static constexpr std::uint64_t most_whole = 20'000;
  static constexpr std::uint64_t sample_size = 6'000;

  const search_space* space_;
  const encoding* features_;
  bool whole_;
  std::uint64_t slots_per_config_;
  std::vector<block> blocks_;
  std::unordered_set<point> members_;
  std::vector<point> kept_;
  std::size_t kept_added_ = 0;  // how many of those are in the blocks
};

}  // namespace warptune::detail
