#include <warptune/detail/bounds/box_search.hpp>

#include "../support/scratch.hpp"

namespace {

std::vector<size_box> boxes_of(const std::function<bool(const size_row&)>& fits, const size_row& seed) {
  const auto verdict = [&](const size_row& sizes) {
    return fits(sizes) ? launch_verdict::fits : launch_verdict::fails;
  };
  return box_search(verdict, std::vector<size_axis>(seed.size(), {INT32_MAX}), {seed}).run(HUGE_VAL);
}

}  // namespace

TEST_CASE("a need that grows with one size gets its exact bound, and leaves the other sizes open") {
  const auto boxes = boxes_of([](const size_row& at) { return 4 * at[1] <= 101'376; }, {7, 1000});
  CHECK(boxes == std::vector<size_box>{{{0, 0}, {size_box::unbounded, 25'344}}});
}

TEST_CASE("sizes at which a need has wrapped around to a small one stay outside") {
  const auto fits = [](const size_row& at) { return static_cast<std::uint32_t>(64 * at[0]) <= 50'000; };
  CHECK(boxes_of(fits, {100}) == std::vector<size_box>{{{0}, {781}}});
}

TEST_CASE("boxes hold only sizes that fit and most of those, also where a need falls with a size") {
  using need = std::int64_t (*)(const size_row&);
  const need needed = GENERATE(
      as<need>{}, [](const size_row& at) { return 30 * at[0] + 50 * at[1]; },
      [](const size_row& at) { return at[0] * at[1]; },
      [](const size_row& at) { return at[1] == 0 ? INT64_MAX : 9000 * at[0] / at[1]; });
  const auto fits = [&](const size_row& at) { return needed(at) <= 100'000; };
  const std::vector<size_box> boxes = boxes_of(fits, {200, 100});
  random_source random(7);
  int fitting = 0;
  int covered = 0;
  for (int i = 0; i < 20'000; ++i) {
    const size_row at = {std::llround(std::exp2(13 * random.unit())), std::llround(std::exp2(13 * random.unit()))};
    if (any_holds(boxes, at) && !fits(at)) FAIL(at[0] << " " << at[1]);
    fitting += fits(at) ? 1 : 0;
    covered += any_holds(boxes, at) ? 1 : 0;
  }
  CHECK(covered > 0.9 * fitting);
  CHECK(boxes.size() <= 48);
}

TEST_CASE("a config that fails at every other size keeps only single ones, and its tuned one among them") {
  const auto boxes = boxes_of([](const size_row& at) { return at[0] % 2 == 0; }, {4096});
  CHECK(any_holds(boxes, {4096}));
  for (const size_box& each : boxes) CHECK(each.least == each.most);
}

TEST_CASE("a narrow band of sizes that fail is left out, and those beyond it are kept") {
  const auto boxes =
      boxes_of([](const size_row& at) { return at[0] <= 14'000 || at[0] > 16'384; }, {GENERATE(1000, 100'000)});
  for (std::int64_t size = 14'001; size <= 16'384; ++size) {
    if (any_holds(boxes, {size})) FAIL(size);
  }
  CHECK((any_holds(boxes, {1000}) && any_holds(boxes, {100'000})));
}
