#include "committed.hpp"

namespace upkeep {

/// Tunes one GPU, does the work of two branches, and merges them.
void merge_branches(committed& project, const std::function<void()>& theirs, const std::function<void()>& ours,
                    const std::string& style = "merge") {
  project.past.edit("a").tune(a100);
  project.make_header();
  project.git({"init", "-qb", "ours"}).ok();
  project.commit();
  project.git({"checkout", "-qb", "theirs"}).ok();
  theirs();
  project.make_header();
  project.commit();
  project.git({"checkout", "-q", "ours"}).ok();
  project.past.schema.code_hash = "a";
  ours();
  project.make_header();
  project.commit();
  REQUIRE(project.git({"-c", "merge.conflictStyle=" + style, "merge", "theirs"}).status == 1);
}

void require_header_target(const committed& project, const std::string& cause) {
  for (int attempt = 0; attempt < 2; ++attempt) {
    const ended result = project.resolve();
    CHECK(result.status == 1);
    CHECK_THAT(result.err, mentions(cause) && mentions("Build the target copy_tuning_header"));
    CHECK(project.check().status == 1);
    CHECK(project.sha256sum().status != 0);
  }
}

TEST_CASE("one command resolves two branches that have tuned different GPUs, as the header's target would") {
  const std::string style = GENERATE("merge", "diff3", "union");
  committed project;
  project.options = {"--namespace", "my::tables", "--tolerance", "7", "--defines", project.path("util/copy.h")};
  if (style == "union") project.write(".gitattributes", "*.jsonl merge=union\n");
  merge_branches(
      project, [&] { project.past.tune(l40); }, [&] { project.past.tune(h100, {.ranking = {512, 128}}); },
      style == "diff3" ? style : "merge");
  CHECK_THAT(project.check().out, mentions("conflict markers in") && mentions("warptune resolve '" + project.header));

  project.write("copy.cuh", "// the kernel\r\n");
  project.resolve().ok();
  project.write("copy.cuh", "// the kernel\n");
  project.check().ok();
  project.sha256sum().ok();
  CHECK_THAT(project.read("copy_tuned.hpp"), mentions("A100") && mentions("L40") && mentions("H100"));
  project.commit();
  project.make_header();
  CHECK(project.git({"diff"}).ok().out.empty());
}

TEST_CASE("the resolved files do not depend on which branch was merged into which") {
  committed project;
  merge_branches(project, [&] { project.past.tune(l40); }, [&] { project.past.tune(h100); });
  project.resolve().ok();
  project.commit();
  project.git({"checkout", "-q", "theirs"}).ok();
  REQUIRE(project.git({"merge", "ours^"}).status == 1);
  project.resolve().ok();
  CHECK(project.git({"diff", "ours"}).ok().out.empty());
}

TEST_CASE("resolve does not vouch for branches that were made from different sources") {
  committed project;
  const bool both_edit = GENERATE(false, true);
  const auto theirs = [&] {
    project.write("util/zero.cuh", "// edited\n");
    project.past.edit("b").tune(l40);
  };
  const auto ours = [&] {
    if (both_edit) project.write("tune.cu", "// edited\n");
    project.past.tune(h100);
  };
  merge_branches(project, theirs, ours);
  require_header_target(project, "different sources");
  project.make_header();
  project.sha256sum().ok();
}

TEST_CASE("resolve does not vouch for sources, code or options that no header was made for") {
  committed project;
  SECTION("a source has changed since the merge") {
    merge_branches(project, [&] { project.past.tune(l40); }, [&] { project.past.tune(h100); });
    project.write("copy.cuh", "// edited\n");
    require_header_target(project, "copy.cuh has changed");
  }
  SECTION("a tuner of other code has added records") {
    merge_branches(project, [&] { project.past.tune(l40); }, [&] { project.past.tune(h100).tune(h100); });
    project.resolve().ok();
    project.past.edit("b").tune(a100).tune(l40).tune(h100);
    require_header_target(project, "other code");
  }
  SECTION("each branch has changed the options") {
    merge_branches(
        project, [&] { project.options = {"--allow-simulated"}; }, [&] { project.options = {"--tolerance", "7"}; });
    require_header_target(project, "different options");
  }
}

TEST_CASE("after a prune, resolve writes the header of the tuner's own kernels") {
  committed project;
  project.options = {"--pin", "block=64"};
  project.past.edit("a").tune(a100).tune(h100);
  project.make_header();
  const std::string header = project.read("copy_tuned.hpp");
  project.past.schema.kernel = "of_another_tuner";
  project.past.edit("z").prune({.devices = {"H100"}});
  CHECK(project.check().status == 1);
  project.resolve().ok();
  project.check().ok();
  CHECK(project.read("copy_tuned.hpp") == header);
}

}  // namespace upkeep
