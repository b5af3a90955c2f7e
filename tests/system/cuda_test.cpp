// Tests tagged [device] run on a GPU when WARPTUNE_TEST_ON_GPU is set.
#include "../support/process.hpp"
#include "faults.hpp"

namespace {

/// Tunes, then builds the application on the new header and runs it. Gives the tuner's report and the output.
std::pair<json, std::string> tune_and_run(const std::string& tuner, const words& options, const std::string& name,
                                          const std::string& app) {
  const scratch folder;
  const json report =
      run(on_device() +
          words{tuner, "tune", "--json", "--allow-simulated", "--header", folder / (name + "_tuned.hpp")} + options)
          .value();
  run(nvcc_command() + words{std::string("-arch=sm_") + paths::arch, "--Werror=all-warnings", "-I" + folder / "",
                             "-I" + fs::path(in_source(app)).parent_path().string(), in_source(app), "-o",
                             folder / "app"})
      .ok();
  return {report[report["results"].empty() ? "tables" : "results"].back(),
          run(on_device() + words{folder / "app"}).ok().out};
}

std::string config_text(const json& result, const words& names) {
  words parts;
  for (const std::string& each : names) parts.push_back(each + "=" + result["config"][each].dump());
  return joined(parts, " ");
}

}  // namespace

TEST_CASE("tune_scale goes from space to header to a correct application", "[device]") {
  const auto [result, output] =
      tune_and_run(built("tune_scale"), {"--size", "n=20000"}, "scale", "examples/scale/scale_app.cu");
  CHECK(result["statuses"].value("ok", 0) + result["statuses"].value("abandoned", 0) == 19);
  CHECK(result["speedup"] >= 1);
  CHECK_THAT(output, mentions(config_text(result, {"block", "items"}) + ": 0 wrong"));
}

TEST_CASE("tune_reduce goes from space to header to a correct application", "[device]") {
  const auto [result, output] =
      tune_and_run(built("tune_reduce"), {"--size", "n=9000"}, "reduce", "examples/reduce/reduce_app.cu");
  CHECK(result["statuses"].value("ok", 0) + result["statuses"].value("abandoned", 0) == 48);
  CHECK(result["baseline"] == "cub::DeviceReduce");
  CHECK(result["baselines"][2]["name"] == "thrust::reduce");
  CHECK_THAT(output, mentions(config_text(result, {"block", "items", "most_blocks"})) &&
                         mentions("is 100002, and should be 100002"));
}

TEST_CASE("tune_softmax makes one table for ranges of sizes, and its application is correct between them", "[device]") {
  const auto [table, output] = tune_and_run(built("tune_softmax"),
                                            {"--size", "rows=1..24", "--size", "columns=32..256/4", "--cache", "warm",
                                             "--measurements", "80", "--variants", "8"},
                                            "softmax", "examples/softmax/softmax_app.cu");
  CHECK(table["tuned_sizes"] == 16);
  CHECK(table["configs"] > 1);
  CHECK_THAT(output, mentions("vectors of 1: correct") && !mentions("WRONG"));
}

TEST_CASE("a limit on the grid that no size reaches gets a warning") {
  const words tune = on_stand_in() +
                     words{built("tune_layer_norm"), "tune", "--cache", "warm", "--budget", "1", "--size", "columns=8"};
  CHECK_THAT(run(tune + words{"--size", "rows=5"}).ok().err, mentions("nothing checked that the kernel strides"));
  CHECK_THAT(run(tune + words{"--size", "rows=5,40"}).ok().err, !mentions("warning"));
}

TEST_CASE("cold records say that the flush read, and those of the writing flush are not reused", "[device]") {
  const scratch folder;
  const words tune = on_device() + words{built("tune_scale"), "tune", "--json",    "--size",    "n=100",
                                         "--budget",          "3",    "--records", folder / "r"};
  CHECK(run(tune).value()["results"][0]["flush"] == "read");
  CHECK(run(tune).value()["reused"] == 3);
  folder.write("r", replaced(folder.read("r"), "\"flush\":\"read\",", ""));
  CHECK(run(tune).value()["reused"] == 0);
}

TEST_CASE("a half-precision stencil is tuned, and its application gives the right answer", "[device]") {
  const auto [result, output] = tune_and_run(fixture("tune_stencil"), {}, "stencil", "tests/tuners/stencil_app.cu");
  CHECK(result["statuses"]["pruned"] == 4);
  CHECK(result["statuses"].value("ok", 0) + result["statuses"].value("abandoned", 0) == 12);
  CHECK_THAT(output, mentions(config_text(result, {"rows"})));
}

TEST_CASE("on CUDA each faulty candidate ends with the right status, and the right one wins", "[device]") {
  const auto results = check_faults(on_device() + words{fixture("tune_cuda_faults")});
  CHECK_THAT(results.at("crash"), mentions("cudaErrorIllegalAddress"));
  CHECK_THAT(results.at("refuses"), mentions("pruned: needs 1048576 bytes of shared memory"));
}

TEST_CASE("when every candidate is pruned, each need stands beside its limit and the header is untouched", "[device]") {
  const scratch folder;
  const ended result = run(on_device() + words{fixture("tune_cuda_faults"), "tune", "--kernel", "never_fits",
                                               "--header", folder.write("h.hpp", "old")});
  CHECK(result.status == 1);
  CHECK_THAT(result.err,
             mentions("needs 2048 threads per block, and the limit is 1024") && mentions("needs 1048576 bytes"));
  CHECK(folder.read("h.hpp") == "old");
}

