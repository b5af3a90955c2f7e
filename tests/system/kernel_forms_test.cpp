#include "on_demand.hpp"

namespace {

json tune_form(const scratch& folder, const std::string& kernel, const words& options = {},
               const std::string& device = "80") {
  return run(on_stand_in(device) + with_cache(folder) +
             words{fixture("tune_forms"), "tune", "--json", "--validation-time", "0.1s", "--kernel", kernel,
                   "--records", folder / "r"} +
             options)
      .value();
}

std::string complaint_about(const std::string& declaration) {
  const scratch folder;
  const std::string source = R"(#include <string>
    #include <warptune/warptune.hpp>
    struct tiles { int n = 1; };
    constexpr auto space = warptune::space(warptune::param("n", &tiles::n, {1, 2}));
    template <int N> void twice(float*) {}
    template <int N> void twice(float*, int) {}
    void plain(float*) {}
    void plain(int*) {}
    struct owner { std::string text; };
  )" + declaration;
  std::string text = run(cxx_command() + words{"-fsyntax-only", folder.write("t.cpp", source)}).err;
  INFO(text);
  CHECK(std::ranges::count(replaced(text, "error: ", "\a"), '\a') == 1);
  return text;
}

}  // namespace

TEST_CASE("a cast or a pointer chooses among overloads, in a variant that is compiled on demand and in a family") {
  const scratch folder;
  CHECK(timed_in(tune_form(folder, "fill_with_value")["results"][0]) == 2);
  const json members = tune_form(folder, "ones")["results"];
  REQUIRE(members.size() == 2);
  for (const json& each : members) CHECK(timed_in(each) == 2);
}

TEST_CASE("an overloaded name gets one error, which says to cast it") {
  const std::string head =
      GENERATE("WARPTUNE_KERNEL_AS(a, space, twice<config.n>)", "WARPTUNE_PLAIN_KERNEL(plain, space)");
  CHECK_THAT(complaint_about(head + "(warptune::problem& p) { return p.call(p.output<float>(1)); }"),
             mentions("choose among overloads with a cast"));
}

TEST_CASE("a struct that holds a __half2 serves as input, scratch, output, constant and argument") {
  CHECK(timed_in(tune_form(scratch(), "rescale")["results"][0]) == 2);
}

TEST_CASE("a struct that owns memory is no buffer's item") {
  CHECK_THAT(complaint_about("void body(warptune::problem& p) { p.scratch<owner>(4); }"), mentions("owns no memory"));
}

TEST_CASE("a dependent launch wins only where launches follow each other, with code that can wait") {
  const auto overlaps = [](const std::string& device, const std::string& cache) {
    const json result = tune_form(scratch(), "increment", {"--cache", cache}, device)["results"][0];
    CHECK(timed_in(result) == 2);
    return result["config"]["overlaps"].get<bool>();
  };
  CHECK(overlaps("90", "warm"));
  CHECK_FALSE(overlaps("90", "cold"));
  CHECK_FALSE(overlaps("80", "warm"));
}

TEST_CASE("an application runs device lambdas beside dispatch, and overlaps launches from sm_90 on") {
  CHECK(run(on_stand_in("90") + words{fixture("forms_app")}).ok().out == "138, overlapped\n");
  CHECK(run(on_stand_in("86") + words{fixture("forms_app")}).ok().out == "138, in turn\n");
}
