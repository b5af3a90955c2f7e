#include "../support/process.hpp"
#include "../support/sample_results.hpp"

TEST_CASE("warptune check holds each result's latest run to its budget") {
  const scratch folder;
  benchmark earlier = sample_result(100, 9);
  earlier.run = earlier.where.at = "2025-01-01T00:00:00.000000Z";
  const std::string records =
      folder.write("r.jsonl", records_text({sample_result(100, 1), sample_result(200, 3), earlier}));
  const auto check = [&](const std::string& budget, const words& more = {}) {
    return run(words{built("warptune"), "check", records, "--budgets", folder.write("b.ini", "[b]\n" + budget)} + more);
  };
  CHECK_THAT(check("max_latency = 4ms").ok().out, mentions("Passed: 2 pass"));
  const ended over = check("max_latency = 2ms", {"--json"});
  CHECK(over.status == 1);
  const json answer = parse_json(over.out);
  CHECK(answer["passed"] == false);
  CHECK(answer["results"][0]["verdict"] == "pass");
  CHECK(answer["results"][1]["verdict"] == "fail");
  CHECK_THAT(answer["results"][1].dump(), mentions("copy/n=200/tuned") && mentions("3.00 ms is over the 2.00 ms"));

  const ended unmatched = check("kernel = paste\nmax_latency = 4ms");
  CHECK(unmatched.status == 2);
  CHECK_THAT(unmatched.err, mentions("b.ini:1: the budget [b] matches no result"));
  CHECK_THAT(run({built("warptune"), "check", records}).err, mentions("--budgets is required"));
}

TEST_CASE("warptune hotspots ranks by time, by calls, or by what could be gained") {
  const scratch folder;
  benchmark at_the_roof = sample_result(100, 6);
  at_the_roof.work.bytes = 12e6;
  benchmark rival = sample_result(100, 50);
  rival.subject = "library";
  rival.is_baseline = true;
  const words command = {built("warptune"), "hotspots",
                         folder.write("r.jsonl", records_text({sample_result(200, 2), at_the_roof, rival}))};
  const auto ranked = [&](const words& options) {
    const json answer = run(command + options + words{"--json"}).value();
    words all;
    for (const json& each : answer["hotspots"])
      all.push_back(fmt::format("{} {:g}%", each["name"].get<std::string>(), each["share_percent"].get<double>()));
    return joined(all, ", ");
  };
  CHECK(ranked({}) == "copy/n=100/tuned 75%, copy/n=200/tuned 25%");
  CHECK(ranked({"--calls", "*n=200*=12"}) == "copy/n=200/tuned 80%, copy/n=100/tuned 20%");
  CHECK(ranked({"--by", "gain"}) == "copy/n=200/tuned 25%, copy/n=100/tuned 75%");
  CHECK_THAT(run(command).ok().out, mentions("to gain") && !mentions("library"));
  CHECK(run(command + words{"--by", "size"}).status == 2);
}

TEST_CASE("bench notes the processes, and the machine's probe beside each sample") {
  const scratch folder;
  run({fixture("tune_sleeper"), "bench", "--samples", "20", "--records", folder / "r.jsonl"}).ok();
  const benchmark read = decode_benchmark(json_lines(folder / "r.jsonl", "benchmark").at(0));
  CHECK(read.processes == std::vector<std::size_t>(5, 4));
  CHECK(is_probed(read));
}
