#include "header_forms.hpp"

namespace {

/// Compiles `checks` against the header of `records`, with strict warnings.
void check_header(const record_set& records, const std::vector<emitted_kernel>& kernels, const std::string& checks) {
  const scratch folder;
  folder.write("config.hpp",
               "namespace my { struct config { int block = 128; };\nconstexpr bool valid(config c, int n) { return n % "
               "c.block == 0; } }\n");
  emit_header(records, kernels, {folder / "t.hpp", "", {}, false, {}});
  emit_header({}, {{sample_schema(), {}}}, {folder / "empty.hpp", "", {}, false, {}});
  const std::string source =
      "#include \"t.hpp\"\n#include \"empty.hpp\"\nstatic_assert(empty::lookup({.arch = 80}).config.block == 128);\n" +
      checks;
  run(cxx_command() + words{"-fsyntax-only", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Wpedantic", "-Werror",
                            folder.write("use.cpp", source)})
      .ok();
}

std::string written_header(const std::vector<kernel_table>& tables) {
  const scratch folder;
  write_header(folder / "t.hpp", tables, "t");
  return folder.read("t.hpp");
}

/// The text from `first` up to `last`.
std::string text_between(const std::string& text, std::string_view first, std::string_view last) {
  const std::size_t start = text.find(first);
  REQUIRE(start != std::string::npos);
  return text.substr(start, text.find(last, start) - start);
}

}  // namespace

TEST_CASE("a header opens with each kernel's worst state on each device, and then has the rows before any code") {
  kernel_table tuned = header_forms::tuned_on({{"CPU", 0}, {"A100", 80}, {"", 86}, {"H100", 90}});
  tuned.devices[1].entries[1].state = freshness::accepted;
  tuned.devices[2].entries[0].state = freshness::unknown;
  tuned.devices[2].entries[1].state = freshness::accepted;
  tuned.devices[3].entries[0].state = freshness::stale;
  kernel_table untuned = header_forms::untuned();
  untuned.schema.kernel = "fill";
  kernel_table pinned = header_forms::untuned();
  pinned.schema.kernel = "scan";
  pinned.pinned = true;
  const std::string header = written_header({tuned, untuned, pinned});
  CHECK(text_between(header, "#include \"", "\nnamespace") == R"(#include "form_config.hpp"

// Tuned: copy on CPU
// Accepted: copy on A100 (sm_80)
// Perhaps stale: copy on sm_86
// Stale: copy on H100 (sm_90)
// Untuned: fill
// Pinned: scan to passes=1 block=128 how=direct prefetch=false
)");
  CHECK(header_forms::occurrences_in(header, "\n// Pinned: ") == 1);
  CHECK_THAT(text_between(header, "\nnamespace", "(const "),
             mentions("\n    {{/*m=*/16, /*n=*/6400}, {/*passes=*/1, /*block=*/64, /*how=*/how_enum::tiled, "
                      "/*prefetch=*/false}},  // not validated\n"));
}

TEST_CASE("a device's rows, rule and bounds stay as they are when another device gets other configs") {
  using namespace sample_gemm;
  record_set records = results(sizes(16, 1), 0.5);
  for (measurement& each : records.measurements) each.result.uses.dynamic_shared_bytes = 60'000;
  const kernel_table alone = table_from(records);
  for (measurement each : results({{8, 8}}).measurements) {
    each.where.device = {"T4", 75, "", ""};
    each.result.measured_ms = 1 / each.result.time_ms();
    records.measurements.push_back(each);
  }
  const kernel_table both = table_from(records);
  REQUIRE(fields_key(both.configs[1].values) != fields_key(alone.configs[1].values));
  CHECK(text_between(written_header({both}), "// On A100", "\n\n") ==
        text_between(written_header({alone}), "// On A100", "\n\n"));
  CHECK(text_between(written_header({both}), "bool fits_on_a100", "default:") ==
        text_between(written_header({alone}), "bool fits_on_a100", "default:"));
}

