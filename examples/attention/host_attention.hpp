// The same attention on one core of the CPU: two functions, and a hand-written choice between them. It is C++17.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <variant>

#include "host_vectors.hpp"

/// Vectors lie along the head, so even one query fills them, but each score needs a sum across a vector.
struct streamed_config {
  int queries = 1;  // that share each load of a key or value
  int block = 64;   // keys for one step of the online softmax
};

/// Vectors lie across the queries, as in a matrix product, so few queries leave lanes empty.
struct tiled_config {
  int vectors = 2;  // of queries, in a row of the register tile
  int unroll = 4;   // rows of the register tile
  int block = 64;
};

inline constexpr int largest_block = 128;

/// The choice that a project makes without a tuner: tile once the queries fill half a vector, with eight sums in
/// registers to keep two multiply-add units busy, and a block of floats that fills half of a 32 KiB cache.
template <class T, int Head>
constexpr std::variant<streamed_config, tiled_config> choose_host_attention(int /*arch*/, int rows, int /*length*/) {
  if (rows < simd::width / 2) return streamed_config{rows == 1 ? 1 : 2, 64};
  const int block = std::min(4096 / Head, largest_block);
  if (rows <= simd::width) return tiled_config{1, 8, block};
  return tiled_config{2, 4, block};
}

/// One query's online softmax.
template <int Head>
struct running_softmax {
  simd::floats sums[Head / simd::width] = {};
  simd::floats totals = {};
  float top = -1e30F;

  /// Turns a block's scores into weights, and lets what was summed before fade to match them.
  void weigh(float* scores, int count) {
    const float before = top;
    top = std::max(top, *std::max_element(scores, scores + count));
    const simd::floats fading = simd::exp(simd::floats{} + (before - top));
    for (simd::floats& each : sums) each *= fading;
    totals *= fading;
    for (int j = count; j % simd::width != 0; ++j) scores[j] = -1e30F;
    for (int j = 0; j < count; j += simd::width) {
      const simd::floats weights = simd::exp(simd::load(scores + j) - top);
      simd::store(scores + j, weights);
      totals += weights;
    }
  }
};

template <class T, int Head, int Queries>
void attend_streamed(float* out, const float* queries, const T* keys, const T* values, int rows, int length,
                     int block) {
  const float scale = 1 / std::sqrt(float{Head});
  for (std::ptrdiff_t row = 0; row < rows; row += Queries) {
    const float* query[Queries];
    for (int r = 0; r < Queries; ++r) query[r] = queries + std::min<std::ptrdiff_t>(row + r, rows - 1) * Head;
    running_softmax<Head> running[Queries];
    for (int first = 0; first < length; first += block) {
      const int count = std::min(block, length - first);
      float scores[Queries][largest_block];
      for (std::ptrdiff_t j = 0; j < count; ++j) {
        simd::floats products[Queries] = {};
        for (int i = 0; i < Head; i += simd::width) {
          const simd::floats key = simd::load(keys + (first + j) * Head + i);
          for (int r = 0; r < Queries; ++r) products[r] += key * simd::load(query[r] + i);
        }
        for (int r = 0; r < Queries; ++r) scores[r][j] = scale * simd::sum(products[r]);
      }
      for (int r = 0; r < Queries; ++r) running[r].weigh(scores[r], count);
      for (std::ptrdiff_t j = 0; j < count; ++j) {
        for (int i = 0; i < Head; i += simd::width) {
          const simd::floats value = simd::load(values + (first + j) * Head + i);
          for (int r = 0; r < Queries; ++r) running[r].sums[i / simd::width] += scores[r][j] * value;
        }
      }
    }
    for (int r = 0; r < Queries && row + r < rows; ++r) {
      const float factor = 1 / simd::sum(running[r].totals);
      for (int i = 0; i < Head; i += simd::width) {
        simd::store(out + (row + r) * Head + i, factor * running[r].sums[i / simd::width]);
      }
    }
  }
}

