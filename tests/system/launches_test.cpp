#include <warptune/detail/binary/inspect.hpp>
#include <warptune/detail/occupancy/forecast.hpp>

#include "on_demand.hpp"

namespace {

/// These kernels are built for sm_90a, so any other GPU leaves them to the stand-in.
words on_hopper() { return std::string_view(paths::arch) == "90" ? on_device() : on_stand_in("90"); }

std::map<std::string, json> planned(const scratch& folder, const std::string& kernel, const words& options) {
  const json plan = json::parse(
      run(with_cache(folder) + words{fixture("tune_launches"), "plan", "--json", "--kernel", kernel} + options).out);
  std::map<std::string, json> candidates;
  for (const json& each : plan["kernels"][0]["candidates"]) {
    words values;
    for (const json& value : each["config"]) values.push_back(value.dump());
    candidates[joined(values, ",")] = each;
  }
  return candidates;
}

}  // namespace

TEST_CASE("clusters and cooperative grids are tuned within their limits under every strategy", "[device]") {
  const scratch folder;
  const std::string strategy = GENERATE("exhaustive", "model", "genetic", "local", "random");
  const auto tune = [&](const std::string& kernel) {
    const json report =
        run(on_hopper() + words{fixture("tune_launches"), "tune", "--json", "--cache", "warm", "--strategy", strategy,
                                "--kernel", kernel, "--records", folder / kernel})
            .value();
    CHECK(report["compiled"] == 0);
    return std::pair(timed_in(report["results"][0]), recorded(folder / kernel));
  };
  auto [clusters, by_cluster] = tune("pass_on");
  CHECK(clusters == 4);
  CHECK(by_cluster["5"] == "pruned: its cluster of 5 does not divide its grid of 48");
  CHECK(by_cluster["24"] == "pruned: needs 24 blocks in a cluster, and the limit is 16");

  auto [grids, by_grid] = tune("add_total");
  CHECK(grids == 7);
  CHECK_THAT(by_grid["100000,0"], mentions("pruned: needs 100000 resident blocks for a cooperative launch"));
  CHECK_THAT(by_grid["100000,2"], mentions("resident blocks for a cooperative launch"));
  if (strategy == "exhaustive")
    CHECK_THAT(tune("pass_in_pairs").second["8"], mentions("clusters of 8, but the kernel requires 2"));
}

TEST_CASE("warptune::launch makes clusters and cooperative grids, and reports those that pass a limit", "[device]") {
  CHECK(run(on_hopper() + words{fixture("launches_app")}).ok().out ==
        "nothing: cudaSuccess 0\n"
        "clusters of 16: cudaSuccess 1536\n"
        "clusters of 5: cudaErrorInvalidClusterSize 0\n"
        "own struct: cudaErrorInvalidClusterSize 0\n"
        "one wave: cudaSuccess 1181952\n"
        "two waves: cudaErrorCooperativeLaunchTooLarge 0\n"
        "blocks for each SM: 3\n");
}

TEST_CASE("plan fits grids to a named card, and holds clusters and cooperative grids to its limits") {
  const scratch folder;
  auto grids = planned(folder, "add_total", {"--arch", "H100"});
  CHECK(grids["100000,1"]["grid"] == 132 * 6);  // 33 KiB for each block, of 228
  CHECK_THAT(grids["100000,2"]["reason"].get<std::string>(),
             mentions("needs 1584 resident blocks") && mentions("limit is 792"));
  CHECK(planned(folder, "add_total", {"--sms", "2"})["20,0"]["pruned"] == true);
  CHECK(planned(folder, "add_total", {"--arch", "sm_90"})["100000,1"]["grid"].is_null());

  auto pairs = planned(folder, "pass_in_pairs", {"--arch", "H100"});
  CHECK(pairs["1"]["cluster"] == 2);
  CHECK_THAT(pairs["8"]["reason"].get<std::string>(), mentions("the kernel requires 2"));
  CHECK_THAT(forecast_launch(*find_architecture(80), 108, warptune::shape{48, 32}.in_clusters_of(2)).refusal,
             mentions("the limit is 1 before sm_90"));

  // No card is needed to see that the two clusters differ.
  warptune::shape follows_card = warptune::shape{4800, 32}.in_clusters_of(4);
  follows_card.most_waves = 1;
  kernel_resources in_pairs;
  in_pairs.fixed_cluster = {2, 1, 1};
  CHECK_THAT(forecast_launch(*find_architecture(90), 0, follows_card, in_pairs).refusal,
             mentions("the kernel requires 2"));
}

TEST_CASE("a wgmma variant is compiled for the sm_90a of the build's flags, into the application's machine code") {
  const scratch folder;
  for (const auto& [steps, each] : planned(folder, "product", {"--arch", "H100"})) CHECK(each["pruned"] == false);
  std::map<std::string, std::uint64_t> variants;
  for (const auto& file : fs::recursive_directory_iterator(folder / "cache")) {
    if (file.path().extension() != ".so") continue;
    for (const kernel_resources& each : inspect_file(file.path())) variants[each.symbol] = each.code_hash;
  }
  std::set<std::uint64_t> shipped;
  for (const kernel_resources& each : inspect_file(fixture("launches_app"))) {
    if (!contains(each.symbol, "warpgroup_product")) continue;
    CHECK(variants.at(each.symbol) == each.code_hash);
    shipped.insert(each.code_hash);
  }
  CHECK(shipped.size() == 2);
}
