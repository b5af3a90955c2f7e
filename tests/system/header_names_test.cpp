#include <warptune/detail/table/name_clashes.hpp>

#include "header_forms.hpp"

namespace header_forms {

constexpr std::string_view standard_includes =
    "#include <cerrno>\n#include <cfenv>\n#include <cfloat>\n#include <cinttypes>\n#include <climits>\n"
    "#include <cmath>\n#include <csignal>\n#include <cstdio>\n#include <cstdlib>\n#include <ctime>\n";

/// Every word of every form of header, and some text that is no identifier.
std::set<std::string> words_of_headers() {
  const project all;
  std::string code = all.folder.read("family_form.hpp") + all.folder.read("heuristic_family_form.hpp");
  for (const auto& [name, table] : all.forms) code += all.folder.read(name + ".hpp");
  std::set<std::string> names = {"",      "a b",    "2d",   "*/",       "\xc2\xb5s", "(A)",    "x\ny",
                                 "names", "typeof", "main", "__LINE__", "_Pragma",   "target", "EOF"};
  for (const std::string_view line : split(code, '\n')) {
    std::string spaced(line.substr(0, line.find("//")));
    std::ranges::replace_if(spaced, [](char c) { return !is_word(c); }, ' ');
    for (const std::string_view word : split(spaced, ' ')) {
      if (!word.empty() && !is_digit(word.front())) names.emplace(word);
    }
  }
  return names;
}

/// Those of the standard headers and of capture's that have no parameters, and stand for something else.
std::set<std::string> standard_macros() {
  const scratch folder;
  const std::string source = std::string(standard_includes) + "#include <fcntl.h>\n#include <thread>\n";
  const std::string listed = run({paths::cxx, "-dM", "-E", folder.write("macros.cpp", source)}).ok().out;
  std::set<std::string> names;
  for (const std::string_view line : split(trimmed(listed), '\n')) {
    const std::vector<std::string_view> parts = split(line, ' ');
    if (!contains(parts.at(1), "(") && (parts.size() == 2 || parts[2] != parts[1])) names.emplace(parts[1]);
  }
  return names;
}

/// Those `names` that `check` does not refuse, and of those with one identifier the first.
std::vector<std::string> accepted(const std::set<std::string>& names,
                                  const std::function<void(const std::string&)>& check) {
  std::vector<std::string> kept;
  std::set<std::string> spellings;
  for (const std::string& each : names) {
    try {
      check(each);
      if (spellings.insert(identifier(each)).second) kept.push_back(each);
    } catch (const warptune::error& refusal) {
      CHECK_THAT(refusal.what(), mentions("name"));
    }
  }
  REQUIRE(kept.size() > 300);
  return kept;
}

kernel_table with_sizes(const std::vector<std::string>& names) {
  kernel_table table = imported();
  table.schema.sizes = names;
  for (table_entry& each : table.devices[0].entries) each.sizes.resize(names.size(), 1);
  table.devices[0].learned.emplace().rule = {
      {.test = {.left = {{.size = 0}}, .limit = 90}, .otherwise = 2}, {.config = 0}, {.config = 1}};
  return table;
}

kernel_table with_parameters(const std::vector<std::string>& names) {
  kernel_table table;
  table.schema.kernel = "copy";
  for (const std::string& each : names) {
    table.schema.parameters.push_back({each, each, "", {std::int64_t{1}}});
    table.schema.default_config.push_back({each, std::int64_t{1}});
  }
  table.configs = {{table.schema.default_config, {}}};
  return table;
}

kernel_table with_keys(const std::vector<std::string>& names) {
  kernel_table table = imported();
  fields keys;
  for (const std::string& each : names) keys.push_back({each, std::int64_t{1}});
  table.schema.kernel = kernel_id("copy", keys);
  return table;
}

kernel_table with_alternatives(const std::vector<std::string>& names) {
  kernel_table table;
  table.schema.kernel = "copy";
  for (const std::string& each : names) {
    kernel_schema& added = table.schema.alternatives.emplace_back(with_parameters({"tile"}).schema);
    added.kernel = kernel_id(each);
  }
  table.schema.default_config = with_alternative(names.front(), table.schema.alternatives.front().default_config);
  table.configs = {{table.schema.default_config, {}}};
  return table;
}

TEST_CASE("any name of a size, parameter, key, alternative, kernel or header compiles, or is refused") {
  const std::set<std::string> own_words = words_of_headers();
  std::set<std::string> with_macros = standard_macros();
  with_macros.insert(own_words.begin(), own_words.end());
  std::string source(standard_includes);
  int count = 0;
  const auto add = [&](const kernel_table& table, const std::string& outer) {
    source += replaced(header_text({table}, outer), "#pragma once\n", "");
  };
  const auto add_all = [&](const auto& table_with, const std::set<std::string>& names, std::size_t at_once) {
    const std::vector<std::string> kept =
        accepted(names, [&](const std::string& name) { check_inner_names(table_with({name}).schema); });
    for (std::size_t first = 0; first < kept.size(); first += at_once) {
      const std::span<const std::string> some = std::span(kept).subspan(first, std::min(at_once, kept.size() - first));
      add(table_with({some.begin(), some.end()}), fmt::format("outer_{}", ++count));
    }
  };
  add_all(with_sizes, own_words, 100);
  add_all(with_parameters, with_macros, 1000);
  add_all(with_keys, own_words, 100);
  add_all(with_alternatives, own_words, 16);

  kernel_table table = untuned();
  table.schema.valid_sizes = 2;
  const auto check_kernel = [&](const std::string& name) {
    table.schema.kernel = kernel_id(name);
    check_kernel_name(table.schema, "outer", true);
  };
  for (const std::string& each : accepted(own_words, check_kernel)) {
    table.schema.kernel = kernel_id(each);
    add(table, fmt::format("outer_{}", ++count));
    source += fmt::format(
        "namespace user_{0} {{ using outer_{0}::lookup, outer_{0}::dispatch, outer_{0}::config, outer_{0}::configs, "
        "outer_{0}::device, outer_{0}::sizes, outer_{0}::level; }}\n",
        count);
  }
  for (const std::string& each :
       accepted(own_words, [](const std::string& name) { check_namespace(identifier(name)); }))
    source += fmt::format("namespace {} {{}}\n", identifier(each));

  const scratch folder;
  run(words{paths::cxx, "-std=gnu++17", "-fsyntax-only", "-fmax-errors=20", "-DWARPTUNE_CAPTURE",
            "-I" + in_source("include"), "-I" + in_source("tests/projects/portable"),
            folder.write("names.cpp", source)})
      .ok();
}

TEST_CASE("usual names keep their spelling, and two names never share one") {
  for (const char* usual : {"BLOCK_SIZE_M", "EVEN_K", "M_TILE", "REG_TILE", "SIGMA", "M", "INTERLEAVE_WIDTH", "level"})
    CHECK(identifier(usual) == usual);
  CHECK_THROWS_WITH(header_text({with_sizes({"a b", "a_b"})}, "t"), mentions("would both be called a_b"));
  CHECK_THROWS_WITH(header_text({with_parameters({"EOF", "EOF_"})}, "t"), mentions("would both be called EOF_"));
  CHECK_THROWS_WITH(header_text({imported()}, "random"), mentions("namespace cannot be random"));
}

}  // namespace header_forms
