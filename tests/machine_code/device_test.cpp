#include <warptune/detail/compile/batch.hpp>
#include <warptune/detail/machine_code/library_digest.hpp>

#include "edits.hpp"

namespace {

const std::vector<edit> kernel_edits = {
    {"new names", effect::harmless, R"(
      namespace { __constant__ float [[[weights|||taps]]][4] = {1, 2, 3, 4}; }
      template <int N> static __global__ void [[[f|||g]]](float* [[[y|||out]]], int i) {
        __shared__ float [[[tile|||staged]]][N * 8];
        [[[tile|||staged]]][threadIdx.x] = [[[weights|||taps]]][i];
        __syncthreads();
        [[[y|||out]]][0] = [[[tile|||staged]]][i];
      })",
     "[[[f|||g]]]"},
    {"another kernel's constants, variables and printf", effect::harmless, R"(
      [[[|||__constant__ int first[9] = {1}; __device__ int calls;
            __global__ void other(int i) { printf("other %d", first[i] + calls++); }]]]
      __constant__ int mine[4] = {5, 6, 7, 8};
      __device__ int count;
      template <int N> __global__ void f(int i) { printf("%d", mine[i] * N + count++); })"},
    {"lines that move under assert", effect::harmless, R"([[[|||

      ]]]template <int N> __global__ void f(int [[[n|||count]]]) { assert([[[n|||count]]] > N); })"},
    {"a helper with shared memory that other variants use too", effect::harmless, R"(
      __device__ float summed(float x) { __shared__ float parts[32]; parts[threadIdx.x] = x; __syncthreads(); return parts[1]; }
      template <int N> __global__ void f(float* y) {
        __shared__ float own[N];
        extern __shared__ float dynamic[];
        own[threadIdx.x] = dynamic[N];
        y[0] = summed(y[1]) + own[1];
      })"},
    {"arithmetic", effect::real, "template <int N> __global__ void f(int* y) { *y = *y * N + [[[1|||2]]]; }"},
    {"launch bounds", effect::real,
     "template <int N> __global__ void __launch_bounds__([[[128|||256]]]) f(int* y) { *y = N; }"},
    {"the size of its shared memory", effect::real, R"(
      template <int N> __global__ void f(int* y) {
        __shared__ int tile[ [[[64|||128]]] ];
        tile[threadIdx.x] = N;
        __syncthreads();
        *y = tile[1];
      })"},
    {"a constant table's value", effect::real, R"(
      __constant__ int table[] = {1, 2, [[[3|||4]]]};
      template <int N> __global__ void f(int* y) { *y = table[*y] * N; })"},
    {"a table behind a pointer", effect::real, R"(
      __device__ int table[] = {1, 2, [[[3|||4]]]};
      __device__ int* start = table;
      template <int N> __global__ void f(int* y) { *y = start[*y] * N; })"},
    {"a double's low bits", effect::real,
     "template <int N> __global__ void f(double* y) { *y = *y * [[[1.0000000001|||1.0000000002]]] + N; }"},
    {"the text that it prints", effect::real,
     R"(template <int N> __global__ void f() { printf("[[[a|||b]]] %d", N); })"},
};

/// Each of these variants is compiled again by itself.
const std::vector<edit> call_edits = {
    {"other variants' arguments to a function", effect::harmless, R"(
      static __device__ __noinline__ int scaled(int x, int k) { return x / k; }
      template <int N> __global__ void f(int* y) { *y = scaled(*y, N); })"},
    {"a function behind a pointer", effect::real, R"(
      __device__ int step(int x) { return x + [[[1|||2]]]; }
      __device__ int (*chosen)(int) = step;
      template <int N> __global__ void f(int* y) { if constexpr (N == 3) *y = chosen(*y); })"},
};

