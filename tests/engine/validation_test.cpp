#include "even_config.hpp"
#include "scripted.hpp"

namespace scripted {
namespace {

using computation = std::function<void(float* y, const float* x, int n)>;

/// Config 3 is so fast that all others are abandoned, and 5 is the next best. Only 3 runs `own`.
void give_the_fastest(const computation& own) {
  current.time_ms = [](int id, int) { return id == 3 ? 0.1 : id == 5 ? 8.0 : 10.0; };
  current.compute = [=](int id, float* y, const float* x, int n) {
    if (id == 3) return own(y, x, n);
    std::copy_n(x, n, y);
  };
}

void touch(const float* place) { static_cast<void>(*static_cast<const volatile float*>(place)); }

}  // namespace

TEST_CASE("a winner that screening passes is still rejected for a fault, and the next best takes its place") {
  bench run;
  run.options.selection.sizes = {"n=4096"};
  run.options.timeout_seconds = 2;
  const auto [cause, own] = GENERATE(table<std::string, computation>({
      {"wrong_result at n=1:", [](float* y, const float* x, int n) { std::copy_n(x, n < 8 ? n - 1 : n, y); }},
      {"wrong_result at n=8193:", [](float* y, const float* x, int n) { std::copy_n(x, std::min(n, 8192), y); }},
      {"wrong_result at n=9:", [](float* y, const float* x, int n) { std::copy_n(x, n == 9 ? 6 : n, y); }},
      {"timeout at n=33:",
       [](float* y, const float* x, int n) {
         if (n == 33) ::pause();
         std::copy_n(x, n, y);
       }},
      {"on other data in the same buffers",
       [](float* y, const float* x, int n) {
         static std::map<std::pair<const float*, int>, std::vector<float>> kept;
         std::ranges::copy(kept.try_emplace({x, n}, x, x + n).first->second, y);
       }},
      {"on one of many launches",
       [](float* y, const float* x, int n) {
         static int launches = 0;
         std::copy_n(x, n, y);
         if (++launches % 300 == 0) y[n - 1] = 9;
       }},
      {"unmapped page after each buffer",
       [](float* y, const float* x, int n) {
         touch(x + (n + 7) / 8 * 8 - 1);
         std::copy_n(x, n, y);
       }},
      {"unmapped page before each buffer",
       [](float* y, const float* x, int n) {
         touch(x - 1);
         std::copy_n(x, n, y);
       }},
      {"on other data in the same buffers",  // a maximum with what the output held ignores NaN
       [](float* y, const float* x, int n) { std::transform(x, x + n, y, y, [](float a, float b) { return std::fmax(a, b); }); }},
  }));
  INFO(cause);
  give_the_fastest(own);
  const json report = run.tune();
  CHECK(report["results"][0]["config"]["id"] == 5);
  const json& rejected = report["validations"][0];
  CHECK(rejected["config"]["id"] == 3);
  CHECK(report["results"][0]["statuses"][rejected["status"].get<std::string>()] == 1);
  CHECK_THAT(fmt::format("{} at n={}: {}", rejected["status"].get<std::string>(), rejected["problem"]["n"].get<int>(),
                         rejected["reason"].get<std::string>()),
             mentions(cause));
  CHECK_THAT(run.folder.read("tuned.hpp"),
             mentions("{/*id=*/5}") && !mentions("{/*id=*/3}") && mentions("validated: "));
}

TEST_CASE("a config that relies on the buffers' alignment passes, also beside unmapped pages") {
  const bench run;
  give_the_fastest([](float* y, const float* x, int n) {
    if (reinterpret_cast<std::uintptr_t>(x) % 256 != 0) std::abort();
    std::copy_n(x, n, y);
  });
  CHECK(run.winner() == 3);
  const validation passed = run.records().validations.at(0);
  CHECK((passed.ok() && passed.unmapped_pages));
  CHECK(passed.launches >= 400);
  CHECK(std::ranges::count(passed.passed, size_row{1}) == 1);
}

TEST_CASE("a result that is wrong in a confirming round is found there") {
  const bench run;
  give_the_fastest([](float* y, const float* x, int n) {
    static int launches = 0;
    std::copy_n(x, n, y);
    if (++launches == 8) y[0] = 9;  // screening checks only its first and last launches
  });
  CHECK(run.winner() == 5);
  CHECK_THAT(run.result_of(3).reason, mentions("when it was confirmed"));
}

TEST_CASE("set-up runs again for other data, and the user's own data stays") {
  const bench run;
  static std::vector<float> prepared;
  current.extra = [](warptune::problem& p, auto&, auto x, int n) {
    const auto prepare = [](const float* from, const float* own, int count) {
      if (own[0] != 7) std::abort();
      prepared.assign(from, from + count);
    };
    p.set_up(prepare, x, p.input(std::vector{7.0F}), n);
  };
  give_the_fastest([](float* y, const float*, int) { std::ranges::copy(prepared, y); });
  CHECK(run.winner() == 3);
}

TEST_CASE("an undeclared size is skipped and listed where the body, the reference or the default config fails too") {
  const bench run;
  give_the_fastest([](float* y, const float* x, int n) { std::copy_n(x, n <= 4 ? 0 : n, y); });
  current.compute = [all = current.compute](int id, float* y, const float* x, int n) {
    if (n == 3) std::abort();
    all(id, y, x, n == 4 ? 0 : n);
  };
  current.extra = [](warptune::problem& p, auto& y, auto x, int n) {
    if (n == 1) throw std::invalid_argument("too short");
    p.reference([](float* to, const float* from,
                   int count) { count == 2 ? std::abort() : static_cast<void>(std::copy_n(from, count, to)); },
                y, x, n);
  };
  CHECK(run.winner() == 3);
  const validation passed = run.records().validations.at(0);
  CHECK(passed.skipped_for("the body or valid() fails there") == std::set<size_row>{{1}});
  CHECK(passed.skipped_for("the reference or a baseline fails there (crash)") == std::set<size_row>{{2}});
  CHECK(passed.skipped_for("the default config fails there too (crash)") == std::set<size_row>{{3}});
  CHECK(passed.skipped_for("the default config fails there too (wrong_result)") == std::set<size_row>{{4}});
}

TEST_CASE("a default config that only reads too far excuses no wrong result") {
  const bench run;
  give_the_fastest([](float* y, const float* x, int n) { std::copy_n(x, n == 5 ? 4 : n, y); });
  current.compute = [all = current.compute](int id, float* y, const float* x, int n) {
    if (id == 0 && n == 5) touch(x + 20);
    all(id, y, x, n);
  };
  CHECK(run.winner() == 5);
}

TEST_CASE("a config is validated only at the sizes that the header gives it, and again when it gets more") {
  bench run;
  run.options.selection.sizes = {"n=16,100000"};
  static int last_n = 0;
  current.compute = [](int id, float* y, const float* x, int n) {
    std::copy_n(x, id == 3 && n == 2 ? 1 : last_n = n, y);
  };
  current.time_ms = [](int id, int) { return id == (last_n > 1000 ? 3 : 5) ? 8.0 : 10.0; };
  run.tune();
  CHECK_THAT(run.folder.read("tuned.hpp"), mentions("{/*id=*/3}") && mentions("{/*id=*/5}"));
  for (const validation& each : run.records().validations) {
    const bool is_large = each.config[0].value == scalar(std::int64_t{3});
    for (const size_row& sizes : each.passed) CHECK((sizes[0] > 1265) == is_large);
  }

  // A header that gives it all sizes says that it was not validated for them.
  run.rewrite(R"("n":16})", R"("m":16})");
  CHECK_THAT(run.emit(), mentions("validated at other sizes"));
  CHECK_THROWS_WITH(run.emit(true), mentions("other sizes than those that they were validated for"));
  run.options.validate_only = true;
  CHECK(run.tune()["validations"].at(0)["problem"]["n"] == 2);
}

TEST_CASE("a failure of the default config at a declared size is recorded, and holds until it passes there") {
  bench run;
  bool overreads = true;
  current.compute = [&](int, float* y, const float* x, int n) {
    if (overreads) touch(x + n);
    std::copy_n(x, n, y);
  };
  CHECK_THROWS_WITH(run.tune(),
                    mentions("the default config (id=0) fails at n=64: crash: with an unmapped page after"));
  overreads = false;
  CHECK_THROWS_WITH(run.tune(), mentions("has a recorded fault, crash at n=64"));
  CHECK_THAT(run.emit(), mentions("the default (FAULT: crash at n=64)") && mentions("// Untuned: "));
  CHECK_THROWS_WITH(run.emit(true), mentions("the default config of work (id=0) has a recorded fault"));
  run.options.retry = true;
  run.tune();
  CHECK_THAT(run.emit(true), !mentions("FAULT") && mentions("validated: "));
}

TEST_CASE("when every challenger is wrong in the same way, the default config is doubted") {
  const bench run;
  const bool alike = GENERATE(true, false);
  const int size = GENERATE(64, 17);  // screening meets the first, and only validation the second
  current.time_ms = [](int id, int) { return id == 1 || id == 2 ? 8.0 : 10.0; };
  current.compute = [=](int id, float* y, const float* x, int n) {
    std::copy_n(x, n, y);
    if (id != 0 && n == size) y[alike ? 0 : id] += 1;
  };
  const captured_errors warnings;
  run.tune();
  CHECK(contains(warnings.text(), "the default config may be the wrong one") == alike);
}

TEST_CASE("a run in which no challenger could run has no winner") {
  const bench run;
  current.extra = [](warptune::problem& p, auto&, auto, int) {
    p.set_up(
        [](config c) {
          if (c.id != 0) throw warptune::unavailable{"not today"};
        },
        p.config<config>());
  };
  CHECK_THROWS_WITH(run.tune(), mentions("no config but the default one could run") && mentions("not today"));
  CHECK_THAT(run.emit(), mentions("// Untuned: "));
}

TEST_CASE("a buffer whose count has overflowed is named, and the default config is not blamed") {
  bench run;
  run.options.selection.sizes = {"n=2"};
  current.extra = [](warptune::problem& p, auto&, auto, int) {
    const auto rows = static_cast<unsigned>(p.size("rows", {1 << 16}));
    p.input<float>(rows * static_cast<unsigned>(p.size("columns", {1 << 16}))).named("matrix");
  };
  current.compute = [](int, float*, const float*, int) { std::abort(); };
  CHECK_THROWS_WITH(run.tune(),
                    mentions("'matrix' (input) has 0 items although no size is 0, so its count may have overflowed"));
  CHECK(run.records().measurements.empty());
}

}  // namespace scripted

