// Hands tuned configs to CUB's algorithms, through `cuda::execution::tune` of CCCL 3.5. It is C++17.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <iterator>
#include <type_traits>

#include <warptune/occupancy/architecture.hpp>

namespace warptune {
namespace detail {

/// A tuner's or `dispatch`'s carrier has one config for all targets.
template <class Carrier, int Arch, class = void>
struct config_on {
  static constexpr auto value = Carrier::value;
};

template <class Carrier, int Arch>
struct config_on<Carrier, Arch, std::void_t<decltype(Carrier::for_target(Arch))>> {
  static constexpr auto value = Carrier::for_target(Arch);
};

/// Device code may read such constants, though it may not call the host functions that made them.
template <class Carrier, class MakePolicy, std::size_t Place>
struct target_policy {
  static constexpr bool is_known = Place < std::size(architectures);
  static constexpr int arch = is_known ? architectures[is_known ? Place : 0].number : 0;
  static constexpr auto value = MakePolicy{}(config_on<Carrier, arch>::value);
};

}  // namespace detail

/// A policy selector for `cuda::execution::tune`. `Carrier` is a generated header's `this_target`, or a type whose
/// `value` is one config. `MakePolicy` is an empty struct whose constexpr call operator turns a config into a policy,
/// such as a `cub::ScanPolicy`.
template <class Carrier, class MakePolicy>
struct policy_selector {
  template <class ComputeCapability>
  __host__ __device__ constexpr auto operator()(ComputeCapability target) const {
    return policy_from<0>(target.get());
  }

 private:
  template <std::size_t Place>
  __host__ __device__ static constexpr auto policy_from([[maybe_unused]] int arch) {
    using here = detail::target_policy<Carrier, MakePolicy, Place>;
    constexpr auto policy = here::value;
    if constexpr (here::is_known) {
      if (arch != here::arch) return policy_from<Place + 1>(arch);
    }
    return policy;
  }
};

}  // namespace warptune