const std::vector<edit> launcher_edits = {
    {"new names, and lines that move under CHECK", effect::harmless, R"([[[|||

      ]]]namespace { template <int N> __global__ void [[[fill|||set]]](int* y) { y[threadIdx.x] = N; } }
      template <int N> void f(int* y, int n) { [[[fill|||set]]]<N><<<n / N, 32>>>(y); CHECK(cudaGetLastError()); })"},
    {"another kernel's edit", effect::harmless, R"(
      __constant__ int theirs[ [[[2|||20]]] ] = {1};
      __constant__ int mine[2];
      __global__ void other(int* y) { *y = theirs[*y] + [[[1|||2]]]; }
      static __global__ void plain(int* y) { *y = mine[*y]; }
      template <int N> void f(int* y) { cudaMemcpyToSymbol(mine, y, 8); plain<<<N, 32>>>(y); })"},
    {"a template of the runtime that other variants call too", effect::harmless, R"(
      template <int N> __global__ void fill(int* y, char) { *y = N; }
      template <int N> int f() { return cudaFuncSetAttribute(fill<N>, cudaFuncAttributeMaxDynamicSharedMemorySize, N); })"},
    {"its grid", effect::real, R"(
      template <int N> __global__ void fill(int* y) { *y = N; }
      template <int N> void f(int* y, int n) { fill<N><<<(n + [[[0|||N - 1]]]) / N, 32>>>(y); })"},
    {"its kernel", effect::real, R"(
      template <int N> __global__ void fill(int* y) { *y = N + [[[1|||2]]]; }
      template <int N> void f(int* y) { fill<N><<<1, 32>>>(y); })"},
    {"a static kernel that it launches through a pointer", effect::real, R"(
      static __global__ void fill(int* y) { *y = [[[1|||2]]]; }
      void* kernels[] = {(void*)fill};
      template <int N> void f(void** arguments) { cudaLaunchKernel(kernels[0], N, 32, arguments); })"},
    {"a lambda that its kernel calls", effect::real, R"(
      template <class F> __global__ void apply(int* y, F step) { *y = step(*y); }
      template <int N> void f(int* y) { apply<<<1, 32>>>(y, [] __device__(int x) { return x * N + [[[1|||2]]]; }); })"},
    {"a device variable that only the host reads", effect::real, R"(
      __device__ int limit = [[[1|||2]]];
      template <int N> void f(int* y) { cudaMemcpyFromSymbol(y, limit, N); })"},
    {"which of two equal constants its kernel reads", effect::real, R"(
      __constant__ int first[2], second[2];
      template <int N> __global__ void read(int* y) { *y = [[[first|||second]]][*y] * N; }
      template <int N> void f(int* y) { cudaMemcpyToSymbol(first, y, 8); read<N><<<1, 32>>>(y); })"},
};

constexpr const char* library_kernels = R"(
  static __global__ void kept(int* y) { *y = 1; }
  __global__ void edited(int* y) { *y = [[[1|||2]]]; }
  __global__ void on_hopper(int* y) {
  #if __CUDA_ARCH__ >= 900
    *y = [[[1|||2]]];
  #endif
  }
  extern "C" void launch_kept(int* y) { kept<<<1, 32>>>(y); }
  extern "C" void launch_edited(int* y) { edited<<<1, 32>>>(y); }
  extern "C" void launch_on_hopper(int* y) { on_hopper<<<1, 32>>>(y); }
)";

const std::vector<edit> library_kernel_edits = {
    {"another kernel of the library", effect::harmless,
     R"(extern "C" void launch_kept(int*); template <int N> void f(int* y) { launch_kept(y + N); })"},
    {"another target's code", effect::harmless,
     R"(extern "C" void launch_on_hopper(int*); template <int N> void f(int* y) { launch_on_hopper(y + N); })"},
    {"the library's kernel", effect::real,
     R"(extern "C" void launch_edited(int*); template <int N> void f(int* y) { launch_edited(y + N); })"},
    {"a kernel in a library without optimisation or sections", effect::real,
     R"(extern "C" void launch_coarse(int*); template <int N> void f(int* y) { launch_coarse(y + N); })"},
};

const std::vector<edit> relocatable_edits = {
    {"another function of the library", effect::harmless,
     R"(extern "C" __device__ int kept(int); template <int N> __global__ void f(int* y) { *y = kept(N); })"},
    {"a new name for dynamic shared memory", effect::harmless, R"(
      template <int N> __global__ void f(int* y) { extern __shared__ int [[[a|||b]]][]; *y = [[[a|||b]]][N]; })"},
    {"the function that it calls", effect::real,
     R"(extern "C" __device__ int edited(int); template <int N> __global__ void f(int* y) { *y = edited(N); })"},
};

