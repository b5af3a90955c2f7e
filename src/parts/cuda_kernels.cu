// The CUDA backend's kernels and traits. They use neither Thrust nor CUB, which would take most of a first build.
#include <warptune/detail/backends/cuda/kernels.hpp>
#include <warptune/detail/launch/launching.cuh>

void warptune::require_real_gpu() {
  if (detail::runtime_is_simulated()) throw unavailable{"it cannot run on a simulated device"};
}

namespace warptune::detail {

__global__ void do_nothing() {}

/// One thread's chain of dependent operations, whose time follows the SM's clock.
__global__ void count_cycles(float value, float* never_written) {
#pragma unroll 64
  for (int i = 0; i < 4096; ++i) value = fmaf(value, value, value);
  if (value != 0) *never_written = value;
}

/// `words` holds only zeros, so nothing is ever written; but the compiler cannot know that.
__global__ void read_through(uint4* words, unsigned count) {
  unsigned seen = 0;
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    const uint4 each = words[i];
    seen |= each.x | each.y | each.z | each.w;
  }
  if (seen != 0) words->x = seen;
}

__device__ std::uint64_t global_ns() {
  std::uint64_t ns = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
  return ns;
}

__device__ void sleep_for([[maybe_unused]] unsigned ns) {
#if __CUDA_ARCH__ >= 700
  __nanosleep(ns);
#endif
}

/// The timer of many GPUs advances only once in a microsecond.
__device__ std::uint64_t next_tick() {
  const std::uint64_t before = global_ns();
  std::uint64_t time = before;
  while (time == before) time = global_ns();
  return time;
}

__global__ void read_clock(clock_reading* reading) {
  const std::uint64_t start = next_tick();
  const long long first_cycle = clock64();
  while (global_ns() - start < 3000) sleep_for(1000);
  const std::uint64_t end = next_tick();
  *reading = {static_cast<std::uint64_t>(clock64() - first_cycle), end - start};
}

/// A candidate that waits for the device would never let the host open the gate, hence the limit.
__device__ void wait_at_gate(volatile gate_flags* flags, std::uint64_t limit_ns, std::uint64_t linger_ns) {
  if (flags->gave_up != 0) return;
  for (const std::uint64_t start = global_ns(); flags->open == 0; sleep_for(1000)) {
    if (global_ns() - start > limit_ns) {
      flags->gave_up = 1;
      return;
    }
  }
  for (const std::uint64_t start = global_ns(); global_ns() - start < linger_ns;) sleep_for(20'000);
}

/// The other threads only take up room.
__global__ void hold_stream(volatile gate_flags* flags, std::uint64_t limit_ns, std::uint64_t linger_ns) {
  if (threadIdx.x == 0) wait_at_gate(flags, limit_ns, linger_ns);
  __syncthreads();
}

__device__ std::uint64_t first_index() { return std::uint64_t{blockIdx.x} * block_threads + threadIdx.x; }
__device__ std::uint64_t grid_threads() { return std::uint64_t{gridDim.x} * block_threads; }

__global__ void fill_numbers(filler work) {
  for (std::uint64_t i = first_index(); i < work.target.count; i += grid_threads()) work(i);
}

/// Each warp adds to `total` once. All the sums are of integers, so their order does not matter.
__global__ void inspect_numbers(inspector work, tally* total) {
  tally own;
  for (std::uint64_t i = first_index(); i < work.actual.count; i += grid_threads()) own = add_tallies{}(own, work(i));
  for (unsigned distance = 16; distance > 0; distance /= 2) {
    const auto other = [&](auto value) { return __shfl_down_sync(~0U, value, distance); };
    own = add_tallies{}(
        own, {other(own.count), other(own.first), other(own.checksum), other(own.unwritten), other(own.largest)});
  }
  if (threadIdx.x % 32 != 0) return;
  using word = unsigned long long;
  atomicAdd(reinterpret_cast<word*>(&total->count), own.count);
  atomicMin(reinterpret_cast<word*>(&total->first), own.first);
  atomicAdd(reinterpret_cast<word*>(&total->checksum), own.checksum);
  atomicAdd(reinterpret_cast<word*>(&total->unwritten), own.unwritten);
  atomicMax(reinterpret_cast<word*>(&total->largest), bits_as<word>(own.largest));  // magnitudes order as their bits
}

void enqueue_clock_reading(cudaStream_t stream, clock_reading* reading) { read_clock<<<1, 1, 0, stream>>>(reading); }

void enqueue_nothing(cudaStream_t stream) { do_nothing<<<1, 1, 0, stream>>>(); }

void enqueue_probe(cudaStream_t stream) { count_cycles<<<1, 1, 0, stream>>>(0, nullptr); }

void enqueue_read(cudaStream_t stream, unsigned blocks, void* zeros, std::size_t bytes) {
  read_through<<<blocks, block_threads, 0, stream>>>(static_cast<uint4*>(zeros),
                                                     static_cast<unsigned>(bytes / sizeof(uint4)));
}

void enqueue_gate(cudaStream_t stream, unsigned blocks, unsigned threads, gate_flags* flags, std::uint64_t limit_ns,
                  std::uint64_t linger_ns) {
  hold_stream<<<blocks, threads, 0, stream>>>(flags, limit_ns, linger_ns);
}

void enqueue_fill(cudaStream_t stream, unsigned blocks, const filler& work) {
  fill_numbers<<<blocks, block_threads, 0, stream>>>(work);
}

void enqueue_inspect(cudaStream_t stream, unsigned blocks, const inspector& work, tally* total) {
  inspect_numbers<<<blocks, block_threads, 0, stream>>>(work, total);
}

/// As `warptune::launch` does in an application.
static int launch_stub(entry_point function, shape size, void* stream, void** arguments) {
  if (size.grid.count() == 0) return cudaSuccess;
  const runtime_kernel kernel{reinterpret_cast<const void*>(function)};
  const cudaError_t status = make_ready(kernel, size);
  return status != cudaSuccess ? status : launch_erased(kernel, size, static_cast<cudaStream_t>(stream), arguments);
}

template <default_stream StreamZero>
constexpr backend_traits traits_for{.open = open_cuda_backend<StreamZero>,
                                    .count_devices = count_cuda_devices,
                                    .is_simulated = runtime_is_simulated,
                                    .launch_stub = launch_stub,
                                    .flush = "read",
                                    .has_architectures = true,
                                    .has_streams = true,
                                    .times_beside_compilers = true};

/// A tuner refers to this, and so links the kernels before the host half asks for them.
const backend_traits& cuda_traits(bool per_thread_streams) {
  return per_thread_streams ? traits_for<default_stream::per_thread> : traits_for<default_stream::legacy>;
}

}  // namespace warptune::detail
