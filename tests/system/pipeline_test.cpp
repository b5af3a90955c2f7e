#include "on_demand.hpp"

namespace {

/// g++ finds its assembler through PATH. This one never ends on code that matches `pattern`.
words with_stuck_assembler(const scratch& folder, const std::string& pattern) {
  fs::permissions(folder.write("bin/as", "#!/bin/sh\ngrep -q '" + pattern +
                                             "' \"$(eval echo \\${$#})\" && sleep 600\nexec /usr/bin/as \"$@\"\n"),
                  fs::perms::owner_all);
  return with_cache(folder) + words{"PATH=" + folder / "bin" + ":" + std::getenv("PATH")};
}

words tune_flaky(const scratch& folder) {
  return {fixture("tune_host_on_demand"), "tune", "--kernel", "flaky", "--json", "--records", folder / "r.jsonl"};
}

}  // namespace

TEST_CASE("a compile that takes too long is cut off and recorded, and the rest of its batch goes on") {
  const scratch folder;
  const words limit = {"--compile-timeout", "3s", "--jobs", "2"};
  const json report = run(with_stuck_assembler(folder, "flaky_configLi9E") + tune_flaky(folder) + limit).value();
  CHECK_THAT(recorded(folder / "r.jsonl")["9"], mentions("compile_error: its compile was cut off after 3.00 s"));
  CHECK(timed_in(report["results"][0]) == 8);
  CHECK(run(with_cache(folder) + tune_flaky(folder) + words{"--retry"}).value()["compiled"] ==
        4);  // and the three that are broken
}

TEST_CASE("a run that ends before any challenger fails, says what time it needs, and writes no header") {
  const scratch folder;
  const ended result = run(with_stuck_assembler(folder, "flaky") + tune_flaky(folder) +
                           words{"--time", "1s", "--jobs", "12", "--header", folder / "t.hpp"});
  CHECK(result.status == 1);
  CHECK_THAT(result.err,
             mentions("flaky: the time ran out before any new challenger was measured") && mentions("at least --time"));
  CHECK(json_lines(folder / "r.jsonl", "decision").empty());  // though some variants may have failed to compile
  CHECK_FALSE(file_exists(folder / "t.hpp"));

  run(with_cache(folder) + tune_flaky(folder) + words{"--strategy", "last-first", "--budget", "6"}).ok();
  CHECK_THAT(run(with_stuck_assembler(folder, "flaky") + tune_flaky(folder) +
                 words{"--strategy", "last-first", "--time", "1s", "--jobs", "1"})
                 .ok()
                 .err,
             mentions("warning: flaky: the time ran out"));
}

TEST_CASE("after compile, tuning compiles nothing, and the cache keeps to its size") {
  const scratch folder;
  const words compile = with_cache(folder) + words{fixture("tune_host_on_demand"), "compile", "--json"};
  const json some = run(compile + words{"--kernel", "flaky", "--budget", "6"}).value()["kernels"][0];
  CHECK((some["compiled"] == 5 && some["whole"] == false));
  const json rest = run(compile).value()["kernels"];
  CHECK((rest[0]["compiled"] == 6 && rest[0]["cached"] == 5 && rest[0]["failed"] == 3 && rest[0]["whole"] == true));
  CHECK(rest[1]["compiled"] == 3);
  const json report = run(with_cache(folder) + tune_flaky(folder) + words{"--time", "1h"}).value();
  CHECK(report["compiled"] == 0);
  CHECK(timed_in(report["results"][0]) == 9);

  const scratch small;
  const words tight = with_cache(small) + words{"WARPTUNE_CACHE_SIZE=1K"} + tune_flaky(small);
  CHECK_THAT(run(tight).ok().err, mentions("WARPTUNE_CACHE_SIZE raises"));
  std::uintmax_t bytes = 0;
  for (const auto& each : fs::recursive_directory_iterator(small / "cache"))
    bytes += each.is_regular_file() ? each.file_size() : 0;
  CHECK(bytes <= 1024);
  CHECK(run(words{"env", "WARPTUNE_CACHE_SIZE=lots"} + tune_flaky(small)).status == 2);
}
