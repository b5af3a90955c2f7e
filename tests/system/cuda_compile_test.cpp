#include <warptune/detail/binary/inspect.hpp>

#include "on_demand.hpp"

namespace {

json inspected(const words& arguments) {
  return run(words{built("warptune"), "inspect", "--json"} + arguments).value()["kernels"];
}

std::string resources_text(const json& kernels) {
  std::string text;
  for (const json& each : kernels) {
    for (const char* key : {"name", "arch", "registers", "shared_bytes", "stack_bytes", "spills", "barriers"})
      text += each[key].dump() + " ";
    text += '\n';
  }
  return text;
}

}  // namespace

TEST_CASE("a cubin, an object and a library give the resources that ptxas prints") {
  const scratch folder;
  const std::string arch = GENERATE("75", "86", "90", "120");
  const words compile = {paths::nvcc, "-arch=sm_" + arch, in_source("tests/tuners/resources.cu"), "-o"};
  const ended log = run(compile + words{folder / "k.cubin", "-cubin", "-Xptxas", "-v"});
  const json printed = inspected({folder.write("log", log.out + log.err)});
  CHECK(printed.size() == 5);
  CHECK(resources_text(inspected({folder / "k.cubin"})) == resources_text(printed));
  if (arch != "90") return;
  run(compile + words{folder / "k.a", "-lib", "--compress-mode=size"}).ok();
  CHECK(resources_text(inspected({folder / "k.a"})) == resources_text(printed));
  run(compile + words{folder / "k.o", "-dc"}).ok();
  CHECK_THAT(run({built("warptune"), "inspect", folder / "k.o"}).err, mentions("relocatable device code"));
  run(compile + words{folder / "k.so", "-rdc=true", "-shared", "-Xcompiler=-fPIC"}).ok();
  CHECK(inspected({folder / "k.so", "--kernel", "sample::staged<1000>"})[0]["shared_bytes"] == 4000);
  CHECK(inspected({folder / "k.cubin", "--kernel", "staged"})[0]["block"] == 128);
  CHECK(inspected({folder / "k.cubin", "--kernel", "spill*"})[0]["spills"] == true);
  CHECK(inspected({folder / "k.cubin", "--kernel", "with_stack"})[0]["spills"] == false);

  const std::string cubin = folder.read("k.cubin");
  for (std::size_t length = 4; length < cubin.size(); length += 97)
    REQUIRE_THROWS_AS(inspect_bytes(cubin.substr(0, length)), warptune::error);
  const ended cut = run({built("warptune"), "inspect", folder.write("cut.cubin", cubin.substr(0, cubin.size() / 2))});
  CHECK(cut.status == 2);
  CHECK_THAT(cut.err, mentions("cut.cubin: it is cut short"));
  CHECK(run({built("warptune"), "inspect", folder / "k.cubin", "--kernel", "renamed"}).status == 2);
  CHECK(run({built("warptune"), "inspect", folder / "k.cubin", "--kernel", "Staged"}).status == 2);
}

TEST_CASE("the readers of binaries survive a fuzzer under sanitizers") {
  const scratch folder;
  fs::create_directory(folder / "corpus");
  for (const char* kind : {"-cubin", "-fatbin"}) {
    run({paths::nvcc, "-arch=sm_90", kind, in_source("tests/tuners/resources.cu"), "-o",
         folder / (std::string("corpus/seed") + kind)})
        .ok();
  }
  run({"clang++-22", "-std=c++20", "-O2", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all",
       "-I" + in_source("include"), in_source("tests/fuzz/binary_fuzzer.cpp"), "-o", folder / "fuzzer"})
      .ok();
  CHECK_THAT(
      run({folder / "fuzzer", "-seed=1", "-runs=30000", "-artifact_prefix=" + folder / "", folder / "corpus"}).ok().err,
      mentions("Done 30000 runs"));
}

