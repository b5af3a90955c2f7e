#include "scripted.hpp"

namespace scripted {

TEST_CASE("a buffer that is updated in place is restored before every launch") {
  const bench run;
  current.in_place = true;
  current.compute = [](int, float* y, const float*, int n) {
    if (std::abs(y[0]) > 1) std::abort();
    for (int i = 0; i < n; ++i) y[i] += 5;
  };
  current.time_ms = [](int, int) { return 10.0; };
  CHECK(run.tune()["results"][0]["statuses"] == json{{"ok", 10}});
}

TEST_CASE("a default config that disagrees with the reference is an error") {
  const bench run;
  current.extra = [](warptune::problem& p, auto& y, auto, int n) {
    p.reference([](float* out, int count) { std::fill_n(out, count, 7); }, y, n);
  };
  CHECK_THROWS_WITH(run.tune(), mentions("work: the default config (id=0) fails at n=64") && mentions("should be 7"));
}

TEST_CASE("a baseline that writes only zeros is an error, unless the user expects it") {
  const bench run;
  const float value = GENERATE(0.0F, std::numeric_limits<float>::infinity());
  current.compute = [=](int, float* y, const float*, int n) { std::fill_n(y, n, value); };
  CHECK_THROWS_WITH(run.tune(), mentions("only zeros or non-finite values in buffer 2 (output)"));
  current.extra = [](auto&, auto& y, auto, int) { y.may_be_zero(); };
  CHECK(run.tune()["measured"] == 10);
}

TEST_CASE("an update in place that is smaller than the tolerance is an error, since doing nothing would pass") {
  const bench run;
  current.in_place = true;
  current.compute = [](int id, float* y, const float* x, int n) {
    for (int i = 0; i < n && id != 3; ++i) y[i] += 5e-5F * x[i];
  };
  CHECK_THROWS_WITH(run.tune(), mentions("changes buffer 2 (in-out) by less than the tolerance"));
  current.extra = [](auto&, auto& y, auto, int) { y.within({.absolute = 1e-7}); };
  CHECK(run.tune()["results"][0]["statuses"]["wrong_result"] == 1);
}

TEST_CASE("a candidate that skips its work after the first launches cannot win") {
  const bench run;
  current.time_ms = [](int id, int) { return id == 3 ? 1.0 : 10.0; };
  current.compute = [](int id, float* y, const float* x, int n) {
    static int launches = 0;
    if (id != 3 || ++launches <= 2) std::copy_n(x, n, y);
  };
  CHECK(run.winner() == 0);
  CHECK_THAT(run.result_of(3).reason, mentions("on a later launch"));
}

TEST_CASE("what the default config leaves unwritten is no right answer, unless the user says so") {
  const bench run;
  current.compute = [](int, float* y, const float* x, int n) { std::copy_n(x, n / 8 * 8, y); };
  CHECK_THROWS_WITH(run.tune(),
                    mentions("at n=61, the default config (id=0) leaves 5 values of buffer 2 (output) unwritten"));
  current.extra = [](auto&, auto& y, auto, int) { y.partly_written(); };
  CHECK(run.tune()["measured"] == 10);
}

TEST_CASE("a config that is wrong at one size wins at none, and --retry measures it again") {
  bench run;
  run.options.selection.sizes = {"n=7,11"};
  current.time_ms = [](int id, int) { return id == 3 ? 1.0 : 10.0; };
  current.compute = [](int id, float* y, const float* x, int n) { std::copy_n(x, id == 3 ? 7 : n, y); };
  CHECK(run.winner() == 0);
  CHECK(run.tune()["measured"] == 0);
  run.options.retry = true;
  CHECK(run.tune()["measured"] == 1);
}

TEST_CASE("zeros do not pass for a tiny right answer") {
  const bench run;
  current.compute = [](int id, float* y, const float* x, int n) {
    for (int i = 0; i < n; ++i) y[i] = id == 3 ? 0 : 1e-9F * x[i];
  };
  run.tune();
  CHECK(run.result_of(3).state == status::wrong_result);
  CHECK(run.result_of(2).state == status::ok);
}

TEST_CASE("each output may have its own tolerance or comparator") {
  const bench run;
  current.compute = [](int id, float* y, const float*, int n) { std::fill_n(y, n, 100 + id); };
  SECTION("tolerance") {
    current.extra = [](auto&, auto& y, auto, int) { y.within({.absolute = 1, .relative = 0.02}); };
  }
  SECTION("comparator") {
    current.extra = [](auto&, auto& y, auto, int) {
      y.compared_by([](float got, float wanted) { return got <= wanted + 3; });
    };
  }
  CHECK(run.tune()["results"][0]["statuses"] == json{{"ok", 4}, {"wrong_result", 6}});
}

TEST_CASE("speed-ups are stated against a callable baseline, and one that is unavailable is left out") {
  const bench run;
  current.extra = [](warptune::problem& p, auto& y, auto x, int n) {
    p.baseline("absent", [] { throw warptune::unavailable{"not here"}; });
    p.baseline("library", &work<config{40}>, y, x, n);
  };
  const json result = run.tune()["results"][0];
  CHECK(result["baseline"] == "library");
  CHECK(result["speedup"] == 5);
  CHECK(result["baselines"].size() == 2);
}

TEST_CASE("a slow reference runs once for each size of a search, however many workers crash") {
  const bench run;
  run.folder.write("calls", "");
  current.compute = [](int id, float* y, const float* x, int n) {
    id % 2 == 1 ? std::abort() : static_cast<void>(std::copy_n(x, n, y));
  };
  current.extra = [&](warptune::problem& p, auto& y, auto x, int n) {
    const auto counted_copy = [&](float* to, const float* from, int count) {
      const bool validating = contains(run.folder.read("records.jsonl"), "decision");
      if (!validating) run.folder.write("calls", run.folder.read("calls") + "x");
      std::copy_n(from, count, to);
    };
    p.reference(counted_copy, y, x, n);
  };
  CHECK(run.tune()["results"][0]["statuses"]["crash"] == 5);
  CHECK(run.folder.read("calls") == "xx");
}

TEST_CASE("a mistake in a body gets a sentence that names it") {
  const bench run;
  struct padded {
    char flag;
    int value;
  };
  using mistake = void (*)(warptune::problem&);
  const auto [make, cause] = GENERATE(table<mistake, std::string>({
      {+[](warptune::problem& p) { p.output<float>(-1); }, "buffer 3 (output) has a negative number of items"},
      {+[](warptune::problem& p) { p.output<padded>(1); }, "call compared_by()"},
      {+[](warptune::problem& p) { p.input<int>(1, warptune::uniform(3, 2)); }, "low <= high"},
      {+[](warptune::problem& p) { p.size("n", {1}); }, "'n' is declared twice"},
      {+[](warptune::problem& p) { p.size("a b", {1}); }, "C++ identifier"},
      {+[](warptune::problem& p) { p.sizes({"a", "b"}, {{1}}); }, "one value for each name"},
      {+[](warptune::problem& p) { p.scratch<int>([](padded c) { return c.value; }); }, "but it is scripted::config"},
      {+[](warptune::problem& p) { p.constant<last_id>(std::vector{1, 2}); }, "8 bytes do not fit the 4"},
      {+[](warptune::problem& p) { p.weight(0); }, "weight must be above 0"},
  }));
  current.extra = [call = make](warptune::problem& p, auto&, auto, int) { call(p); };
  CHECK_THROWS_WITH(run.tune(), mentions("work, at n=64") && mentions(cause));
}

}  // namespace scripted
