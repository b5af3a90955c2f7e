// What every backend must do.
#pragma once

#include <warptune/detail/measure/backend.hpp>

#include "../support/catch.hpp"

namespace contract {

using namespace warptune::detail;

template <class T>
std::shared_ptr<std::byte> holding(backend& device, const std::vector<T>& values) {
  auto memory = device.allocate(sizeof(T) * values.size());
  device.upload(memory.get(), values.data(), sizeof(T) * values.size());
  return memory;
}

template <class T>
tally compared(backend& device, const std::vector<T>& actual, const std::vector<T>& expected,
               warptune::tolerance allowed) {
  return device.inspect(
      {{holding(device, actual).get(), element_of<T>(), actual.size()}, holding(device, expected).get(), allowed, 0});
}

inline void check_memory(backend& device) {
  const auto first = holding<int>(device, {1, 2, 3});
  const auto second = device.allocate(12);
  CHECK(reinterpret_cast<std::uintptr_t>(second.get()) % 256 == 0);
  device.copy(second.get(), first.get(), 12);
  device.set(second.get() + 4, 0, 4);
  std::vector<int> seen(3);
  device.download(seen.data(), second.get(), 12);
  CHECK(seen == std::vector{1, 0, 3});
  CHECK_THROWS_AS(device.allocate(std::size_t{1} << 50U), candidate_failure);
  CHECK_NOTHROW(device.finish());
}

inline void check_fills(backend& device) {
  constexpr std::uint64_t count = 5003;
  for (int kind = 1; kind <= static_cast<int>(element::f64); ++kind) {
    const auto type = static_cast<element>(kind);
    const double low = kind % 2 == 0 && !is_floating(type) ? 2 : -3;
    const auto memory = device.allocate(count * 8);
    device.fill({{memory.get(), type, count}, low, 9, 7});
    std::vector<std::uint64_t> storage(count);
    device.download(storage.data(), memory.get(), count * bytes_of(type));
    std::vector<double> values(count);
    for (std::uint64_t i = 0; i < count; ++i) values[i] = value_of(type, numbers{storage.data(), type, count}.bits(i));
    const auto [least, most] = std::minmax_element(values.begin(), values.end());
    INFO("element kind " << kind);
    CHECK((*least >= low && *least < low + 0.1));
    CHECK((*most <= 9 && *most > 8.9));
    const tally before = device.inspect({{memory.get(), type, count}, nullptr, {}, 0});
    CHECK(before.largest == *most);
    device.fill({{memory.get(), type, count}, low, 9, 8});
    CHECK(device.inspect({{memory.get(), type, count}, nullptr, {}, 0}).checksum != before.checksum);
  }
}

inline void check_comparisons(backend& device) {
  const float nan = std::numeric_limits<float>::quiet_NaN();
  const float inf = std::numeric_limits<float>::infinity();
  const warptune::tolerance both{1e-4, 1e-4};
  CHECK(compared<float>(device, {1e-6F, 1e9F + 64, nan, inf}, {-1e-6F, 1e9F, -nan, inf}, both).count == 0);
  CHECK(compared<float>(device, {0.01F, 1e9F}, {0, 1e9F}, both).count == 1);
  CHECK(compared<float>(device, {nan, 1, inf, -inf, 1}, {1, nan, 1, inf, inf}, both).count == 5);
  CHECK(compared<std::int64_t>(device, {INT64_MAX}, {INT64_MAX - 1}, {}).count == 1);
  CHECK(compared<std::uint8_t>(device, {4, 9}, {5, 7}, {1, 0}).first == 1);
  std::vector<int> many(20'000, 1);
  many[12'345] = many[19'999] = 2;
  const tally found = compared(device, many, std::vector<int>(20'000, 1), {});
  CHECK(found.count == 2);
  CHECK(found.first == 12'345);
}

inline void check_margins(backend& device) {
  const auto actual = holding<float>(device, {1.5F, 1.5F, 1.5F, 1.5F, 1.5F});
  const auto expected = holding<float>(device, {1, 1, 1, 1, 1});
  const auto margins = holding<double>(device, {0.6, 0.4, 0.6});
  const tally found = device.inspect(
      {{actual.get(), element::f32, 5}, expected.get(), {}, 0, reinterpret_cast<const double*>(margins.get()), 1});
  CHECK(found.count == 2);
  CHECK(found.first == 2);
}

inline void check_timing(backend& device) {
  const auto memory = device.allocate(1 << 20);
  for (const cache_mode cache : {cache_mode::warm, cache_mode::cold}) {
    std::string calls;
    timed_work work;
    work.cache = cache;
    work.launches = 3;
    work.memory = {{memory.get(), 1 << 20}};
    work.restore = [&] { calls += 'r'; };
    work.run = [&] {
      calls += 'L';
      device.set(memory.get(), 1, 1 << 20);
    };
    CHECK(device.time_ms(work) > 0);
    CHECK(calls.ends_with("rLrLrL"));
    CHECK(device.launches_per_sample(0, cache) > 1);
    CHECK(device.launches_per_sample(50, cache) == 1);
  }
}

inline void check(backend& device) {
  CHECK_FALSE(device.device().name.empty());
  check_memory(device);
  check_fills(device);
  check_comparisons(device);
  check_margins(device);
  check_timing(device);
}

}  // namespace contract
