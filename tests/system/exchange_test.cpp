#include "../support/process.hpp"

namespace {

/// 400 configs, of which those with a above 15 fail, and the fastest has a = b = `best`.
std::string space_csv(int best) {
  std::string text = "a,b,time_ms,status\n";
  for (int i = 0; i < 400; ++i) {
    const int a = 1 + i / 20;
    const int b = 1 + i % 20;
    text += a > 15 ? fmt::format("{},{},,launch_error\n", a, b)
                   : fmt::format("{},{},{},ok\n", a, b, 10 + std::abs(a - best) + std::abs(b - best));
  }
  return text;
}

}  // namespace

TEST_CASE("replay on a modelled clock is sooner with more jobs, and says that it is modelled") {
  const scratch folder;
  const words replay = {built("warptune"), "replay", folder.write("k__a.csv", space_csv(7)), "--seeds", "3"};
  const auto with_jobs = [&](const char* jobs) {
    return run(replay + words{"--json", "--compile-seconds", "130,30", "--jobs", jobs}).value();
  };
  const json one = with_jobs("1");
  const json eight = with_jobs("8");
  CHECK(eight["seconds_to_99"] >= 160);
  CHECK(eight["seconds_to_99"] < one["seconds_to_99"]);
  CHECK(one["busy_share"] > 0.99);
  CHECK_THAT(run(replay + words{"--compile-seconds", "2,1", "--time", "1s"}).ok().out,
             mentions("MODELLED") && mentions("not reached"));
  for (const char* wrong : {"1", "1,2,3", "-1,2", "0,0", "a,b"})
    CHECK_THAT(run(replay + words{std::string("--compile-seconds=") + wrong}).err, mentions("needs FIXED,EACH"));
  CHECK_THAT(run(replay + words{"--jobs", "4"}).err, mentions("--compile-seconds is required"));
}

TEST_CASE("replay scores a strategy by what it has paid for") {
  const scratch folder;
  const words replay = {built("warptune"), "replay",  folder.write("k__a.csv", space_csv(7)),
                        "--json",          "--seeds", "200"};
  const auto fraction = [&](const words& options) {
    return run(replay + options).value()["mean_fraction_of_optimum"].get<double>();
  };
  CHECK(run(replay + words{"--strategy", "random", "--budget", "1"}).value()["configurations"] == 400);
  double one_draw = 0;
  for (int i = 0; i < 300; ++i) one_draw += 10.0 / (10 + std::abs(1 + i / 20 - 7) + std::abs(1 + i % 20 - 7)) / 400;
  CHECK(fraction({"--strategy", "random", "--budget", "1", "--seeds", "5000"}) == Approx(one_draw).margin(0.015));
  CHECK(fraction({"--budget", "9999", "--seeds", "1"}) == 1);
  CHECK(fraction({"--budget", "20", "--seeds", "10"}) > 0.97);
  CHECK(fraction({"--budget", "1", "--seeds", "1", "--prior", folder.write("k__b.csv", space_csv(8))}) ==
        Approx(10.0 / 12));
  CHECK_THAT(run(replay + words{"--prior", folder.write("other.csv", "x,time\n1,1\n")}).err,
             mentions("no time for any config"));
}

TEST_CASE("other tuners' results, gzipped too, import and give a header that compiles") {
  const scratch folder;
  run({"gzip", folder.write("k__A100.csv", space_csv(7))}).ok();
  const words output = {"--output", folder / "r.jsonl", "--json"};
  CHECK(run(words{built("warptune"), "import", folder / "k__A100.csv.gz"} + output).value()["imported"] == 400);
  run(words{built("warptune"), "import", folder.write("b.csv", "a,b,time\n99,1,1\n1,1,2\n"), "--kernel", "k",
            "--device", "NVIDIA L4"} +
      output)
      .ok();
  run({built("warptune"), "emit", folder / "r.jsonl", "--output", folder / "t.hpp"}).ok();
  CHECK_THAT(folder.read("t.hpp"), mentions("(imported, unconfirmed)"));
  run(cxx_command() +
      words{"-fsyntax-only", folder.write("use.cpp",
                                          "#include \"t.hpp\"\nstatic_assert(t::lookup({.arch = 80}).config.a == 7 && "
                                          "t::lookup({.arch = 89}).config.a == 99);")})
      .ok();

  const words exporting = {built("warptune"), "export", folder / "r.jsonl", "--format", "kernel-tuner"};
  CHECK_THAT(run(exporting).err, mentions("there are 2 runs") && mentions("k on NVIDIA L4"));
  CHECK(run(exporting + words{"--device", "a100"}).value()["cache"].size() == 400);
  CHECK(run({built("warptune"), "import", folder / "k__A100.csv.gz", "--output", folder / "b.csv"}).status == 2);
  CHECK(folder.read("b.csv").starts_with("a,b,time\n"));
}

TEST_CASE("the order of files never changes a header, but in a report the later of two undated results counts") {
  const scratch folder;
  const std::string slow = folder.write("a/k__card.csv", "block,time_ms\n64,9\n128,10\n");
  const std::string fast = folder.write("b/k__card.csv", "block,time_ms\n64,2\n128,1\n");
  const auto header = [&](const words& files) {
    run(words{built("warptune"), "emit", "--output", folder / "t.hpp"} + files).ok();
    return folder.read("t.hpp");
  };
  CHECK(header({slow, fast}) == header({fast, slow}));

  for (const std::string& each : {slow, fast})
    run({built("warptune"), "import", each, "--output", each + ".jsonl"}).ok();
  const auto best_ms = [&](const std::string& first, const std::string& second) {
    return run({built("warptune"), "hotspots", "--json", first + ".jsonl", second + ".jsonl"})
        .value()["hotspots"][0]["median_ms"]
        .get<double>();
  };
  CHECK(best_ms(slow, fast) == 1);
  CHECK(best_ms(fast, slow) == 9);
}
