// Times a generated header's dispatch beside the usual hand-made table: maps from name and size to a std::function.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <map>
#include <string>

#include "table.hpp"

namespace {

volatile int sink = 0;

/// The median time of one call. The device and the size are hidden from the optimiser, so nothing is hoisted.
template <class Call>
double nanoseconds(const std::string& name, Call call) {
  constexpr int calls = 1'000'000;
  std::array<double, 21> times{};
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) {
      table::device on{90, name};
      std::int64_t n = std::int64_t{1000} << (i % 16);
      asm volatile("" : "+m"(on), "+r"(n));
      call(on, n);
    }
    time = std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / calls;
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

}  // namespace

int main() {
  std::map<std::string, std::map<std::int64_t, std::function<void()>>, std::less<>> maps;
  for (const auto& group : table::groups) {
    for (const auto& row : table::on_nvidia_l40s_sm_89) {  // all devices have the same sizes
      const int id = table::lookup({group.arch, group.name}, {row.at[0]}).config.id;
      maps[std::string(group.name)][row.at[0]] = [id] { sink = id; };
    }
  }
  const auto dispatch = [](const table::device& on, std::int64_t n) {
    table::dispatch(on, {.n = n}, []<table::config C>() { sink = C.id; });
  };
  const std::string tuned = "NVIDIA H100 80GB HBM3";  // the table's last device, so the slowest to find
  const double ours = nanoseconds(tuned, dispatch);
  const double related = nanoseconds("NVIDIA H200", dispatch);
  const double peer = nanoseconds(tuned, [&](const table::device& on, std::int64_t n) {
    std::prev(maps.find(on.name)->second.upper_bound(n))->second();
  });
  std::printf("{\"dispatch_ns\": %.2f, \"related_ns\": %.2f, \"maps_ns\": %.2f}\n", ours, related, peer);
}
