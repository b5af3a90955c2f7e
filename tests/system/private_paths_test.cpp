#include <warptune/detail/records/store.hpp>
#include <warptune/detail/support/message_paths.hpp>

#include "../support/process.hpp"
#include "../support/sample_records.hpp"

TEST_CASE("a message loses the folders of its paths") {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"threw: /home/kim/src/kernel.hpp:8: n < 2", "threw: kernel.hpp:8: n < 2"},
      {"/home/kim/my own work (old)/k.cuh(12): error", "k.cuh(12): error"},
      {"cannot open '/home/kim/my data/weights': 3 GB/s", "cannot open 'weights': 3 GB/s"},
      {"copy [/home/kim/a] to [/mnt/kim/b.bin]", "copy [a] to [b.bin]"},
      {"PATH=/home/kim/bin:/opt/kim/sbin/ and -I/home/kim/include", "PATH=bin:sbin/ and -Iinclude"},
      {"\x1b[1m/home/kim/k.hpp:3", "\x1b[1m/k.hpp:3"},
      {"at ../../kim/k.hpp:3 and file:///home/kim/k.txt", "at ../k.hpp:3 and file:k.txt"},
      {"cannot open /data/weights (see docs/setup.md)", "cannot open weights (see docs/setup.md)"},
      {"/scratch/run1 is full, so rows/cfg.tile were lost", "run1 is full, so rows/cfg.tile were lost"},
      {"failed./home/kim/secret/w [0]/home/kim/w -isystem/home/kim/inc", "failed./w [0]/w -isystem/inc"},
      {"no room in /home/kim", "no room in ~"},
      {"/home/kim/run-01T10:30:00/secret/w: gone", "w: gone"},
      {"no /weights.bin", "no weights.bin"}};
  for (const auto& [message, cleaned] : cases) {
    CHECK(without_folders(message) == cleaned);
    CHECK(without_folders(cleaned) == cleaned);
  }
}

TEST_CASE("a slash that starts no path stays") {
  for (const char* message : {"3 GB/s", "(a + b)/2 / n /4", "n/config.step", "1/2/3", "gemm/1024/real_time", "/", "//",
                              "cutlass/gemm/device/gemm.h: No such file", "n/blockDim.x/gridDim.x > 0",
                              "tile<T>/cfg.warps == 2", "f(/*align=*/4)", "see https://example.org/docs/errors.html"})
    CHECK(without_folders(message) == message);
}

TEST_CASE("no path reaches a record, and none of an older record reaches a page") {
  const scratch folder;
  const std::string reason = "threw: " + folder / "kernel.hpp:8";
  const measurement crashed{sample_context(100), block_of(64), failed(status::crash, reason), {}};
  record_store store(folder / "r.jsonl");
  store.append(crashed);
  validation checked{.where = sample_context(100), .config = block_of(64), .sizes = {"n"}};
  checked.skipped = {{.reason = reason, .sizes = {{1}}}};
  checked.bounds = checked.skipped;
  store.append(checked);
  store.append(launch_bounds{.where = sample_context(100), .config = block_of(64), .sizes = {"n"}, .unknown = reason});
  CHECK_THAT(folder.read("r.jsonl"), mentions("threw: kernel.hpp:8") && !mentions("/"));

  const std::string older =
      folder.write("old.jsonl", json_text(encode(crashed)) + "\n" +
                                    json_text(encode(sample_measurement(sample_context(100), 128, 1))));
  run({built("warptune"), "report", older, "--output", folder / "page.html"}).ok();
  CHECK_THAT(folder.read("page.html"), mentions("threw: kernel.hpp:8") && !mentions("warptune test"));
}
