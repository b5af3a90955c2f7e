// Describes a config to the model as a row of features.
#pragma once

#include <bit>

#include <warptune/detail/search/covariance.hpp>
#include <warptune/detail/search/sweep.hpp>
#include <warptune/detail/search/transfer.hpp>
#include <warptune/detail/search/value_pairs.hpp>

namespace warptune::detail {

class encoding {
 public:
  encoding(const search_context& context, const std::vector<prior_speeds>& priors)
      : space_(context.space), facts_(context.features), priors_(&priors), pairs_(*space_, context.seed) {
    const std::size_t pairs = pairs_.size();
    for (std::size_t d = 0; d < space_->dimensions(); ++d) add_parameter(d);
    // With many parameters two configs differ in many, so each difference has to count for less.
    const auto varying = static_cast<double>(std::max<std::size_t>(varying_, 1));
    for (feature& each : features_) each.usual_weight *= (pairs > 0 ? 3.5 : 7) / varying;
    features_.insert(features_.end(), pairs, {false, 16 / static_cast<double>(std::max<std::size_t>(pairs, 12))});
    if (facts_) find_fact_ranges(context.seed);
    features_.insert(features_.end(), ranges_.size(), {false, 0.5});
    features_.insert(features_.end(), priors.size(),
                     {false, 1 / static_cast<double>(std::max<std::size_t>(priors.size(), 1))});
    // The weights are only guesses. Varying them by seed keeps a search from priors from always taking the same path.
    random_source random(context.seed);
    for (feature& each : features_) each.usual_weight *= std::exp(random.unit() - 0.5);
  }

  const std::vector<feature>& features() const { return features_; }

  feature_row row_of(point config) const {
    feature_row encoded;
    encoded.reserve(features_.size());
    for (const auto& [dimension, table] : tables_) encoded.push_back(table[space_->position(config, dimension)]);
    pairs_.append_to(encoded, config);
    const std::vector<double> facts = ranges_.empty() ? std::vector<double>{} : facts_(config);
    for (const fact_range& each : ranges_) {
      encoded.push_back(std::isnan(facts[each.index])
                            ? 0.5F
                            : static_cast<float>((facts[each.index] - each.low) / (each.high - each.low)));
    }
    for (const prior_speeds& each : *priors_) encoded.push_back(static_cast<float>(each.at(config)));
    return encoded;
  }

  /// How many of a config's values are no power of two, where they could be.
  double oddness(point config) const {
    double count = 0;
    for (const std::size_t index : round_tables_) {
      const auto& [dimension, table] = tables_[index];
      count += 1 - static_cast<double>(table[space_->position(config, dimension)]);
    }
    return count;
  }

  /// From 0 in the middle of every list of values, to 1 at their ends.
  double extremeness(point config) const {
    double sum = 0;
    for (const std::size_t index : rank_tables_) {
      const auto& [dimension, table] = tables_[index];
      const float own = table[space_->position(config, dimension)];
      const auto rank = static_cast<double>(std::ranges::count_if(table, [&](float each) { return each < own; }));
      sum += std::pow(2 * rank / static_cast<double>(table.size() - 1) - 1, 2);
    }
    return sum / static_cast<double>(space_->dimensions());
  }

 private:
  struct fact_range {
    std::size_t index;
    double low;
    double high;
  };

  void add(std::size_t dimension, feature kind, feature_row table) {
    if (std::equal(table.begin() + 1, table.end(), table.begin())) return;
    features_.push_back(kind);
    tables_.emplace_back(dimension, std::move(table));
  }

  /// A value's rank gives trends; its identity gives the quirks of one value; and hardware favours powers of two.
  void add_parameter(std::size_t dimension) {
    std::vector<std::int64_t> values(space_->count(dimension));
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = space_->value(space_->moved(0, dimension, i), dimension);
    if (values.size() < 2) return;
    ++varying_;
    std::vector<std::int64_t> sorted = values;
    std::sort(sorted.begin(), sorted.end());
    feature_row ranks;
    feature_row round;
    for (const std::int64_t each : values) {
      const auto rank = static_cast<float>(std::lower_bound(sorted.begin(), sorted.end(), each) - sorted.begin());
      const auto last = static_cast<float>(values.size() - 1);
      // A step between small values changes more than one between large ones.
      ranks.push_back(0.4F * rank / last + 0.6F * std::log1p(rank) / std::log1p(last));
      round.push_back(each <= 0 || std::has_single_bit(static_cast<std::uint64_t>(each)) ? 1 : 0);
    }
    if (values.size() > 2) rank_tables_.push_back(tables_.size());
    add(dimension, {false, values.size() == 2 ? 0.5 : 2}, ranks);
    if (values.size() > 2) add(dimension, {true, 0.15}, ranks);
    const std::size_t before = tables_.size();
    add(dimension, {false, 0.15}, round);
    if (tables_.size() > before) round_tables_.push_back(before);
  }

  void find_fact_ranges(std::uint64_t seed) {
    shuffled_points order(*space_, seed);
    std::optional<point> next = order.next();
    for (int i = 0; i < 500 && next; ++i, next = order.next(1'000'000)) {
      const std::vector<double> facts = facts_(*next);
      for (std::size_t f = 0; f < facts.size(); ++f) {
        if (f == ranges_.size()) ranges_.push_back({f, HUGE_VAL, -HUGE_VAL});
        ranges_[f] = {f, std::fmin(ranges_[f].low, facts[f]), std::fmax(ranges_[f].high, facts[f])};
      }
    }
    std::erase_if(ranges_, [](const fact_range& each) { return !(each.low < each.high); });
  }

  const search_space* space_;
  std::function<std::vector<double>(point)> facts_;
  const std::vector<prior_speeds>* priors_;
  value_pairs pairs_;
  std::vector<feature> features_;
  std::vector<std::pair<std::size_t, feature_row>> tables_;  // a dimension, and the feature's value at each position
  std::vector<std::size_t> rank_tables_;                     // of parameters with a middle
  std::vector<std::size_t> round_tables_;
  std::vector<fact_range> ranges_;
  std::size_t varying_ = 0;
};

}  // namespace warptune::detail