void build_object(project& files, version now, const std::string& name, const std::string& code, const words& flags) {
  const std::string source = files.folder().write(name + ".cu", text_of(code, now));
  run(words{paths::nvcc, "-c", source, "-o", files.folder() / (name + ".o")} + flags).ok();
  files.link("object", name + ".o");
}

}  // namespace

TEST_CASE("a kernel's digest follows its machine code and nothing else") {
  for (const char* target : {"80", "90"})
    check_edits({paths::nvcc, "-std=c++20"}, {"-g", "-lineinfo"}, kernel_edits, variant_kind::kernel, target);
  check_edits({paths::nvcc, "-std=c++20"}, {}, call_edits, variant_kind::kernel);
}

TEST_CASE("a launcher's digest follows its own code and that of its kernels") {
  for (const char* level : {"-O0", "-O3"})
    check_edits({paths::nvcc, "-std=c++20", "--extended-lambda", level}, {"-g", "-lineinfo"}, launcher_edits,
                variant_kind::launcher);
}

TEST_CASE("launchers of several targets have the digests that each has alone") {
  constexpr const char* code = R"(
    namespace { __constant__ int table[2]; template <int N> __global__ void fill(int* y) { *y = table[*y] + N; } }
    template <int N> void f(int* y) { fill<N><<<[[[1|||__CUDA_ARCH_LIST__]]], 32>>>(y); }
    DECLARE(tuned, f))";
  for (const version host_code : {version::before, version::after}) {
    project together({paths::nvcc, "-std=c++20", "-O2"});
    project alone({paths::nvcc, "-std=c++20", "-O2"});
    for (project* each : {&together, &alone}) each->write_tuner("tune", tuner_prelude + text_of(code, host_code));
    const recipe ampere = together.recipe_for(variant_kind::launcher, "tuned", "80");
    const recipe hopper = together.recipe_for(variant_kind::launcher, "tuned", "90");
    const recipe only_hopper = alone.recipe_for(variant_kind::launcher, "tuned", "90");
    const digest_report all = together.digests({{&ampere, {1}}, {&hopper, {2}}, {&hopper, {1}}});
    const digest_report expected = alone.digests({{&only_hopper, {1}}, {&only_hopper, {2}}});
    CHECK(digest_of(all.variants[0]) != digest_of(all.variants[2]));
    CHECK(digest_of(all.variants[1]) == digest_of(expected.variants[1]));
    CHECK(digest_of(all.variants[2]) == digest_of(expected.variants[0]));
  }
}

TEST_CASE("a launcher's digest follows a library's kernels for its target") {
  const auto digests = [](version now) {
    project files({paths::cxx, "-std=c++20", "-O2"});
    build_object(files, now, "fine", library_kernels,
                 {"-O2", "-Xcompiler=-ffunction-sections", "-gencode=arch=compute_80,code=sm_80",
                  "-gencode=arch=compute_90,code=sm_90"});
    build_object(files, now, "coarse", R"(static __global__ void k(int* y) { *y = [[[1|||2]]]; }
                                          extern "C" void launch_coarse(int* y) { k<<<1, 32>>>(y); })",
                 {"-gencode=arch=compute_80,code=compute_80"});
    return digests_of_edits(files, library_kernel_edits, now, variant_kind::launcher, "86");
  };
  check_effects(library_kernel_edits, digests(version::before), digests(version::after));
}

TEST_CASE("a kernel's digest follows relocatable device code into a library") {
  const auto digests = [](version now) {
    project files({paths::nvcc, "-std=c++20", "-rdc=true"});
    build_object(files, now, "steps", R"(extern "C" __device__ int edited(int x) { return x + [[[1|||2]]]; }
                                         extern "C" __device__ int kept(int x) { return x * 7; })",
                 {"-rdc=true", "-arch=sm_80"});
    std::vector<std::string> made = digests_of_edits(files, relocatable_edits, now, variant_kind::kernel, "80");
    if (now == version::after) {
      const recipe later = files.recipe_for(variant_kind::kernel, "tuned_0", "90");
      CHECK_THAT(files.digests({{&later, {3}}}).variants[0].doubt, mentions("uses kept, for which no linked file has"));
    }
    return made;
  };
  check_effects(relocatable_edits, digests(version::before), digests(version::after));
}

