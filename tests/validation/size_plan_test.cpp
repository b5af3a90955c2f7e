#include <warptune/detail/validation/size_plan.hpp>

#include "../support/scratch.hpp"

namespace {

using size_filter = std::function<bool(const size_row&)>;

bool any_sizes(const size_row& /*sizes*/) { return true; }

std::map<size_row, size_kind> plan_for(const std::set<size_row>& declared, std::vector<std::int64_t> values,
                                       const size_filter& valid = any_sizes, const size_filter& serves = any_sizes,
                                       bool last_is_exact = false) {
  size_domain domain{std::vector<size_spec>(declared.begin()->size(), {"size", 0, INT32_MAX}), declared,
                     volume_of(std::ranges::max(declared, {}, volume_of))};
  domain.specs.back().exact = last_is_exact;
  std::map<size_row, size_kind> kinds;
  for (const planned_size& each : size_planner(domain, {std::move(values), valid, serves}).run())
    kinds[each.sizes] = each.kind;
  return kinds;
}

}  // namespace

TEST_CASE("a plan has small sizes, powers of two and multiples of the tiles, with their neighbours") {
  const auto plan = plan_for({{20'000}}, {96, 5});
  for (const std::int64_t each : {1, 2, 3, 4095, 4096, 4097, 95, 96, 97, 479, 480, 481, 961, 40'001, 65'537})
    CHECK(plan.contains({each}));
  CHECK(plan.at({20'000}) == size_kind::declared);
  CHECK(plan.at({19'997}) == size_kind::ragged);
}

TEST_CASE("a plan varies each size while the others stay, and leaves an exact one alone") {
  const auto plan = plan_for({{512, 64, 3}}, {}, any_sizes, any_sizes, true);
  for (const size_row& each : {size_row{1, 64, 3}, {512, 1, 3}, {509, 64, 3}, {512, 61, 3}, {509, 61, 3}, {1, 1, 3}})
    CHECK(plan.contains(each));
  CHECK(std::ranges::all_of(plan, [](const auto& each) { return each.first[2] == 3; }));
}

TEST_CASE("a plan has the ends of a range, and stays within its limit however many sizes there are") {
  std::set<size_row> declared;
  for (std::int64_t i = 1; i <= 300; ++i) declared.insert({7 * i, 3000 - 5 * i, 100, 100});
  const auto plan = plan_for(declared, {16, 24, 3});
  CHECK(plan.at({7, 2995, 100, 100}) == size_kind::declared);
  CHECK(plan.at({2100, 1500, 100, 100}) == size_kind::declared);
  CHECK(plan.size() == size_planner::most_sizes);
}

TEST_CASE("a declared size far above the tuned ones is planned, within the time") {
  const size_domain domain{{{"n", 0, INT32_MAX}}, {{4096}, {50'000'000}}, 4096};
  const std::vector<planned_size> plan = size_planner(domain, {{}, any_sizes, any_sizes}).run();
  const auto large = std::ranges::find(plan, size_row{50'000'000}, &planned_size::sizes);
  REQUIRE(large != plan.end());
  CHECK((large->kind == size_kind::near && large->is_declared));
}

TEST_CASE("a plan keeps to the sizes that a config serves, and finds ragged ones that its valid() allows") {
  random_source random(5);
  for (int trial = 0; trial < 20; ++trial) {
    const auto step = static_cast<std::int64_t>(2 + random.below(23));
    const auto least = static_cast<std::int64_t>(random.below(500));
    const size_filter valid = [=](const size_row& sizes) { return sizes[0] % step == 0; };
    const size_filter serves = [=](const size_row& sizes) { return valid(sizes) && sizes[0] >= least; };
    const auto plan = plan_for({{step * 1024}}, {256}, valid, serves);
    REQUIRE(std::ranges::all_of(plan, [&](const auto& each) { return serves(each.first); }));
    REQUIRE(std::ranges::any_of(plan, [&](const auto& each) {
      return each.second == size_kind::ragged && each.first[0] > step * 1000 && each.first[0] % 256 != 0;
    }));
  }
}
