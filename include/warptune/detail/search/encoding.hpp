// Describes a config to the model as a row of features.
//
// The row has four parts: each parameter alone, pairs of parameters, the context's facts, and each prior's speed.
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
    const double total_weight = pairs > 0 ? 3.5 : 7;  // the pairs take over half of it
    for (feature& each : features_) each.usual_weight *= total_weight / varying;
    add_features(pairs, 16 / static_cast<double>(std::max<std::size_t>(pairs, 12)));
    if (facts_) find_fact_ranges(context.seed);
    add_features(ranges_.size(), 0.5);
    add_features(priors.size(), 1 / static_cast<double>(std::max<std::size_t>(priors.size(), 1)));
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
    if (!ranges_.empty()) {
      const std::vector<double> facts = facts_(config);
      for (const fact_range& each : ranges_) encoded.push_back(each.scaled(facts[each.index]));
    }
    for (const prior_speeds& each : *priors_) encoded.push_back(static_cast<float>(each.at(config)));
    return encoded;
  }

  /// How many of a config's values are no power of two, where they could be.
  double non_powers_of_two(point config) const {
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

    /// From 0 to 1 over the range. A fact that is not known lies in the middle.
    float scaled(double fact) const {
      if (std::isnan(fact)) return 0.5F;
      return static_cast<float>((fact - low) / (high - low));
    }
  };

  void add_features(std::size_t count, double usual_weight) {
    features_.insert(features_.end(), count, {.usual_weight = usual_weight});
  }

  /// Adds a feature of one parameter, unless it is the same for all the parameter's values.
  void add(std::size_t dimension, feature kind, feature_row table) {
    if (std::equal(table.begin() + 1, table.end(), table.begin())) return;
    features_.push_back(kind);
    tables_.emplace_back(dimension, std::move(table));
  }

  /// Adds up to three features. A value's rank shows trends, its identity shows the quirks of that one value, and
  /// whether it is a power of two shows what hardware favours.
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
      const bool is_round = each <= 0 || std::has_single_bit(static_cast<std::uint64_t>(each));
      round.push_back(static_cast<float>(is_round));
    }
    if (values.size() == 2) {
      add(dimension, {.usual_weight = 0.5}, ranks);
    } else {
      rank_tables_.push_back(tables_.size());
      add(dimension, {.usual_weight = 2}, ranks);
      add(dimension, {.categorical = true, .usual_weight = 0.15}, ranks);
    }
    const std::size_t before = tables_.size();
    add(dimension, {.usual_weight = 0.15}, round);
    if (tables_.size() > before) round_tables_.push_back(before);
  }

  /// Finds the range of each fact in a sample of the space, and drops the facts that do not vary.
  void find_fact_ranges(std::uint64_t seed) {
    shuffled_points order(*space_, seed);
    std::optional<point> next = order.next();
    for (int i = 0; i < 500 && next; ++i, next = order.next(1'000'000)) {
      const std::vector<double> facts = facts_(*next);
      for (std::size_t f = 0; f < facts.size(); ++f) {
        if (f == ranges_.size()) ranges_.push_back({.index = f, .low = HUGE_VAL, .high = -HUGE_VAL});
        ranges_[f].low = std::fmin(ranges_[f].low, facts[f]);
        ranges_[f].high = std::fmax(ranges_[f].high, facts[f]);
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
