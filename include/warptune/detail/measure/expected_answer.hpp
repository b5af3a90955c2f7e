// What one buffer should hold, and how far a result may be from that.
#pragma once

#include <warptune/detail/measure/tolerances.hpp>

namespace warptune::detail {

/// A default tolerance grows in steps, each worked out only when a result needs it: to the scale of a value's
/// neighbours, and then to that of other draws. So a verdict does not depend on which results came before.
class expected_answer {
 public:
  /// Copies `bytes` of `items`. With `has_draws`, the second step can make up for a cautious first one.
  expected_answer(backend& device, const buffer_spec& spec, const std::byte* items, std::size_t bytes, bool has_draws)
      : device_(&device),
        spec_(&spec),
        format_(spec),
        bytes_(bytes),
        values_(device.allocate(bytes + 1)),
        allowed_(spec.has_tolerance ? spec.allowed : default_tolerance(spec)),
        has_draws_(has_draws) {
    device.copy(values_.get(), items, bytes);
    summary_ = format_.inspect(device, {{values_.get(), spec.type}, nullptr, {}}, bytes);
  }

  const tally& summary() const { return summary_; }
  const std::byte* values() const { return values_.get(); }
  std::size_t count() const { return bytes_ / format_.value_bytes(); }
  bool has_few_values() const { return count() < window_values; }

  /// `usual_largest` is this buffer's at other sizes. An answer that is all within its rounding noise has no scale of
  /// its own.
  void allow_for_scale(double usual_largest) {
    const double noise = least_noise(*spec_, allowed_, usual_largest);
    if (follows_scale() && summary_.largest <= noise) allowed_.absolute += noise;
  }

  /// Counts the values that are wrong.
  tally compare(std::byte* actual) {
    tally wrong = compare_within(allowed_, widest_margins(), actual);
    if (wrong.count == 0 || !follows_scale()) return wrong;
    if (!by_neighbours_.memory) {
      by_neighbours_ = margins_of(neighbour_scales(), window_shift);
      wrong = compare_within(allowed_, widest_margins(), actual);
    }
    return wrong.count == 0 || is_only_noise(actual, wrong.count) ? tally{} : wrong;
  }

  /// Whether the scales of other draws could make `actual` pass.
  bool may_pass_with_draws(std::byte* actual) const {
    if (!follows_scale() || !has_draws_ || by_draws_.memory) return false;
    if (has_few_values()) return true;
    return compare_within({margin_for(allowed_, largest_scale()), allowed_.relative}, {}, actual).count == 0;
  }

  /// Raises each of `largest` to the magnitude of its value in `items`, which is this buffer in some draw.
  void add_draw(std::vector<double>& largest, const std::byte* items) const {
    host_bytes drawn = downloaded(*device_, items, bytes_);
    largest.resize(count());
    for (std::size_t i = 0; i < largest.size(); ++i)
      largest[i] = std::max(largest[i], format_.magnitude_at(drawn.data(), i));
  }

  void take_draws(std::vector<double> largest) {
    add_draw(largest, values_.get());
    pool_draws(largest);
    const std::vector<double> neighbours = neighbour_scales();
    for (std::size_t i = 0; i < largest.size(); ++i)
      largest[i] = std::max(neighbours[i >> window_shift], std::min(largest[i], largest_scale()));
    by_draws_ = margins_of(std::move(largest), 0);
  }

 private:
  /// As an `inspector` takes them.
  struct margins {
    std::shared_ptr<std::byte> memory;
    unsigned shift;
  };

  bool follows_scale() const { return !spec_->has_tolerance && allowed_.relative > 0; }
  const margins& widest_margins() const { return by_draws_.memory ? by_draws_ : by_neighbours_; }

  /// Many values show their own scale, so other draws can add little to it.
  double largest_scale() const { return has_few_values() ? infinity : 16 * summary_.largest; }

  tally compare_within(const tolerance& allowed, const margins& own, std::byte* actual) const {
    const inspector work{.actual = {actual, spec_->type},
                         .expected = values_.get(),
                         .allowed = allowed,
                         .margins = reinterpret_cast<const double*>(own.memory.get()),
                         .margin_shift = own.shift};
    return format_.inspect(*device_, work, bytes_);
  }

  /// Whether the `wrong` values are all within the rounding noise of the largest ones, as in the tail of 1 + tanh(x).
  /// Noise is graded: it also leaves some small values nearly right. A part that was left out or is plainly wrong has
  /// none of those, and passes only if it has a few values that are tiny. Long sums swamp only the rare value that
  /// cancels, so where many are swamped, the noise must be that of one formula.
  bool is_only_noise(std::byte* actual, std::uint64_t wrong) const {
    constexpr std::uint64_t few = 16;
    const auto all_within = [&](double noise) {
      return compare_within({allowed_.absolute + noise, allowed_.relative}, widest_margins(), actual).count == 0;
    };
    if (!all_within(most_noise(allowed_, summary_.largest))) return false;
    if (wrong < few && all_within(least_noise(*spec_, allowed_, summary_.largest))) return true;
    const tolerance nearly{allowed_.absolute, std::min(100 * allowed_.relative, allowed_.relative + 0.25)};
    const std::uint64_t outside = compare_within(allowed_, by_neighbours_, actual).count;
    const std::uint64_t swamped = compare_within(nearly, by_neighbours_, actual).count;
    if (few * (outside - swamped) < outside) return false;
    return swamped < few || few * swamped <= count() || all_within(roundings(4, *spec_, allowed_, summary_.largest));
  }

  std::vector<double> neighbour_scales() const {
    host_bytes own = downloaded(*device_, values_.get(), bytes_);
    return window_scales(count(), has_draws_ ? 1.0 / 16 : 0.5,
                         [&](std::size_t i) { return format_.magnitude_at(own.data(), i); });
  }

  margins margins_of(std::vector<double> scales, unsigned shift) const {
    for (double& each : scales) each = margin_for(allowed_, each);
    margins made{device_->allocate(scales.size() * sizeof(double)), shift};
    device_->upload(made.memory.get(), scales.data(), scales.size() * sizeof(double));
    return made;
  }

  backend* device_;
  const buffer_spec* spec_;
  value_format format_;
  std::size_t bytes_;
  std::shared_ptr<std::byte> values_;
  tolerance allowed_;
  bool has_draws_;
  tally summary_;
  margins by_neighbours_{};
  margins by_draws_{};
};

}  // namespace warptune::detail