TEST_CASE("no name of a device can pass for a summary line, make a compiler warn, or take another's rows") {
  const kernel_table table = header_forms::tuned_on({{"Stale: a on b\n// Stale: c", 0},
                                                     {"ends in \\", 0},
                                                     {"ends in ?\?/", 0},
                                                     {"Latin-1 \xe9, \xe2\x80" + std::string("\xae turned"), 0},
                                                     {"RTX-1", 86},
                                                     {"rtx 1", 86},
                                                     {"\u663e\u5361", 0}});
  const scratch folder;
  const std::string header = written_header({table});
  CHECK_THAT(header, !mentions("\n// Stale") && mentions("\n// Tuned: copy on \u663e\u5361\n"));
  folder.write("t.hpp", header);
  const std::string source = folder.write("use.cpp", header_forms::use_of("t"));
  for (const char* compiler : {paths::cxx, "clang++-22"}) {
    run(words{compiler, "-std=c++17", "-fsyntax-only", source} + header_forms::strict_warnings +
        words{"-I" + in_source("include"), "-I" + in_source("tests/projects/portable")})
        .ok();
  }
}

TEST_CASE("look-up falls back from device to architecture to generation to the default config, and says so") {
  record_set records{
      {},
      {},
      {sample_decision(sample_context(100), {{64, 5}}), sample_decision(sample_context(100, 80, "A30"), {{256, 5}}),
       sample_decision(sample_context(100, 90, "H100"), {{512, 5}}),
       sample_decision(sample_context(100, 100, "B200"), {{64, 5}})}};
  records.decisions.push_back(sample_decision(sample_context(100, 88, ""), {{512, 5}}));
  records.decisions.back().where.source = origin::estimated;
  check_header(records, {{sample_schema(), {}}}, R"(
    constexpr bool gives(t::device on, int block, t::level level) {
      const auto found = t::lookup(on, {.n = 100});
      return found.config.block == block && found.matched == level;
    }
    static_assert(gives({80, "A30"}, 256, t::level::device));
    static_assert(gives({80, "A100 MIG 1g.5gb"}, 64, t::level::architecture));
    static_assert(gives({90, "H200"}, 512, t::level::architecture));
    static_assert(gives({.arch = 87}, 64, t::level::generation));
    static_assert(gives({.arch = 86}, 512, t::level::generation), "sm_86 has less shared memory than sm_80, but as much as sm_88");
    static_assert(gives({.arch = 88}, 512, t::level::architecture), "an estimate serves only its own architecture first");
    static_assert(gives({.arch = 103}, 64, t::level::generation));
    static_assert(gives({.arch = 120}, 128, t::level::baseline));
    static_assert(gives({}, 128, t::level::baseline));
    static_assert(t::dispatch({.arch = 90}, {}, []<t::config C>() { return C.block; }) == 512);
    static_assert(t::copy::dispatch({.arch = 75}, {}, []<class C>() { return C::value.block; }) == 128);)");
}

