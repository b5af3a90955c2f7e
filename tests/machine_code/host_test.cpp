#include <dlfcn.h>

#include <warptune/detail/machine_code/library_digest.hpp>

#include "edits.hpp"
#include "own_functions.hpp"

namespace {

const std::vector<edit> host_edits = {
    {"new names", effect::harmless, R"(
      [[gnu::noinline]] static int [[[twice|||doubled]]](int [[[x|||value]]]) { return [[[x|||value]]] * 2 + printf("x"); }
      template <int N> int [[[f|||g]]](int x) { return [[[twice|||doubled]]](x + N) - 1; })",
     "[[[f|||g]]]"},
    {"an unused function and constant", effect::harmless, R"(
      [[[|||const char* unused() { return "unused"; } extern const float spare[] = {1.5F, 2};]]]
      template <int N> float f(float x) { printf("used"); return x * 1.5F + N; })"},
    {"lines that move under assert and CHECK", effect::harmless, R"([[[|||

      ]]]template <int N> void f(int [[[n|||count]]]) { assert([[[n|||count]]] > N); CHECK(printf("a")); })"},
    {"a helper that only some variants share", effect::harmless, R"(
      static int mix(const int* x, int n, int k) {
        int sum = 0;
        for (int i = 0; i < n; ++i) sum += x[i] > k ? printf("%d %d", x[i] / k, i) : printf("%d", x[i] % (k + i));
        return sum + printf("%d %d %d", n, k, sum) + printf("%d", x[k]);
      }
      template <class T> T blend(const T* x, int n) {
        T sum = 0;
        for (int i = 0; i < n; ++i) sum += x[i] > 0 ? printf("%d %d", x[i] / n, i) : printf("%d", x[i] % (n + i));
        return sum + printf("%d %d", n, sum);
      }
      template <int N> int f(const int* x, int n) { return mix(x, n, N) * blend(x, n); })"},
    {"a static function with a constant argument", effect::harmless, R"(
      [[gnu::noinline]] static int scaled(int x, int k) { return x / k; }
      template <int N> int f(int x) { return scaled(x, N) + 1; })"},
    {"a vector of a number that it uses", effect::harmless, R"(
      typedef float four __attribute__((vector_size(16)));
      [[[|||four other(four x) { return x * 7.25F; }]]]
      template <int N> float f(float x) { return x * 7.25F + N; })"},
    {"other variants' local tables and jump tables", effect::harmless, R"(
      struct big { int items[100]; };
      void take(big*);
      template <int N> void f(int n) {
        big table = {{1, 2, N, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7,
                      1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7}};
        switch (n) {
          case 0: printf("a\0b", &table); break;
          case 1: printf("b%d", n); break;
          case 2: printf("c%d%d", n, N); break;
          case 3: printf("d%f", 2.5); break;
          case 4: printf("e%s", "e"); break;
          case 5: printf("f%p", table.items + 1); break;
        }
      })"},
    {"a renamed class with virtual functions", effect::harmless, R"(
      struct [[[shape|||figure]]] { virtual int area() { return 4; } };
      template <int N> void* f() { return new [[[shape|||figure]]][N]; })"},
    {"another variable's initial value", effect::harmless, R"(
      int other = [[[1|||2]]];
      int mine = 7;
      template <int N> int f() { return mine++ * N; })"},
    {"arithmetic", effect::real, "template <int N> int f(int x) { return x * N + [[[1|||2]]]; }"},
    {"a function that it calls", effect::real, R"(
      [[gnu::noinline]] int deep(int x) { return x ^ [[[5|||6]]]; }
      [[gnu::noinline]] int middle(int x) { return deep(x) + 1; }
      template <int N> int f(int x) { return middle(x) * N; })"},
    {"the order of two calls", effect::real, R"(
      [[gnu::noinline]] void a() { printf("a1"); }
      [[gnu::noinline]] void b() { printf("b1"); }
      template <int N> int f() { [[[a(); b();|||b(); a();]]] return N; })"},
    {"a function that stays a call", effect::real, R"(
      __attribute__(([[[always_inline|||noinline]]])) static inline int small(int x) { return x + 1; }
      template <int N> int f(int x) { return small(x) * N; })"},
    {"a table's value", effect::real, R"(
      const int table[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, [[[10|||11]]]};
      template <int N> int f(int i) { return table[i] * N; })"},
    {"the last item of a local table", effect::real, R"(
      template <int N> void f() {
        int table[] = {1, 2, N, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 1,
                       2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, [[[7|||8]]]};
        printf("%p", table);
      })"},
    {"a floating-point constant", effect::real,
     "template <int N> double f(double x) { return x * [[[1.1|||1.2]]] + N; }"},
    {"a string", effect::real, R"(template <int N> int f() { return printf("[[[fast|||slow]]] %d", N); })"},
    {"a string behind a pointer", effect::real, R"(
      const char* names[] = {"one", "[[[two|||too]]]"};
      template <int N> int f(int i) { return names[i][N]; })"},
    {"a virtual function", effect::real, R"(
      struct shape { virtual int area() { return [[[4|||5]]]; } };
      template <int N> void* f() { return new shape[N]; })"},
    {"which of two equal variables it reads", effect::real, R"(
      int first, second;
      [[gnu::noinline]] void set(int x) { first = x; }
      template <int N> int f() { set(N); asm volatile("" ::: "memory"); return [[[first|||second]]]; })"},
    {"a variable's dynamic initialiser", effect::real, R"(
      int level = printf("%d", [[[1|||2]]]);
      template <int N> int f() { return level * N; })"},
    {"the type that it catches", effect::real, R"(
      int may_throw(int) asm("may_throw");
      template <int N> int f() { try { return may_throw(N); } catch ([[[int|||long]]]) { return 0; } })"},
    {"a function of the C library", effect::real, R"(
      extern "C" float sinf(float), cosf(float);
      template <int N> float f(float x) { return [[[sinf|||cosf]]](x) * N; })"},
};

