// The problems that the planted host and CUDA cases share: their sizes, their data and their references.
#pragma once

#include <algorithm>
#include <cmath>
#include <warptune/warptune.hpp>

enum class signal_shape {
  noise,          ///< the tuner's own random values
  fading,         ///< falls by eight decades from the first item to the last
  one_spike,      ///< the first item is 100,000 times the others
  quiet_stretch,  ///< an eighth of the items, in a row, are a millionth of the others
};

inline float signal_at(signal_shape shape, int i, int n) {
  const float wave = 0.75F + 0.25F * std::sin(static_cast<float>(i));
  if (shape == signal_shape::fading) return wave * std::pow(1e-8F, static_cast<float>(i) / static_cast<float>(n));
  if (shape == signal_shape::one_spike) return i == 0 ? wave : 1e-5F * wave;
  const bool quiet = i >= n / 2 && i < n / 2 + n / 8;
  return quiet ? 1e-6F * wave : wave;
}

struct line_case {
  int n;
  int range_step = 0;  ///< if not 0, the declared sizes are its multiples up to `n`
  signal_shape data = signal_shape::noise;
  bool reference = false;
};

struct matrix_case {
  int rows;
  int columns;
  int depth = 0;  ///< of a product
  bool reference = false;
};

inline int declare_length(warptune::problem& p, const line_case& given) {
  if (given.range_step == 0) return p.size("n", {given.n});
  return p.size("n", warptune::log_range(given.range_step, given.n).multiple_of(given.range_step));
}

inline void exact_scale(float* y, const float* x, const float* gain, int n) {
  for (int i = 0; i < n; ++i) y[i] = *gain * x[i];
}

/// `y = gain * x`. Here and below, `start(p, arguments...)` makes the call for the host or for the device.
template <class Start>
auto scale_problem(warptune::problem& p, Start start, line_case given) {
  const int n = declare_length(p, given);
  const auto shaped = [n, shape = given.data](int i) { return signal_at(shape, i, n); };
  auto x = given.data == signal_shape::noise ? p.input<float>(n) : p.input<float>(n, shaped);
  auto gain = p.input<float>(1, warptune::uniform(1, 2));
  auto y = p.output<float>(n);
  if (given.reference) p.reference(exact_scale, y, x, gain, n);
  return start(p, y, x, gain, n);
}

inline void exact_sum(float* total, const float* x, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += x[i];
  *total = static_cast<float>(sum);
}

/// The sum of values of both signs, which mostly cancel.
template <class Start>
auto sum_problem(warptune::problem& p, Start start, line_case given) {
  const int n = declare_length(p, given);
  auto x = p.input<float>(n);
  auto total = p.output<float>(1);
  if (given.reference) p.reference(exact_sum, total, x, n);
  return start(p, total, x, n);
}

inline void exact_scan(float* y, const float* x, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i) {
    sum += x[i];
    y[i] = static_cast<float>(sum);
  }
}

/// Inclusive prefix sums, which cross zero now and then.
template <class Start>
auto scan_problem(warptune::problem& p, Start start, line_case given) {
  const int n = declare_length(p, given);
  auto x = p.input<float>(n);
  auto y = p.output<float>(n);
  if (given.reference) p.reference(exact_scan, y, x, n);
  return start(p, y, x, n);
}

inline void exact_transpose(float* out, const float* in, int rows, int columns, int pitch) {
  for (int i = 0; i < rows * columns; ++i) out[i] = in[i % rows * pitch + i / rows];
}

/// The dense transpose of a matrix whose rows are padded to multiples of 16 items.
template <class Start>
auto transpose_problem(warptune::problem& p, Start start, matrix_case given) {
  const int rows = p.size("rows", {given.rows});
  const int columns = p.size("columns", {given.columns});
  const int pitch = 16 * warptune::tiles(columns, 16);
  auto in = p.input<float>(rows * pitch);
  auto out = p.output<float>(rows * columns);
  if (given.reference) p.reference(exact_transpose, out, in, rows, columns, pitch);
  return start(p, out, in, rows, columns, pitch);
}

inline void exact_weights(float* y, const float* x, int rows, int columns) {
  for (int first = 0; first < rows * columns; first += columns) {
    const double top = *std::max_element(x + first, x + first + columns);
    for (int i = first; i < first + columns; ++i) y[i] = static_cast<float>(std::exp(x[i] - top));
  }
}

/// The numerators of a softmax: `exp(x - top)`, where `top` is the largest value of the row.
template <class Start>
auto weights_problem(warptune::problem& p, Start start, matrix_case given) {
  const int rows = p.size("rows", {given.rows});
  const int columns = p.size("columns", {given.columns});
  auto x = p.input<float>(rows * columns, warptune::uniform(-4, 4));
  auto y = p.output<float>(rows * columns);
  if (given.reference) p.reference(exact_weights, y, x, rows, columns);
  return start(p, y, x, rows, columns);
}

inline void exact_product(float* c, const float* a, const float* b, int m, int n, int k) {
  for (int i = 0; i < m * n; ++i) {
    double sum = 0;
    for (int step = 0; step < k; ++step) sum += static_cast<double>(a[i / n * k + step]) * b[step * n + i % n];
    c[i] = static_cast<float>(sum);
  }
}

/// The matrix product `c = a * b`.
template <class Start>
auto product_problem(warptune::problem& p, Start start, matrix_case given) {
  const int m = p.size("m", {given.rows});
  const int n = p.size("n", {given.columns});
  const int k = p.size("k", {given.depth});
  auto a = p.input<float>(m * k);
  auto b = p.input<float>(k * n);
  auto c = p.output<float>(m * n);
  if (given.reference) p.reference(exact_product, c, a, b, m, n, k);
  return start(p, c, a, b, m, n, k);
}
