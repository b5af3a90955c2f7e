#include "../support/process.hpp"

TEST_CASE("gpu-check fails a step that ran nothing, and goes on past a failure with its evidence") {
  const scratch folder;
  const auto program = [&](const std::string& name, const std::string& body) {
    fs::permissions(folder.write(name, "#!/bin/sh\n" + body + "\n"), fs::perms::owner_all);
  };
  program("bin/nvidia-smi", "echo 'GPU 0: A pretended card (UUID: 0)'");
  program("tree/bin/tune_scale", "echo 'scale went wrong' >&2; exit 1");
  program("tree/bin/tune_scan", "echo 'scan was tuned'");
  const ended result =
      run({"env", "PATH=" + folder / "bin:" + std::getenv("PATH"), "WARPTUNE_GPU_BUILD=" + folder / "tree",
           "OUT=" + folder / "out", in_source("scripts/gpu-check"), "test", "tune"});
  CHECK(result.status == 1);
  CHECK_THAT(folder.read("out/summary.txt"),
             mentions("test: FAILED") && mentions("tune: FAILED") && mentions("scan was tuned"));
  CHECK_THAT(folder.read("out/tune.log"), mentions("scale went wrong"));
}

TEST_CASE("gpu-check skips PyTorch where there is none, and fails if an allocator does") {
  const scratch folder;
  const bool has_torch = GENERATE(true, false);
  for (const auto& [name, body] : {std::pair("bin/nvidia-smi", "echo 'GPU 0: A pretended card'"),
                                   {"bin/python3", has_torch ? "[ \"$1\" = -c ]" : "false"}})
    fs::permissions(folder.write(name, std::string("#!/bin/sh\n") + body + "\n"), fs::perms::owner_all);
  const ended result = run({"env", "PATH=" + folder / "bin:" + std::getenv("PATH"), "OUT=" + folder / "out",
                            in_source("scripts/gpu-check"), "torch"});
  CHECK(result.status == (has_torch ? 1 : 0));
  CHECK_THAT(folder.read("out/summary.txt"), mentions(has_torch ? "torch: FAILED" : "torch: skipped"));
}
