#include "scripted.hpp"

namespace {

/// Eight bits after the point. No pattern is NaN.
struct fixed_point {
  std::int16_t raw;
};

struct upper_half {
  upper_half() = default;
  explicit upper_half(float value) : bits(static_cast<std::uint16_t>(bits_as<std::uint32_t>(value) >> 16U)) {}
  explicit operator float() const { return bits_as<float>(std::uint32_t{bits} << 16U); }
  std::uint16_t bits;
};

struct row_index {
  row_index() = default;
  explicit row_index(float given) : value(static_cast<int>(given)) {}
  explicit operator float() const { return static_cast<float>(value); }
  int value;
};

}  // namespace

template <>
struct warptune::number_traits<fixed_point> {
  static float to_float(fixed_point value) { return static_cast<float>(value.raw) / 256; }
  static fixed_point from_float(float value) { return {static_cast<std::int16_t>(value * 256)}; }
};

namespace {

template <class T>
description describe_numbers() {
  description described;
  size_choice choice;
  warptune::problem p(described, choice);
  p.input<T>(1000, warptune::uniform(2, 3));
  p.output<T>(1000);
  for (buffer_spec& each : described.buffers) settle_number_format(each);
  return described;
}

}  // namespace

TEST_CASE("a library's number is filled, poisoned and compared with a tolerance through its trait") {
  const description described = describe_numbers<fixed_point>();
  host_backend device;
  const checked_buffer input(device, described.buffers[0], 0, 0);
  checked_buffer output(device, described.buffers[1], 1, 0);
  const std::span in(reinterpret_cast<const fixed_point*>(input.data()), 1000);
  auto* out = reinterpret_cast<fixed_point*>(output.data());
  CHECK(std::ranges::min(in, {}, &fixed_point::raw).raw / 8 == 512 / 8);
  CHECK(std::ranges::max(in, {}, &fixed_point::raw).raw / 8 == 767 / 8);

  std::ranges::copy(in, out);
  CHECK(output.keep_as_expected(false).count == 1000);
  out[3].raw += 2;
  CHECK_FALSE(output.mismatch());
  out[7].raw = 1024;
  CHECK_THAT(output.mismatch().value().reason,
             mentions("1 of 1000 values") && mentions("value 7 is 4 and should be 2."));
  output.poison();
  CHECK_THAT(output.mismatch().value().reason, mentions("1000 of 1000") && mentions("never written"));
}

TEST_CASE("a library's number in a known format stays on the device, and a whole number is compared exactly") {
  CHECK(describe_numbers<upper_half>().buffers[1].type == element::bf16);
  const description indices = describe_numbers<row_index>();
  CHECK(default_tolerance(indices.buffers[1]).relative == 0);
  CHECK(indices.buffers[1].codec.read == nullptr);
}

namespace scripted {

inline int drawn = 0;

TEST_CASE("records are reused only for the same input data, and other data leaves a winner stale") {
  bench run;
  float value = 1;
  using giver = void (*)(warptune::problem&, float);
  const giver give = GENERATE(
      +[](warptune::problem& p, float each) { p.input(std::vector{2.0F, each}); },
      +[](warptune::problem& p, float each) { p.input<float>(9, [=](int i) { return i == 8 ? each : 0; }); },
      +[](warptune::problem& p, float each) { p.input<float>(9, warptune::uniform(0, each)); },
      +[](warptune::problem& p, float each) { p.constant<last_id>(static_cast<int>(each)); });
  current.extra = [&](warptune::problem& p, auto&, auto, int) { give(p, value); };
  CHECK(run.tune()["measured"] == 10);
  CHECK(run.tune()["reused"] == 10);
  const record_set first = run.records();
  value = 2;
  CHECK(run.tune()["measured"] == 10);
  const kernel_schema now = run.records().schemas.back();
  CHECK(build_table(first, now, resolver_of(now), {}).stale_entries == 1);
  CHECK(build_table(run.records(), now, resolver_of(now), {}).stale_entries == 0);
  value = 1;
  CHECK(run.tune()["reused"] == 10);
}

TEST_CASE("data that is drawn anew for each run of the body is tuned on, and counts as unchanged") {
  const bench run;
  int draws = 0;
  current.compute = [](int, float* y, const float*, int n) { std::fill_n(y, n, static_cast<float>(drawn)); };
  current.extra = [&](warptune::problem& p, auto& y, auto, int n) {
    p.constant<drawn>(++draws);
    p.reference([value = draws](float* out, int count) { std::fill_n(out, count, static_cast<float>(value)); }, y, n);
  };
  CHECK(run.tune()["measured"] == 10);
  CHECK(run.tune()["reused"] == 10);
}

TEST_CASE("padding is no part of the input data") {
  struct padded {
    char flag;
    int value;
  };
  const auto digest_after = [](int garbage, int value) {
    padded item{};
    std::memset(&item, garbage, sizeof item);
    item.flag = 1;
    item.value = value;
    return digest_of(&item, 1);
  };
  CHECK(digest_after(0x11, 5) == digest_after(0x22, 5));
#if __has_builtin(__builtin_clear_padding)
  CHECK(digest_after(0x11, 5) != digest_after(0x11, 6));
#endif
}

TEST_CASE("set-up sees a buffer that is updated in place as it was declared") {
  const bench run;
  current.in_place = true;
  current.compute = [](int, float* y, const float*, int n) { std::fill_n(y, n, 5); };
  current.extra = [](warptune::problem& p, auto& y, auto, int) {
    p.set_up([](const float* values) { return values[0] == 5 ? std::errc::invalid_argument : std::errc{}; }, y);
  };
  CHECK(run.tune()["measured"] == 10);
}

TEST_CASE("set-up runs once for a candidate's checks and samples, and may fail or decline") {
  const bench run;
  static int launches_since_set_up = 0;
  current.time_ms = [](int id, int) { return id == 1 ? 1.0 : 10.0 + id; };
  current.compute = [](int id, float* y, const float* x, int n) {
    std::copy_n(x, ++launches_since_set_up > 1 && id == 1 ? 0 : n, y);
  };
  current.extra = [](warptune::problem& p, auto&, auto, int) {
    const auto set_up = [](int id) {
      launches_since_set_up = 0;
      if (id == 2) throw warptune::unavailable{"two is too few"};
      return id == 3 ? std::errc::invalid_argument : std::errc{};
    };
    p.set_up(set_up, p.config(&config::id));
  };
  run.tune();
  CHECK_THAT(run.result_of(1).reason, mentions("on a later launch"));
  CHECK(run.result_of(2).state == status::pruned);
  CHECK(run.result_of(2).reason == "its set-up declined: two is too few");
  CHECK(run.result_of(3).reason == "its set-up returned the error code 22");
  CHECK(run.result_of(4).measured_ms == 14);
}

}  // namespace scripted
