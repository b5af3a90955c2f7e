// A Gaussian process's predictions for thousands of configs at once.
//
// Each config keeps its covariances with the observations, already solved against their Cholesky factor. A new
// observation then costs one pass over them, and not a new solve.
#pragma once

#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include <array>

#include <warptune/detail/search/covariance.hpp>

namespace warptune::detail {

/// The predictions for 16 configs. Each has one SIMD lane, in vectors of a width that every target has.
class posterior_block {
 public:
  static constexpr std::size_t width = 16;

  /// Fewer rows than `width` leave the last lanes unused.
  explicit posterior_block(const std::vector<feature_row>& rows) : features_(rows.front().size()) {
    for (std::size_t lane = 0; lane < rows.size(); ++lane) {
      for (std::size_t f = 0; f < features_.size(); ++f) features_[f].parts[lane / 4][lane % 4] = rows[lane][f];
    }
  }

  /// Forgets the observations, after the covariance has changed.
  void reset() {
    solved_.clear();
    explained_ = {};
  }

  /// `factor` holds the Cholesky factor's rows in single precision, and `whitened` the values solved against it.
  void update(const covariance& model, const std::vector<feature_row>& observed, const std::vector<feature_row>& factor,
              const feature_row& whitened) {
    for (std::size_t i = solved_.size(); i < observed.size(); ++i) {
      block_values next = covariances(model, observed[i]);
      const block_values known = combination(factor[i], i);
      for (std::size_t part = 0; part < 4; ++part) {
        next.parts[part] = (next.parts[part] - known.parts[part]) / factor[i][i];
        explained_.parts[part] += next.parts[part] * next.parts[part];
      }
      solved_.push_back(next);
    }
    mean_ = combination(whitened, solved_.size());
  }

  double mean(std::size_t lane) const { return static_cast<double>(mean_.parts[lane / 4][lane % 4]); }

  /// As a share of the variance before any observation.
  double variance(std::size_t lane) const {
    return std::max(1e-8, 1 - static_cast<double>(explained_.parts[lane / 4][lane % 4]));
  }

 private:
  using floats = float __attribute__((vector_size(16)));
  /// One value for each lane.
  struct block_values {
    floats parts[4] = {};
  };

  /// The sum of the first `count` solved covariances, each times its factor.
  block_values combination(const feature_row& factors, std::size_t count) const {
    floats a = {};
    floats b = {};
    floats c = {};
    floats d = {};
    const block_values* each = solved_.data();
    for (const float* factor = factors.data(); factor != factors.data() + count; ++factor, ++each) {
      a += *factor * each->parts[0];
      b += *factor * each->parts[1];
      c += *factor * each->parts[2];
      d += *factor * each->parts[3];
    }
    return {{a, b, c, d}};
  }

  static floats root(floats x) {
#ifdef __SSE__
    return _mm_sqrt_ps(x);
#else
    return floats{std::sqrt(x[0]), std::sqrt(x[1]), std::sqrt(x[2]), std::sqrt(x[3])};
#endif
  }

  /// The same as `covariance::between`, for all lanes. Its conditional expressions select lanes, and do not branch.
  block_values covariances(const covariance& model, const feature_row& other) const {
    block_values sums;
    for (std::size_t f = 0; f < other.size(); ++f) {
      const auto weight = static_cast<float>(model.weight(f));
      const floats one = floats{} + 1;
      const bool categorical = model.features()[f].categorical;
#pragma GCC unroll 4
      for (std::size_t part = 0; part < 4; ++part) {
        const floats apart = features_[f].parts[part] - other[f];
        floats gap = apart * apart;
        if (categorical) gap = apart != 0 ? one : floats{};
        sums.parts[part] += weight * gap;
      }
    }
    for (floats& each : sums.parts) {
      const floats r = root(each < 900 ? each : floats{} + 900);
      floats decay = 1 - r / 64 * (1 - r / 128 * (1 - r / 192));  // exp(-r / 64), then squared six times
#pragma GCC unroll 6
      for (int i = 0; i < 6; ++i) decay *= decay;
      each = (1 + r) * decay;
    }
    return sums;
  }

  std::vector<block_values> features_;
  std::vector<block_values> solved_;  // one for each observation
  block_values explained_;            // the share of the variance that the observations explain

  block_values mean_;
};

}  // namespace warptune::detail
