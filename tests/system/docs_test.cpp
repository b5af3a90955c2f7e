#include "../support/process.hpp"

namespace {

std::string without_spaces(std::string text) {
  std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
  return text;
}

}  // namespace

TEST_CASE("all code in the docs is part of a file that the tests build") {
  std::string sources;
  for (const char* folder : {"examples", "tests/engine", "tests/tuners", "tests/projects"}) {
    for (const auto& each : fs::recursive_directory_iterator(in_source(folder))) {
      if (each.is_regular_file()) sources += without_spaces(read_file(each.path()));
    }
  }
  std::vector<fs::path> pages = {in_source("README.md")};
  for (const auto& each : fs::directory_iterator(in_source("docs"))) {
    if (each.path().extension() == ".md") pages.push_back(each.path());
  }
  int blocks = 0;
  for (const fs::path& page : pages) {
    const std::string text = replaced(read_file(page), "```", "\a");
    for (const std::string_view part : split(text, '\a')) {
      if (!contains(" cpp cmake bash make python ", " " + std::string(part.substr(0, part.find('\n'))) + " ")) continue;
      INFO(page << ":\n" << part);
      CHECK(contains(sources, without_spaces(std::string(part.substr(part.find('\n'))))));
      ++blocks;
    }
  }
  CHECK(blocks >= 8);
}
