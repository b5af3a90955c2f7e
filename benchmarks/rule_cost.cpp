// Times dispatch by a learned table of three sizes, beside a std::map that holds each size's config already.
// The build gives it a table of made-up times, and tables.py one of real times. DEVICE_ROWS names its rows.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "learned.hpp"

namespace {

using row = std::array<std::int64_t, 3>;

volatile int sink = 0;

/// The time of one call, over `rows` in turn. The device and the sizes are hidden from the optimiser.
template <class Call>
double nanoseconds(const std::vector<row>& rows, Call call) {
  constexpr std::size_t calls = 1U << 20U;
  const std::string name(learned::groups[0].name);
  const auto start = std::chrono::steady_clock::now();
  for (std::size_t i = 0; i < calls; ++i) {
    learned::device on{learned::groups[0].arch, name};
    row at = rows[i & (rows.size() - 1)];
    asm volatile("" : "+m"(on), "+r"(at[0]), "+r"(at[1]), "+r"(at[2]));
    call(on, at);
  }
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / calls;
}

double median(std::vector<double> times) {
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

/// So many calls, each at a random multiple of sizes that are typical of one of the table's configs.
void report(const char* title, std::size_t count) {
  std::mt19937 random(1);
  std::vector<row> rows(count);
  std::map<row, int> known;
  for (row& each : rows) {
    each = learned::DEVICE_ROWS[random() % std::size(learned::DEVICE_ROWS)].at;
    each[0] = each[0] * static_cast<std::int64_t>(4 + random() % 13) / 8;
    known[each] =
        learned::lookup({learned::groups[0].arch, learned::groups[0].name}, {each[0], each[1], each[2]}).config.block_m;
  }
  const auto dispatch = [](const learned::device& on, const row& at) {
    learned::dispatch(on, {at[0], at[1], at[2]}, []<learned::config C>() { sink = C.block_m + C.block_n; });
  };
  // The two take turns, so that drift falls on both alike.
  std::vector<double> our_times(101);
  std::vector<double> peer_times(our_times.size());
  for (std::size_t round = 0; round < our_times.size(); ++round) {
    our_times[round] = nanoseconds(rows, dispatch);
    peer_times[round] =
        nanoseconds(rows, [&](const learned::device& /*on*/, const row& at) { sink = known.find(at)->second; });
  }
  const double ours = median(our_times);
  const double peer = median(peer_times);
  std::printf("%s: %.1f ns; std::map: %.1f ns; ratio %.2f\n", title, ours, peer, ours / peer);
}

}  // namespace

int main() {
  report("64 sizes in a cycle", 64);
  report("sizes at random", 1U << 16U);
}
