#include <set>

#include "../support/process.hpp"
#include "../support/sample_gemm.hpp"

namespace sample_gemm {

const words strict_cxx17 = {"-std=c++17", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Wpedantic", "-Werror"};

TEST_CASE("a header's rule gives what the engine's gives, as constexpr C++17, for any device and size") {
  const scratch folder;
  folder.write("config.hpp",
               "struct tile { int rows = 64, columns = 64; };\nconstexpr bool valid(tile c, long, long wide) { return "
               "c.columns <= 64 || wide % 16 == 0; }\n");
  kernel_schema described = schema();
  described.config_type = "tile";
  described.include = "config.hpp";
  described.valid_sizes = 2;
  std::vector<size_row> asked = sizes(40, 1);
  record_set records = results(asked, 0.3);
  for (const auto& [name, arch, count] : {std::tuple{"A30", 80, 3U}, {"H100", 90, 20U}}) {
    for (measurement& each : results(sizes(count, 2)).measurements)
      records.measurements.emplace_back(each).where.device = {name, arch, "", ""};
  }
  for (measurement& each : records.measurements)
    each.result.uses.dynamic_shared_bytes = 500 * std::get<std::int64_t>(each.config[0].value);
  emit_header(records, {{described, {}}}, {folder / "t.hpp", "", {}, false, {}});
  CHECK_THAT(folder.read("t.hpp"), mentions("At untuned sizes: 0.") && mentions("m.tiles("));

  const kernel_table table = table_from(records, 0, described);
  for (const size_row& each : sizes(100, 3)) asked.push_back(each);
  asked.insert(asked.end(), {{0, 0}, {1, INT64_MAX}, {INT64_MAX, INT64_MAX}});
  std::string source =
      "int m, n;\n#define slots\n#define emit\n#define signals public\n#include \"t.hpp\"\n"
      "constexpr int tile_of(t::device on, t::sizes at) { return 1000 * t::lookup(on, at).config.rows + t::lookup(on, "
      "at).config.columns; }\n"
      "static_assert(t::lookup({80, \"A100\"}, {9, 64}).matched == t::level::device && t::lookup({90}, {9, "
      "64}).matched == t::level::architecture);\n"
      "static_assert(t::lookup({86}, {9, 64}).matched == t::level::generation && t::lookup({75}, {9, 64}).matched == "
      "t::level::baseline);\n";
  for (const auto& [name, arch] : {std::pair{"A100", 80}, {"A30", 80}, {"", 86}, {"H200", 90}, {"", 75}}) {
    for (const size_row& each : asked) {
      const auto valid = [&](const fields& config) {
        return std::get<std::int64_t>(config[1].value) <= 64 || each[1] % 16 == 0;
      };
      const fields& config = table.configs[look_up(table, {name, arch, "", ""}, each, {valid}).config].values;
      CHECK(valid(config));
      CHECK((arch != 86 || std::get<std::int64_t>(config[0].value) < 256));  // sm_86 lacks its shared memory
      source += fmt::format("static_assert(tile_of({{{}, \"{}\"}}, {{{}}}) == 1000 * {} + {});\n", arch, name,
                            fmt::join(each, ", "), scalar_text(config[0].value), scalar_text(config[1].value));
    }
  }
  for (const char* compiler : {paths::cxx, "clang++-22"})
    run(words{compiler, "-fsyntax-only", "-Wno-missing-field-initializers", "-DWARPTUNE_CAPTURE",
              folder.write("use.cpp", source)} +
        strict_cxx17)
        .ok();
}

TEST_CASE("emit learns a table from imported results, in any order, and new noise does not change its header") {
  const scratch folder;
  const auto emit = [&](const record_set& records, const std::string& header) {
    return run({built("warptune"), "emit", folder.write("gemm__A100.csv", csv_of(records)), "--output", folder / header,
                "--namespace", "t", "--json", "--defines", folder / "macros.h"})
        .value();
  };
  const json first = emit(results(sizes(30, 1), 0.02, 1), "a.hpp");
  CHECK(first["tables"][0]["configs"] <= 12);
  CHECK(first["tables"][0]["untuned_fraction"] > 0.85);
  run({built("warptune"), "import", folder / "gemm__A100.csv", "--output", folder / "r.jsonl"}).ok();
  run({built("warptune"), "emit", folder / "r.jsonl", "--output", folder / "same.hpp", "--namespace", "t"}).ok();
  CHECK(folder.read("same.hpp") == folder.read("a.hpp"));

  record_set noisy = results(sizes(30, 1), 0.02, 2);
  const std::string macros = folder.read("macros.h");
  CHECK(emit(noisy, "a.hpp")["changed"] == false);
  CHECK(folder.read("macros.h") == macros);
  emit(noisy, "b.hpp");
  CHECK(folder.read("b.hpp") != folder.read("a.hpp"));
  random_source(1).shuffle(noisy.measurements);
  emit(noisy, "c.hpp");
  CHECK(folder.read("c.hpp") == folder.read("b.hpp"));
}

TEST_CASE("replay --table pays for each measurement, and its score is that of the headers it writes") {
  const scratch folder;
  std::vector<size_row> all = sizes(40, 1);
  const words replay = {built("warptune"), "replay", folder.write("gemm__A100.csv", csv_of(results(all))), "--table",
                        "--json"};
  const json paid = run(replay + words{"--measurements", "400", "--variants", "20", "--max-configs", "8", "--seeds",
                                       "1", "--headers", folder / "h"})
                        .value();
  CHECK(paid["measurements"] <= 400);
  CHECK(paid["compiled"] <= 20);
  CHECK(paid["configs"] <= 8);
  std::ranges::sort(all);
  double sum = 0;
  for (std::size_t fold = 0; fold < 4; ++fold) {
    std::string source = fmt::format("#include <cstdio>\n#include \"h/seed_1_fold_{}.hpp\"\nint main() {{\n", fold);
    for (std::size_t s = fold; s < all.size(); s += 4)
      source += fmt::format(
          "{{ auto c = table::lookup({{80}}, {{{}}}).config; std::printf(\"rows=%d columns=%d\\n\", c.rows, "
          "c.columns); }}\n",
          fmt::join(all[s], ", "));
    run(cxx_command() + words{folder.write("ask.cpp", source + "}"), "-o", folder / "ask"}).ok();
    const std::string answers = run({folder / "ask"}).ok().out;
    for (std::size_t s = fold; s < all.size(); s += 4)
      sum += std::log(best_ms(all[s]) / time_ms(all[s], parse_fields(split(answers, '\n')[s / 4], "")));
  }
  CHECK(paid["untuned_fraction"].get<double>() == Approx(std::exp(sum / 40)));
  CHECK(run(replay).value()["measurements"] == 30 * 25);
  CHECK_THAT(run(replay + words{"--budget", "5"}).err, mentions("--measurements"));
}

TEST_CASE(
    "with WARPTUNE_CAPTURE a header counts the sizes from every thread and process, and without it has no such code") {
  const scratch folder;
  emit_header({}, {{schema(), {}}}, {folder / "t.hpp", "", {}, false, {}});
  const std::string source = folder.write("app.cpp", R"(
    #include <sys/wait.h>
    #include <unistd.h>
    #include <thread>
    #include <vector>
    #include "t.hpp"
    static_assert(t::lookup({}, {1, 1}).config.rows == 64);
    int main() {
      std::vector<std::thread> threads;
      for (int i = 0; i < 4; ++i) threads.emplace_back([] { for (int j = 0; j < 10'000; ++j) t::dispatch({}, {1 + j % 2, 8}, [](auto) {}); });
      for (std::thread& each : threads) each.join();
      t::lookup({}, {-1, 8});
      const bool child = fork() == 0;
      t::lookup({}, {child ? 3 : 4, 9});
      if (!child) wait(nullptr);
    })");
  const words compile = words{paths::cxx, "-pthread", "-O1", source, "-o", folder / "app"} + strict_cxx17;
  const words app = {"env", "WARPTUNE_CAPTURE_DIR=" + folder / "", folder / "app"};
  run(compile).ok();
  run(app).ok();
  CHECK(!file_exists(folder / "gemm.sizes.csv"));
  CHECK_THAT(folder.read("app"), !mentions("WARPTUNE_CAPTURE_DIR"));
  run(compile + words{"-DWARPTUNE_CAPTURE"}).ok();
  run(app).ok();
  CHECK(folder.read("gemm.sizes.csv") ==
        "\nkernel,m,n,calls\ngemm,3,9,1\n\nkernel,m,n,calls\ngemm,1,8,20000\ngemm,2,8,20000\ngemm,4,9,1\n");
  CHECK_THAT(run({"env", "WARPTUNE_CAPTURE_DIR=" + folder / "absent", folder / "app"}).ok().err,
             mentions("cannot add to"));
}

TEST_CASE("the logs of two processes may together hold more sizes than a table takes") {
  const scratch folder;
  for (const int k : {1, 2}) {
    std::string log = "m,n,k,calls\n";
    for (int m = 1; m <= 11'000; ++m) log += fmt::format("{},1,{},1\n", m, k);
    folder.write(fmt::format("{}.csv", k), log);
  }
  const auto planned = run({built("tune_matmul"), "plan", "--sizes", folder / "1.csv", "--sizes", folder / "2.csv"});
  CHECK_THAT(planned.ok().err, mentions("of the 22,000 sizes of matmul only 20,000 are kept"));
}

TEST_CASE("matmul goes from a captured log to a table, which bench checks at fresh sizes") {
  const scratch folder;
  const words in_folder = {"env", "WARPTUNE_CAPTURE_DIR=" + folder / "", "WARPTUNE_CACHE_DIR=" + folder / "cache"};
  CHECK_THAT(run(in_folder + words{built("matmul_server"), "1", "60"}).ok().out, mentions("correct"));
  const words shared = {"--records", folder / "r.jsonl", "--sizes", folder / "matmul.sizes.csv", "--json", "--quiet"};
  const json report = run(in_folder +
                          words{built("tune_matmul"), "tune", "--measurements", "80", "--variants", "6", "--header",
                                folder / "matmul_tuned.hpp"} +
                          shared)
                          .value();
  // --variants limits the search. Each config that is validated is compiled once more, from the whole source.
  std::set<json> searched;
  for (const json& each : json_lines(folder / "r.jsonl", "measurement")) searched.insert(each["config"]);
  CHECK(searched.size() <= 7);
  CHECK(report["compiled"] <= 7 + report["validations"].size());
  CHECK(report["tables"][0]["tuned_sizes"] == 16);
  // A build that knows nothing of the log makes the same header.
  CHECK(run({built("tune_matmul"), "emit", "--records", folder / "r.jsonl", "--header", folder / "matmul_tuned.hpp",
             "--strict", "--json"})
            .value()["changed"] == false);
  run(cxx_command() + words{"-O1", "-Wno-psabi", "-I" + folder / "", "-I" + in_source("examples/matmul"),
                            in_source("examples/matmul/matmul_server.cpp"), "-o", folder / "server"})
      .ok();
  CHECK_THAT(run({folder / "server", "2", "30"}).ok().out, mentions("correct"));

  const json fresh = run(in_folder + words{built("tune_matmul"), "bench", "--fresh", "2", "--samples", "3"} + shared)
                         .value()["tables"][0];
  REQUIRE(fresh["results"].size() == 2);
  for (const json& each : json_lines(folder / "r.jsonl", "measurement"))
    CHECK(each["problem"] != fresh["results"][0]["problem"]);
  const auto counted_share = [&](std::size_t i) {
    return std::max(0.1, fresh["results"][i]["fraction"].get<double>());
  };
  CHECK(fresh["fraction"].get<double>() == Approx(std::sqrt(counted_share(0) * counted_share(1))));
}

TEST_CASE("a tuner takes its sizes from lists, ranges and files, and its inputs from a NumPy file") {
  const scratch folder;
  const words tune = {fixture("tune_sizes"), "tune", "--quiet", "--json", "--records", folder / "r.jsonl"};
  const json report = run(tune + words{"--measurements", "50"}).value();
  CHECK(report["results"].size() == 2);
  CHECK(report["results"][0]["statuses"].value("wrong_result", 0) == 0);
  CHECK(report["tables"].size() == 2);
  CHECK_THAT(run(tune + words{"--measurements", "50", "--kernel", "listed", "--size", "n=1009"}).ok().err,
             mentions("listed: 1 config had the status wrong_result, such as step=2 at m="));
  std::vector<json> schemas = json_lines(folder / "r.jsonl", "schema");
  CHECK(schemas[0]["problems"][0]["weight"] == 900);
  CHECK(schemas[0]["problems"][0].contains("inputs"));
  CHECK(schemas[1]["problems"].size() == 3000);
  CHECK(schemas[2]["problems"].size() == 20);
  CHECK_THAT(run(tune + words{"--sizes", folder.write("x.csv", "x,y\n1,2\n")}).err,
             mentions("x.csv has no rows for any kernel"));
  CHECK_THAT(run(tune + words{"--sizes", folder.write("x.csv", "m,n\n1,9000000000\n")}).err,
             mentions("takes at most 2147483647"));
  const std::string mistyped = folder.write("y.csv", "kernel,m,n\nlisted,1,2\nlisted.,3,4\n");
  CHECK_THAT(run({fixture("tune_sizes"), "compile", "--sizes", mistyped}).ok().err,
             mentions("for listed, passed over 1 row of other kernels, such as 'listed.'"));
  CHECK_THAT(run(tune + words{"--size", "m=9..3"}).err, mentions("the range from 9 to 3"));
}

TEST_CASE("vLLM's tables are read with what their names say, and written back alike") {
  const scratch folder;
  const std::string table =
      R"({"1": {"BLOCK_SIZE_M": 16, "num_warps": 4}, "64": {"BLOCK_SIZE_M": 32, "num_warps": 4}, "2048": {"BLOCK_SIZE_M": 128, "num_warps": 8}})";
  const std::string other = R"({"1": {"BLOCK_SIZE_M": 64, "num_warps": 8}})";
  const std::string rest = ",device_name=NVIDIA_H100_80GB_HBM3,dtype=fp8_w8a8,block_shape=[128, 128].json";
  const std::string versioned = "{\"triton_version\": \"3.4.0\", " + table.substr(1);
  for (const std::string& file :
       {folder.write("E=8,N=1792" + rest, versioned), folder.write("E=8,N=7168" + rest, other)})
    run({built("warptune"), "import", file, "--output", folder / "r.jsonl"}).ok();
  run({built("warptune"), "emit", folder / "r.jsonl", "--output", folder / "t.hpp"}).ok();
  run(cxx_command() + words{"-fsyntax-only", folder.write("use.cpp", R"(#include "t.hpp"
    constexpr auto found = t::fused_moe_fp8_w8a8_128x128::lookup({90, "NVIDIA H100 80GB HBM3"}, {.M = 50, .E = 8, .N = 1792});
    static_assert(found.config.BLOCK_SIZE_M == 32 && found.matched == t::level::device);)")})
      .ok();
  const words write = {built("warptune"), "export", folder / "r.jsonl", "--format", "vllm"};
  CHECK(run(write + words{"--size", "N=1792"}).value() == json::parse(versioned));
  CHECK_THAT(run(write).err, mentions("fix all others of M, E, N with --size"));
  run({built("warptune"), "report", folder / "r.jsonl", "--output", folder / "r.html"}).ok();
  CHECK_THAT(run({built("warptune"), "import", folder.write("bad.json", "{\"1\": {\"a\": 1}, \"x\": {}}"), "--output",
                  folder / "b"})
                 .err,
             mentions("\"x\" must be a number of tokens"));

  CHECK_THAT(
      run({built("warptune"), "export", folder.write("nan.json", R"({"1": {"a": NaN}})"), "--format", "vllm"}).err,
      mentions("holds NaN or Infinity"));
  CHECK_THAT(run(write + words{"--size", "N=abc"}).err, mentions("--size N needs a whole number"));

  const json ruled = run({built("warptune"), "export", folder.write("gemm__A100.csv", csv_of(results(sizes(40, 1)))),
                          "--format", "sglang", "--size", "n=4096"})
                         .value();
  CHECK(ruled.size() == 18);
  CHECK(ruled["16"]["rows"] < ruled["4096"]["rows"]);
}

}  // namespace sample_gemm
