#include <warptune/detail/fingerprint/build_inputs.hpp>
#include <warptune/detail/fingerprint/declared_names.hpp>

#include "../support/scratch.hpp"
#include "paths.hpp"

namespace {

struct project {
  std::string tuner =
      "#include <cstddef>\n#include <lib/kernel.hpp>\n"
      "constexpr auto s = warptune::space(warptune::param(\"b\", &c::b, {1, 2})).where([](c x) { return (x.b > 0); "
      "});\n"
      "WARPTUNE_KERNEL(k, s)(warptune::problem& p) { int n = p.size(\"n\", {1'000}); return p.call(n, 2.5); }\n"
      "WARPTUNE_MACRO_KERNEL(m, s, \"macros.inc\", void())\n";
  std::string kernel = "#define PART \"part.hpp\"\n#include PART\nstruct c { int b = 1; };\n#define F(x) x\n";
  std::string part = "int f() { return a + ++b; }\nauto t = \"a // b\";\n";
  std::string tiled = "int tiled = 1;\n";
  std::string flags = "-O3 -DNDEBUG -std=c++20";

  build_inputs inputs() const {
    const scratch folder;
    folder.write("include/lib/kernel.hpp", kernel);
    folder.write("include/lib/part.hpp", part);
    folder.write("macros.inc", "#if b == 2\n#include \"tiled.inc\"\n#endif\n");
    folder.write("tiled.inc", tiled);
    const std::string source = folder.write("tune.cpp", tuner);
    const json commands = {{{"directory", folder / ""},
                            {"file", source},
                            {"command", fmt::format(R"({} {} -Iinclude "-DDATA={}" -o CMakeFiles/t.dir/t.o -c "{}")",
                                                    paths::cxx, flags, folder / "data", source)}}};
    build_inputs found = find_build_inputs(build_info(
        fmt::format("source\t{}\ncompiler\t{}\ncompile_commands\t{}\nobject_folder\tCMakeFiles/t.dir/\nroot\t{}\n"
                    "toolchain_include\t{}\n",
                    source, paths::cxx, folder.write("compile_commands.json", json_text(commands)), folder / "",
                    fs::canonical(paths::cxx).parent_path().parent_path().string())));
    found.info = with_declared_names(found.info);
    found.info.add("code",
                   code_hash_of(sources_hash(found.info), toolchain_hash(found.info, found.toolchain_headers), {}));
    return found;
  }

  std::string code() const { return inputs().info.one("code"); }
};

std::string code_after(std::string project::* file, const std::string& from, const std::string& to) {
  project changed;
  REQUIRE(contains(changed.*file, from));
  changed.*file = replaced(changed.*file, from, to);
  return changed.code();
}

}  // namespace

TEST_CASE("a change of a source, an include or a flag changes the first part of the code's hash") {
  const std::string code = project().code();
  CHECK_FALSE(have_same_sources(code, code_after(&project::tuner, "2.5", "3.5")));
  CHECK_FALSE(have_same_sources(code, code_after(&project::tuner, "\"n\"", "\"m\"")));
  CHECK_FALSE(have_same_sources(code, code_after(&project::kernel, "b = 1", "b = 2")));
  CHECK_FALSE(have_same_sources(code, code_after(&project::kernel, "F(x)", "F (x)")));
  CHECK_FALSE(have_same_sources(code, code_after(&project::part, "a + ++b", "a++ + b")));
  CHECK_FALSE(have_same_sources(code, code_after(&project::part, "a // b", "a // c")));
  CHECK_FALSE(have_same_sources(code, code_after(&project::tiled, "1", "2")));
  CHECK_FALSE(have_same_sources(code, code_after(&project::flags, "-O3", "-O3 -ffast-math")));
  CHECK_FALSE(have_same_sources(code, code_after(&project::flags, "-O3", "-O3 -DTILE=4")));

  const std::string other_standard = code_after(&project::flags, "c++20", "c++17");
  CHECK(other_standard != code);
  CHECK(have_same_sources(code, other_standard));
}

