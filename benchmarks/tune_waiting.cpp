// Candidates that only wait, so that a run on few cores shows the cost of sharing out the work and nothing else.
#include <unistd.h>

#include <warptune/warptune.hpp>

struct waiting_config {
  int id = 0;
};

void wait_for(float* y, int microseconds) {
  if (microseconds >= 1000) ::usleep(static_cast<useconds_t>(microseconds));
  *y = 1;
}

constexpr auto space = warptune::space(warptune::param("id", &waiting_config::id, warptune::range(0, 511)));

WARPTUNE_KERNEL_AS(waiting, space, wait_for)(warptune::problem& p) {
  return p.call(p.output<float>(1), p.exact_size("microseconds", {20'000}));
}
