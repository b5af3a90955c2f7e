#include "on_demand.hpp"

namespace {

ended tune_library_kernel(const scratch& folder, const std::string& kernel, const std::string& mistake = "") {
  return run(on_device() + with_cache(folder) +
             words{"MISTAKE=" + mistake, fixture("tune_library_kernels"), "tune", "--json", "--cache", "warm",
                   "--kernel", kernel, "--records", folder / "r"});
}

}  // namespace

TEST_CASE("run-time parameters share a compile, set-up sees each config, and FP8 is compared as numbers", "[device]") {
  const scratch folder;
  const json report = tune_library_kernel(folder, "copy_bytes").value();
  CHECK(report["compiled"] <= 5);  // two variants from the lean source; those and the default config as built
  CHECK(timed_in(report["results"][0]) == 6);
  CHECK_THAT(recorded(folder / "r")["4,64"],
             mentions("wrong_result") && mentions("of 200 values of buffer 'y' (output)"));
}

TEST_CASE("a candidate's own set-up is not timed, keeps its scratch memory, and may decline", "[device]") {
  const scratch folder;
  const json result = tune_library_kernel(folder, "prepared").value()["results"][0];
  CHECK(timed_in(result) == 6);
  CHECK(result["best_ms"] < 0.1);
  CHECK(recorded(folder / "r")["4,32"] == "pruned: its set-up declined: it returned no launch");
}

TEST_CASE("a macro kernel's constant is set by its name, and a wrong name, type or size is an error", "[device]") {
  const scratch folder;
  const json report = tune_library_kernel(folder, "filter").value();
  CHECK(report["compiled"] == 3);
  CHECK(timed_in(report["results"][0]) == 9);
  for (const auto& [mistake, cause] : {std::pair{"name", "\"tap\" is undefined"},
                                       {"type", "the items of taps are not double"},
                                       {"size", "20 bytes do not fit the 16 of the constant taps"}}) {
    const ended result = tune_library_kernel(scratch(), "filter", mistake);
    CHECK(result.status == 1);
    CHECK_THAT(result.err, mentions(cause));
  }
}