const std::vector<edit> library_edits = {
    {"an unreached function of its member", effect::harmless,
     R"(extern "C" int beside_edit(int); template <int N> int f() { return beside_edit(N); })"},
    {"an unreached member", effect::harmless,
     R"(extern "C" int coarse(int); template <int N> int f() { return coarse(N); })"},
    {"an unreached shared library", effect::harmless,
     R"(extern "C" int steady(int); template <int N> int f() { return steady(N); })"},
    {"a function of an archive", effect::real,
     R"(extern "C" int edited(int); template <int N> int f() { return edited(N); })"},
    {"a table in a member that another member uses", effect::real,
     R"(extern "C" int forwards(int); template <int N> int f() { return forwards(N); })"},
    {"a member of a thin archive", effect::real,
     R"(extern "C" int thin(int); template <int N> int f() { return thin(N); })"},
    {"an object file", effect::real, R"(extern "C" int loose(int); template <int N> int f() { return loose(N); })"},
    {"another file's initialiser of its variable", effect::real,
     R"(extern "C" { int plugged; } template <int N> int f() { return plugged * N; })"},
    {"a function that overrides its weak one", effect::real,
     R"(extern "C" [[gnu::weak]] int hook() { return 0; } template <int N> int f() { return hook() * N; })"},
    {"a shared library", effect::real, R"(extern "C" int inner(int); template <int N> int f() { return inner(N); })"},
    {"a shared library behind another", effect::real,
     R"(extern "C" int outer(int); template <int N> int f() { return outer(N); })"},
};

/// Compiles C++ with C linkage in the project's folder.
void build_file(const project& files, version now, const std::string& output, const std::string& code,
                const words& flags) {
  const std::string text = text_of("[[[|||// A comment.\n]]]extern \"C\" {\n" + code + "\n}\n", now);
  const std::string source = files.folder().write(output + ".cpp", text);
  run(words{paths::cxx, "-O2", "-g", "-fPIC", source, "-o", files.folder() / output} + flags).ok();
}

