#include "../support/process.hpp"

namespace {

ended with_arguments(const words& options, const words& environment = {}) {
  return run(words{"env"} + environment + words{fixture("tune_arguments")} + options);
}

}  // namespace

TEST_CASE("the check at ragged sizes leaves an exact size alone, and changes any other") {
  CHECK_THAT(with_arguments({"tune", "--kernel", "exact"}).ok().err, mentions("n=61 "));
  const ended changed = with_arguments({"tune", "--kernel", "inexact"});
  CHECK(changed.status == 1);
  CHECK_THAT(changed.err, mentions("fails at n=61 radius=13") && mentions("exact_size()"));
}

TEST_CASE("p.config hands each candidate its own config, whole or by member") {
  const ended result = with_arguments({"tune", "--kernel", "exact", "--json"});
  const json statuses = result.value()["results"][0]["statuses"];
  CHECK(statuses.value("ok", 0) + statuses.value("abandoned", 0) + statuses.value("unstable", 0) == 4);
  CHECK_THAT(result.err, mentions("unroll=1 passes=3") && mentions("unroll=2 passes=1"));
}

TEST_CASE("bench states items per second from processes_items") {
  const json result = with_arguments({"bench", "--kernel", "exact", "--json", "--samples", "2"}).value()["results"][0];
  CHECK(result["items_per_second"].get<double>() ==
        Approx(1000 / (result["median_ms"].get<double>() / 1e3)).epsilon(1e-3));
}

TEST_CASE("a kernel that is not selected runs no fill, and its mistakes stop only a header") {
  const scratch folder;
  const words tune = {"tune", "--kernel", "exact", "--budget", "1"};
  const words header = {"--header", folder / "t.hpp"};
  CHECK_THAT(with_arguments(tune).ok().err, !mentions("filled"));
  CHECK_THAT(with_arguments({"plan"}).ok().err, !mentions("filled"));
  CHECK_THAT(with_arguments(tune + header).ok().err, mentions("filled"));
  CHECK_THAT(with_arguments(tune, {"MISTAKE=1"}).ok().err, mentions("warning: inexact, at n=64 radius=16: a weight"));
  CHECK(with_arguments(tune + header, {"MISTAKE=1"}).status == 2);
}
