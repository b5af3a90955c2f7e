#include <warptune/detail/fingerprint/real_command.hpp>

#include "../support/scratch.hpp"

namespace {

struct project {
  std::string tuner =
      "#include <warptune/warptune.hpp>\n#include <lib/kernel.cuh>\n"
      "constexpr auto s = warptune::space(warptune::param(\"b\", &c::b, {1, 2})).where([](c x) { return (x.b > 0); "
      "});\n"
      "WARPTUNE_KERNEL(k, s)(warptune::problem& p) { int n = p.size(\"n\", {1'000}); return p.call(n, 2.5); }\n";
  std::string kernel = "#define PART \"part.cuh\"\n#include PART\nstruct c { int b = 1; };\n#define F(x) x\n";
  std::string part = "#if __CUDA_ARCH__ >= 900\nint f() { return a + ++b; }\n#endif\nauto t = \"a // b\";\n";
  std::string settings = "toolchain\tnvcc 13\nflags\t-O3 -DNDEBUG\narchitecture\t80\n";

  build_info scan() const {
    const scratch folder;
    folder.write("include/lib/kernel.cuh", kernel);
    folder.write("include/lib/part.cuh", part);
    return scanned(build_info("source\t" + folder.write("tune.cu", tuner) + "\nargument\t-I" + folder / "include" +
                              "\nroot\t" + folder / "" + "\ndefine\tDATA=" + folder / "data" + "\n" + settings));
  }
};

bool stale_after(std::string project::* file, const std::string& from, const std::string& to) {
  project changed;
  REQUIRE(contains(changed.*file, from));
  changed.*file = replaced(changed.*file, from, to);
  return changed.scan().one("code") != project().scan().one("code");
}

}  // namespace

TEST_CASE("a change of source, include, flag or compiler makes records stale") {
  CHECK(stale_after(&project::tuner, "2.5", "3.5"));
  CHECK(stale_after(&project::kernel, "b = 1", "b = 2"));
  CHECK(stale_after(&project::kernel, "F(x)", "F (x)"));
  CHECK(stale_after(&project::part, "a + ++b", "a++ + b"));
  CHECK(stale_after(&project::part, "a // b", "a // c"));
  CHECK(stale_after(&project::settings, "-O3", "-O3 --use_fast_math"));
  CHECK(stale_after(&project::settings, "-O3", "-O3 -Xcompiler=-Wall,-march=native"));
  CHECK(stale_after(&project::settings, "architecture", "define\tTILE=4\narchitecture"));
  CHECK(stale_after(&project::settings, "flags", "compiler_arguments\t g++ -march=native\nflags"));
  CHECK(stale_after(&project::settings, "nvcc 13", "nvcc 14"));
  CHECK(stale_after(&project::settings, "flags", "argument\t-ffast-math\nflags"));
}

TEST_CASE("spaces, sizes, architectures, comments, warnings and the checkout's path make nothing stale") {
  CHECK_FALSE(stale_after(&project::tuner, "{1, 2}", "{1, 2, 4}"));
  CHECK_FALSE(stale_after(&project::tuner, "x.b > 0", "x.b > 1"));
  CHECK_FALSE(stale_after(&project::tuner, "{1'000}", "{1'000, 64}"));
  CHECK_FALSE(stale_after(&project::kernel, "\n", "  // it's fine\r\n"));
  CHECK_FALSE(stale_after(&project::part, "{ return", "{\n  /* sum */ return"));
  CHECK_FALSE(stale_after(&project::settings, "flags", "compiler_arguments\t g++\nflags"));
  CHECK_FALSE(stale_after(&project::settings, "architecture\t80", "architecture\t80\narchitecture\t90a"));
  CHECK_FALSE(stale_after(&project::settings, "-O3", "-O3 -gencode arch=compute_90a,code=sm_90a -arch=sm_80 -Wall -g"));
}

TEST_CASE("what CMake adds to the declared flags leaves the hash that the first release gave") {
  project built;
  built.settings += "argument\t-DNDEBUG\nargument\t-O3\nargument\t-std=c++20\nargument\t-Xcompiler=-fPIE\n";
  CHECK(built.scan().one("code") == "2f29d591bd39d534");
}

TEST_CASE("the real command has its response files read, and loses what is only about one source or its modules") {
  const scratch folder;
  const std::string source = folder.write("my tuner.cpp", "");
  folder.write("flags.rsp", "-DFROM_FILE\r\n-I\"a b\"\r\n");
  const auto entry = [&](const std::string& target, const std::string& flags) {
    return json{{"directory", folder / ""},
                {"file", source},
                {"command", fmt::format("c++ {} -o CMakeFiles/{}.dir/t.o -c \"{}\"", flags, target, source)}};
  };
  const json commands = {entry("other", "-O0"),
                         entry("tuner", R"(-DTEXT="\"a \$$\"" @flags.rsp -MD -fmodules-ts @t.o.modmap -x c++)")};
  const build_info info = with_real_command(
      build_info(fmt::format("source\t{}\ncompile_commands\t{}\nobject_folder\tCMakeFiles/tuner.dir/\n", source,
                             folder.write("compile_commands.json", json_text(commands)))));
  CHECK(info.all("argument") == std::vector<std::string>{"-DTEXT=\"a $\"", "-DFROM_FILE", "-Ia b"});
}

TEST_CASE("the scan follows every way to name an include folder") {
  const scratch folder;
  folder.write("lib/a.h", "");
  const std::string source = "source\t" + folder.write("t.cu", "#include <a.h>\n") + "\nargument\t";
  for (const char* flag : {"-I", "-I ", "-isystem ", "-isystem", "-isystem=", "--include-path "}) {
    const std::string arguments = replaced(flag, " ", "\nargument\t") + folder / "lib";
    CHECK(scanned(build_info(source + arguments + "\n")).all("file").size() == 2);
  }
}

TEST_CASE("the scan finds the header that defines a struct, as an application would include it") {
  const build_info info = project().scan();
  CHECK(info.one("type").starts_with("c\tlib/kernel.cuh\t"));
  CHECK(info.all("file").size() == 3);
}