TEST_CASE("an object's digest does not tell where nvcc compiled it") {
  const auto digest = [](version now, const char* code) {
    project files({paths::nvcc});
    build_object(files, now, "kernels", code, {"-O2", "-g", "-lineinfo"});
    return digest_of_library(files.folder() / "kernels.o", {files.folder() / ""});
  };
  const char* const code = R"(namespace { __global__ void k(int* y) { *y = [[[1|||2]]]; } }
                              const char* go(int* y) { k<<<1, 1>>>(y); return __FILE__; })";
  const std::string first = digest(version::before, code);
  CHECK(digest(version::before, ("// A comment.\n" + std::string(code)).c_str()) == first);
  CHECK(digest(version::after, code) != first);
}

TEST_CASE("a kernel that ptxas refuses, or a target that nvcc does not know, takes no other with it") {
  project files({paths::nvcc, "-std=c++20"});
  files.write_tuner("tune", tuner_prelude + std::string(R"(
    template <int N> __global__ void f(int* y) { __shared__ int tile[N]; tile[*y] = 1; __syncthreads(); *y = tile[1]; }
    DECLARE(tuned, f))"));
  const recipe known = files.recipe_for(variant_kind::kernel, "tuned");
  const recipe unknown = files.recipe_for(variant_kind::kernel, "tuned", "999");
  const digest_report report = files.digests({{&known, {100}}, {&known, {100'000}}, {&unknown, {100}}});
  CHECK(report.variants[0].resources.shared_bytes == 400);
  CHECK_THAT(report.variants[1].compile_error, mentions("too much shared data"));
  CHECK_THAT(report.variants[2].doubt, mentions("compute_999"));

  const digest_report cached = files.digests({{&known, {100}}, {&known, {100'000}}});
  CHECK(cached.variants[0].resources.shared_bytes == 400);
  CHECK(cached.variants[0].resources.code_hash == report.variants[0].resources.code_hash);
  CHECK(cached.variants[0].data_hash == report.variants[0].data_hash);
  CHECK(cached.variants[1].compile_error == report.variants[1].compile_error);
}

TEST_CASE("a kernel comes with the resources and the hash that tuning finds for it") {
  project files(nvcc_command());
  files.write_tuner("tune", R"(
    #include <warptune/warptune.hpp>
    struct config { int size = 32; };
    __constant__ int other[3] = {1, 2, 3};
    __constant__ int table[3] = {4, 5, 6};
    template <class C> __global__ void f(int* y) {
      __shared__ int tile[C::value.size];
      tile[threadIdx.x] = C::value.size == 32 ? table[*y] : *y;
      __syncthreads();
      *y = tile[1];
    }
    constexpr auto space = warptune::space(warptune::param("size", &config::size, {32, 64, 128}));
    WARPTUNE_KERNEL(f, space)(warptune::problem& p) { return p.launch([](config) { return warptune::shape{}; }, p.output<int>(1)); })");
  const recipe how = files.recipe_for(variant_kind::kernel, "warptune_kernel_f");
  const digest_report report = files.digests({{&how, {32}}, {&how, {64}}});

  variant_cache cache(how);
  // ptxas gives the last kernel of such a batch at least 24 registers, which it does not have in an application.
  batch tuned(how, cache, {{32}, {64}, {128}}, source_form::whole, "");
  while (!tuned.ended()) ::usleep(2000);
  const std::vector<compiled_variant> expected = tuned.harvest();
  for (std::size_t i = 0; i < report.variants.size(); ++i) {
    const variant_digest& made = report.variants[i];
    CHECK((made.resources.code_hash ^ made.data_hash) == expected[i].resources.code_hash);
    CHECK(made.resources.registers == expected[i].resources.registers);
    CHECK(made.resources.symbol == expected[i].symbol);
  }
}
