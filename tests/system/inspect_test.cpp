#include "../support/process.hpp"

namespace {

const std::string callee_source = R"(__device__ __noinline__ void reverse(volatile float* data) {
  float held[60];
#pragma unroll
  for (int i = 0; i < 60; ++i) held[i] = data[i];
#pragma unroll
  for (int i = 0; i < 60; ++i) data[i] = held[59 - i];
}
__global__ void calls(float* data) { reverse(data); }
__global__ void plain(float* data) { data[0] = 1; }
)";

const std::string stack_source = R"(__global__ void with_stack(int* data) {
  int counts[200] = {};
  for (int i = 1; i < data[0]; ++i) ++counts[data[i]];
  data[0] = counts[data[1]];
}
__global__ void plain(float* data) { data[0] = 1; }
)";

ended run_inspect(const words& options) { return run(words{built("warptune"), "inspect"} + options); }

}  // namespace

TEST_CASE("a kernel whose callee spills never passes, before or after linking") {
  const scratch folder;
  const words linking = GENERATE(words{}, words{"-rdc=true", "-dlink", "-Xnvlink", "-v"});
  const ended log = run(words{paths::nvcc, "-arch=sm_80", "-maxrregcount=32", "-cubin", "-Xptxas", "-v",
                              folder.write("k.cu", callee_source), "-o", folder / "k.cubin"} +
                        linking)
                        .ok();
  for (const std::string& file : {folder / "k.cubin", folder.write("k.log", log.out + log.err)}) {
    CHECK(run_inspect({file, "--no-spills", "--kernel", "calls"}).status == 1);
    CHECK(run_inspect({file, "--no-spills", "--kernel", "plain"}).status == 0);
  }
  CHECK(run_inspect({folder / "k.cubin", "--kernel", "calls", "--json"}).value()["kernels"][0]["spills"] == true);
}

TEST_CASE("a stack in the code of a toolkit that marks no spills is unknown, and does not pass") {
  const scratch folder;
  run({paths::nvcc, "-arch=sm_80", "-cubin", folder.write("k.cu", stack_source), "-o", folder / "k.cubin"}).ok();
  const words with_stack = {folder / "k.cubin", "--no-spills", "--kernel", "with_stack"};
  CHECK(run_inspect(with_stack).status == 0);
  std::string cubin = folder.read("k.cubin");
  const std::string version("\x04\x37\x04\x00", 4);
  for (std::size_t at = cubin.find(version); at != std::string::npos; at = cubin.find(version, at + 1))
    cubin[at + 4] = 124;
  folder.write("k.cubin", cubin);
  const ended old = run_inspect(with_stack);
  CHECK(old.status == 1);
  CHECK_THAT(old.out, mentions("unknown"));
  CHECK(run_inspect({folder / "k.cubin", "--no-spills", "--kernel", "plain"}).status == 0);
}

TEST_CASE("code that is not final is passed over with a warning, and passes no gate") {
  const scratch folder;
  const words unfinished = GENERATE(words{"-arch=sm_80", "-rdc=true"}, words{"-arch=compute_80"});
  run({paths::nvcc, "-arch=sm_80", "-c", folder.write("a.cu", "__global__ void whole() {}"), "-o", folder / "a.o"})
      .ok();
  run(words{paths::nvcc, "-c", folder.write("b.cu", "__global__ void part() {}"), "-o", folder / "b.o"} + unfinished)
      .ok();
  run({"ar", "rc", folder / "l.a", folder / "a.o", folder / "b.o"}).ok();
  const ended listing = run_inspect({folder / "l.a"}).ok();
  CHECK_THAT(listing.out, mentions("whole") && !mentions("part"));
  CHECK_THAT(listing.err, mentions("passed over part for sm_80"));
  CHECK(run_inspect({folder / "l.a", "--no-spills"}).status == 1);
  CHECK(run_inspect({folder / "l.a", "--no-spills", "--kernel", "whole"}).status == 0);
  CHECK(run_inspect({folder / "b.o"}).status == 2);
}
