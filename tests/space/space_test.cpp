#include <warptune/detail/kernels/problem_changes.hpp>
#include <warptune/detail/kernels/ragged.hpp>
#include <warptune/warptune.hpp>

#include "../support/scratch.hpp"

namespace shapes {

enum class order : std::uint8_t { rows, columns };

struct config {
  int tile = 8;
  order layout = order::rows;
  bool padded = false;
  short depth = 1;
  int untuned[2] = {3, 4};
};

constexpr bool valid(config c, int m, int n) { return m % 4 == 0 && n % c.depth == 0; }

constexpr auto space = warptune::space(warptune::param("padded", &config::padded),
                                       warptune::param("TILE", &config::tile, warptune::powers_of_two(3, 16)),
                                       warptune::param("layout", &config::layout, {order::rows, order::columns}),
                                       warptune::param("depth", &config::depth, warptune::range(1, 6, 2)))
                           .where([](config c) { return c.tile != 16 || c.padded; })
                           .where(&config::tile, &config::depth, [](int tile, int depth) { return tile > depth; });

static_assert(space.raw_size() == 36);
static_assert(!space.allows({.tile = 4, .depth = 5}));
static_assert(space.default_config({.tile = 4}).defaults.tile == 4);

template <class C>
void report(int* out) {
  static_assert(space.allows(C::value), "a config that breaks a constraint is never instantiated");
  *out = C::value.tile + C::value.untuned[1];
}

WARPTUNE_KERNEL(report, space)(warptune::problem& p) {
  const int m = p.size("m", {1024, 64});
  p.size("n", {m, 7});
  return p.call(p.output<int>(1));
}

template <class T, int Tile>
void existing(T* out) {
  *out = Tile;
}

WARPTUNE_KERNEL_AS(existing_double, space, existing<double, config.tile>)(warptune::problem& p) {
  p.sizes({"m", "n"}, {{8, 9}, {12, 3}});
  return p.call(p.output<double>(1));
}

kernel_view named(std::string_view name) {
  return kernel_view(*std::find_if(registered_kernels().begin(), registered_kernels().end(),
                                   [&](const auto& each) { return each.name == name; }));
}

}  // namespace shapes

TEST_CASE("a space instantiates exactly the configs that meet its constraints") {
  const kernel_view kernel = shapes::named("report");
  CHECK(kernel.source().variants().size() == 1 + 26);
  CHECK(kernel.space().parameters[1].values == row{4, 8, 16});
  CHECK(kernel.space().parameters[3].values == row{1, 3, 5});
  CHECK(kernel.space().constraints[1].reads == 0b1010);
  CHECK(kernel.built_in({0, 16, 0, 1}).code.function == nullptr);
  int out = 0;
  reinterpret_cast<void (*)(int*)>(kernel.built_in({1, 16, 0, 1}).code.function)(&out);
  CHECK(out == 20);
}

TEST_CASE("a config maps onto an existing template") {
  double out = 0;
  reinterpret_cast<void (*)(double*)>(shapes::named("existing_double").built_in({0, 4, 1, 3}).code.function)(&out);
  CHECK(out == 4);
}

TEST_CASE("records spell enums and bools by name, and find the config again") {
  const kernel_view kernel = shapes::named("report");
  const row values = {1, 16, 1, 3};
  CHECK(fields_text(kernel.to_fields(values)) == "padded=true TILE=16 layout=columns depth=3");
  CHECK(kernel.to_row(kernel.to_fields(values)) == values);
  CHECK(kernel.to_row(parse_fields("TILE=4", "")) == row{0, 4, 0, 1});
  CHECK_FALSE(kernel.to_row(parse_fields("TILE=16", "")));
  CHECK_FALSE(kernel.to_row(parse_fields("TILE=5", "")));
  CHECK_FALSE(kernel.to_row(parse_fields("removed=1", "")));
}