void build_libraries(project& files, version now) {
  const auto in = [&](const char* name) { return files.folder() / name; };
  build_file(files, now, "fine.o",
             R"(int edited(int x) { return x + [[[1|||2]]]; } int beside_edit(int x) { return x * __FILE__[x]; }
                                      extern const int table[]; int forwards(int x) { return table[x]; })",
             {"-c", "-ffunction-sections", "-fdata-sections"});
  build_file(files, now, "table.o", "extern const int table[] = {1, 2, 3, [[[4|||5]]]};", {"-c"});
  build_file(files, now, "coarse.o", "int coarse(int x) { return x - 1; }", {"-c"});
  build_file(files, now, "a_member_with_a_long_name.o", "int thin(int x) { return x + [[[1|||2]]]; }", {"-c"});
  build_file(files, now, "loose.o", R"(int loose(int x) { return x + [[[1|||2]]]; } int hook() { return [[[1|||2]]]; }
                                       extern int plugged; [[gnu::constructor]] void plug() { plugged = [[[1|||2]]]; })",
             {"-c"});
  build_file(files, now, "libinner.so", "int inner(int x) { return x + [[[1|||2]]]; }", {"-shared"});
  build_file(files, now, "libouter.so", "int inner(int); int outer(int x) { return inner(x) + 1; }", {"-shared"});
  build_file(files, now, "libsteady.so", "int steady(int x) { return x * 9; }", {"-shared", "-Wl,-rpath," + in("")});
  run({"ar", "rcU", in("libmath.a"), in("fine.o"), in("table.o"), in("coarse.o")}).ok();
  run({"ar", "rcU", in("libcoarse.a"), in("coarse.o")}).ok();
  run({"env", "-C", in(""), "ar", "rcT", "libthin.a", "a_member_with_a_long_name.o"}).ok();
  for (const char* each : {"libmath.a", "libthin.a", "libouter.so", "libinner.so", "libsteady.so"})
    files.link("library", each);
  files.link("object", "loose.o");
}

/// The digests of `f<N>` for each of `values`.
digest_report digests_of(project& files, const std::string& code, const row& values) {
  files.write_tuner("tune", tuner_prelude + code + "\nDECLARE(tuned, f)\n");
  const recipe how = files.recipe_for(variant_kind::host_function, "tuned");
  std::vector<wanted_variant> wanted;
  for (const std::int64_t each : values) wanted.push_back({&how, {each}});
  return files.digests(wanted);
}

}  // namespace

TEST_CASE("a host function's digest follows its machine code and nothing else") {
  for (const char* level : {"-O0", "-O2", "-O3"})
    check_edits({paths::cxx, "-std=c++20", level}, {"-g"}, host_edits, variant_kind::host_function);
}

TEST_CASE("the same holds under clang++, and for AArch64") {
  check_edits({"clang++-22", "-std=c++20", "-O2"}, {"-g"}, host_edits, variant_kind::host_function);
  check_edits({"clang++-22", "-std=c++20", "-O3", "--target=aarch64-linux-gnu", "-nostdinc"}, {"-g"}, host_edits,
              variant_kind::host_function);
}

TEST_CASE("a digest follows calls into libraries, as far as they go") {
  project first({paths::cxx, "-std=c++20", "-O2"});
  project second({paths::cxx, "-std=c++20", "-O2"});
  build_libraries(first, version::before);
  build_libraries(second, version::after);
  check_effects(library_edits, digests_of_edits(first, library_edits, version::before, variant_kind::host_function),
                digests_of_edits(second, library_edits, version::after, variant_kind::host_function));

  const auto is_same = [&](const char* name) {
    return digest_of_library(first.folder() / name, {first.folder() / ""}) ==
           digest_of_library(second.folder() / name, {second.folder() / ""});
  };
  for (const char* each : {"coarse.o", "libcoarse.a", "libsteady.so", "libouter.so"}) CHECK(is_same(each));
  for (const char* each : {"table.o", "libmath.a", "libthin.a", "libinner.so"}) CHECK_FALSE(is_same(each));
}

TEST_CASE("a shared library that only this process knows of counts by its content") {
  const auto digest_with = [](version now) {
    project files({paths::cxx, "-std=c++20", "-O2"});
    build_file(files, now, "libloaded.so", "int loaded(int x) { return x + [[[1|||2]]]; }", {"-shared"});
    const std::shared_ptr<void> library(::dlopen((files.folder() / "libloaded.so").c_str(), RTLD_NOW | RTLD_GLOBAL),
                                        ::dlclose);
    return digest_of(
        digests_of(files, R"(extern "C" int loaded(int); template <int N> int f() { return loaded(N); })", {1})
            .variants[0]);
  };
  CHECK(digest_with(version::before) == digest_with(version::before));
  CHECK(digest_with(version::before) != digest_with(version::after));
}

TEST_CASE("a call into a library without machine code leaves only its callers in doubt") {
  project files({paths::cxx, "-std=c++20", "-O2"});
  build_file(files, version::before, "late.o", "int late(int x) { return x; }", {"-c", "-flto"});
  files.link("object", "late.o");
  const digest_report report = digests_of(
      files, R"(extern "C" int late(int); template <int N> int f() { return N == 1 ? late(N) : N; })", {1, 2});
  CHECK_THAT(report.variants[0].doubt, mentions("late, whose library has no machine code"));
  CHECK_FALSE(report.variants[1].digest.empty());
}

