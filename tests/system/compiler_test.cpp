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
