#include "../support/process.hpp"

TEST_CASE("warptune pool replays, draws, and writes settings that compile with the memory folder alone") {
  const scratch folder;
  const words pool = {
      built("warptune"), "pool",
      folder.write("t.csv", "op,id,bytes,stream\nalloc,0,3000000,0\nalloc,1,5000000,0\nfree,0,3000000,0\n")};
  const json result =
      run(pool + words{"--json", "--budget", "1 gb", "--header", folder / "my-pool.hpp", "--svg", folder / "t.svg"})
          .value();
  CHECK(result["peak_live_bytes"] == 8'000'000);
  CHECK(result["peak_reserved_bytes"] == 8 << 20);
  CHECK(result["upstream_calls"] == 2);
  CHECK(result["strategies"].size() == 5);
  CHECK_THAT(folder.read("t.svg"), mentions("best-fit, 1.049"));
  CHECK(run(pool + words{"--json", "--strategy", "buddy", "--budget", "4M"}).value()["failed_allocations"] == 1);
  CHECK(run(pool + words{"--budget", "4M", "--header", folder / "my-pool.hpp"}).status == 1);
  CHECK_THAT(run(pool + words{"--budget", "lots"}).err, mentions("--budget needs a size"));
  CHECK(result["modelled_driver_ms"][0] > 0.09);
  CHECK(run(pool + words{"--json", "--alignment", "2 MiB"}).value()["peak_reserved_bytes"] == 10 << 20);
  CHECK_THAT(run(pool + words{"--alignment", "300"}).err, mentions("--alignment needs a power of two"));

  fs::create_directories(folder / "warptune");
  fs::copy(in_source("include/warptune/memory"), folder / "warptune/memory", fs::copy_options::recursive);
  const std::string program = folder.write("main.cpp", R"(#include <warptune/memory/host.hpp>
    #include "my-pool.hpp"
    int main() { return warptune::memory::pool(my_pool::settings, warptune::memory::host_memory()).stats().reserved_bytes >> 20; })");
  run({paths::cxx, "-std=c++20", "-I" + (folder / ""), program, "-o", folder / "main"}).ok();
  CHECK(run({folder / "main"}).status == 8);
  CHECK_THAT(run(pool + words{"--header", program}).err, mentions("would overwrite"));
}
