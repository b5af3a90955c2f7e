// A tuner whose candidates do no work, and advance a virtual clock by launch times that were recorded on a GPU.
//
// It reads launches.txt from the working folder, with a line of ten times in milliseconds for each config. For every
// launch it appends a line to launched.txt: the process, the real date in seconds, the config and the milliseconds.
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <iomanip>
#include <new>

#include <warptune/tune.hpp>

struct recorded_config {
  int id = 0;
};

namespace {

constexpr int config_count = 150;
constexpr int recorded_size = 1 << 28;
constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;

/// One config's launches in their recorded order. After the last, the last five repeat.
class recorded_launches {
 public:
  void read(std::istream& file) {
    for (double& each : times_ms_) file >> each;
  }

  double next_ms() {
    constexpr std::size_t repeated = 5;
    if (next_ == times_ms_.size()) next_ -= repeated;
    return times_ms_[next_++];
  }

 private:
  std::array<double, 10> times_ms_{};
  std::size_t next_ = 0;
};

// Only workers launch, so each new worker starts at every config's first launch.
std::array<recorded_launches, config_count> launches;
std::ofstream launch_log;

std::atomic<std::int64_t>* make_shared_clock() {
  using counter = std::atomic<std::int64_t>;
  void* shared = ::mmap(nullptr, sizeof(counter), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) std::abort();
  return new (shared) counter(0);
}

/// The tuner shares it with the workers that it forks after the first call.
std::atomic<std::int64_t>& virtual_nanoseconds() {
  static std::atomic<std::int64_t>* const clock = make_shared_clock();
  return *clock;
}

}  // namespace

/// Replaces the C library's function. The processor's clocks stay real, so a launch looks like a wait for a device.
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  if (clock != CLOCK_MONOTONIC) return static_cast<int>(::syscall(SYS_clock_gettime, clock, time));
  const std::int64_t now = virtual_nanoseconds();
  time->tv_sec = now / nanoseconds_per_second;
  time->tv_nsec = now % nanoseconds_per_second;
  return 0;
}

void replay_launch(float* result, int id, int size) {
  *result = 1;
  if (size != recorded_size) return;  // the ragged size, whose launch is over ten thousand times shorter
  const double time_ms = launches.at(static_cast<std::size_t>(id)).next_ms();
  const std::chrono::duration<double> date = std::chrono::system_clock::now().time_since_epoch();
  // The line is flushed before the clock advances, so a launch counts even if the tuner kills its worker for it.
  launch_log << ::getpid() << ' ' << date.count() << ' ' << id << ' ' << time_ms << '\n' << std::flush;
  virtual_nanoseconds() += std::llround(1e6 * time_ms);
}

constexpr auto space =
    warptune::space(warptune::param("id", &recorded_config::id, warptune::range(0, config_count - 1)));

WARPTUNE_PLAIN_KERNEL(replay_launch, space)(warptune::problem& p) {
  return p.call(p.output<float>(1), p.config(&recorded_config::id), p.size("n", {recorded_size}));
}

int main(int argc, char** argv) {
  std::ifstream file("launches.txt");
  for (recorded_launches& each : launches) each.read(file);
  if (!file) {
    std::fprintf(stderr, "launches.txt needs ten times for each of %d configs\n", config_count);
    return EXIT_FAILURE;
  }
  launch_log.open("launched.txt", std::ios::app);
  launch_log << std::fixed << std::setprecision(6);
  virtual_nanoseconds() = nanoseconds_per_second;  // before any fork, and not 0, which may stand for no time at all
  return warptune::run(argc, argv);
}
