// Which members of a family are alike enough to share a table.
#pragma once

#include <warptune/detail/records/schema.hpp>

namespace warptune::detail {

/// Whether the user has said what serves a member until it is tuned. Such a member neither borrows nor lends a table.
inline bool has_own_fallback(const kernel_schema& schema) { return schema.heuristic.has_value(); }

/// The two need the same values as keys, and types of the same sizes. An import says nothing of its keys' types.
inline bool may_borrow(const kernel_schema& borrower, const kernel_schema& lender) {
  const auto is_alike = [](const schema_key& a, const schema_key& b) {
    return a.name == b.name && a.value == b.value && a.bytes == b.bytes;
  };
  return !borrower.keys.empty() && borrower.kernel.name() == lender.kernel.name() &&
         std::ranges::equal(borrower.keys, lender.keys, is_alike) && borrower.kernel != lender.kernel &&
         borrower.sizes == lender.sizes && !has_own_fallback(borrower) && !has_own_fallback(lender);
}

/// In how many keys two such members have another kind of number, and in how many another type. Less is closer.
inline std::pair<int, int> unlike_types(const kernel_schema& a, const kernel_schema& b) {
  std::pair<int, int> counts;
  for (std::size_t i = 0; i < a.keys.size(); ++i) {
    if (a.keys[i].is_floating != b.keys[i].is_floating) ++counts.first;
    if (a.keys[i].type != b.keys[i].type) ++counts.second;
  }
  return counts;
}

}  // namespace warptune::detail
