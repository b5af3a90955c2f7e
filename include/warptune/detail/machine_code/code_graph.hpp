// Pieces of code and data with their references to each other, and the digest of all that one piece reaches.
//
// The digest numbers the pieces in the order in which it meets them, so no name and no place in a file goes into it.
#pragma once

#include <cassert>
#include <deque>
#include <functional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <warptune/detail/support/hash.hpp>

namespace warptune::detail {

inline hasher& add_number(hasher& all, std::uint64_t value) {
  return all.add({reinterpret_cast<const char*>(&value), sizeof value});
}

struct code_node;

/// What a relocation says, with a node in place of its symbol.
struct code_reference {
  code_node* target = nullptr;
  std::int64_t addend = 0;
  std::uint64_t offset = 0;
  std::uint64_t type = 0;
};

struct code_node {
  hasher content = {};
  std::vector<code_reference> references = {};
  bool is_value = false;     // only its content counts, and not who else refers to the same copy
  bool is_variable = false;  // a static initialiser may change it
  bool is_foreign = false;   // device code or a whole library, which may be costly to read

  /// Fills in the content and the references when they are first needed.
  std::function<void(code_node&)> read = nullptr;
};

/// If reading throws, the node stays unread, so that it throws for all who reach it.
inline code_node& opened(code_node& node) {
  if (!node.read) return node;
  code_node filled = node;
  node.read(filled);
  filled.read = nullptr;
  node = std::move(filled);
  return node;
}

/// Owns nodes, which keep their addresses.
class code_graph {
 public:
  code_node& add(code_node node) { return nodes_.emplace_back(std::move(node)); }
  code_node& add_value(std::string_view content) { return add({.content = hasher().add(content), .is_value = true}); }

 private:
  std::deque<code_node> nodes_;
};

inline std::string digest_from(code_node& root) {
  std::vector<code_node*> met = {&root};
  std::unordered_map<const code_node*, std::size_t> numbers = {{&root, 0}};
  hasher all;
  for (std::size_t next = 0; next < met.size(); ++next) {
    const code_node& node = opened(*met[next]);
    add_number(all, node.content.value());
    add_number(all, node.references.size());
    for (const code_reference& each : node.references) {
      assert(each.target != nullptr);
      add_number(all, each.offset);
      add_number(all, each.type);
      add_number(all, static_cast<std::uint64_t>(each.addend));
      if (each.target->is_value) {
        add_number(all, each.target->content.value());
        continue;
      }
      const auto [place, is_new] = numbers.try_emplace(each.target, met.size());
      if (is_new) met.push_back(each.target);
      add_number(all, place->second);
    }
  }
  return all.text();
}

/// The variables that host code reaches.
inline std::vector<code_node*> variables_reached(code_node& root) {
  std::vector<code_node*> met = {&root};
  std::unordered_set<const code_node*> seen = {&root};
  for (std::size_t next = 0; next < met.size(); ++next) {
    if (met[next]->is_foreign) continue;
    for (const code_reference& each : opened(*met[next]).references) {
      if (seen.insert(each.target).second) met.push_back(each.target);
    }
  }
  std::erase_if(met, [](const code_node* each) { return !each->is_variable; });
  return met;
}

/// Gives the node of the kernel, function or variable of that name.
using node_finder = std::function<code_node&(const std::string& name)>;

}  // namespace warptune::detail
