#include "committed.hpp"

namespace upkeep {

ended check_of(const std::string& header) {
  const committed project;
  project.write("copy_tuned.hpp", header);
  project.stamp();
  return project.check();
}

TEST_CASE("the check names the stale kernels, their devices and the cures") {
  const ended result = check_of(
      "// Tuned: copy on A100 (sm_80)\n// Stale: copy on Bob's; card (sm_90)\n// Stale: sum on Bob's; card (sm_90)\n"
      "// Perhaps stale: sum on L40 (sm_89)\n// Untuned: scan\n");
  CHECK(result.status == 1);
  CHECK_THAT(result.out, mentions("copy on Bob's; card (sm_90)") && mentions("sum on L40 (sm_89) (perhaps)") &&
                             !mentions("A100") && mentions("only the default config of scan"));
  CHECK_THAT(result.out, mentions("copy_tuning_tune") && mentions("copy_tuning_accept") &&
                             mentions("copy.jsonl' --device 'Bob'\\''s; card (sm_90)'") &&
                             mentions("--device 'L40 (sm_89)'"));
  CHECK(check_of("// Perhaps stale: sum on L40\r\n").status == 1);
  CHECK(check_of("// Untuned: scan\n").status == 1);
}

TEST_CASE("the check knows that a heuristic serves an untuned kernel, and passes over the other lines about it") {
  const ended untuned = check_of("// Untuned: scan keeps its heuristic\n");
  CHECK(untuned.status == 1);
  CHECK_THAT(untuned.out, mentions("only the heuristic of scan.") && !mentions("default"));
  check_of(
      "// Tuned: copy<head=64> on A100 (sm_80)\n//   The heuristic stays, since no gain is well supported.\n"
      "// Heuristic: 3 untuned members of copy\n")
      .ok();
}

TEST_CASE("accepted and pinned winners pass the check, which tells of the accepted ones") {
  CHECK_THAT(check_of("// Accepted: copy on L40\n// Pinned: sum\n").ok().out, mentions("copy on L40 are accepted"));
  CHECK(check_of("// Pinned: sum\ninline constexpr std::array<entry, 0> entries{};\n").status == 0);
}

TEST_CASE("a released header with its stamp passes the check, unless it has stale rows or an empty table") {
  const committed project;
  const auto status_of = [&](const std::string& header) {
    project.write("copy_tuned.hpp", header);
    const std::string sums = run({"env", "-C", project.path(""), "sha256sum", "copy_tuned.hpp", "copy.cuh"}).ok().out;
    project.write("copy_tuned.hpp.sha256", "# warptune: options 0\n" + sums);
    return project.check().status;
  };
  const std::string empty_table = "inline constexpr std::array<entry<1>, 0> entries{};\n";
  const std::string pinned_table = "// Pinned: no record changes this config.\n" + empty_table;
  CHECK(status_of("    {{100}, 1, 0},  // 5.00 ms  (simulated)\n") == 0);
  CHECK(status_of(pinned_table) == 0);
  CHECK(status_of("    {{100}, 1, 0},  // 5.00 ms  (simulated, stale)\n" + pinned_table) == 1);
  CHECK(status_of(pinned_table + empty_table) == 1);
  CHECK(project.resolve().status == 1);
}

TEST_CASE("after a change to a file, the check cannot tell, and names the target that can") {
  committed project;
  project.past.edit("a").tune(a100);
  project.make_header();
  project.write("copy.cuh", "// the kernel\r\n");
  project.check().ok();
  project.write("copy.cuh", "// a comment\n");
  CHECK(project.check().status == 1);
  CHECK_THAT(project.check().out,
             mentions("cannot tell") && mentions("copy.cuh has changed") && mentions("target copy_tuning_header"));
}

TEST_CASE("a stamp lists each of the project's files once, in order, and no path of the machine") {
  committed project;
  project.past.edit("a.1").tune(a100);
  project.options = {"--defines", project.path("build/copy.h"), "--tolerance=5", "--allow-simulated"};
  project.make_header();
  const std::string stamp = project.read("copy_tuned.hpp.sha256");
  CHECK_THAT(stamp,
             !mentions(" /") && !mentions("=/") && mentions("option tolerance=5\n") && mentions("kernel copy a.1\n"));
  project.sha256sum().ok();

  std::ranges::reverse(project.files);
  project.files = project.files + words{project.header, project.path("util/../copy.cuh"), project.path("build/files"),
                                        in_source("LICENSE")};
  project.stamp();
  CHECK(project.read("copy_tuned.hpp.sha256") == stamp);
}

}  // namespace upkeep
