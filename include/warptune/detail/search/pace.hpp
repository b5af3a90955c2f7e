// How results come back to a search.
#pragma once

#include <cstdint>

namespace warptune::detail {

/// A search that waits for compilers gets its results in a few large rounds, so its model has to guess further from
/// less. One that gets each result before its next choice does better with a model that assumes less.
enum class search_pace : std::uint8_t { one_by_one, in_rounds };

}  // namespace warptune::detail
