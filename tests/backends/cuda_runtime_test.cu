// What the CUDA runtime and a GPU do. On a GPU these check that the stand-in's idea of them is right.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <numeric>

#include "../support/catch.hpp"

namespace {

/// Launches one block over a copy of `values`, and gives them back.
template <class T>
std::vector<T> after(void (*kernel)(T*), unsigned threads, std::vector<T> values) {
  T* data = nullptr;
  REQUIRE(cudaMalloc(&data, values.size() * sizeof(T)) == cudaSuccess);
  REQUIRE(cudaMemcpy(data, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice) == cudaSuccess);
  kernel<<<1, threads>>>(data);
  REQUIRE(cudaMemcpy(values.data(), data, values.size() * sizeof(T), cudaMemcpyDeviceToHost) == cudaSuccess);
  REQUIRE(cudaFree(data) == cudaSuccess);
  return values;
}

__host__ __device__ unsigned mixed(unsigned a) {
  const int s = static_cast<int>(a);
  const auto wide = static_cast<unsigned long long>(a) * 0x9e3779b97f4a7c15ULL;
  unsigned local[5] = {};
  for (unsigned i = 0; i < a % 7; ++i) local[(a >> i) % 5] += i;
  return (s / 7) ^ (a % 13) ^ (s >> 3) ^ (a << 9 | a >> 23) ^ static_cast<unsigned>(wide / (a | 1U)) ^
         static_cast<signed char>(a) ^ ((a >> 5) & 0x3f) ^ (s < -5 ? 3 : a > 77) ^
         static_cast<int>(static_cast<float>(s) / 1024) ^ local[a % 5] ^ (s % (s / 999 | 1));
}

__global__ void integers(unsigned* data) { data[threadIdx.x] = mixed(data[threadIdx.x]); }

__global__ void reals(float* data) {
  const float x = data[threadIdx.x];
  data[threadIdx.x] = expf(x) + sqrtf(fabsf(x)) / 3 + fmaxf(x, 0) + floorf(x) + logf(x * x + 1);
}

__global__ void narrow(float* data) {
  const __half h = __float2half(data[0]);
  data[0] = __half2float(h);
  data[1] = __half2float(h * h + __float2half(data[1]));
  data[2] = __bfloat162float(__float2bfloat16(data[2]));
  data[3] = __half2float(__float2half(data[3]));
  data[4] = __high2float(__hadd2(__floats2half2_rn(1, data[4]), __floats2half2_rn(2, 3)));
}

__global__ void together(int* data) {
  __shared__ int turned[64];
  const unsigned i = threadIdx.x;
  int value = data[i];
  if (i % 3 == 0) value += data[63 - i] * 0;  // lanes part here, and must meet again
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(~0U, value, step);
  turned[63 - i] = value + __shfl_up_sync(~0U, data[i], 1, 8) + __popc(__ballot_sync(~0U, i % 4 == 0));
  __syncthreads();
  data[i] = turned[i];
  atomicAdd(&data[64], 1);
  atomicMax(&data[65], static_cast<int>(i));
}

__global__ void __launch_bounds__(64) write_at(int* data, long offset) {
  *reinterpret_cast<int*>(reinterpret_cast<char*>(data) + offset) = 1;
}
__global__ void unknown(unsigned* data) {
  asm volatile("pmevent 1;");
  *data = 1;
}

}  // namespace

TEST_CASE("integer code gives what the CPU gives") {
  std::vector<unsigned> values(250);
  for (unsigned i = 0; i < values.size(); ++i) values[i] = i * i * 2654435761U;
  const std::vector<unsigned> got = after(integers, 250, values);
  std::transform(values.begin(), values.end(), values.begin(), mixed);
  CHECK(got == values);
}

TEST_CASE("floating-point code gives what the CPU gives") {
  const std::vector<float> values = {-7.5F, -0.3F, 0, 0.8F, 3.25F, 20};
  const std::vector<float> got = after(reals, 6, values);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double x = values[i];
    CHECK(got[i] ==
          Approx(std::exp(x) + std::sqrt(std::abs(x)) / 3 + std::max(x, 0.0) + std::floor(x) + std::log(x * x + 1))
              .epsilon(1e-5));
  }
}

TEST_CASE("half and bfloat16 round to the nearest even value") {
  CHECK(after<float>(narrow, 1, {1.50048828125F, 0.25F, 1.01171875F, 70000, 4}) ==
        std::vector<float>{1.5F, 2.5F, 1.015625F, std::numeric_limits<float>::infinity(), 7});
}

TEST_CASE("shuffles, votes, barriers and atomics join the threads of a block") {
  std::vector<int> values(66);
  std::iota(values.begin(), values.begin() + 64, 0);
  const std::vector<int> got = after(together, 64, values);
  for (int i = 0; i < 64; ++i) CHECK(got[63 - i] == (i < 32 ? 496 : 1520) + (i % 8 == 0 ? i : i - 1) + 8);
  CHECK(got[64] == 64);
  CHECK(got[65] == 63);
}

TEST_CASE("a launch past a limit fails at once, and that error does not stay") {
  int* data = nullptr;
  REQUIRE(cudaMalloc(&data, 4) == cudaSuccess);
  write_at<<<1, 128>>>(data, 0);
  CHECK(cudaPeekAtLastError() != cudaSuccess);
  CHECK(cudaGetLastError() != cudaSuccess);
  write_at<<<dim3(1, 70'000), 1>>>(data, 0);
  CHECK(cudaGetLastError() != cudaSuccess);
  write_at<<<1, 1, 60'000>>>(data, 0);
  CHECK(cudaGetLastError() == cudaErrorInvalidValue);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
}

TEST_CASE("an illegal address shows at the next wait, and then stays") {
  int* data = nullptr;
  REQUIRE(cudaMalloc(&data, 4) == cudaSuccess);
  write_at<<<1, 1>>>(data, 1L << 40);
  CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
  CHECK(cudaGetLastError() == cudaErrorIllegalAddress);
  CHECK(cudaMalloc(&data, 4) == cudaErrorIllegalAddress);
}

TEST_CASE("a misaligned address is a fault") {
  int* data = nullptr;
  REQUIRE(cudaMalloc(&data, 16) == cudaSuccess);
  write_at<<<1, 1>>>(data, 2);
  CHECK(cudaDeviceSynchronize() == cudaErrorMisalignedAddress);
}

TEST_CASE("the stand-in catches an access one item past an allocation", "[model]") {
  int* data = nullptr;
  REQUIRE(cudaMalloc(&data, 16) == cudaSuccess);
  write_at<<<1, 1>>>(data, 16);
  CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
}

TEST_CASE("the stand-in stops the program at an instruction that it does not know", "[model]") {
  const pid_t child = ::fork();
  if (child == 0) {
    std::signal(SIGABRT, SIG_DFL);
    unknown<<<1, 1>>>(nullptr);
    ::_exit(0);
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  CHECK((WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT));
}
