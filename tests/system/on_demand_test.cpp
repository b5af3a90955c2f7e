#include "on_demand.hpp"

TEST_CASE("a variant that fails to compile never sinks its batch, and a second run compiles nothing") {
  const scratch folder;
  const words tune =
      with_cache(folder) + words{fixture("tune_host_on_demand"), "tune", "--kernel", "flaky", "--json", "--jobs", "1"};
  const json first = run(tune + words{"--records", folder / "r.jsonl"}).value();
  CHECK(first["compiled"] == 11);
  CHECK(timed_in(first["results"][0]) == 9);
  auto results = recorded(folder / "r.jsonl");
  CHECK_THAT(results["2"], mentions("compile_error: flaky.hpp:") && mentions("this id is unlucky"));
  CHECK_THAT(results["7"], mentions("this id is unlucky"));
  CHECK_THAT(results["5"], mentions("compile_error") && mentions("no_such_instruction"));
  CHECK_THAT(folder.read("r.jsonl"), !mentions(paths::source));

  const json second = run(tune).value();
  CHECK(second["measured"] == 12);
  CHECK(second["compiled"] == 0);
  for (const auto& each : fs::recursive_directory_iterator(folder / "cache")) {
    if (each.path().extension() == ".so") fs::resize_file(each.path(), 100);
  }
  CHECK(run(tune).value()["compiled"] == 8);
}

TEST_CASE("compiles take the build's environment, also under an ignored SIGCHLD, and a killed one leaves no record") {
  const scratch folder;
  const words tune = {
      fixture("tune_host_on_demand"), "tune", "--kernel", "repeated_sum", "--json", "--records", folder / "r.jsonl"};
  // g++ finds its assembler through PATH.
  fs::permissions(folder.write("bin/as", "#!/bin/sh\ngrep -q repeated_sum \"$(eval echo \\${$#})\" && [ -e '" +
                                             folder / "armed" + "' ] && kill -9 $$\nexec /usr/bin/as \"$@\"\n"),
                  fs::perms::owner_all);
  const words odd = {"env", "--ignore-signal=CHLD", "CPATH=" + folder / "poison",
                     "PATH=" + folder / "bin" + ":" + std::getenv("PATH")};
  folder.write("poison/stdc-predef.h", "#error this is not the build's environment\n");
  CHECK(run(with_cache(folder) + odd + tune + words{"--budget", "1"}).value()["measured"] == 1);
  folder.write("armed", "");
  const ended unchallenged = run(with_cache(folder) + odd + tune);
  CHECK(unchallenged.status == 1);
  CHECK_THAT(unchallenged.err, mentions("no config but the default one could run") && mentions("compile_error"));
  CHECK_FALSE(recorded(folder / "r.jsonl").contains("1"));
  CHECK(run(with_cache(folder) + tune).value()["results"][0]["config"]["REPEATS"] == 1);
}

TEST_CASE("a config becomes macros for a kernel that is written with them") {
  const scratch folder;
  run(with_cache(folder) + words{fixture("tune_host_on_demand"), "tune", "--kernel", "repeated_sum", "--records",
                                 folder / "r.jsonl", "--header", folder / "t.hpp", "--defines", folder / "d.h"})
      .ok();
  CHECK_THAT(recorded(folder / "r.jsonl")["9"], mentions("nine is not supported"));
  CHECK_THAT(folder.read("d.h"), mentions("#define REPEATS 1\n"));
}

TEST_CASE("a tuner with its own main searches and replays with its own strategy") {
  const scratch folder;
  const words options = {"--kernel", "flaky", "--strategy", "last-first", "--budget", "3", "--json"};
  CHECK(
      run(with_cache(folder) + words{fixture("tune_host_on_demand"), "tune", "--records", folder / "r.jsonl"} + options)
          .value()["compiled"] == 2);
  const auto results = recorded(folder / "r.jsonl");
  CHECK((results.size() == 3 && results.contains("0") && results.contains("10") && results.contains("11")));
  CHECK(run(words{fixture("tune_host_on_demand"), "replay", folder / "r.jsonl"} + options)
            .value()["mean_fraction_of_optimum"] == 1);
}

TEST_CASE("tune_matmul searches over 10,000 configs for real, from a prior, and stays finished") {
  const scratch folder;
  CHECK(run({built("tune_matmul"), "plan", "--json"}).value()["kernels"][0]["configs"] > 10'000);
  const words tune =
      with_cache(folder) +
      words{built("tune_matmul"), "tune", "--json",    "--size",          "m=40,64", "--size", "n=50", "--size", "k=60",
            "--budget",           "8",    "--records", folder / "r.jsonl"};
  const json report =
      run(tune + words{"--prior", folder.write("p.csv", "ROWS,width,block_k,block_n,time\n5,4,48,480,1\n")}).value();
  CHECK(timed_in(report["results"][0]) == 8);
  CHECK(recorded(folder / "r.jsonl").contains("5,2,4,48,480"));
  CHECK(report["compiled"] < 14);  // the second size starts from the first one's best configs
  CHECK(run(tune).value()["measured"] == 0);
  CHECK_THAT(run({built("matmul_app")}).ok().out, mentions("correct"));
}