namespace scripted_fallback {

template <even_config C>
void work(float* y, const float* x, int n) {
  scripted::work<scripted::config{C.id}>(y, x, n);
}

WARPTUNE_KERNEL_AS(evened, warptune::space(warptune::param("id", &even_config::id, {0, 1, 2})),
                   work<config>)(warptune::problem& p) {
  return scripted::body(p);
}

WARPTUNE_KERNEL_AS(exact, warptune::space(warptune::param("id", &even_config::id, {0, 1})),
                   work<config>)(warptune::problem& p) {
  const int n = p.exact_size("n", {64});
  return p.call(p.output<float>(n), p.input<float>(n), n);
}

TEST_CASE("a fallback is checked at the sizes that it is there to serve, or else is marked as unchecked") {
  scripted::bench run;
  const bool has_reference = GENERATE(true, false);
  scripted::current.compute = [](int id, float* y, const float* x, int n) {
    std::copy_n(x, n, y);
    if (id == 1 && n % 2 == 1) y[n - 1] = 9;
  };
  scripted::current.extra = [=](warptune::problem& p, auto& y, auto x, int n) {
    if (has_reference)
      p.reference([](float* to, const float* from, int count) { std::copy_n(from, count, to); }, y, x, n);
  };
  run.tune("evened");
  CHECK_THAT(run.folder.read("tuned.hpp"), mentions(has_reference ? "{/*id=*/2}),  // a fallback, validated: "
                                                                  : "{/*id=*/1}),  // a fallback, unchecked"));
}

TEST_CASE("a fallback whose own sizes are out of reach is validated at others") {
  scripted::bench run;
  run.options.header.strict = true;
  run.tune("exact");
  CHECK_THAT(run.folder.read("tuned.hpp"), mentions("a fallback, validated at other sizes"));
}

}  // namespace scripted_fallback
