#include <warptune/detail/fingerprint/declared_names.hpp>

#include "header_forms.hpp"
#include "tuned_family.hpp"

namespace families {

TEST_CASE("a family's header states each member's fallback, and untuned members do not fail --strict") {
  const tuned_family family;
  const std::string text = family.emit({"--strict"});
  CHECK_THAT(text, mentions("// Tuned: " + member_name("float") + " on "));
  for (const char* type : {"int", "unsigned int"})
    CHECK_THAT(text, mentions("// Borrowed: " + member_name(type) + " from " + member_name("float") + "\n"));
  CHECK_THAT(text, mentions("// Default: 17 untuned members of fill\n"));

  const json borrowed = family.look_up("int");
  CHECK(borrowed["level"] == "borrowed");
  CHECK(borrowed["config"]["haste"] == 64);
  CHECK(borrowed["borrowed_from"]["type"] == "float");
  CHECK(family.look_up("float")["level"] == "architecture");
  CHECK(family.look_up("members::fixed_point")["config"]["haste"] == 1);
  CHECK(family.look_up("double")["level"] == "baseline");

  const words asked = {"--device", "CPU", "--size", "n=1", "--key"};
  CHECK_THAT(family.tool("lookup", asked + words{"type=int"}).err, mentions("each of type, layout, width"));
  CHECK_THAT(family.tool("lookup", asked + words{"width=9"}).err, mentions("no member has the key width=9"));
}

TEST_CASE("a family with no tuned member warns once, and fails --strict") {
  const scratch folder;
  const words emit = {fixture("tune_members"), "emit", "--header", folder / "members_tuned.hpp"};
  CHECK(run(emit).ok().err == "warning: no record gives a winner for fill; the header holds its default config\n");
  CHECK_THAT(folder.read("members_tuned.hpp"), mentions("// Untuned: fill\n"));
  CHECK(run(emit + words{"--strict"}).status == 1);
}

TEST_CASE("an application asks by template arguments or run-time keys, and its capture selects the members to tune") {
  const tuned_family family;
  family.emit();
  const std::string program = family.folder / "app";
  family.compile(in_source("tests/tuners/members_app.cpp"), {"-DWARPTUNE_CAPTURE", "-o", program}).ok();
  family.compile(in_source("tests/tuners/members_app.cpp"), {"-std=c++20", "-fsyntax-only"}).ok();
  const words app = {"env", "WARPTUNE_CAPTURE_DIR=" + family.folder / "", program};
  const std::string refusal = "warptune: this dispatch has no member of fill with layout width = ";
  CHECK(run(app + words{"3"}).ok().out == refusal + "0 3\n");
  CHECK(run(app + words{"16"}).ok().out == "116\n16\n" + refusal + "1 16\n");

  const std::string log = family.folder.write(
      "log.csv", replaced(family.folder.read("fill.sizes.csv"), "int,rows,16,256", "int,rows,16,300") +
                     "fill,half,rows,8,256,1\n");
  const ended tuning = family.tuner("tune", {"--sizes", log, "--json", "--quiet"});
  CHECK(header_forms::occurrences_in(tuning.err, "fill<type=half, layout=rows, width=8>, which is no member") == 1);
  std::set<std::string> tuned;
  const json report = tuning.value();
  for (const json& each : report["results"]) {
    CHECK(each["kernel"] == "fill");
    tuned.insert(each["keys"]["type"].get<std::string>() + " " + each["problem"]["n"].dump());
  }
  CHECK(tuned == std::set<std::string>{"float 256", "int 300", "members::fixed_point 256"});
  CHECK_THAT(family.tuner("tune", words{"--sizes", log} + member_keys("double")).err, mentions("has no row for any"));

  CHECK(run(app + words{"8"}).ok().out == "6408\n8\n" + refusal + "1 8\n");
  const std::string undeclared = family.folder.write(
      "undeclared.cpp",
      "#include \"members_tuned.hpp\"\nauto found = members_tuned::lookup<char, members::layout::rows, 8>({});\n");
  CHECK_THAT(family.compile(undeclared, {"-fsyntax-only"}).err, mentions("the family has no member with these keys"));
}

TEST_CASE("a member borrows from the same kind of number first, and never a config with a fault of its own") {
  const tuned_family family;
  family.tune("int");
  CHECK(family.look_up("unsigned int")["borrowed_from"]["type"] == "int");

  json fault = json_lines(family.records, "measurement").back();
  fault["keys"]["type"] = "unsigned int";
  fault["config"]["haste"] = 64;
  fault["status"] = "wrong_result";
  fault.erase("time_ms");
  fault.erase("samples_ms");
  family.add_record(fault);
  CHECK(family.look_up("unsigned int")["config"]["haste"] == 1);
  CHECK_THAT(family.emit(), !mentions("// Borrowed"));
}

TEST_CASE("a pin takes keys, and --defines has nothing for a family") {
  const tuned_family family;
  const std::string text = family.emit({"--pin", "fill<type=double,width=16>:haste=64"});
  CHECK(header_forms::occurrences_in(text, "// Pinned: fill<type=double, layout=") == 2);
  CHECK_THAT(family.emit({"--pin", "fill:haste=1"}), mentions("\n// Pinned: fill to haste=1\n\n"));
  const words output = {"--output", family.header};
  CHECK_THAT(family.tool("emit", output + words{"--pin", "fill<width=3>:haste=1"}).err, mentions("names no member"));
  CHECK_THAT(family.tool("emit", output + words{"--defines", family.folder / "d.h"}).err, mentions("for each member"));
}

TEST_CASE("a member that the family no longer declares leaves the header of the records too") {
  const tuned_family family;
  const std::string before = family.emit();
  json schema = json_lines(family.records, "schema").back();
  schema["keys"]["width"] = 32;
  schema["key_types"][2]["value"] = 32;
  family.add_record(schema);
  family.tool("emit", {"--output", family.header}).ok();
  CHECK_THAT(read_file(family.header), mentions("18 untuned members"));
  family.tuner("emit", {"--update-records", "--header", family.header}).ok();
  CHECK(family.emit() == before);
}

TEST_CASE("a family's committed header passes its check, and resolve writes the same header and stamp") {
  const tuned_family family;
  const std::string text = family.emit();
  const words script = {paths::cmake, "-DNAME=members", "-DHEADER=" + family.header, "-DRECORDS=" + family.records};
  const words file = {"-P", in_source("cmake/committed_header.cmake")};
  const std::string list = family.folder.write("build/files", family.folder.write("tune.cpp", "// the tuner\n") + "\n");
  run(script + words{"-DFILE_LIST=" + list, "-DSOURCES=" + family.folder / "", "-DBUILD=" + family.folder / "build"} +
      file)
      .ok();
  run(script + words{"-DSTRICT=ON"} + file).ok();
  const std::string stamp = read_file(family.header + ".sha256");
  CHECK(header_forms::occurrences_in(stamp, "# warptune: kernel ") == 1);

  family.folder.write("members_tuned.hpp", "<<<<<<< ours\n");
  run({built("warptune"), "resolve", family.header}).ok();
  CHECK(read_file(family.header) == text);
  CHECK(read_file(family.header + ".sha256") == stamp);
}

TEST_CASE("a file of sizes in the body leaves a member without rows untuned, and a private key gets no header") {
  const scratch folder;
  const words tune = {fixture("tune_member_sizes"), "tune", "--records", folder / "r.jsonl", "--quiet"};
  const std::string refusal = "the type direction of the key 'order' of count is defined in the tuner's own file";
  CHECK_THAT(run(tune + words{"--header", folder / "h.hpp"}).err, mentions(refusal));
  std::string tuned;
  const json report = run(tune + words{"--json"}).value();
  for (const json& each : report["results"])
    tuned += each["keys"]["order"].get<std::string>() + each["problem"]["n"].dump() + " ";
  CHECK(tuned == "down300 up100 up200 ");
  CHECK_THAT(run({built("warptune"), "emit", folder / "r.jsonl", "--output", folder / "h.hpp"}).err, mentions(refusal));
}

TEST_CASE("the header of a key's type is found for enums, typedefs and aligned structs") {
  const scratch folder;
  build_info info;
  info.add("source", folder.write("tune.cpp", ""));
  info.add("file", folder.write("types.h",
                                "enum quant { Q4 = 2 }; typedef struct { char bits[16]; } block_q4;\n"
                                "struct alignas(2) tiny { short bits; }; void use(enum other kind) { if (kind) {} }"));
  std::string names;
  for (const std::string& line : with_declared_names(info).all("other_type"))
    names += line.substr(0, line.find("\t/")) + ";";
  CHECK(names == "quant\ttypes.h;block_q4\ttypes.h;tiny\ttypes.h;");
}

TEST_CASE("an untuned member adds a few bytes to a header") {
  const auto bytes_with = [](std::int64_t heads) {
    std::vector<kernel_table> members;
    for (std::int64_t head = 1; head <= heads; ++head) {
      kernel_table table = head <= 3 ? header_forms::tuned_on({{"A100", 80}}) : header_forms::untuned();
      members.push_back(header_forms::as_member(std::move(table), "__half", head));
    }
    return header_text(members, "tuned").size();
  };
  CHECK(bytes_with(200) - bytes_with(4) < 196 * 45);
}

TEST_CASE("a borrowed rule gives the sizes of a config that the member may not use to another row") {
  const kernel_table lender = header_forms::as_member(header_forms::learned(0.5), "__half", 64);
  kernel_table own = header_forms::as_member({lender.schema, {lender.configs.front()}, {}}, "__nv_bfloat16", 64);
  const fields left_out = lender.configs[lender.devices[0].entries[1].config].values;
  REQUIRE(left_out != lender.configs.front().values);
  for (const table_config& each : lender.configs) {
    if (each.values != left_out) own.schema.admitted.push_back(each.values);
  }
  std::vector<kernel_table> tables = {lender, own};
  lend_tables({}, tables);
  REQUIRE(tables[1].lender == lender.schema.kernel);
  CHECK(std::ranges::count(tables[1].configs, left_out, &table_config::values) == 0);
  int replaced_sizes = 0;
  for (const size_row& each : sample_gemm::sizes(200, 7)) {
    const fields& lent = sample_gemm::config_at(lender, each);
    replaced_sizes += lent == left_out ? 1 : 0;
    CHECK((sample_gemm::config_at(tables[1], each) == lent) == (lent != left_out));
  }
  CHECK(replaced_sizes > 0);
}

}  // namespace families
