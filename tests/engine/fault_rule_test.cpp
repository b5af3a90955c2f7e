#include "scripted.hpp"

namespace scripted {
namespace {

/// Config 3 is the fastest. While `broken`, it is wrong from 300,000 items on, which only the first run tunes.
class faulty_bench : public bench {
 public:
  faulty_bench() {
    current.time_ms = [](int id, int) { return id == 3 ? 5.0 : id == 5 ? 8.0 : 10.0; };
    current.compute = [this](int id, float* y, const float* x, int n) {
      std::copy_n(x, n, y);
      if (broken && id == 3 && n >= 300'000) y[0] += 0.01F;
    };
    options.selection.sizes = {"n=300000"};
    REQUIRE(winner() == 5);
    options.selection.sizes.clear();
  }

  void edit_code() const { rewrite(records().schemas.back().code_hash, "earlier"); }

  bool ships() const { return contains(emit(), "{/*id=*/3}"); }

  bool broken = true;
};

}  // namespace

TEST_CASE("a fault holds whatever passes are merged later") {
  faulty_bench run;
  run.broken = false;
  run.options.records = run.folder / "elsewhere.jsonl";
  run.options.selection.sizes = {"n=300000"};
  CHECK(run.winner() == 3);
  run.options.records =
      run.folder.write("records.jsonl", run.folder.read("records.jsonl") + run.folder.read("elsewhere.jsonl"));
  CHECK_FALSE(run.ships());
  run.options.remeasure = true;
  CHECK(run.winner() == 5);
  CHECK_FALSE(run.ships());
}

TEST_CASE("after an edit a config returns only by passing at the size where it failed") {
  faulty_bench run;
  run.broken = GENERATE(true, false);
  run.edit_code();
  CHECK(run.winner() == (run.broken ? 5 : 3));
  CHECK(run.ships() == !run.broken);
  if (run.broken) return;

  // The code that failed is back.
  const record_set records = run.records();
  kernel_schema undone = records.schemas.back();
  CHECK(open_faults(records, undone, resolver_of(undone)).empty());
  undone.code_hash = "earlier";
  CHECK(open_faults(records, undone, resolver_of(undone)).size() == 1);
}

TEST_CASE("a fault is reopened by --retry, and by another tolerance") {
  faulty_bench run;
  SECTION("retry") {
    run.options.retry = true;
    CHECK(run.winner() == 5);
    run.broken = false;
  }
  SECTION("tolerance") {
    CHECK(run.winner() == 5);
    current.extra = [](auto&, auto& y, auto, int) { y.within({.absolute = 0.1}); };
  }
  CHECK(run.winner() == 3);
  CHECK(run.ships());
  run.options.retry = false;
  CHECK(run.winner() == 3);
}

TEST_CASE("the size of a cleared fault is checked again after every later edit") {
  faulty_bench run;
  run.broken = false;
  run.edit_code();
  CHECK(run.winner() == 3);
  run.broken = true;
  run.rewrite(run.records().schemas.back().code_hash, "between");
  CHECK(run.winner() == 5);
}

TEST_CASE("a fault whose size can no longer be checked stays, and later runs add nothing") {
  faulty_bench run;
  run.broken = false;
  run.edit_code();
  current.extra = [](auto&, auto&, auto, int n) {
    if (n > 200'000) throw std::invalid_argument("too long");
  };
  CHECK(run.winner() == 5);
  const std::string records = run.folder.read("records.jsonl");
  CHECK(run.winner() == 5);
  CHECK(run.folder.read("records.jsonl") == records);
}

TEST_CASE("a release's winner that had been mended at the size of its fault stays in use") {
  faulty_bench run;
  run.edit_code();
  run.broken = false;
  const bool at_that_size = GENERATE(true, false);
  if (at_that_size) run.options.selection.sizes = {"n=300000"};
  CHECK(run.winner() == 3);
  run.rewrite(R"("type":"validation")", R"("type":"lost")");
  run.rewrite(R"("validation":"required",)", "");
  CHECK(run.ships() == at_that_size);
}

TEST_CASE("a pin of a config with a fault is marked, and fails --strict") {
  faulty_bench run;
  run.options.header.pins = {"id=4"};
  CHECK_THAT(run.emit(true), mentions("// pinned, not validated\n"));
  run.options.header.pins = {"id=3"};
  CHECK_THAT(run.emit(), mentions("not validated (FAULT: wrong_result at n=300000)"));
  CHECK_THROWS_WITH(run.emit(true), mentions("the pinned config of work (id=3) has a recorded fault"));
}

TEST_CASE("a hang and an error of the launch are faults, and a limit of the device is none") {
  const auto [line, is_out] = GENERATE(table<std::string, bool>({{R"("status":"timeout")", true},
                                                                 {R"("status":"launch_error","limit":false)", true},
                                                                 {R"("status":"launch_error","limit":true)", false},
                                                                 {R"("status":"launch_error")", false}}));
  bench run;
  current.time_ms = [](int id, int) { return id == 3 ? 5.0 : 10.0; };
  run.tune();
  run.folder.write("records.jsonl",
                   run.folder.read("records.jsonl") +
                       R"({"warptune":1,"type":"measurement","kernel":"work","problem":{"n":9},"config":{"id":3},)" +
                       line + R"(,"device":{"name":"other"},"source":"measured"})" + "\n");
  CHECK(contains(run.emit(), "{/*id=*/3}") == !is_out);
}

TEST_CASE("a new winner ships only once it has passed, and a release's or a shard's enters as not validated") {
  bench run;
  current.time_ms = [](int id, int) { return id == 3 ? 5.0 : 10.0; };
  run.tune();
  run.rewrite(R"("type":"validation")", R"("type":"lost")");
  const captured_errors warnings;
  SECTION("new") {
    CHECK_THAT(run.emit(), !mentions("{/*id=*/3}"));
    CHECK_THROWS_WITH(run.emit(true), mentions("leaves out 1 config of work that no validation has passed"));
  }
  SECTION("released") {
    run.rewrite(R"("validation":"required",)", "");
    CHECK_THAT(run.emit(true), mentions("{/*id=*/3}") && mentions("not validated"));
    CHECK_THAT(warnings.text(), mentions("the tuner's 'validate' checks them"));
  }
  SECTION("sharded") {
    run.rewrite(R"("validation":"required")", R"("validation":"sharded")");
    CHECK_THAT(run.emit(true), mentions("{/*id=*/3}") && mentions("not validated"));
  }
  run.options.validate_only = true;
  const json report = run.tune();
  CHECK(report["measured"] == 0);
  CHECK(report["validations"].at(0)["status"] == "ok");
  CHECK_THAT(run.emit(true), mentions("{/*id=*/3}") && mentions("validated: ") && !mentions("not validated"));
}

TEST_CASE("validating alone rejects a recorded winner, and checks the one that takes its place") {
  bench run;
  current.time_ms = [](int id, int) { return id == 3 ? 7.0 : id == 5 ? 8.0 : 10.0; };
  run.tune();
  current.compute = [](int id, float* y, const float* x, int n) { std::copy_n(x, id == 3 && n == 5 ? 4 : n, y); };
  run.options.validate_only = true;
  const json results = run.tune()["validations"];
  REQUIRE(results.size() == 2);
  CHECK((results[0]["status"] == "wrong_result" && results[1]["status"] == "ok"));
  CHECK_THAT(run.emit(true), mentions("{/*id=*/5}") && !mentions("{/*id=*/3}"));
}

}  // namespace scripted
