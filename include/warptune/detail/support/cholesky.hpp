// Solves systems with a positive definite matrix.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace warptune::detail {

inline double dot(const double* a, const double* b, std::size_t count) {
  double sums[4] = {};
  std::size_t i = 0;
  for (; i + 4 <= count; i += 4) {
    sums[0] += a[i] * b[i];
    sums[1] += a[i + 1] * b[i + 1];
    sums[2] += a[i + 2] * b[i + 2];
    sums[3] += a[i + 3] * b[i + 3];
  }
  for (; i < count; ++i) sums[0] += a[i] * b[i];
  return sums[0] + sums[1] + sums[2] + sums[3];
}

/// The lower Cholesky factor of a matrix that grows by one row at a time.
class cholesky {
 public:
  std::size_t size() const { return rows_.size(); }
  const std::vector<double>& row(std::size_t index) const { return rows_[index]; }

  /// `entries` is the matrix's new row, up to its diagonal.
  void append(std::vector<double> entries) {
    const std::size_t last = size();
    solve_lower(entries);
    entries[last] = std::sqrt(std::max(entries[last] - dot(entries.data(), entries.data(), last), 1e-6));
    rows_.push_back(std::move(entries));
  }

  /// The whole inverse of the matrix.
  std::vector<std::vector<double>> inverse() const {
    const std::size_t n = size();
    std::vector<std::vector<double>> columns(n, std::vector<double>(n));
    for (std::size_t j = 0; j < n; ++j) {
      for (std::size_t i = j; i < n; ++i)
        columns[j][i] = ((i == j ? 1 : 0) - dot(&rows_[i][j], &columns[j][j], i - j)) / rows_[i][i];
    }
    std::vector<std::vector<double>> result(n, std::vector<double>(n));
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t j = 0; j <= i; ++j) result[i][j] = result[j][i] = dot(&columns[i][i], &columns[j][i], n - i);
    }
    return result;
  }

  double half_log_determinant() const {
    double sum = 0;
    for (const std::vector<double>& each : rows_) sum += std::log(each.back());
    return sum;
  }

  /// `values` times the matrix's inverse times `values`.
  double quadratic_form(std::vector<double> values) const {
    solve_lower(values);
    return dot(values.data(), values.data(), values.size());
  }

  /// The matrix's inverse times `values`.
  std::vector<double> solve(std::vector<double> values) const {
    solve_lower(values);
    for (std::size_t i = values.size(); i-- > 0;) {
      values[i] /= rows_[i][i];
      for (std::size_t j = 0; j < i; ++j) values[j] -= rows_[i][j] * values[i];
    }
    return values;
  }

 private:
  /// Values past the matrix's size stay as they are.
  void solve_lower(std::vector<double>& values) const {
    for (std::size_t i = 0; i < size(); ++i)
      values[i] = (values[i] - dot(values.data(), rows_[i].data(), i)) / rows_[i][i];
  }

  std::vector<std::vector<double>> rows_;
};

}  // namespace warptune::detail
