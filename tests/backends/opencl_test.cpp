#include <warptune/detail/backends/opencl/backend.hpp>

#include "contract.hpp"

TEST_CASE("the OpenCL backend meets the backend contract") {
  warptune::detail::opencl_backend device(0);
  contract::check(device);
  CHECK_THROWS_WITH(warptune::detail::opencl_backend(1000), mentions("no OpenCL device 1000"));
}
