#include "../support/sample_gemm.hpp"
#include "tuned_family.hpp"

namespace families {

TEST_CASE("diff reads a family's header back, and selects members by their keys") {
  const tuned_family family;
  const std::string old_header = family.folder.write("old.hpp", family.emit());
  const auto diff = [](const std::string& before, const std::string& after, const words& options = {}) {
    return run(words{built("warptune"), "diff", before, after, "--json"} + options).value();
  };
  CHECK(diff(old_header, family.records)["changes"].empty());
  CHECK(diff(old_header, family.records)["freshness"].empty());

  family.emit({"--pin", "fill<type=float>:haste=1"});
  const json changes = diff(family.header, old_header, member_keys("int"))["changes"];
  REQUIRE(changes.size() == 1);
  CHECK(changes[0]["kernel"] == "fill");
  CHECK(changes[0]["keys"] == json{{"type", "int"}, {"layout", "rows"}, {"width", 8}});
  CHECK(changes[0]["after"]["haste"] == 64);
  CHECK(changes[0]["reason"]["text"] == "the member is not tuned, and borrows the table of " + member_name("float"));
  CHECK(diff(family.header, old_header, {"--kernel", "fill"})["changes"].size() == 3);
}

TEST_CASE("prune keeps a family's header, and retires members by their keys") {
  const tuned_family family;
  family.tune("double");
  const std::string before = family.emit();
  family.tool("prune").ok();
  CHECK(family.emit() == before);

  const json retired = family.tool("prune", member_keys("double") + words{"--json"}).value();
  CHECK(retired["retired_kernels"].empty());
  REQUIRE(retired["retired_members"].size() == 1);
  CHECK(retired["retired_members"][0]["keys"]["type"] == "double");
  family.tuner("emit", {"--update-records", "--header", family.header}).ok();
  CHECK(family.look_up("double")["level"] == "baseline");
  CHECK(family.look_up("int")["level"] == "borrowed");
}

TEST_CASE("benchmarks measure what a member borrows, and budgets, hotspots and exports know its keys") {
  const tuned_family family;
  const std::string results = family.folder / "bench.jsonl";
  const json bench = family
                         .tuner("bench", {"--key", "type=int,double,layout=rows,width=8", "--samples", "10",
                                          "--processes", "1", "--output", results, "--json", "--quiet"})
                         .value();
  std::map<std::string, int> haste;
  for (const json& each : bench["results"]) {
    CHECK(each["kernel"] == "fill");
    if (each["subject"] == "tuned") haste[each["keys"]["type"]] = each["config"]["haste"];
  }
  CHECK(haste == std::map<std::string, int>{{"double", 1}, {"int", 64}});

  const auto tool = [&](const std::string& command, const words& options) {
    return run(words{built("warptune"), command, results} + options);
  };
  const std::string budgets =
      family.folder.write("b.ini", "[a]\nkernel = fill\nkeys = type=int\nmax_latency = 1000s\n");
  const json checked = tool("check", {"--budgets", budgets, "--json"}).value()["results"];
  REQUIRE(checked.size() == 1);
  CHECK(checked[0]["name"] == member_name("int") + "/n=256/tuned");
  CHECK_THAT(tool("hotspots", {"--calls", "fill=7", "--format", "csv"}).ok().out,
             mentions("name,kernel,key:type,key:layout,key:width,problem,") && mentions(",fill,int,rows,8,n=256,"));
  CHECK_THAT(tool("export", {"--format", "prometheus"}).ok().out,
             mentions(R"({kernel="fill",key_type="int",key_layout="rows",key_width="8",problem="n=256",)"));

  const json plan = run(words{fixture("tune_members"), "plan", "--json"} + member_keys("int")).value()["kernels"];
  REQUIRE(plan.size() == 1);
  CHECK(plan[0]["name"] == "fill");
  CHECK(plan[0]["keys"]["type"] == "int");
}

/// Two members with a learned table each, whose first key is text.
inline std::string imported_family() {
  std::string text;
  for (const char* keys : {"bfloat16,true,", "float 8,false,"}) {
    const std::string rows = sample_gemm::csv_of(sample_gemm::results(sample_gemm::sizes(14, text.size())));
    for (const std::string_view line : split(trimmed(rows), '\n')) {
      if (text.empty()) text = fmt::format("key:type,key:row major,{}\n", line);
      if (!line.starts_with("size:")) text += fmt::format("{}{}\n", keys, line);
    }
  }
  return text;
}

TEST_CASE("an imported family has a run-time look-up, which agrees with the command's") {
  const scratch folder;
  const std::string file = folder.write("gemm__A100.csv", imported_family());
  run({built("warptune"), "emit", file, "--output", folder / "tuned.hpp"}).ok();
  std::string source = "#include \"tuned.hpp\"\n";
  for (const size_row& at : sample_gemm::sizes(3, 9)) {
    const json said = run({built("warptune"), "lookup", file, "--device", "A100", "--key",
                           "type=float 8,row major=false", "--size", fmt::format("m={},n={}", at[0], at[1]), "--json"})
                          .value();
    source += fmt::format(
        R"(static_assert(tuned::lookup({{80, "A100"}}, {{"float 8", false}}, {{{}, {}}}).config.rows == {});)", at[0],
        at[1], said["config"]["rows"].dump());
  }
  source += R"(static_assert(tuned::lookup({80, "A100"}, {"bfloat16", false}, {1, 1}).matched == tuned::level::none);)";
  run({paths::cxx, "-std=c++17", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", folder.write("use.cpp", source)}).ok();
  CHECK(run({built("warptune"), "diff", folder / "tuned.hpp", file, "--exit-code"}).status == 0);
}

TEST_CASE("exports for other tuners carry a member's keys, or ask for them") {
  const scratch folder;
  const std::string file = folder.write("gemm__A100.csv", imported_family());
  const auto exported = [](const std::string& from, const std::string& format, const words& options = {}) {
    return run(words{built("warptune"), "export", from, "--format", format} + options);
  };
  const std::string csv = exported(file, "csv").ok().out;
  CHECK(csv.starts_with("kernel,key:type,key:row major,device,"));
  CHECK(exported(folder.write("again.csv", csv), "csv").ok().out == csv);

  const size_row at = sample_gemm::sizes(14, 0).front();
  const words one_run = {"--key", "type=bfloat16", "--size", fmt::format("m={},n={}", at[0], at[1])};
  for (const char* format : {"t4", "kernel-tuner"}) {
    CHECK_THAT(exported(file, format).err, mentions("--key"));
    const std::string written = folder.write("run.json", exported(file, format, one_run).ok().out);
    CHECK_THAT(exported(written, "csv").ok().out, mentions("\ngemm,bfloat16,true,A100,"));
  }
  CHECK_THAT(exported(file, "vllm").err, mentions("--key"));
  CHECK(exported(file, "vllm", {"--key", "type=bfloat16", "--size", fmt::format("n={}", at[1])}).value().contains("1"));
}

}  // namespace families
