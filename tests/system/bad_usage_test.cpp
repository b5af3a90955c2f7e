#include "../support/process.hpp"

TEST_CASE("bad usage gets a sentence of warptune's own") {
  const scratch folder;
  const std::string times = folder.write("k.csv", "size:n,tile,time_ms\n8,1,1\n");
  const std::pair<words, std::string> cases[] = {
      {{"emit", "", "--output", folder / "h.hpp"}, "an empty argument is no file's name"},
      {{"emit", times, "--output", folder / "h.hpp", "--strict=0"}, "--strict is a switch"},
      {{"replay", times, "--size", "n=abc"}, "--size n needs a whole number"},
      {{"occupancy", "--arch", "86", "--block", "64", "--registers", "8", "--svg", ""}, "a file whose name is empty"}};
  for (const auto& [given, sentence] : cases) {
    const ended refused = run(words{built("warptune")} + given);
    CHECK(refused.status == 2);
    CHECK_THAT(refused.err, mentions(sentence));
  }
}

TEST_CASE("an exception of the standard library is explained") {
  const fs::filesystem_error unreadable("status", "a/b", std::make_error_code(std::errc::permission_denied));
  CHECK(cause_of(unreadable) == "cannot use a/b: Permission denied");
  CHECK_THAT(cause_of(std::out_of_range("map::at")), mentions("threw an unexpected exception: map::at"));
}
