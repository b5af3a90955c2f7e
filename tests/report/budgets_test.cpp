#include "../support/sample_results.hpp"

namespace {

/// Of a result that takes 1 ms, for 1 GB/s, half of the peak, 1 Mitems/s and 4 GFLOP/s, at 75% occupancy.
std::string held_to(const std::string& text) {
  std::vector<benchmark> results = {sample_result(4096, 1)};
  results[0].result.uses.occupancy_percent = 75;
  return verdicts(check_results(results, {parse_budgets(text, "b.ini")}));
}

}  // namespace

TEST_CASE("each limit passes on one side of the result and fails on the other") {
  const auto [key, loose, tight] = GENERATE(table<std::string, std::string, std::string>({
      {"max_latency", "1 ms", "999us"},
      {"max_latency", "1,2ms", "250 µs"},
      {"max_p95", "0.002s", "1ms"},
      {"max_p99", "1003000ns", "1.0027 MS"},
      {"min_bandwidth", "1 GB/s", "1GiB/s"},
      {"min_bandwidth", "50%", "51 %"},
      {"min_throughput", "1 Mitems/s", "1001k/s"},
      {"min_throughput", "4 GFLOP/s", "0.1 TFLOPS"},
      {"min_occupancy", "75%", "80%"},
  }));
  CHECK(held_to(fmt::format("[a]\n{} = {}\n", key, loose)) == "pass");
  CHECK(held_to(fmt::format("[a]\n{} = {}\n", key, tight)) == "fail");
}

TEST_CASE("a budget covers results by kernel, problem and device, however it is typed") {
  CHECK(held_to("# why\r\n\r\n[ A ] ; c\r\n Kernel: CO*\r\nproblem = n=4096\r\ndevice = \"*a100*\" # card\r\nMax "
                "Latency = 1us") == "fail");
  CHECK(held_to("[a]\ndevice = sm_80\nmax_latency = 1us") == "fail");
  for (const std::string other :
       {"kernel = cop", "problem = n=409", "problem = m=4096", "device = H*", "cache = warm"}) {
    CHECK_THROWS_WITH(held_to("\n[a]\nmax_latency = 1us\n" + other),
                      mentions("b.ini:2: the budget [a] matches no result"));
    CHECK(held_to("[a]\nmax_latency = 1us\noptional = yes\n" + other).empty());
  }
}

TEST_CASE("a bad budget is refused with its file, line and cause") {
  const auto [line, cause] = GENERATE(table<std::string, std::string>({
      {"max_latency = 250", "its unit"},
      {"max_latency = -1ms", "its unit"},
      {"max_latency = 1,200 us", "thousands separator"},
      {"min_occupancy = 120%", "its unit"},
      {"max_latenzy = 1ms", "there is no key"},
      {"kernel = b", "set twice"},
      {"device = \"open", "never closed"},
      {"fast", "is no [title]"},
  }));
  CHECK_THROWS_WITH(held_to("[a]\nkernel = copy\n" + line), mentions("b.ini:3: ") && mentions(cause));
  CHECK_THROWS_WITH(held_to("[a]\nkernel = copy\n"), mentions("sets no limit"));
  CHECK_THROWS_WITH(held_to("# nothing\n"), mentions("holds no budget"));
}

TEST_CASE("a limit on a figure that the result lacks does not pass") {
  const std::vector<benchmark> results = {sample_result(1, 1)};
  CHECK(verdicts(check_results(results, {parse_budgets("[a]\nmin_occupancy = 5%", "b")})) == "missing");
}

TEST_CASE("max_regression replaces the smallest change that matters") {
  const gate_options options{parse_budgets("[a]\nproblem = n=1\nmax_regression = 20%", "b")};
  CHECK(compared({sample_result(1, 1), sample_result(2, 1)}, {sample_result(1, 1.1), sample_result(2, 1.1)}, options) ==
        "pass fail");
}

TEST_CASE("a budget whose results were all skipped does not pass") {
  benchmark skipped = sample_result(1, 1);
  skipped.result = failed(status::pruned, "too large");
  const gate_options options{parse_budgets("[a]\nmax_latency = 2ms", "b")};
  CHECK(verdicts(check_results({skipped}, options)) == "missing");
  CHECK(verdicts(check_results({skipped, sample_result(2, 1)}, options)) == "pass");
}

TEST_CASE("the index of budgets finds exactly those that cover a result") {
  std::mt19937 random(2);
  const auto maybe = [&](const char* key, std::initializer_list<const char*> patterns) {
    return random() % 2 == 0 ? "" : fmt::format("{} = {}\n", key, std::data(patterns)[random() % patterns.size()]);
  };
  std::string text;
  for (int i = 0; i < 300; ++i) {
    text += fmt::format("[{}]\nmax_latency = 1ms\n", i);
    text += maybe("kernel", {"COPY", "c*", "*o?y", "cop", "*"});
    text += maybe("device", {"a100", "sm_80", "*A1*", "sm_9?"});
    text += maybe("problem", {"n=12", "n=1*", "n=*2", "m=12"});
    text += maybe("name", {"copy/n=12/tuned", "*/n=1/*", "*tuned", "copy/*2*"});
  }
  const std::vector<budget> all = parse_budgets(text, "b");
  const budget_set indexed(all);
  for (const int n : {1, 12, 120, 32}) {
    std::string expected;
    std::string found;
    for (const budget& each : all) expected += each.covers(sample_result(n, 1)) ? each.title + " " : "";
    for (const budget* each : indexed.covering(sample_result(n, 1))) found += each->title + " ";
    CHECK(found == expected);
    CHECK_FALSE(found.empty());
  }
}
