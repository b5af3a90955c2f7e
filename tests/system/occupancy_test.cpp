#include "../support/process.hpp"

TEST_CASE("warptune occupancy answers, advises and draws") {
  const scratch folder;
  const words command = {built("warptune"), "occupancy", "--arch", "RTX 3090", "--block", "16x8", "--registers", "64"};
  const json answer =
      run(command + words{"--target", "75%", "--grid", "1000", "--svg", folder / "o.svg", "--json"}).value();
  CHECK(answer["blocks_per_sm"] == 8);
  CHECK(answer["limited_by"] == json{"registers"});
  CHECK(answer["needs_opt_in"] == false);
  CHECK(answer["advice"][0] == "at most 56 registers (now 64) gives 75%");
  CHECK(answer["waves"]["tail_blocks"] == 1000 - 8 * 82);
  CHECK(folder.read("o.svg").ends_with("</svg>\n"));
  CHECK_THAT(run(command + words{"--plot"}).ok().out, mentions("Registers per thread (● 64: 66.7%)"));
  const json refused = run(command + words{"--dynamic-shared", "100K", "--json"}).value();
  CHECK(refused["blocks_per_sm"] == 0);
  CHECK_THAT(refused["advice"][0].get<std::string>(),
             mentions("needs 102400 bytes of shared memory, and the limit is 101376"));

  for (const auto& [bad, cause] : {std::pair{"--arch=sm_99", "no architecture"},
                                   {"--registers=-1", "--registers needs"},
                                   {"--block=0", "--block needs"},
                                   {"--block=1x1x128", "along z"},
                                   {"--grid=1x70000", "along y"},
                                   {"--arch=a100,h100", "is a list"},
                                   {"--shared=-4", "--shared needs"},
                                   {"--target=120", "--target needs"}}) {
    const ended result = run(command + words{bad});
    CHECK(result.status == 2);
    CHECK_THAT(result.err, mentions(cause));
  }
  const ended foreign = run({built("warptune"), "inspect", "/bin/sh"});
  CHECK(foreign.status == 2);
  CHECK_THAT(foreign.err, mentions("no machine code for a GPU"));
}
