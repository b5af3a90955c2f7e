#include <warptune/detail/backends/host/backend.hpp>

#include "contract.hpp"

TEST_CASE("the host backend meets the backend contract") {
  warptune::detail::host_backend device;
  contract::check(device);
}

TEST_CASE("every finite half-precision value survives a round trip") {
  using namespace warptune::detail;
  for (std::uint32_t bits = 0; bits < 0x10000; ++bits) {
    if ((bits & 0x7c00U) != 0x7c00U && to_half(from_half(bits)) != bits) FAIL(bits);
  }
  CHECK(from_half(0x3c00) == 1);
  CHECK(from_half(0xc500) == -5);
  CHECK(from_half(0x0001) == 0x1p-24F);
  CHECK(std::isinf(from_half(0x7c00)));
  CHECK(std::isnan(from_half(0xffff)));
}