/// Adds a * b to `Unroll` rows of c. Items of a lie `Down` apart from row to row, and `Along` apart within a row.
template <int Unroll, int Down, int Along, std::size_t Vectors>
void add_product(simd::floats (*c)[Vectors], const float* a, const simd::floats (*b)[Vectors], int depth) {
  simd::floats tile[Unroll][Vectors] = {};
  for (int step = 0; step < depth; ++step) {
#pragma GCC unroll 16
    for (int r = 0; r < Unroll; ++r) {
      for (std::size_t v = 0; v < Vectors; ++v) tile[r][v] += a[r * Down + step * Along] * b[step][v];
    }
  }
#pragma GCC unroll 16
  for (int r = 0; r < Unroll; ++r) {
    for (std::size_t v = 0; v < Vectors; ++v) c[r][v] += tile[r][v];
  }
}

/// The online softmax of a tile of queries, each in a lane of its own.
template <int Head, int Vectors>
struct running_tile {
  simd::floats sums[Head][Vectors] = {};
  simd::floats totals[Vectors] = {};
  simd::floats tops[Vectors];

  running_tile() { std::fill_n(tops, Vectors, simd::floats{} - 1e30F); }

  void weigh(simd::floats (*scores)[Vectors], int count) {
    for (int v = 0; v < Vectors; ++v) {
      const simd::floats before = tops[v];
      for (int j = 0; j < count; ++j) tops[v] = simd::max(tops[v], scores[j][v]);
      const simd::floats fading = simd::exp(before - tops[v]);
      for (int i = 0; i < Head; ++i) sums[i][v] *= fading;
      totals[v] *= fading;
      for (int j = 0; j < count; ++j) {
        scores[j][v] = simd::exp(scores[j][v] - tops[v]);
        totals[v] += scores[j][v];
      }
    }
  }
};

template <class T, int Head, int Vectors, int Unroll>
void attend_tiled(float* out, const float* queries, const T* keys, const T* values, int rows, int length, int block) {
  constexpr int span = Vectors * simd::width;
  const float scale = 1 / std::sqrt(float{Head});
  alignas(simd::floats) float unpacked[largest_block * Head];
  const auto unpack = [&](const T* from, int count) {
    for (int i = 0; i < count * Head; i += simd::width) simd::store(unpacked + i, simd::load(from + i));
  };
  for (int row = 0; row < rows; row += span, queries += span * Head, out += span * Head) {
    const int lanes = std::min(span, rows - row);
    simd::floats query[Head][Vectors] = {};
    for (int r = 0; r < lanes; ++r) {
      for (int i = 0; i < Head; ++i) query[i][r / simd::width][r % simd::width] = scale * queries[r * Head + i];
    }
    running_tile<Head, Vectors> running;
    for (int first = 0; first < length; first += block) {
      const int count = std::min(block, length - first);
      const int padded = (count + Unroll - 1) / Unroll * Unroll;
      simd::floats scores[largest_block][Vectors];
      for (int j = 0; j < padded; ++j) std::fill_n(scores[j], Vectors, simd::floats{});
      unpack(keys + std::ptrdiff_t{first} * Head, count);
      std::fill(unpacked + count * Head, unpacked + padded * Head, 0.0F);
      for (int j = 0; j < count; j += Unroll)
        add_product<Unroll, Head, 1>(scores + j, unpacked + j * Head, query, Head);
      running.weigh(scores, count);
      unpack(values + std::ptrdiff_t{first} * Head, count);
      for (int i = 0; i < Head; i += Unroll)
        add_product<Unroll, 1, Head>(running.sums + i, unpacked + i, scores, count);
    }
    for (int r = 0; r < lanes; ++r) {
      const float factor = 1 / running.totals[r / simd::width][r % simd::width];
      for (int i = 0; i < Head; ++i) out[r * Head + i] = factor * running.sums[i][r / simd::width][r % simd::width];
    }
  }
}
