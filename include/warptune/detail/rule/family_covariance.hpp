// The covariance of a config's losses at two problems of a family. `family_model::fit` adjusts its scales.
#pragma once

#include <bit>
#include <map>

#include <warptune/detail/rule/timings.hpp>

namespace warptune::detail {

struct family_point {
  std::size_t member = 0;  // 0 is the one that learns, and its siblings follow
  std::vector<double> features;
};

/// Three features for each size of the row: its logarithm, that of the product of the other sizes, and that of the
/// greatest power of two up to 16 that divides it.
inline std::vector<double> family_features(const size_row& sizes) {
  const log_row logs = log_sizes(sizes);
  const double all = std::accumulate(logs.begin(), logs.end(), 0.0);
  std::vector<double> features = logs;
  for (const double each : logs) features.push_back(all - each);
  for (const std::int64_t each : sizes)
    features.push_back(std::min(std::countr_zero(static_cast<std::uint64_t>(each)), 4));
  return features;
}

/// A config's loss is the sum of four parts: one for the whole family, one for each member, one that follows the sizes
/// alike in all members, and one that does so in each member's own way. Each value of a key has a scale of its own, so
/// that one type may differ from several that are alike.
class family_covariance {
 public:
  /// `sizes` is the length of a size row. The scales start at their usual values, in this order: the variances of the
  /// four parts and of the noise, an inverse squared length for each of the `family_features`, and one for each value
  /// of a key.
  family_covariance(const family_timings& family, std::size_t sizes) : scales_{0.01, 0.002, 0.005, 0.002, 0.0005} {
    for (const double each : {1 / 64.0, 1 / 200.0, 1 / 64.0}) scales_.insert(scales_.end(), sizes, each);
    std::map<std::string, std::size_t> places;
    const auto add_member = [&](const fields& keys) {
      std::vector<std::size_t>& own = key_scales_.emplace_back();
      for (const field& each : family.keys) {
        const auto [place, is_new] =
            places.try_emplace(fields_key({{each.name, *find_field(keys, each.name)}}), scales_.size());
        if (is_new) scales_.push_back(0.25);
        own.push_back(place->second);
      }
    };
    add_member(family.keys);
    for (const sibling_timings& each : family.siblings) add_member(each.keys);
  }

  /// The hyperparameters, all above 0.
  std::vector<double>& scales() { return scales_; }
  double noise() const { return scales_[of_noise]; }

  /// The covariances, with a row for each of `from`, and a column for each of `to`.
  matrix between(std::span<const family_point> from, std::span<const family_point> to) const {
    const matrix correlations = member_correlations();
    matrix all(from.size(), to.size());
    const bool is_symmetric = from.data() == to.data() && from.size() == to.size();
    for (std::size_t a = 0; a < from.size(); ++a) {
      const std::size_t columns = is_symmetric ? a + 1 : to.size();
      for (std::size_t b = 0; b < columns; ++b) {
        const double by_keys = correlations[from[a].member][to[b].member];
        const double by_sizes = size_correlation(from[a].features, to[b].features);
        all[a][b] = scales_[of_family] + scales_[of_member] * by_keys +
                    (scales_[of_sizes] + scales_[of_members_sizes] * by_keys) * by_sizes;
        if (is_symmetric) all[b][a] = all[a][b];
      }
    }
    return all;
  }

 private:
  enum scale_place : std::uint8_t { of_family, of_member, of_sizes, of_members_sizes, of_noise, of_features };

  matrix member_correlations() const {
    matrix correlations(key_scales_.size(), key_scales_.size());
    for (std::size_t a = 0; a < correlations.rows(); ++a) {
      for (std::size_t b = 0; b < correlations.rows(); ++b) {
        double distance = 0;
        for (std::size_t key = 0; key < key_scales_[a].size(); ++key) {
          if (key_scales_[a][key] != key_scales_[b][key])
            distance += scales_[key_scales_[a][key]] + scales_[key_scales_[b][key]];
        }
        correlations[a][b] = std::exp(-distance);
      }
    }
    return correlations;
  }

  /// The Matérn 3/2 kernel.
  double size_correlation(const std::vector<double>& a, const std::vector<double>& b) const {
    double squares = 0;
    for (std::size_t i = 0; i < a.size(); ++i) squares += scales_[of_features + i] * (a[i] - b[i]) * (a[i] - b[i]);
    const double distance = std::sqrt(3 * squares);
    return (1 + distance) * std::exp(-distance);
  }

  std::vector<double> scales_;
  std::vector<std::vector<std::size_t>> key_scales_;  // for each member and key, the place of its value's scale
};

}  // namespace warptune::detail
