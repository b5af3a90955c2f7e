#include <warptune/alternatives.hpp>
#include <warptune/detail/kernels/problems.hpp>
#include <warptune/detail/search/sweep.hpp>

#include "../support/scratch.hpp"

namespace joined_kernels {

struct wide_config {
  int a = 0;
  int b = 0;
  int c = 0;
};

struct other_config {
  int a = 1;
};

inline void plain(int* /*y*/, int /*value*/) {}

constexpr auto wide = warptune::space(warptune::param("a", &wide_config::a, warptune::range(0, 199)),
                                      warptune::param("b", &wide_config::b, warptune::range(0, 199)),
                                      warptune::param("c", &wide_config::c, warptune::range(0, 199)))
                          .at_run_time();
constexpr auto ordered = wide.where(&wide_config::a, &wide_config::b, [](int a, int b) { return a <= b; });
constexpr auto other = warptune::space(warptune::param("a", &other_config::a, {2, 3})).at_run_time();

WARPTUNE_DETAIL_ALTERNATIVES((), three, (first, wide, plain), (second, ordered, plain), (third, other, plain))
using declaration = WARPTUNE_DETAIL_JOINED(WARPTUNE_DETAIL_WITHOUT_KEYS, three, (first, , ), (second, , ), (third, , ));

/// It is not registered, so that no other test meets it.
template <auto Body>
kernel_view with_body() {
  return kernel_view(registration_of<declaration>(
      {.name = "three", .file = "", .compiler = ""},
      [](warptune::problem& p) { static_cast<void>(checked_call<declaration>(Body(p, p.output<int>(1)))); }));
}

constexpr auto shared_struct = [](warptune::problem& p, warptune::buffer<int> y) {
  auto room = p.scratch<int>([](wide_config c) { return 100 / c.b; });
  auto value = p.set_up([](wide_config c) { return 100 / c.b; }, p.config<wide_config>());
  p.set_up([](other_config c) { return static_cast<std::errc>(c.a); }, p.config<other_config>());
  return p.one_of(p.call(y, 1), p.call(room, value), p.call(y, 1));
};

constexpr auto wrong_call = [](warptune::problem& p, warptune::buffer<int> y) {
  return p.one_of(p.call(y, 1), p.call(y, 1), p.call(y, p.config(&wide_config::a)));
};

constexpr auto wrong_baseline = [](warptune::problem& p, warptune::buffer<int> y) {
  p.baseline("rival", plain, y, p.config(&other_config::a));
  return p.one_of(p.call(y, 1), p.call(y, 1), p.call(y, 1));
};

}  // namespace joined_kernels

TEST_CASE("large alternatives are counted exactly, and a small one is drawn as early as they are") {
  const kernel_view kernel = joined_kernels::with_body<joined_kernels::shared_struct>();
  const warptune::search_space space = kernel.configs_for(description{});
  CHECK(space.counted());
  CHECK(space.size() == 200 * 200 * 200 + 200 * 201 / 2 * 200 + 2);
  std::map<std::string, int> drawn;
  shuffled_points order(space, 1);
  for (int i = 0; i < 10; ++i) {
    const row values = space.values_of(order.next().value());
    CHECK(kernel.to_row(kernel.to_fields(values)) == values);
    ++drawn[alternative_in(kernel.to_fields(values)).value()];
  }
  CHECK(drawn == std::map<std::string, int>{{"first", 4}, {"second", 4}, {"third", 2}});
}

TEST_CASE("a set-up and a scratch size get only the config of the alternative that uses them") {
  using joined_kernels::declaration;
  using config = decltype(declaration::declared)::config;
  const kernel_view kernel = joined_kernels::with_body<joined_kernels::shared_struct>();
  const description problem = describe(kernel, {});
  const auto seen_by = [&](const config& chosen) {
    const auto bytes = kernel.config_bytes(row_of(declaration::declared, chosen).data());
    const frame now{.config = bytes.data()};
    return std::tuple(problem.buffers[1].count_for(now.config), static_cast<bool>(problem.set_ups[0](now).value),
                      problem.set_ups[1](now).error_code);
  };
  CHECK(seen_by(config(std::in_place_index<0>, joined_kernels::wide_config{.a = 9})) == std::tuple(0, false, 0));
  CHECK(seen_by(config(std::in_place_index<1>, joined_kernels::wide_config{.b = 4})) == std::tuple(25, true, 0));
  CHECK(seen_by(joined_kernels::other_config{.a = 3}) == std::tuple(0, false, 3));
}

TEST_CASE("a call that would get another alternative's struct is refused") {
  CHECK_THROWS_WITH(describe(joined_kernels::with_body<joined_kernels::wrong_call>(), {}),
                    mentions("the call of third takes the config as joined_kernels::wide_config"));
  CHECK_THROWS_WITH(describe(joined_kernels::with_body<joined_kernels::wrong_baseline>(), {}),
                    mentions("a reference or a baseline takes the config as joined_kernels::other_config"));
}
