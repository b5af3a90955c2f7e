// What one buffer should hold, and how far a result may be from that.
#pragma once

#include <warptune/detail/measure/tolerances.hpp>

namespace warptune::detail {

/// A default tolerance grows in two steps, each taken only when a result needs it: to the scale of a value's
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

  tally compare(std::byte* actual) {
    const tally wrong = compare_as_it_is(actual);
    if (wrong.count == 0 || !follows_scale() || margins_) return wrong;
    set_margins(neighbour_scales(), window_shift);
    return compare_as_it_is(actual);
  }

  /// Whether the scales of other draws could make `actual` pass.
  bool may_pass_with_draws(std::byte* actual) const {
    if (!follows_scale() || !has_draws_ || has_drawn_) return false;
    if (has_few_values()) return true;
    const tolerance widest{margin_for(allowed_, largest_scale()), allowed_.relative};
    return format_.inspect(*device_, {{actual, spec_->type}, values_.get(), widest}, bytes_).count == 0;
  }

  /// Raises each of `largest` to the magnitude of its value in `items`, which is this buffer in some draw.
  void add_draw(std::vector<double>& largest, const std::byte* items) const {
    host_bytes drawn = downloaded(*device_, items, bytes_);
    largest.resize(count());
    for (std::size_t i = 0; i < largest.size(); ++i)
      largest[i] = std::max(largest[i], format_.magnitude_at(drawn.data(), i));
  }

  void take_draws(std::vector<double> largest) {
    has_drawn_ = true;
    add_draw(largest, values_.get());
    pool_draws(largest);
    const std::vector<double> neighbours = neighbour_scales();
    for (std::size_t i = 0; i < largest.size(); ++i)
      largest[i] = std::max(neighbours[i >> window_shift], std::min(largest[i], largest_scale()));
    set_margins(std::move(largest), 0);
  }

 private:
  bool follows_scale() const { return !spec_->has_tolerance && allowed_.relative > 0; }

  /// Many values show their own scale, so other draws can add little to it.
  double largest_scale() const { return has_few_values() ? infinity : 16 * summary_.largest; }

  tally compare_as_it_is(std::byte* actual) const {
    const inspector work{.actual = {actual, spec_->type},
                         .expected = values_.get(),
                         .allowed = allowed_,
                         .margins = reinterpret_cast<const double*>(margins_.get()),
                         .margin_shift = margin_shift_};
    return format_.inspect(*device_, work, bytes_);
  }

  std::vector<double> neighbour_scales() const {
    host_bytes own = downloaded(*device_, values_.get(), bytes_);
    return window_scales(count(), has_draws_ ? 1.0 / 16 : 0.5,
                         [&](std::size_t i) { return format_.magnitude_at(own.data(), i); });
  }

  void set_margins(std::vector<double> scales, unsigned shift) {
    for (double& each : scales) each = margin_for(allowed_, each);
    margins_ = device_->allocate(scales.size() * sizeof(double));
    device_->upload(margins_.get(), scales.data(), scales.size() * sizeof(double));
    margin_shift_ = shift;
  }

  backend* device_;
  const buffer_spec* spec_;
  value_format format_;
  std::size_t bytes_;
  std::shared_ptr<std::byte> values_;
  tolerance allowed_;
  bool has_draws_;
  bool has_drawn_ = false;
  tally summary_;
  std::shared_ptr<std::byte> margins_;
  unsigned margin_shift_ = 0;
};

}  // namespace warptune::detail
