// Attention while decoding: `rows` queries share one cache of `length` keys and values, which are stored as T.
// There are two kernels, and a hand-written choice between them. It is C++17.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <cstddef>
#include <variant>

#include <warptune/shape.hpp>

/// One block takes a query through the whole cache.
struct whole_config {
  int lanes = 16;  // threads for a key
  int unroll = 2;  // keys that those threads take in one step
  int block = 128;
};

/// Several blocks share a query's keys, and a second kernel combines their results.
struct split_config {
  int lanes = 16;
  int block = 128;
  int parts = 8;  // the most blocks for a query
};

/// The choice that a project makes without a tuner: load 16 bytes at once, and split until every SM has two blocks.
template <class T, int Head>
constexpr std::variant<whole_config, split_config> choose_attention(int arch, int rows, int length) {
  const int lanes = std::clamp(Head * static_cast<int>(sizeof(T)) / 16, 8, 32);
  const int sms = arch >= 90 ? 132 : 108;
  int parts = 1;
  while (parts < 64 && rows < 2 * sms / parts && length / parts >= 256) parts *= 2;
  if (parts > 1) return split_config{lanes, 128, parts};
  return whole_config{lanes, 2, length >= 1024 ? 256 : 128};
}

/// The items of a key or value that one thread loads.
template <class T, int Items>
struct alignas(sizeof(T) * Items < 16 ? sizeof(T) * Items : 16) slice {
  T items[Items];
};

/// Each group of lanes leaves its sums, its largest score and its total weight in shared memory.
constexpr int attention_shared_bytes(int head, int lanes, int block) { return block / lanes * (head + 2) * 4; }

/// Merges `count` results over different keys. Each is `Head` weighted sums, their largest score and their total
/// weight. It writes either the attention's output, or one more such result.
template <int Head, bool IsOutput>
__device__ void merge(float* to, const float* results, int count) {
  float top = -1e30F;
  for (int j = 0; j < count; ++j) top = fmaxf(top, results[j * (Head + 2) + Head]);
  for (int i = static_cast<int>(threadIdx.x); i < Head; i += static_cast<int>(blockDim.x)) {
    float sum = 0;
    float total = 0;
    for (int j = 0; j < count; ++j) {
      const float* result = results + j * (Head + 2);
      const float factor = __expf(result[Head] - top);
      sum += factor * result[i];
      total += factor * result[Head + 1];
    }
    to[i] = IsOutput ? sum / total : sum;
    if (!IsOutput && i == 0) {
      to[Head] = top;
      to[Head + 1] = total;
    }
  }
}

/// The block's groups of lanes take turns at the keys, each with an online softmax of its own, and then merge.
template <class T, int Head, int Lanes, int Unroll, bool IsOutput>
__device__ void attend(float* to, const float* query, const T* keys, const T* values, int length) {
  constexpr int items = Head / Lanes;
  const int lane = static_cast<int>(threadIdx.x % Lanes);
  const int group = static_cast<int>(threadIdx.x / Lanes);
  const int groups = static_cast<int>(blockDim.x / Lanes);
  const auto load = [=](const T* cache, int position) {
    const T* row = cache + std::ptrdiff_t{min(position, length - 1)} * Head;
    return reinterpret_cast<const slice<T, items>*>(row)[lane];
  };
  float scaled[items];
#pragma unroll
  for (int i = 0; i < items; ++i) scaled[i] = query[lane * items + i] * rsqrtf(Head);

  float sums[items] = {};
  float top = -1e30F;
  float total = 0;
  for (int first = 0; first < length; first += groups * Unroll) {
#pragma unroll
    for (int step = 0; step < Unroll; ++step) {
      const int position = first + step * groups + group;
      const auto key = load(keys, position);
      const auto value = load(values, position);
      float score = 0;
#pragma unroll
      for (int i = 0; i < items; ++i) score += scaled[i] * static_cast<float>(key.items[i]);
#pragma unroll
      for (int apart = Lanes / 2; apart > 0; apart /= 2) score += __shfl_xor_sync(~0U, score, apart);
      if (position >= length) continue;  // only now, because the whole warp has to shuffle
      const float fading = __expf(fminf(top - score, 0));
      top = fmaxf(top, score);
      const float weight = __expf(score - top);
      total = total * fading + weight;
#pragma unroll
      for (int i = 0; i < items; ++i) sums[i] = sums[i] * fading + weight * static_cast<float>(value.items[i]);
    }
  }

  extern __shared__ float results[];
  float* own = results + group * (Head + 2);
#pragma unroll
  for (int i = 0; i < items; ++i) own[lane * items + i] = sums[i];
  if (lane == 0) {
    own[Head] = top;
    own[Head + 1] = total;
  }
  __syncthreads();
  merge<Head, IsOutput>(to, results, groups);
}

template <class T, int Head, int Lanes, int Unroll>
__global__ void attend_whole(float* out, const float* queries, const T* keys, const T* values, int length) {
  const std::size_t row = std::size_t{blockIdx.x} * Head;
  attend<T, Head, Lanes, Unroll, true>(out + row, queries + row, keys, values, length);
}

template <int Head>
constexpr warptune::shape whole_shape(whole_config c, int rows, int /*length*/) {
  return {rows, c.block, attention_shared_bytes(Head, c.lanes, c.block)};
}

template <class T, int Head, int Lanes>
__global__ void attend_part(float* results, const float* queries, const T* keys, const T* values, int length,
                            int chunk) {
  const int first = static_cast<int>(blockIdx.y) * chunk;
  const std::ptrdiff_t skipped = std::ptrdiff_t{first} * Head;
  float* own = results + (std::size_t{blockIdx.x} * gridDim.y + blockIdx.y) * (Head + 2);
  attend<T, Head, Lanes, 2, false>(own, queries + std::size_t{blockIdx.x} * Head, keys + skipped, values + skipped,
                                   min(chunk, length - first));
}

template <int Head>
__global__ void combine_parts(float* out, const float* results, int parts) {
  const std::ptrdiff_t row = blockIdx.x;
  merge<Head, true>(out + row * Head, results + row * parts * (Head + 2), parts);
}

/// How many floats of scratch memory `attend_split` needs.
constexpr std::ptrdiff_t split_scratch(split_config c, int head, int rows) {
  return std::ptrdiff_t{rows} * c.parts * (head + 2);
}

template <class T, int Head, int Lanes>
cudaError_t attend_split(float* out, const float* queries, const T* keys, const T* values, int rows, int length,
                         float* scratch, split_config c, cudaStream_t stream) {
  const int chunk = warptune::tiles(length, c.parts);
  const int parts = warptune::tiles(length, chunk);
  const int shared_bytes = attention_shared_bytes(Head, Lanes, c.block);
  attend_part<T, Head, Lanes>
      <<<dim3(rows, parts), c.block, shared_bytes, stream>>>(scratch, queries, keys, values, length, chunk);
  combine_parts<Head><<<rows, Head, 0, stream>>>(out, scratch, parts);
  return cudaGetLastError();
}
