// What the engine has to know of the host backend.
#pragma once

#include <warptune/detail/backends/host/backend.hpp>
#include <warptune/detail/registration/binding.hpp>

namespace warptune::detail {

const backend_traits& host_traits() {
  static constexpr backend_traits traits{
      .open = [](int /*ordinal*/) -> std::unique_ptr<backend> { return std::make_unique<host_backend>(); },
      .plans_for = "the CPU",
      .default_cache = cache_mode::warm,
      .runs_in_worker = true};
  return traits;
}

}  // namespace warptune::detail
