// Splits PTX into its kernels, functions and variables.
#pragma once

#include <map>
#include <set>
#include <utility>

#include <warptune/detail/support/strings.hpp>

namespace warptune::detail {

/// The words of PTX that may be names: no directive, register, number or qualifier.
inline std::vector<std::string_view> ptx_names(std::string_view text) {
  const auto continues = [](char c) { return is_word(c) || c == '$' || c == '%' || c == '.'; };
  std::vector<std::string_view> all;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t start = at;
    while (at < text.size() && continues(text[at])) ++at;
    const std::string_view word = text.substr(start, at - start);
    if (word.empty() || is_digit(word.front()) || word.front() == '%' || contains(word, ".")) continue;
    if (!text.substr(0, start).ends_with("::")) all.push_back(word);
  }
  return all;
}

/// The first name that stands outside parentheses, or nothing.
inline std::string declared_name(std::string_view statement) {
  const std::string_view head = statement.substr(0, statement.find_first_of("{=\""));
  for (const std::string_view word : ptx_names(head)) {
    const std::string_view before = head.substr(0, static_cast<std::size_t>(word.data() - head.data()));
    if (std::ranges::count(before, '(') == std::ranges::count(before, ')')) return std::string(word);
  }
  return "";
}

struct ptx_item {
  enum class kind : std::uint8_t { kernel, function, variable, shared_variable, external } is = kind::variable;
  std::string text = {};                          // of a function, without the shared variables that its body declares
  std::vector<std::string> declared_inside = {};  // those variables
  std::vector<std::string> uses = {};             // other items, in the order of their first use

  bool has_body() const { return is == kind::kernel || is == kind::function; }
};

class ptx_module {
 public:
  explicit ptx_module(std::string_view text) {
    std::string statement;
    std::ptrdiff_t depth = 0;
    for (const std::string_view whole : split(text, '\n')) {
      const std::string_view line = trimmed(whole.substr(0, whole.find("//")));
      if (line.empty() || is_debug_line(line)) continue;
      if (line.starts_with(".version") || line.starts_with(".target") || line.starts_with(".address_size")) {
        heading_ += replaced(line, ", debug", "") + '\n';
        continue;
      }
      const bool ends_statement = line.ends_with('}') || (line.ends_with(';') && !line.starts_with(".pragma"));
      statement.append(line).append("\n");
      depth += std::ranges::count(line, '{') - std::ranges::count(line, '}');
      if (depth == 0 && ends_statement) add_statement(std::exchange(statement, {}));
    }
    for (auto& [name, item] : items_) find_uses(name, item);
  }

  const std::string& heading() const { return heading_; }
  const std::map<std::string, ptx_item, std::less<>>& items() const { return items_; }
  const ptx_item& at(const std::string& name) const { return items_.at(name); }

  /// Each with the name that it declares, as they stand in the module.
  const std::vector<std::pair<std::string, std::string>>& statements() const { return statements_; }

  /// `roots`, and then all that they use.
  std::vector<std::string> reached_from(std::vector<std::string> roots) const {
    std::set<std::string> seen(roots.begin(), roots.end());
    const auto meet = [&](const std::string& name) {
      if (seen.insert(name).second) roots.push_back(name);
    };
    for (std::size_t next = 0; next < roots.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows
      const ptx_item& item = at(roots[next]);
      for (const std::string& each : item.uses) meet(each);
      if (!contains(item.text, ".callprototype")) continue;
      // A call through a pointer may reach any function.
      for (const auto& [name, text] : statements_) {
        if (at(name).is == ptx_item::kind::function) meet(name);
      }
    }
    return roots;
  }

 private:
  static bool is_debug_line(std::string_view line) {
    const std::string_view first = line.substr(0, line.find_first_of(" \t"));
    return first == ".loc" || first == ".file";
  }

  static ptx_item::kind kind_of(std::string_view statement) {
    const std::string_view first_line = statement.substr(0, statement.find('\n'));
    if (contains(first_line, ".shared ")) return ptx_item::kind::shared_variable;
    if (statement.starts_with(".extern ")) return ptx_item::kind::external;
    if (contains(first_line, ".entry ")) return ptx_item::kind::kernel;
    return contains(first_line, ".func ") ? ptx_item::kind::function : ptx_item::kind::variable;
  }

  void add_statement(const std::string& text) {
    const std::string name = declared_name(text);
    if (text.starts_with(".section") || name.empty()) return;
    statements_.emplace_back(name, text);
    ptx_item item{.is = kind_of(text)};
    const bool is_prototype = item.has_body() && !text.ends_with("}\n");
    if (is_prototype && items_.contains(name)) return;
    for (const std::string_view line : split(std::string_view(text).substr(0, text.size() - 1), '\n')) {
      // The compiler moves a shared variable into a function if no other uses it.
      const std::string variable = item.has_body() && line.starts_with(".shared ") ? declared_name(line) : "";
      if (variable.starts_with("_Z")) {
        items_[variable] = {.is = ptx_item::kind::shared_variable, .text = std::string(line) + '\n'};
        item.declared_inside.push_back(variable);
      } else {
        item.text.append(line).append("\n");
      }
    }
    items_[name] = std::move(item);
  }

  void find_uses(const std::string& name, ptx_item& item) const {
    std::set<std::string_view> seen = {name};
    for (const std::string_view word : ptx_names(item.text)) {
      if (items_.contains(word) && seen.insert(word).second) item.uses.emplace_back(word);
    }
  }

  std::string heading_;
  std::vector<std::pair<std::string, std::string>> statements_;
  std::map<std::string, ptx_item, std::less<>> items_;
};

}  // namespace warptune::detail
