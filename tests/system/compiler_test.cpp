#include "../support/process.hpp"

TEST_CASE("a mistake in a tuner gets one readable sentence from the compiler") {
  const auto [mistake, sentence] = GENERATE(table<std::string, std::string>({
      {"VALUES={1,1}", "lists the same value twice"},
      {"VALUES=warptune::range(4,1)", "a parameter has no values"},
      {"VALUES=warptune::range(1,300)", "its member's type cannot hold"},
      {"VALUES={1,300,2}", "its member's type cannot hold"},
      {"RULE=[](config c){return c.size>1;}", "the default config breaks a constraint"},
      {"BODY=return p.call(p.output<float>(1))", "the number of arguments differs"},
      {"BODY=return p.call(p.output<int>(1),1)", "an argument does not convert"},
      {"BODY=p.input<int>(1);return p.call(p.output<float>(1),1)", "integers are often indices"},
      {"BODY=return p.launch(3,p.output<float>(1),1)", "launch needs a shape function"},
      {"BODY=p.reference([](int*){},p.output<float>(1));return p.call(nullptr,1)", "cannot take these arguments"},
      {"BODY=return p.launch([](config){return with_smem{1,1,1};},p.output<float>(1),1)",
       "a member that no launch would read"},
      {"BODY=return p.launch([](config){return with_typo{1,1,1};},p.output<float>(1),1)",
       "a member that no launch would read"},
      {"BODY=return p.launch([](config){return constructed{};},p.output<float>(1),1)",
       "a member that no launch would read"},
      {"BODY=p.reference([](int){},p.set_up([]{return 1;}));return p.call(nullptr,1)",
       "cannot take the result of set_up"},
      {"BODY=return p.enqueue_prepared(p.output<float>(1),1)", "a candidate returns a function"},
      {"BODY=p.call(p.output<float>(1),1)", "return this from the kernel's body"},
  }));
  const ended result =
      run(cxx_command() + words{"-fsyntax-only", "-D" + mistake, in_source("tests/tuners/mistakes.cpp")});
  const std::vector<std::string_view> lines = split(result.err, '\n');
  INFO(result.err);
  CHECK(std::count_if(lines.begin(), lines.end(), [](std::string_view line) { return contains(line, "error: "); }) ==
        1);
  CHECK_THAT(result.err, mentions(sentence));
}

TEST_CASE("a shape's member that may be the application's own gets a warning, which the struct can turn off") {
  const auto complaint = [](const std::string& shape) {
    const std::string body = "-DBODY=return p.launch([](config){return " + shape + ";},p.output<float>(1),1)";
    return run(cxx_command() + words{"-fsyntax-only", body, in_source("tests/tuners/mistakes.cpp")}).ok().err;
  };
  CHECK_THAT(complaint("with_extra{1,1,1,1}"), mentions("a member that no launch reads"));
  CHECK(complaint("with_own{}").empty());
}

TEST_CASE("a template over integers is pointed to WARPTUNE_KERNEL_AS, and an alias called config shadows nothing") {
  const scratch folder;
  const auto complaint = [&](const std::string& head) {
    const std::string source =
        "#include <warptune/warptune.hpp>\nstruct tiles { int n = 1; };\nusing config = tiles;\n" + head + R"(
      void k(float*) {}
      WARPTUNE_KERNEL(k, warptune::space(warptune::param("n", &config::n, {1, 2})))(warptune::problem& p) {
        return p.call(p.output<float>(1));
      })";
    return run(cxx_command() + words{"-fsyntax-only", "-Wshadow", folder.write("t.cpp", source)}).err;
  };
  CHECK(complaint("template <config C>").empty());
  CHECK_THAT(complaint("template <int N>"), mentions("declare any other template with WARPTUNE_KERNEL_AS"));
}

TEST_CASE("a tuner that is compiled as C++17 gets one #error") {
  const scratch folder;
  const std::string header = GENERATE("warptune", "tune", "opencl");
  const ended result = run(cxx_command() + words{"-std=c++17", "-fsyntax-only",
                                                 folder.write("t.cpp", "#include <warptune/" + header + ".hpp>\n")});
  CHECK(std::ranges::count(replaced(result.err, "error: ", "\a"), '\a') == 1);
  CHECK_THAT(result.err, mentions("a tuner needs C++20"));
}