TEST_CASE("a __global__ function that is given to enqueue is told to use launch", "[device]") {
  const ended result = run(on_device() + words{fixture("tune_cuda_faults"), "tune", "--kernel", "enqueued"});
  CHECK(result.status == 1);
  CHECK_THAT(result.err, mentions("a __global__ function needs p.launch"));
}

TEST_CASE("with no device tune exits 3 with one sentence, and emit still writes a header") {
  const scratch folder;
  const words real_runtime = {"env", "CUDA_VISIBLE_DEVICES=", built("tune_scale")};
  const ended result = run(real_runtime + words{"tune", "--records", folder / "r.jsonl"});
  CHECK(result.status == 3);
  CHECK(std::count(result.err.begin(), result.err.end(), '\n') == 1);
  CHECK_THAT(result.err, mentions("no usable CUDA device") && mentions("'emit'"));
  CHECK_FALSE(file_exists(folder / "r.jsonl"));
  CHECK_THAT(run(real_runtime + words{"tune", "--allow-no-device", "--header", folder / "h.hpp"}).ok().err,
             mentions("holds its default config"));
  CHECK_THAT(folder.read("h.hpp"), mentions("{/*block=*/256, /*items=*/1}"));
  CHECK(run(on_stand_in() + words{built("tune_scale"), "tune", "--device", "1"}).status == 3);
}

TEST_CASE("two GPUs' records merge into one header, which simulated times make only on request") {
  const scratch folder;
  for (const std::string name : {"First", "Second"}) {
    run(on_stand_in(paths::arch + (":" + name)) +
        words{built("tune_scale"), "tune", "--size", "n=3000", "--budget", "4", "--records", folder / name})
        .ok();
    CHECK(json_lines(folder / name, "measurement").at(0)["source"] == "simulated");
  }
  run({built("warptune"), "merge", folder / "Second", folder / "First", "--output", folder / "all"}).ok();
  const ended refused = run({built("warptune"), "emit", folder / "all", "--output", folder / "a/t.hpp"});
  CHECK(refused.status == 2);
  CHECK_THAT(refused.err, mentions("simulated"));
  run({built("warptune"), "emit", folder / "all", "--output", folder / "a/t.hpp", "--allow-simulated"}).ok();
  run({built("warptune"), "emit", folder / "First", folder / "Second", "--output", folder / "b/t.hpp",
       "--allow-simulated"})
      .ok();
  run({built("tune_scale"), "emit", "--records", folder / "all", "--header", folder / "c/t.hpp", "--allow-simulated"})
      .ok();
  CHECK_THAT(folder.read("a/t.hpp"), mentions("// Tuned: scale on First") && mentions("// Tuned: scale on Second"));
  CHECK(folder.read("a/t.hpp") == folder.read("b/t.hpp"));
  CHECK(folder.read("a/t.hpp") == folder.read("c/t.hpp"));
}

TEST_CASE("a program with its own main builds with one nvcc line, and tunes") {
  const scratch folder;
  run(nvcc_command() + words{std::string("-arch=sm_") + paths::arch, in_source("tests/tuners/own_main.cu"),
                             in_source("src/engine.cpp"), in_source("src/cuda.cu"), "-o", folder / "tune"})
      .ok();
  CHECK_THAT(run(on_stand_in() + words{folder / "tune"}).ok().out, mentions("fill n=4096: block=256"));
  CHECK_THAT(run(on_stand_in() + words{folder / "tune", "early"}).err,
             mentions("used CUDA before it called the tuner"));
}

TEST_CASE("nvcc's complaints about a variant name its config, and a namespaced config has a cure") {
  const scratch folder;
  const auto complaint = [&](const std::string& source) {
    const std::string file = folder.write("t.cu", "#include <warptune/warptune.hpp>\n" + source + R"(
      WARPTUNE_KERNEL(k, warptune::space(warptune::param("n", &config::n, {32, 16384})))(warptune::problem& p) {
        return p.launch([](config) { return warptune::shape{1, 32}; }, p.output<float>(32));
      })");
    const ended result = run(nvcc_command() + words{"-c", file, "-o", folder / "t.o"});
    return result.out + result.err;
  };
  CHECK_THAT(complaint("struct config { int n = 32; };\ntemplate <config C> __global__ void k(float* y) { __shared__ "
                       "volatile float s[C.n];"
                       " s[threadIdx.x] = 1; *y = s[int(*y)]; }"),
             mentions("16384") && mentions("too much shared data"));
  CHECK_THAT(complaint("namespace u { struct config { int n = 32; }; }\nusing u::config;\ntemplate <config C> "
                       "__global__ void k(float*) {}"),
             mentions("was not declared"));
}

TEST_CASE("the inference engine gives the same tokens on streams as on host memory, and its trace replays",
          "[device]") {
  const scratch folder;
  const std::string device =
      run(on_device() + words{built("inference_engine"), "--trace", folder / "t.csv", "16"}).ok().out;
  const std::string host = run(on_stand_in("none") + words{built("inference_engine"), "16"}).ok().out;
  CHECK_THAT(device, mentions("on 4 streams"));
  CHECK(replaced(std::string(split(host, '\n')[0]), "host memory", "4 streams") == split(device, '\n')[0]);
  CHECK_THAT(run({built("warptune"), "pool", folder / "t.csv"}).ok().out, mentions("on 4 streams"));
}

TEST_CASE("a static pool that outlives the CUDA runtime ends quietly", "[device]") {
  CHECK(run(on_device() + words{fixture("static_pool")}).ok().err.empty());
}

TEST_CASE("the manual's graphs share their memory", "[device]") {
  CHECK(run(on_device() + words{fixture("pool_in_graphs")}).status == 0);
}
