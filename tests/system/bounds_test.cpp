#include <sstream>

#include <warptune/detail/records/store.hpp>
#include <warptune/detail/table/emit.hpp>

#include "../support/process.hpp"

namespace {

struct launch_counts {
  std::string kind;
  int failed = 0;
  int fitting = 0;
  int served = 0;
};

/// Tunes growing.cuh's kernels, and builds the application on their header and on one that knows no bounds.
void build_growing_app(const scratch& folder, const words& device, const words& options) {
  run(device +
      words{fixture("tune_growing"), "tune", "--cache", "warm", "--allow-simulated", "--validation-time", "0.1s",
            "--records", folder / "r", "--header", folder / "growing_tuned.hpp"} +
      options)
      .ok();
  const record_set records = record_store(folder / "r").records();
  std::vector<kernel_table> tables;
  for (const kernel_schema& each : current_schemas(records)) {
    kernel_table& table = tables.emplace_back(table_for(records, {each, {}}, {"", "", {}, false, {0.02, "", true}}));
    for (device_table& tuned : table.devices) tuned.reaches.clear();
  }
  write_header(folder / "unbounded.hpp", tables, "unbounded");
  words targets;
  for (const std::string arch : {"80", "86", paths::arch})
    targets.push_back(fmt::format("-gencode=arch=compute_{0},code=[sm_{0},compute_{0}]", arch));
  run(nvcc_command() + targets +
      words{"--Werror=all-warnings", "-I" + folder / "", "-I" + in_source("tests/tuners"),
            in_source("tests/tuners/growing_app.cu"), "-o", folder / "app"})
      .ok();
}

std::vector<launch_counts> counts_on(const scratch& folder, const words& device) {
  std::istringstream lines(run(device + words{folder / "app"}).ok().out);
  std::vector<launch_counts> all;
  for (launch_counts each; lines >> each.kind >> each.failed >> each.fitting >> each.served;) all.push_back(each);
  REQUIRE(all.size() == 12);
  return all;
}

/// A launcher on stream 0 cannot be captured, so it keeps only the sizes up to those at which it has launched.
void check_tuned_device(const std::vector<launch_counts>& all) {
  for (const launch_counts& each : all) {
    INFO(each.kind << " serves " << each.served << " of " << each.fitting);
    CHECK(each.failed == 0);
    CHECK(each.fitting > 300);
    CHECK(each.served >= (each.kind == "unseen" ? 0.2 : each.kind == "called" ? 0.99 : 0.9) * each.fitting);
  }
}

}  // namespace

TEST_CASE("no answer fails where the default config launches, at 10,000 sizes on five architectures") {
  const scratch folder;
  build_growing_app(folder, on_stand_in("80;89"), {"--device", "all"});
  for (const char* tuned : {"80", "89"}) check_tuned_device(counts_on(folder, on_stand_in(tuned)));
  for (const char* other : {"86", "87", "90", "80:Another card"}) {
    for (const launch_counts& each : counts_on(folder, on_stand_in(other))) {
      INFO(each.kind << " on " << other);
      CHECK(each.failed == 0);
      CHECK((each.served > 0 || other == std::string("90") || each.kind == "unseen"));
    }
  }
  const std::string header = folder.read("growing_tuned.hpp");
  CHECK_THAT(header, mentions("::shape_2(configs[") && !mentions("shape_by") && mentions(", reserve)"));

  // The records hold all of that.
  run({built("warptune"), "emit", folder / "r", "--allow-simulated", "--namespace", "growing_tuned", "--output",
       folder / "again.hpp"})
      .ok();
  CHECK(folder.read("again.hpp") == header);
  const std::size_t found = json_lines(folder / "r", "bounds").size();
  run(on_stand_in("80") +
      words{fixture("tune_growing"), "tune", "--cache", "warm", "--kernel", "captured_8", "--records", folder / "r"})
      .ok();
  CHECK(json_lines(folder / "r", "bounds").size() == found);
}

TEST_CASE("launch bounds hold on the device that found them", "[device]") {
  const scratch folder;
  build_growing_app(folder, on_device(), {});
  check_tuned_device(counts_on(folder, on_device()));
}

TEST_CASE("a winner keeps its sizes and no more, however its code meets a limit") {
  struct asked {
    const char* kernel;
    const char* device;
    const char* sizes;
    int level;
  };
  // An sm_80 has 166,912 bytes of shared memory for a block, and an sm_86 has 101,376.
  const std::vector<asked> all = {{"exits", "80", "n=10400", 4},
                                  {"exits", "80", "n=10433", 2},
                                  {"exits", "86", "n=6336", 4},
                                  {"exits", "86", "n=6337", 2},
                                  {"throws", "80", "n=10432", 4},
                                  {"throws", "80", "n=10433", 2},
                                  {"swallows", "80", "n=10432,flag=0", 4},
                                  {"swallows", "80", "n=10433,flag=0", 2},
                                  {"swallows", "80", "n=30000,flag=1", 0},
                                  {"opts_for_most", "80", "n=100", 4},
                                  {"opts_for_most", "80", "n=8193", 0},
                                  {"opts_for_most", "86", "n=100", 2},
                                  {"opts_once", "86", "n=6144", 4},
                                  {"opts_once", "80", "n=6145", 2},
                                  {"opts_too_late", "80", "n=9000", 4},
                                  {"opts_too_late", "80", "n=3072", 2},
                                  {"switches", "80", "n=1,head=64", 4},
                                  {"switches", "86", "n=9000000,head=128", 4},
                                  {"switches", "80", "n=4096,head=96", 0},
                                  {"two_shapes", "86", "n=8192,flag=0", 2},
                                  {"two_shapes", "86", "n=900000,flag=1", 4},
                                  {"declines", "80", "n=5000", 4},
                                  {"declines", "80", "n=5001", 2},
                                  {"learned", "80", "n=7777", 4},
                                  {"learned", "86", "n=7777", 2}};
  const scratch folder;
  run(on_stand_in("80") + words{fixture("tune_awkward"), "tune", "--cache", "warm", "--records", folder / "r"}).ok();
  const auto level_for = [&](const asked& each, const std::string& records) {
    return run({built("warptune"), "lookup", records, "--allow-simulated", "--json", "--kernel", each.kernel, "--arch",
                each.device, "--size", each.sizes})
        .value()["config"]["level"];
  };
  for (const asked& each : all) {
    INFO(each.kernel << " on sm_" << each.device << " at " << each.sizes);
    CHECK(level_for(each, folder / "r") == each.level);
  }

  // After an edit, nothing says what a launcher needs beyond the sizes that it has met.
  json edited = json_lines(folder / "r", "schema").back();
  REQUIRE(edited["kernel"] == "two_shapes");
  edited.update({{"code", "other"}, {"at", "2999"}});
  const std::string stale = folder.write("stale", folder.read("r") + json_text(edited) + "\n");
  CHECK(level_for({"two_shapes", "80", "n=8192,flag=1", 4}, stale) == 4);
  CHECK(level_for({"two_shapes", "80", "n=900000,flag=1", 0}, stale) == 0);
}
