#include "scripted.hpp"

namespace scripted {
namespace {

/// Adds `count` products in `lanes` partial sums.
float sum_of_products(const float* x, int count, int shift, int lanes) {
  std::vector<float> sums(static_cast<std::size_t>(lanes));
  for (int i = 0; i < count; ++i) sums[static_cast<std::size_t>(i % lanes)] += 100 * x[i] * x[(i + shift) % count];
  return std::accumulate(sums.begin(), sums.end(), 0.0F);
}

}  // namespace

TEST_CASE("large values excuse no zeros among small ones, wherever those lie") {
  bench run;
  run.options.selection.sizes = {"n=1024"};
  using layout = bool (*)(int index);
  const layout is_small = GENERATE(
      +[](int i) { return i >= 1; }, +[](int i) { return i >= 900; }, +[](int i) { return i % 2 == 1; },
      +[](int i) { return i % 8 == 7; });
  current.compute = [=](int id, float* y, const float* x, int n) {
    for (int i = 0; i < n; ++i) y[i] = !is_small(i) ? 1000 * x[i] : id == 3 ? 0 : 1e-6F * x[i];
  };
  const json statuses = run.tune()["results"][0]["statuses"];
  CHECK(statuses["wrong_result"] == 1);
  CHECK(run.result_of(3).state == status::wrong_result);
}

TEST_CASE("sums that cancel pass in any order of adding, but not within a tolerance that forbids it") {
  bench run;
  run.options.selection.sizes = {"n=300"};
  run.options.validation_seconds = 0.05;
  run.options.search.budget = 4;
  current.time_ms = [](int, int) { return 10.0; };
  current.compute = [](int id, float* y, const float* x, int n) {
    for (int row = 0; row < n; ++row) y[row] = sum_of_products(x, n, row + 1, id + 1);
    // This one all but cancels, in every order by another amount.
    if (n > 200) y[100] = y[0] - sum_of_products(x, n, 1, 17);
  };
  CHECK(run.tune()["results"][0]["statuses"] == json{{"ok", 4}});
  run.options.remeasure = true;
  current.extra = [](auto&, auto& y, auto, int) { y.within({.absolute = 0, .relative = 1e-4}); };
  CHECK(run.tune()["results"][0]["statuses"].contains("wrong_result"));
}

TEST_CASE("the rounding noise in the tail of an activation passes, also on the user's own data") {
  bench run;
  run.options.selection.sizes = {"n=4096"};
  run.options.validation_seconds = 0.1;
  current.time_ms = [](int id, int) { return id == 3 ? 8.0 : 10.0; };
  static const float* ramp = nullptr;
  const bool on_ramp = GENERATE(true, false);
  current.extra = [](warptune::problem& p, auto&, auto, int n) {
    p.set_up([](const float* given) { ramp = given; }, p.input<float>(n, [=](int i) { return 16.0 * i / n - 8; }));
  };
  current.compute = [=](int id, float* y, const float* x, int n) {
    for (int i = 0; i < n; ++i) {
      const float value = on_ramp ? ramp[i] : 8 * x[i];
      const float inner = 0.7978846F * (value + 0.044715F * value * value * value);
      y[i] = id == 3 ? value / 2 * (1 + std::tanh(inner)) : value / (1 + std::exp(-2 * inner));
    }
  };
  CHECK(run.winner() == 3);
}

TEST_CASE("fixed-point arithmetic that loses the end of a fading signal is no rounding noise") {
  bench run;
  run.options.selection.sizes = {"n=4096"};
  run.options.validation_seconds = 0.1;
  current.time_ms = [](int id, int) { return id == 3 ? 8.0 : 10.0; };
  current.compute = [](int id, float* y, const float* x, int n) {
    for (int i = 0; i < n; ++i) {
      const float value = x[i] * std::exp(-20 * static_cast<float>(i) / static_cast<float>(n));
      y[i] = id == 3 ? std::trunc(value * 0x1p20F) / 0x1p20F : value;
    }
  };
  CHECK(run.tune()["results"][0]["statuses"]["wrong_result"] == 1);
}

TEST_CASE("a lone value takes its scale from other draws of the data") {
  bench run;
  run.options.selection.sizes = {"n=1"};
  run.options.validation_seconds = 0.05;
  const float error = GENERATE(1e-6F, 1e-2F);
  current.compute = [=](int id, float* y, const float* x, int n) {
    static const float first = x[0];
    // On the first data it is all but 0.
    for (int i = 0; i < n; ++i) y[i] = x[i] - first + 1e-7F + (id == 3 ? error : 0);
  };
  run.tune();
  CHECK(run.result_of(3).state == (error < 1e-4F ? status::ok : status::wrong_result));
}

}  // namespace scripted
