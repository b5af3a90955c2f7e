#include <warptune/detail/compile/cache_root.hpp>

#include "../support/scratch.hpp"

TEST_CASE("the compile cache drops what was used longest ago, and never a file that is not its own") {
  const scratch folder;
  const auto add = [&](const std::string& name, int hours_old) {
    fs::last_write_time(folder.write(name, std::string(100, 'x')),
                        fs::file_time_type::clock::now() - std::chrono::hours(hours_old));
    return folder / name;
  };
  const std::string oldest = add("000000000000000a/0000000000000001.cubin", 9);
  const std::string used = add("000000000000000b/0000000000000002.cubin", 8);
  const std::string old = add("000000000000000b/0000000000000003.json", 7);
  const std::string young = add("000000000000000b/0000000000000004.so", 1);
  const std::string notes = add("000000000000000b/notes.txt", 99);
  const std::string foreign = add("photos/0000000000000005.json", 99);
  mark_used(used);
  CHECK(trim_cache(folder / "", 400, folder / "000000000000000b") == 0);
  CHECK(file_exists(oldest));
  CHECK(trim_cache(folder / "", 250, folder / "000000000000000b") == 1);
  CHECK_FALSE(fs::exists(folder / "000000000000000a"));
  CHECK_FALSE(file_exists(old));
  for (const std::string& each : {used, young, notes, foreign}) CHECK(file_exists(each));
}
