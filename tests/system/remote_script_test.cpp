#include <set>

#include "../support/process.hpp"
#include "../support/sample_records.hpp"

TEST_CASE("the remote script keeps the records that another run adds meanwhile") {
  const scratch folder;
  const auto line = [](std::int64_t block) {
    return json_text(encode(sample_measurement(sample_context(1), block, 1)));
  };
  const auto script = [&](const std::string& name, const std::string& body) {
    fs::permissions(folder.write(name, "#!/bin/sh\n" + body + "\n"), fs::perms::owner_all);
  };
  const std::string records = folder.write("r.jsonl", line(64) + "\n");
  script("bin/ssh", "shift; exec sh -c \"$*\"");
  script("bin/ldd", "");
  // It stands for both runs, and is killed in the middle of its second record.
  script("tuner", fmt::format("echo '{}' >>'{}'; printf '%s\\n%s' '{}' '{}' >>records.jsonl; exit 3", line(128),
                              records, line(256), line(512).substr(0, 30)));
  const bool has_tool = GENERATE(false, true);
  if (has_tool) fs::create_symlink(built("warptune"), folder / "bin/warptune");
  const ended remote = run({"env", "PATH=" + folder / "bin:/usr/bin:/bin", in_source("examples/remote/tune.sh"), "here",
                            folder / "tuner", records});
  CHECK(remote.status == 3);
  const std::string text = folder.read("r.jsonl");
  const std::vector<std::string_view> lines = split(text, '\n');
  CHECK(std::multiset<std::string>(lines.begin(), lines.end()) ==
        std::multiset<std::string>{"", line(64), line(128), line(256)});
}
