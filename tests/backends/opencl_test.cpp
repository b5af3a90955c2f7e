#include <warptune/detail/registration/opencl_binding.hpp>

#include "contract.hpp"

TEST_CASE("the OpenCL backend meets the backend contract") {
  contract::check(*warptune::detail::opencl_traits().open(0));
  CHECK_THROWS_WITH(warptune::detail::opencl_traits().open(1000), mentions("no OpenCL device 1000"));
}
