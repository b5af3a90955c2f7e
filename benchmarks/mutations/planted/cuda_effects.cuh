// What the CUDA cases imitate: a slow default config, a lost race, and a load whose value is dropped.
#pragma once

__device__ __forceinline__ bool is_first_thread() {
  return blockIdx.x == 0 && blockIdx.y == 0 && threadIdx.x == 0 && threadIdx.y == 0;
}

/// A pause makes a config slow, and costs the stand-in no time, as repeated work would.
template <class C>
__device__ __forceinline__ void pause_if_default() {
  constexpr bool pauses = C::value.pauses;
  if (pauses && is_first_thread()) __nanosleep(100'000);
}

static __device__ unsigned launches_so_far;

/// True for the grid's first thread in every `period`th launch.
__device__ __forceinline__ bool loses_race_in_turn(unsigned period) {
  return is_first_thread() && ++launches_so_far % period == 0;
}

/// True for the grid's first thread at random, in one launch of `period`.
__device__ __forceinline__ bool loses_race_by_chance(unsigned period) {
  if (!is_first_thread()) return false;
  unsigned mixed = (++launches_so_far + period) * 0x9e3779b9U;
  mixed = (mixed ^ (mixed >> 16U)) * 0x85ebca6bU;
  return (mixed ^ (mixed >> 13U)) % period == 0;
}

/// Loads an item as a staging copy would, although nothing uses it.
__device__ __forceinline__ void load_and_drop(const float* item) {
  [[maybe_unused]] float dropped = 0;
  asm volatile("ld.volatile.f32 %0, [%1];" : "=f"(dropped) : "l"(item));
}
