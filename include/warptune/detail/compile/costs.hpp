// What a compiler run costs, as learnt from the runs so far: a fixed time, and a time for each variant.
//
// A variant's time is the usual one, times a factor for each of its values.
#pragma once

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <numeric>
#include <utility>

#include <warptune/space/detail/view.hpp>

namespace warptune::detail {

struct compile_sample {
  std::vector<row> variants;
  double seconds = 0;
};

class compile_costs {
 public:
  /// The fixed time over a variant's, where the compiler has the headers of CUDA or of templates to parse.
  static constexpr double usual_ratio = 2;

  compile_costs() = default;

  /// `expected_ratio` is the fixed time over a variant's. It decides until the samples show another.
  explicit compile_costs(std::deque<compile_sample> samples, double expected_ratio = usual_ratio)
      : samples_(std::move(samples)), expected_ratio_(expected_ratio) {
    fit();
  }

  /// Samples from earlier runs may be another machine's, and go if the first new one disagrees with them.
  void learn(compile_sample next) {
    if (!std::exchange(seen_here_, true) && known() &&
        std::abs(std::log2(next.seconds / seconds_for(next.variants.size()))) > 1)
      samples_.clear();
    samples_.push_back(std::move(next));
    if (samples_.size() > most_samples) samples_.pop_front();
    fit();
  }

  const std::deque<compile_sample>& samples() const { return samples_; }
  bool known() const { return !samples_.empty(); }
  bool seen_here() const { return seen_here_; }
  double fixed_seconds() const { return fixed_; }
  double each_seconds() const { return each_; }
  double seconds_for(std::size_t variants) const { return fixed_ + each_ * static_cast<double>(variants); }
  std::size_t largest_seen() const { return largest_; }

  /// Until batches of two sizes have run, the split into the two times is a guess. Then this takes the worst case.
  double most_seconds_for(std::size_t variants) const {
    if (smallest_ < largest_ || variants <= largest_) return seconds_for(variants);
    return seconds_for(largest_) * static_cast<double>(variants) / static_cast<double>(largest_);
  }

  /// The logarithm of the factor for one value of one parameter.
  double effect(std::size_t parameter, std::int64_t value) const {
    if (parameter >= effects_.size()) return 0;
    const auto found = effects_[parameter].find(value);
    return found == effects_[parameter].end() ? 0 : found->second;
  }

 private:
  static constexpr std::size_t most_samples = 48;
  static constexpr double noise = 0.15;  // of the logarithm of a run's time

  using factor_table = std::vector<std::vector<double>>;  // for each sample, for each of its variants

  static double sum(const std::vector<double>& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

  void fit() {
    if (samples_.empty()) return;
    factor_table factors;
    for (const compile_sample& each : samples_) factors.emplace_back(each.variants.size(), 1.0);
    const auto [fewest, most] = std::ranges::minmax_element(factors, {}, &std::vector<double>::size);
    smallest_ = fewest->size();
    largest_ = most->size();
    effects_.assign(samples_.front().variants.front().size(), {});
    for (int pass = 0; pass < 4; ++pass) {
      fit_split(factors);
      for (std::size_t parameter = 0; parameter < effects_.size(); ++parameter) fit_effects(parameter, factors);
    }
  }

  /// Tries ratios of the fixed time to a variant's. Where the samples cannot tell, the expected one wins.
  void fit_split(const factor_table& factors) {
    const auto count = static_cast<double>(samples_.size());
    std::vector<double> loads(factors.size());
    std::ranges::transform(factors, loads.begin(), sum);
    double least = HUGE_VAL;
    for (int step = -24; step <= 24; ++step) {
      const double ratio = expected_ratio_ * std::exp2(step / 4.0);
      double total = 0;
      double squares = 0;
      for (std::size_t i = 0; i < samples_.size(); ++i) {
        const double each = std::log(samples_[i].seconds / (ratio + loads[i]));
        total += each;
        squares += each * each;
      }
      const double surprise = std::pow(std::log(ratio / expected_ratio_) / 1.5, 2);
      const double loss = (squares - total * total / count) / (noise * noise) + surprise;
      if (loss >= least) continue;
      least = loss;
      each_ = std::exp(total / count);
      fixed_ = ratio * each_;
    }
  }

  /// One damped Gauss-Newton step, which a ridge holds near no effect.
  void fit_effects(std::size_t parameter, factor_table& factors) {
    constexpr double ridge = 0.1;
    std::map<std::int64_t, double> steps;
    std::map<std::int64_t, double> curvatures;
    for (std::size_t i = 0; i < samples_.size(); ++i) {
      const double predicted = fixed_ + each_ * sum(factors[i]);
      const double miss = std::log(samples_[i].seconds / predicted);
      for (std::size_t slot = 0; slot < factors[i].size(); ++slot) {
        const double share = each_ * factors[i][slot] / predicted;
        steps[samples_[i].variants[slot][parameter]] += share * miss;
        curvatures[samples_[i].variants[slot][parameter]] += share * (1 - fixed_ / predicted);
      }
    }
    for (auto& [value, step] : steps) {
      step = (step - ridge * effects_[parameter][value]) / (curvatures[value] + ridge);
      effects_[parameter][value] += step;
    }
    for (std::size_t i = 0; i < samples_.size(); ++i) {
      for (std::size_t slot = 0; slot < factors[i].size(); ++slot)
        factors[i][slot] *= std::exp(steps[samples_[i].variants[slot][parameter]]);
    }
  }

  std::deque<compile_sample> samples_;
  double expected_ratio_ = usual_ratio;
  bool seen_here_ = false;
  double fixed_ = 0;
  double each_ = 0;
  std::size_t smallest_ = 0;
  std::size_t largest_ = 0;
  std::vector<std::map<std::int64_t, double>> effects_;
};

}  // namespace warptune::detail
