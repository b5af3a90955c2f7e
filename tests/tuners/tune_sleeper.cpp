// Many slow candidates, each of which notes in $SLEEPER_LOG that it ran, and in which process.
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include <warptune/warptune.hpp>

struct sleeper_config {
  int id = 0;
};

void sleep_once(float* y, int id) {
  static const char* path = std::getenv("SLEEPER_LOG");
  static const int log = path != nullptr ? ::open(path, O_WRONLY | O_CREAT | O_APPEND, 0600) : -1;
  if (log >= 0) ::dprintf(log, "%d %d\n", id, ::getppid());
  ::usleep(id == 0 ? 3200 : 4000);
  *y = 1;
}

template <sleeper_config C>
void sleeper(float* y) {
  sleep_once(y, C.id);
}

constexpr auto space = warptune::space(warptune::param("id", &sleeper_config::id, warptune::range(0, 299)));

WARPTUNE_KERNEL(sleeper, space)(warptune::problem& p) { return p.call(p.output<float>(1)); }
