// When a parameter takes effect, and so which configs share their code.
#pragma once

#include <cstddef>
#include <cstdint>

namespace warptune::detail {

enum class stage : std::uint8_t {
  compile_time,
  launch,  // the kernel gets it only through its shape or its arguments
};

/// The config whose code `config` runs: the same, but with the default value of each parameter of the launch. Both
/// configs have one value for each of the `parameters`, in their order.
template <class Parameters, class Config>
Config variant_of(const Parameters& parameters, Config config, const Config& default_config) {
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].when == stage::launch) config[i] = default_config[i];
  }
  return config;
}

}  // namespace warptune::detail
