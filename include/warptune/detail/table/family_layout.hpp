// Decides which tables a family's header holds, and which of them serves each member.
//
// A table's text names no key, so members whose text is the same share one namespace. That makes untuned members cheap.
#pragma once

#include <warptune/detail/table/borrowing.hpp>
#include <warptune/detail/table/family_config.hpp>
#include <warptune/detail/table/header_data.hpp>
#include <warptune/detail/table/header_keys.hpp>
#include <warptune/detail/table/header_lookup.hpp>

namespace warptune::detail {

inline std::string table_text_of(const kernel_table& table) {
  return data_writer(table).text() + lookup_writer(table).text();
}

struct named_table {
  std::string name;  // of its namespace
  kernel_table table;
  std::size_t members = 0;  // that it serves
};

struct placed_member {
  const kernel_table* own;
  std::size_t table = 0;
};

class family_layout {
 public:
  /// `scope` is the family's qualified namespace.
  family_layout(std::vector<const kernel_table*> members, const std::string& scope)
      : config_(members, scope + "::config") {
    for (const kernel_table* each : members) {
      const std::string mismatch = mismatch_of_members(members.front()->schema, each->schema);
      if (!mismatch.empty()) refuse("{}", mismatch);
    }
    for (std::size_t i = 0; i < members.front()->schema.kernel.keys().size(); ++i) keys_.emplace_back(members, i);
    std::ranges::sort(members, {}, [this](const kernel_table* each) { return values_of(each->schema); });
    for (const kernel_table* each : members) members_.push_back({.own = each});
    for (placed_member& each : members_) {
      if (has_own_rows(*each.own)) each.table = add_tuned(*each.own);
    }
    for (placed_member& each : members_) {
      if (!has_own_rows(*each.own)) each.table = add_shared(*each.own);
      ++tables_[each.table].members;
    }
    const auto rank = [](const named_table& each) { return std::pair(each.table.devices.empty(), each.members); };
    usual_table_ = static_cast<std::size_t>(std::ranges::max_element(tables_, {}, rank) - tables_.begin());
    std::ranges::stable_partition(members_, [this](const placed_member& each) { return !has_usual_table(each); });
  }

  const std::vector<header_key>& keys() const { return keys_; }
  /// In the order of their keys, with those that have the usual table last.
  const std::vector<placed_member>& members() const { return members_; }
  const std::vector<named_table>& tables() const { return tables_; }
  const family_config& config() const { return config_; }
  /// That of the first member, for what all have in common.
  const kernel_schema& schema() const { return members_.front().own->schema; }

  /// The table without rows that serves most members, if there is one.
  std::size_t usual_table() const { return usual_table_; }
  bool has_usual_table(const placed_member& each) const {
    return each.table == usual_table_ && each.own->devices.empty();
  }

  bool has_one_config_type() const {
    const std::string& first = tables_.front().table.schema.config_type;
    const auto has_it = [&](const named_table& each) {
      const kernel_schema& own = each.table.schema;
      return own.config_type == first && std::ranges::count(own.alternatives, "", &kernel_schema::config_type) == 0;
    };
    return tables_.size() == 1 || (!first.empty() && std::ranges::all_of(tables_, has_it));
  }

 private:
  std::vector<scalar> values_of(const kernel_schema& schema) const {
    std::vector<scalar> values;
    values.reserve(keys_.size());
    for (const header_key& each : keys_) values.push_back(each.value_in(schema));
    return values;
  }

  kernel_table as_written(kernel_table table) const {
    config_.apply_to(table);
    // Even without sizes, such a valid() may reject the default config of some members.
    if (table.schema.valid_takes_keys && table.schema.valid_sizes == 0) table.schema.valid_sizes = 1;
    return table;
  }

  /// Such as `for_half_64`.
  std::string name_for(const kernel_schema& schema) const {
    std::string text = "for";
    for (const scalar& each : values_of(schema)) text += " " + scalar_text(each);
    text = replaced(identifier(text), "_", " ");
    std::vector<std::string_view> words = split(text, ' ');
    std::erase(words, "");
    return identifier(joined(words, "_"));
  }

  std::size_t add(const std::string& stem, kernel_table table) {
    std::string name = stem;
    for (int count = 2; std::ranges::count(tables_, name, &named_table::name) > 0; ++count)
      name = fmt::format("{}_{}", stem, count);
    tables_.push_back({.name = std::move(name), .table = std::move(table)});
    return tables_.size() - 1;
  }

  std::size_t add_tuned(const kernel_table& table) {
    const std::size_t place = add(name_for(table.schema), as_written(table));
    const auto borrows_it = [&](const placed_member& each) { return each.own->lender == table.schema.kernel; };
    if (std::ranges::any_of(members_, borrows_it))
      by_text_.emplace(lender_text(table.schema.kernel) + table_text_of(without_evidence(as_written(table))), place);
    return place;
  }

  std::size_t add_shared(const kernel_table& table) {
    kernel_table written = as_written(table);
    const auto [found, is_new] = by_text_.try_emplace(lender_text(table.lender) + table_text_of(written));
    std::string stem = "untuned";
    if (table.pinned) stem = "pinned";
    if (table.lender) stem = name_for(table.schema);
    if (is_new) found->second = add(stem, std::move(written));
    return found->second;
  }

  static std::string lender_text(const std::optional<kernel_id>& lender) {
    if (!lender) return "";
    return lender->identity();
  }

  family_config config_;
  std::vector<header_key> keys_;
  std::vector<placed_member> members_;
  std::vector<named_table> tables_;
  std::map<std::string, std::size_t> by_text_;
  std::size_t usual_table_ = 0;
};

}  // namespace warptune::detail