TEST_CASE("a body's sizes give every combination, or the listed rows") {
  const auto listed = [](const problem_list& list) {
    const std::vector<problem_summary>& all = list.all;
    std::vector<size_row> rows;
    rows.reserve(all.size());
    for (const problem_summary& each : all) rows.push_back(each.sizes);
    return rows;
  };
  const kernel_view kernel = shapes::named("report");
  CHECK(listed(declared_problems(kernel)) == std::vector<size_row>{{1024, 1024}, {1024, 7}, {64, 64}, {64, 7}});
  CHECK(listed(declared_problems(shapes::named("existing_double"))) == std::vector<size_row>{{8, 9}, {12, 3}});
  std::set<std::string> used;
  const auto resized = [&](std::vector<std::string> changes) {
    return *problem_changes(kernel, declared_problems(kernel), used).run({{}, std::move(changes), ""}, true);
  };
  CHECK(listed(resized({"n=8..24/8", "m=4"})).size() == 3);
  CHECK(listed(resized({"n=5, 6", "m=4"})) == std::vector<size_row>{{4, 5}, {4, 6}});
  CHECK_THROWS_WITH(resized({"n=3000000000"}), mentions("from 1 to 2,147,483,647"));
}

TEST_CASE("ragged sizes fit as few tiles as valid() allows") {
  const kernel_view kernel = shapes::named("report");
  CHECK(size_values(describe_ragged(kernel, describe(kernel, {1024, 1024})).value()) == size_row{292, 293});
  CHECK(size_values(describe_ragged(kernel, describe(kernel, {64, 7})).value()) == size_row{52, 7});
  description square;
  square.sizes = {{"m", 512}, {"n", 512}, {"radius", 4, 0, true}};
  CHECK(ragged_sizes(square, nullptr) == size_row{293, 283, 4});
  CHECK(kernel.configs_for(describe(kernel, {64, 7})).size() == 10);
}

namespace shapes {

constexpr auto mixed = warptune::space(warptune::param("TILE", &config::tile, {4, 8, 16, 32}),
                                       warptune::param("depth", &config::depth, {1, 3, 5}).at_run_time())
                           .where([](config c) { return c.tile == 8 || (c.tile < 32 && c.depth == 5); });

WARPTUNE_KERNEL_AS(partly_at_run_time, mixed, existing<double, 10 * config.tile + config.depth>)(warptune::problem& p) {
  p.sizes({"m", "n"}, {{8, 15}});
  return p.call(p.output<double>(1));
}

}  // namespace shapes

TEST_CASE("configs that differ only in run-time members share one variant, which has their default values") {
  const kernel_view kernel = shapes::named("partly_at_run_time");
  const auto compiled_as = [&](const row& values) {
    double seen = 0;
    if (const entry_point function = kernel.built_in(values).code.function)
      reinterpret_cast<void (*)(double*)>(function)(&seen);
    return seen;
  };
  CHECK((compiled_as({8, 3}) == 81 && compiled_as({8, 5}) == 81));
  CHECK(compiled_as({16, 5}) == 161);
  CHECK(compiled_as({32, 5}) == 0);
}

TEST_CASE("a grid that follows the device shrinks along x by whole clusters, and never grows") {
  const auto width = [](warptune::shape size) { return fitted(size, 10, 35).grid.x; };
  const warptune::shape wide{warptune::largest_grid, 32};
  CHECK(width(wide.at_most_per_sm(3)) == 30);
  CHECK(width(wide.at_most_waves(2)) == 70);
  CHECK(width(wide.at_most_per_sm(8).at_most_waves(1).in_clusters_of(4)) == 32);
  CHECK(width(warptune::shape{7, 32}.at_most_per_sm(3)) == 7);
  CHECK(width(warptune::shape{{100, 4}, 32}.at_most_per_sm(3)) == 7);
  CHECK(width(warptune::shape{{100, 50}, 32}.at_most_per_sm(3)) == 1);
}
