#include <cctype>
#include <set>

#include "../support/process.hpp"

namespace {

std::string without_spaces(std::string text) {
  std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
  return text;
}

std::vector<fs::path> manual_pages() {
  std::vector<fs::path> pages = {in_source("README.md")};
  for (const auto& each : fs::directory_iterator(in_source("docs"))) {
    if (each.path().extension() == ".md") pages.push_back(each.path());
  }
  return pages;
}

/// The page without its code blocks.
std::string prose_of(const fs::path& page) {
  const std::string text = replaced(read_file(page), "```", "\a");
  std::string prose;
  bool is_code = false;
  for (const std::string_view part : split(text, '\a')) {
    if (!is_code) prose += part;
    is_code = !is_code;
  }
  return prose;
}

/// The anchors that GitHub gives the page's headings.
std::set<std::string> anchors_of(const fs::path& page) {
  const std::string prose = prose_of(page);
  std::set<std::string> anchors;
  for (const std::string_view line : split(prose, '\n')) {
    if (!line.starts_with('#')) continue;
    std::string anchor;
    for (const char c : line.substr(line.find(' ') + 1)) {
      const int lower = std::tolower(static_cast<unsigned char>(c));
      if (c == ' ' || c == '-') anchor += '-';
      if (c == '_' || std::isalnum(lower) != 0) anchor += static_cast<char>(lower);
    }
    anchors.insert(anchor);
  }
  return anchors;
}

/// The targets of the page's links, apart from those in inline code.
std::vector<std::string> links_of(const fs::path& page) {
  const std::string prose = prose_of(page);
  std::vector<std::string> links;
  bool is_code = false;
  for (std::size_t at = 0; at < prose.size(); ++at) {
    if (prose[at] == '`') is_code = !is_code;
    if (is_code || prose.compare(at, 2, "](") != 0) continue;
    const std::size_t start = at + 2;
    links.push_back(prose.substr(start, prose.find(')', start) - start));
  }
  return links;
}

}  // namespace

TEST_CASE("every link in the docs leads to a file and a heading that exist") {
  int checked = 0;
  for (const fs::path& page : manual_pages()) {
    for (const std::string& link : links_of(page)) {
      if (contains(link, "://")) continue;
      INFO(page << ": " << link);
      const std::size_t hash = link.find('#');
      const fs::path target = hash == 0 ? page : page.parent_path() / link.substr(0, hash);
      CHECK(fs::exists(target));
      if (hash != std::string::npos) CHECK(anchors_of(target).contains(link.substr(hash + 1)));
      ++checked;
    }
  }
  CHECK(checked >= 100);
}

TEST_CASE("all code in the docs is part of a file that the tests build") {
  std::string sources;
  for (const char* folder : {"examples", "tests/engine", "tests/tuners", "tests/projects", "tests/pytorch"}) {
    for (const auto& each : fs::recursive_directory_iterator(in_source(folder))) {
      if (each.is_regular_file()) sources += without_spaces(read_file(each.path()));
    }
  }
  int blocks = 0;
  for (const fs::path& page : manual_pages()) {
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