TEST_CASE("spaces, sizes, comments, warnings and the checkout's path leave the code's hash alone") {
  const std::string code = project().code();
  CHECK(code_after(&project::tuner, "{1, 2}", "{1, 2, 4}") == code);
  CHECK(code_after(&project::tuner, "x.b > 0", "x.b > 1") == code);
  CHECK(code_after(&project::tuner, "{1'000}", "{1'000, 64}") == code);
  CHECK(code_after(&project::kernel, "\n", "  // it's fine\r\n") == code);
  CHECK(code_after(&project::part, "{ return", "{\n  /* sum */ return") == code);
  CHECK(code_after(&project::flags, "-O3", "-O3 -Wall -g") == code);
}

TEST_CASE("the hash has the compiler's own version, the toolchain's headers and the libraries, but no architecture") {
  const build_inputs found = project().inputs();
  CHECK_THAT(found.info.one("compiler_version"), mentions(__VERSION__));
  CHECK(std::ranges::count(found.toolchain_headers, "cstddef", &fs::path::filename) == 1);
  CHECK(toolchain_hash(found.info, found.toolchain_headers) != toolchain_hash(found.info, {}));
  CHECK(code_hash_of("s", "t", {"a"}) != code_hash_of("s", "t", {"b"}));
  CHECK(portable_flags(build_info("argument\tg++\nargument\t-O3\nargument\t-arch=sm_80\n")) ==
        std::vector<std::string>{"-O3"});
}

TEST_CASE("a source that the compiler cannot read has no hash, and the error is the compiler's") {
  CHECK_THROWS_WITH(code_after(&project::kernel, "part.hpp", "absent.hpp"), mentions("absent.hpp"));
}

TEST_CASE("the real command has its response files read, and loses what is only about one source or its modules") {
  const scratch folder;
  const std::string source = folder.write("my tuner.cpp", "");
  const std::string response_file = folder.write("flags.rsp", "-DFROM_FILE\r\n-I\"a b\"\r\n");
  const auto entry = [&](const std::string& target, const std::string& flags) {
    return json{{"directory", folder / ""},
                {"file", source},
                {"command", fmt::format("c++ {} -o CMakeFiles/{}.dir/t.o -c \"{}\"", flags, target, source)}};
  };
  const json commands = {entry("other", "-O0"),
                         entry("tuner", R"(-DTEXT="\"a \$$\"" @flags.rsp -MD -fmodules-ts @t.o.modmap -x c++)")};
  const std::vector<real_command> found =
      tuner_commands(build_info(fmt::format("source\t{}\ncompile_commands\t{}\nobject_folder\tCMakeFiles/tuner.dir/\n",
                                            source, folder.write("compile_commands.json", json_text(commands)))));
  REQUIRE(found.size() == 1);
  CHECK(found[0].words == std::vector<std::string>{"c++", "-DTEXT=\"a $\"", "-DFROM_FILE", "-Ia b"});
  CHECK(found[0].response_files == std::vector{fs::canonical(response_file)});
  CHECK(found[0].object == folder / "CMakeFiles/tuner.dir/t.o");
}

TEST_CASE("every way to name an include folder makes it the user's, even where CMake takes it for the toolchain's") {
  for (const char* flag : {"-I", "-I ", "-isystem ", "-isystem", "-isystem=", "--include-path "}) {
    const build_info info("argument\t" + replaced(flag, " ", "\nargument\t") + "/elsewhere\n");
    CHECK(user_folders(info) == std::vector<fs::path>{"/elsewhere"});
  }
  const file_owners owners(build_info("environment\tCPATH=/a:/b\ntoolchain_include\t/b\ntoolchain_include\t/c\n"));
  CHECK(owners.is_the_users("/b/a.h"));
  CHECK(owners.is_the_users("/beside/the/project.h"));
  CHECK_FALSE(owners.is_the_users("/c/a.h"));
}

TEST_CASE("the header that defines a struct is named as an application would include it") {
  const build_info info = project().inputs().info;
  CHECK(info.one("type").starts_with("c\tlib/kernel.hpp\t"));
  CHECK(info.all("file").size() == 5);
}