TEST_CASE("flags count if they change the code, or if a digest's own flags could hide that") {
  const auto digest_with = [](const char* flag) {
    project files({paths::cxx, "-std=c++20", "-O2", flag});
    return digest_of(digests_of(files, "template <int N> float f(float x) { return x / N; }", {3}).variants[0]);
  };
  const std::string usual = digest_with("-Wall");
  CHECK(digest_with("-DUNUSED=1") == usual);
  CHECK(digest_with("-ffast-math") != usual);
  CHECK(digest_with("-flto") != usual);
}

TEST_CASE("a variant that does not compile takes no other with it") {
  project files({paths::cxx, "-std=c++20", "-O2"});
  const digest_report report = digests_of(files, R"(template <int N> int f() {
      static_assert(N != 2, "two is too small");
      if constexpr (N == 4) asm("no_such_instruction");
      return N;
    })",
                                          {1, 2, 3, 4});
  CHECK(digest_of(report.variants[0]) != digest_of(report.variants[2]));
  CHECK_THAT(report.variants[1].compile_error, mentions("two is too small"));
  CHECK_THAT(report.variants[3].compile_error, mentions("no_such_instruction"));
  CHECK(report.variants[1].digest.empty());
}

TEST_CASE("a source that makes names of its line numbers still has digests") {
  project files({paths::cxx, "-std=c++20", "-O2"});
  const digest_report report = digests_of(files, R"(
    #define PASTE(a, b) a##b
    #define UNIQUE(line) PASTE(name_, line)
    int UNIQUE(__LINE__) = 1;
    int UNIQUE(__LINE__) = 2;
    template <int N> int f() { return N; })",
                                          {1, 2});
  CHECK(digest_of(report.variants[0]) != digest_of(report.variants[1]));
}

TEST_CASE("a missing compiler or a broken source is no variant's fault") {
  project gone({"/no/such/g++"});
  CHECK_THAT(digests_of(gone, "template <int N> int f() { return N; }", {1}).variants[0].doubt,
             mentions("/no/such/g++"));
  project broken({paths::cxx, "-std=c++20"});
  CHECK_THAT(digests_of(broken, "oops; template <int N> int f() { return N; }", {1}).variants[0].doubt,
             mentions("the tuner's source does not compile here"));
}

TEST_CASE("the cache answers without a compiler until a file changes that only the variant reads") {
  const scratch tools;
  const std::string compiler = tools.write("c++", fmt::format("#!/bin/sh\nexec '{}' \"$@\"\n", paths::cxx));
  fs::permissions(compiler, fs::perms::owner_all);
  project files({compiler, "-O2"});
  files.write_tuner("tune", "");
  const std::string header = files.folder().write("step.hpp", "constexpr int step = 1;\n");
  recipe how = files.recipe_for(variant_kind::host_function, "tuned");
  how.macro_file =
      files.folder().write("add.cpp", "#include \"step.hpp\"\nint add(int x) { return x * SCALE + step; }\n");
  how.macro_type = "int (*)(int)";
  how.kernel = "add";
  how.macros = {"SCALE"};
  const std::vector<wanted_variant> wanted = {{&how, {3}}, {&how, {5}}};
  const digest_report compiled = files.digests(wanted);
  CHECK(digest_of(compiled.variants[0]) != digest_of(compiled.variants[1]));
  CHECK(compiled.files == std::set<std::string>{fs::canonical(header), fs::canonical(how.macro_file)});

  fs::remove(compiler);
  const digest_report cached = files.digests(wanted);
  CHECK(cached.variants[1].digest == compiled.variants[1].digest);
  CHECK(cached.files == compiled.files);
  files.folder().write("step.hpp", "constexpr int step = 2;\n");
  CHECK_FALSE(files.digests(wanted).variants[1].doubt.empty());
}

TEST_CASE("functions of the running program have digests of all that they reach") {
  const auto address = [](int (*function)(int)) { return reinterpret_cast<entry_point>(function); };
  const std::vector<entry_point> functions = {address(own::squares), address(own::squares_again), address(own::cubes),
                                              address(::abs)};
  const std::vector<std::string> digests =
      digest_own_functions(build_info("own_object\t" WARPTUNE_OWN_OBJECT), functions);
  CHECK_FALSE(digests[0].empty());
  CHECK(digests[0] == digests[1]);
  CHECK(digests[0] != digests[2]);
  CHECK(digests[3].empty());
  CHECK(digest_own_functions(build_info("own_object\t/no/such/file.o"), functions)[0].empty());
}
