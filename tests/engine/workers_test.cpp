#include <warptune/detail/cluster/config_dispatcher.hpp>

#include "scripted.hpp"

namespace scripted {

TEST_CASE("one worker searches all problems, one fresh worker confirms them, and one more validates the winner") {
  bench run;
  run.options.selection.sizes = {"n=64,96,128"};
  run.options.backend = [&] {
    run.folder.write("workers/" + std::to_string(::getpid()), "");
    return std::make_unique<clock_backend>();
  };
  CHECK(run.tune()["measured"] == 30);
  CHECK(std::distance(fs::directory_iterator(run.folder / "workers"), {}) == 4);  // the first only names the device
}

TEST_CASE("a baseline that keeps the size of its first call gets a worker for each problem") {
  bench run;
  run.options.selection.sizes = {"n=64,96"};
  current.extra = [](warptune::problem& p, auto& y, auto x, int n) {
    const auto copy = [](float* out, const float* in, int count) { std::copy_n(in, count, out); };
    const auto planned = [](float* out, const float* in, int count) {
      static const int first = count;
      std::copy_n(in, first, out);
    };
    p.reference(copy, y, x, n);
    p.baseline("planned", planned, y, x, n);
  };
  const json report = run.tune();
  CHECK(report["measured"] == 20);
  CHECK(report["results"][1]["baseline"] == "planned");
}

TEST_CASE("a candidate that fails only after another problem is not blamed") {
  bench run;
  run.options.selection.sizes = {"n=2,3"};  // too small to be checked at other sizes too
  current.compute = [](int id, float* y, const float* x, int n) {
    static const int first = n;
    std::copy_n(x, id == 5 ? first : n, y);
  };
  for (const json& each : json(run.tune()["results"])) CHECK_FALSE(each["statuses"].contains("wrong_result"));
}

TEST_CASE("the summary says how much of the space was seen, and whether the best was still improving") {
  bench run;
  run.options.search = {.strategy = "random", .budget = 30};
  const bool improving = GENERATE(false, true);
  current.time_ms = [&](int id, int) {
    static std::map<int, double> times;
    return times.emplace(id, improving ? 100.0 - static_cast<double>(times.size()) : 100).first->second;
  };
  const json result = run.tune("large")["results"][0];
  CHECK(result["tried"] == 30);
  CHECK(result["configs"] == 100);
  CHECK(result["still_improving"] == improving);
  CHECK(run.tune("large")["results"][0]["still_improving"] == improving);
  CHECK(extent_text({30, 1200, 0.14}) == "30 of 1,200 configs (2.5%); still improving: the last third gained 14%");
  CHECK(extent_text({19, 19, 0.14}) == "all 19 configs");
}

TEST_CASE("variants that need no compile give one challenger, however short the time") {
  bench run;
  run.options.search.time_seconds = 1e-9;
  CHECK(run.tune("large")["measured"] == 2);
}

TEST_CASE("the agents of a machine run one compiler for each core, whatever their kinds of device") {
  std::deque<agent_link> links;
  const auto agent_on = [&](const std::string& host, const std::set<int>& cores) {
    return &links.emplace_back(
        agent_link{.name = "", .channel = {}, .machine = {.host = host, .cache = "cache", .cores = cores}});
  };
  const std::set<int> all = {0, 1, 2, 3, 4, 5, 6};
  const std::vector<agent_list> kinds = {
      {agent_on("mixed", all), agent_on("mixed", all), agent_on("bound", {0, 1}), agent_on("bound", {2, 3})},
      {agent_on("mixed", all)}};
  const auto shares = [&](std::size_t jobs) {
    share_cores(kinds, jobs);
    std::vector<std::size_t> made;
    made.reserve(links.size());
    for (const agent_link& each : links) made.push_back(each.compiles.jobs);
    return made;
  };
  CHECK(shares(0) == std::vector<std::size_t>{2, 2, 2, 2, 3});
  CHECK(shares(1) == std::vector<std::size_t>{1, 0, 1, 0, 1});  // no kind can do without a compiler
}

TEST_CASE("an idle agent sets a problem up, and none holds a long queue") {
  std::deque<agent_link> links;
  std::vector<line_channel> agents;
  for (int i = 0; i < 2; ++i) {
    auto [ours, theirs] = connected_sockets();
    links.push_back({.name = "", .channel = line_channel(std::move(ours))});
    agents.emplace_back(std::move(theirs));
  }
  std::mutex running;
  const agent_team team({&links.front(), &links.back()}, running, 1, {});
  const auto large = std::ranges::find_if(registered_kernels(),
                                          [](const auto& each) { return each.name == std::string_view("large"); });
  const catalogue kernels({*large}, {}, catalogue_use::planning);
  const search_options search;
  config_dispatcher dispatcher(team, nullptr, kernels.kernels().front(), search);
  dispatcher.begin({0});
  CHECK(dispatcher.room(false, 100) == 2);
  dispatcher.add(0, {0});
  dispatcher.send({{0, {}}});
  for (line_channel& each : agents) CHECK(each.receive(0).value_or(json()).contains("search"));
  CHECK(agents[0].receive(0).value_or(json()).contains("measure"));
  CHECK(agents[1].receive(0).value_or(json()).contains("set_up"));
  CHECK(dispatcher.room(false, 99) == 1);
  CHECK(dispatcher.room(true, 99) == 3);
  CHECK(dispatcher.room(true, 1) == 1);
}

}  // namespace scripted
