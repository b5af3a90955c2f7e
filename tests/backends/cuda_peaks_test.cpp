#include <warptune/detail/backends/cuda/backend.hpp>

#include "../support/catch.hpp"

using namespace warptune::detail;

TEST_CASE("the launch floor is probed in the mode of the times beside it", "[model]") {
  struct watching : cuda_backend {
    using cuda_backend::cuda_backend;
    double time_ms(timed_work& work) override {
      last = work.cache;
      return cuda_backend::time_ms(work);
    }
    cache_mode last = cache_mode::warm;
  } device(0, default_stream::legacy);
  CHECK(device.peaks(cache_mode::cold).launch_ms > 0);
  CHECK(device.last == cache_mode::cold);
}
