// Writes what a reviewer reads of a family: its lines of the summary, its tables, and the list of its members.
#pragma once

#include <warptune/detail/table/family_layout.hpp>
#include <warptune/detail/table/header_summary.hpp>

namespace warptune::detail {

inline std::string in_namespace(const std::string& name, const std::string& body) {
  return fmt::format("\nnamespace {0} {{\n{1}}}  // namespace {0}\n", name, body);
}

/// Several short items on each line.
inline std::string packed_lines(const std::vector<std::string>& items) {
  constexpr std::size_t width = 116;
  std::string text;
  std::string line;
  for (const std::string& each : items) {
    if (!line.empty() && line.size() + each.size() > width) {
      text += "   " + line + "\n";
      line.clear();
    }
    line += " " + each + ",";
  }
  if (!line.empty()) text += "   " + line + "\n";
  return text;
}

/// `warptune diff` reads all this back.
class members_writer {
 public:
  explicit members_writer(const family_layout& family) : family_(&family) {}

  /// Members with nothing of their own share a line.
  std::string summary() const {
    const std::string name = comment_text(family_->schema().kernel.name());
    const kernel_table& first = family_->tables().front().table;
    if (family_->tables().size() == 1 && first.pinned)
      return fmt::format("// Pinned: {} to {}\n", name, comment_text(fields_text(first.configs.front().values)));
    std::string text;
    std::int64_t untuned = 0;
    for (const placed_member& each : family_->members()) {
      const kernel_table& own = *each.own;
      if (own.lender) {
        text += comment_text(fmt::format("// Borrowed: {} from {}", own.schema.kernel, *own.lender)) + "\n";
      } else if (own.pinned || !own.devices.empty()) {
        text += summary_lines(own);
      } else {
        ++untuned;
      }
    }
    if (text.empty()) return fmt::format("// Untuned: {}{}\n", name, untuned_ending(family_->schema()));
    if (untuned == 0) return text;
    const char* fallback = family_->schema().heuristic ? "Heuristic" : "Default";
    text += fmt::format("// {}: {} of {}\n", fallback, counted(untuned, "untuned member"), name);
    return text;
  }

  std::string text() const {
    std::string text = family_->config().definition();
    for (const named_table& each : family_->tables())
      text += in_namespace(each.name, title(each.table) + data_writer(each.table).text());
    return text + member_list();
  }

 private:
  static std::string title(const kernel_table& table) {
    if (table.devices.empty()) return "";
    if (!table.lender) return comment_text(fmt::format("// Tuned for {}.", table.schema.kernel)) + "\n";
    return comment_text(fmt::format("// Borrowed from {}, to which all figures refer.", *table.lender)) + "\n";
  }

  /// A row leaves out the table that most members have.
  std::string member_list() const {
    std::vector<std::string> names;
    for (const named_table& each : family_->tables()) names.push_back(each.name);
    std::string named_rows;
    std::vector<std::string> usual_rows;
    for (const placed_member& each : family_->members()) {
      const std::string keys =
          key_list(family_->keys(), [&](const header_key& key) { return key.literal(each.own->schema); });
      if (family_->has_usual_table(each)) {
        usual_rows.push_back("{{" + keys + "}}");
      } else {
        std::string cells = "tables::" + names[each.table];
        if (each.own->lender) cells += ", /*is_borrowed=*/true";
        named_rows += fmt::format("    {{{{{}}}, {}}},\n", keys, cells);
      }
    }
    return fmt::format(R"(
// Each member, and the table that serves it.
struct all_keys {{ {} }};
enum class tables {{ {} }};
struct member_row {{ all_keys key; tables table = tables::{}; bool is_borrowed = false; }};
inline constexpr member_row members[] = {{
{}{}}};
)",
                       key_members(family_->keys()), joined(names, ", "), names[family_->usual_table()], named_rows,
                       packed_lines(usual_rows));
  }

  const family_layout* family_;
};

}  // namespace warptune::detail