TEST_CASE("every size from 0 to 2^40 finds the nearest entry on a log scale that valid() allows") {
  const record_set records{
      {},
      {},
      {sample_decision(sample_context(100), {{64, 5}}), sample_decision(sample_context(10'000), {{256, 5}}),
       sample_decision(sample_context(1'000'000), {{512, 5}})}};
  const std::string block = "constexpr int block(auto n) { return t::lookup({.arch = 80}, {.n = n}).config.block; }\n";
  check_header(records, {{sample_schema(), {}}}, block + R"(
    static_assert(block(0) == 64 && block(-1) == 64 && block(980) == 64 && block(1020U) == 256 && block(98'000L) == 256);
    static_assert(block(102'000) == 512 && block(1ULL << 40) == 512 && block(INT64_MAX) == 512);)");
  kernel_schema schema = sample_schema();
  schema.config_type = "my::config";
  schema.include = "config.hpp";
  schema.valid_sizes = 1;
  check_header(
      records, {{schema, {}}},
      block + "static_assert(block(1 << 20) == 512 && block((1 << 20) + 256) == 256 && block((1 << 20) + 64) == 64);");
}

TEST_CASE("names with quotes, comments or line ends stay text in a header") {
  kernel_schema schema = sample_schema();
  schema.kernel = "class";
  schema.sizes = {};
  schema.parameters.push_back({"data type", "data type", "", {std::string("fl\"oat"), std::string("half")}});
  schema.default_config.push_back({"data type", std::string("fl\"oat")});
  decision made = sample_decision(sample_context(1, 80, "G\"PU */ \\\n#error é\\"), {{64, 5}});
  made.where.kernel = "class";
  made.where.problem = {};
  made.baselines[0].name = "lib\n#error\\";
  check_header({{}, {}, {made}}, {{schema, {}}, {sample_schema(), {}}}, R"(
    constexpr auto found = t::class_::lookup({0, "G\"PU */ \\\n#error é\\"});
    static_assert(found.config.block == 64 && std::string_view(found.config.data_type) == "fl\"oat");
    static_assert(t::copy::lookup({}).config.block == 128);)");
}

TEST_CASE("a header names no inline namespace of a library's enum, which differs from build to build") {
  const scratch folder;
  folder.write("config.hpp",
               "namespace lib { inline namespace SM_900 { enum method { scans, raking }; } }\n"
               "struct policy { int block = 128; lib::method how = lib::raking; };\n");
  kernel_schema schema = sample_schema();
  schema.config_type = "policy";
  schema.include = "config.hpp";
  schema.parameters.push_back({"how", "how", "lib::SM_860::method", {std::string("scans"), std::string("raking")}});
  schema.default_config.push_back({"how", std::string("raking")});
  emit_header({}, {{schema, {}}}, {folder / "t.hpp", "", {}, false, {}});
  const std::string source = "#include \"t.hpp\"\nstatic_assert(t::lookup({}).config.how == lib::raking);\n";
  run(cxx_command() + words{"-fsyntax-only", folder.write("use.cpp", source)}).ok();
}

TEST_CASE("dispatch has two forms in C++17") {
  const scratch folder;
  emit_header({{}, {}, {sample_decision(sample_context(100), {{64, 5}})}}, {{sample_schema(), {}}},
              {folder / "t.hpp", "", {}, false, {}});
  const std::string source = folder.write("use.cpp", R"(
    #include <warptune/shape.hpp>
    #include "t.hpp"
    struct block_of { template <class C> constexpr int operator()() const { return C::value.block; } };
    static_assert(t::lookup({80}, {100}).config.block == 64 && t::dispatch({80}, {100}, block_of{}) == 64);
    static_assert(t::dispatch({75}, {100}, [](auto c) { return decltype(c)::value.block; }) == 128);
    static_assert(t::dispatch({80}, {100}, [](auto, t::config chosen) { return chosen.block; }) == 64);
    static_assert(warptune::shape{warptune::tiles(65, 32), 32}.in_clusters_of(3).grid.x == 3);)");
  for (const char* compiler : {paths::cxx, "clang++-22"})
    run({compiler, "-std=c++17", "-fsyntax-only", "-Wall", "-Wextra", "-pedantic-errors", "-Werror",
         "-I" + in_source("include"), source})
        .ok();
}

TEST_CASE("the H100's records, which were flushed by writing, still give their header") {
  const scratch folder;
  run({built("warptune"), "emit", in_source("benchmarks/h100/scale.jsonl"), "--output", folder / "t.hpp", "--strict"})
      .ok();
  CHECK_THAT(folder.read("t.hpp"), mentions("// Tuned: scale on NVIDIA H100 80GB HBM3 (sm_90)\n") &&
                                       mentions("{/*block=*/256, /*items=*/1}"));
}