TEST_CASE("conv2d is planned without a GPU, with the machine code and registers of the application's own build") {
  const scratch folder;
  const words tuner = with_cache(folder) + words{built("tune_conv2d")};
  const words plan = tuner + words{"plan", "--arch", "sm_86", "--min-occupancy", "75", "--json"};
  const json kernels = run(plan + words{"--header", folder / "t.hpp"}).value()["kernels"];
  REQUIRE(kernels.size() == 2);
  std::string source = "#include \"" + in_source("examples/conv2d/conv2d.cuh") + "\"\nvoid* kernels[] = {";
  std::map<std::string, int> planned;
  for (const json& each : kernels) {
    const json& all = each["candidates"];
    const auto count = [&](const char* key) {
      return std::count_if(all.begin(), all.end(), [&](const json& one) { return one[key] == true; });
    };
    CHECK((count("pruned") > 0 && count("pruned") < static_cast<long>(all.size()) && count("unbeaten") > 0));
    for (std::size_t i = 0; i < all.size(); ++i) {
      CHECK(all[i]["pruned"] == (all[i]["occupancy_percent"] < 75));
      if (i % 5 != 0) continue;
      words values;
      for (const json& value : all[i]["config"]) values.push_back(value.dump());
      const std::string name = each["name"].get<std::string>() + "<conv2d_config{" + joined(values, ", ") + "}>";
      planned[name] = all[i]["registers"].get<int>();
      source += "(void*)&" + name + ",";
    }
  }
  const ended log = run(nvcc_command() + words{"-arch=sm_86", "-O3", "-c", "-Xptxas", "-v",
                                               folder.write("app.cu", source + "};"), "-o", folder / "app.o"});
  std::map<std::string, int> printed;
  for (const kernel_resources& each : inspect_bytes(log.out + log.err))
    printed[readable_name(each.symbol)] = each.registers;
  CHECK(printed == planned);
  std::map<std::string, std::uint64_t> measured_code;
  for (const auto& file : fs::recursive_directory_iterator(folder / "cache")) {
    if (file.path().extension() != ".cubin") continue;
    for (const kernel_resources& each : inspect_file(file.path())) measured_code[each.symbol] = each.code_hash;
  }
  for (const kernel_resources& each : inspect_file(folder / "app.o"))
    CHECK(measured_code.at(each.symbol) == each.code_hash);
  CHECK_THAT(folder.read("t.hpp"), mentions("(estimated)") && mentions("/*registers=*/40"));
  CHECK(run(plan).value()["kernels"][0]["compiled"] == 0);
}

TEST_CASE("a spread of conv2d's configs matches the CPU at sizes that fit no tile", "[device]") {
  const scratch folder;
  const json report =
      run(on_device() + with_cache(folder) +
          words{built("tune_conv2d"), "tune", "--json", "--strategy", "random", "--budget", "10", "--size", "height=21",
                "--size", "width=37", "--size", "channels=5", "--size", "filters=2"})
          .value();
  REQUIRE(report["results"].size() == 2);
  for (const json& each : report["results"]) CHECK(timed_in(each) == 10);
  CHECK(run(on_device() + words{built("conv2d_app")}).ok().out == "correct\n");
}

TEST_CASE("tune_gemm tunes on demand in a space of over 10,000 configs", "[device]") {
  const scratch folder;
  const words tuner = on_device() + with_cache(folder) + words{built("tune_gemm")};
  CHECK(run(tuner + words{"plan", "--budget", "1", "--json"}).value()["kernels"][0]["configs"] > 10'000);
  const json report =
      run(tuner + words{"tune", "--json", "--budget", "14", "--size", "m=70", "--size", "n=45", "--size", "k=20"})
          .value();
  CHECK(report["compiled"] >= 13);
  // The winner is compiled once more, and a busy device may have up to three withdrawn for each that it measures.
  CHECK(report["compiled"] <= 14 + 3 * 14);
  CHECK(timed_in(report["results"][0]) + report["results"][0]["statuses"].value("pruned", 0) == 14);
  CHECK(timed_in(report["results"][0]) >= 10);
  CHECK_THAT(run(on_device() + words{built("gemm_app")}).ok().out, mentions(": correct"));
}

TEST_CASE("on demand, constants reach each module, failures stay alone, and twins are measured once", "[device]") {
  const scratch folder;
  const std::string kernel = GENERATE("shifted", "shifted_from_host");
  const json report =
      run(on_device() + with_cache(folder) +
          words{fixture("tune_cuda_on_demand"), "tune", "--json", "--kernel", kernel, "--records", folder / "r"})
          .value();
  auto results = recorded(folder / "r");
  CHECK_THAT(results["64,256,0"], mentions("compile_error") && mentions("64 is unlucky"));
  CHECK_THAT(results["65536,32,0"], mentions("compile_error") && mentions("too much shared data"));
  CHECK(timed_in(report["results"][0]) == (kernel == "shifted" ? 8 : 4));
  if (kernel != "shifted") return;
  CHECK(report["compiled"] == 15);  // no block of 2048 is compiled
  CHECK_THAT(results["8192,256,0"] + results["8192,256,1"],
             mentions("the same code and shape as floats=8192 block=256"));
}

TEST_CASE("built-in twins are measured once, and a floor on occupancy lasts only for its run") {
  const scratch folder;
  run(on_stand_in() + words{fixture("tune_stencil"), "tune", "--records", folder / "s"}).ok();
  CHECK_THAT(folder.read("s"), mentions("the same code and shape as registers="));

  const words tune =
      on_stand_in() + words{built("tune_scale"), "tune", "--json", "--size", "n=100", "--records", folder / "r"};
  const auto block = [&](const words& options) {
    return run(tune + options).value()["results"][0]["config"]["block"].get<int>();
  };
  if (std::string_view(paths::arch) != "86") return;  // where blocks of 64 and of 1024 reach only two thirds
  const json floored = run(tune + words{"--min-occupancy", "90"}).value();
  CHECK(floored["results"][0]["statuses"]["pruned"] == 7);
  CHECK(floored["results"][0]["config"]["block"] != 64);
  CHECK(block({"--min-gain", "0"}) == 64);                                        // low occupancy may win
  CHECK(block({"--min-occupancy", "90", "--remeasure", "--budget", "1"}) != 64);  // the incumbent is not even visited
}
