// Lists the configs of a space at compile time, within the compilers' default limits.
#pragma once

#include <warptune/space/space.hpp>

namespace warptune::detail {

// Compilers cap the work of one constant evaluation, so each chunk of points is an evaluation of its own.
inline constexpr std::uint64_t chunk_points = 256;

struct chunk {
  std::uint8_t offsets[chunk_points];
  std::size_t count;
};

/// The config at `point`, where the first parameter varies fastest.
template <class Space>
constexpr typename Space::config config_at(const Space& space, std::uint64_t point) {
  typename Space::config made{};
  space.parameters.apply([&](const auto&... each) {
    ((each.assign(made, each.values[point % each.values.size()]), point /= each.values.size()), ...);
  });
  return made;
}

template <class Space>
constexpr chunk filter_chunk(const Space& space, std::uint64_t number) {
  chunk kept{};
  const std::uint64_t first = number * chunk_points;
  const std::uint64_t left = space.raw_size() - first;
  const std::uint64_t points = left < chunk_points ? left : chunk_points;
  for (std::uint64_t offset = 0; offset < points; ++offset) {
    if (space.allows(config_at(space, first + offset))) kept.offsets[kept.count++] = static_cast<std::uint8_t>(offset);
  }
  return kept;
}

template <class Declaration, std::size_t Number>
inline constexpr chunk chunk_of = filter_chunk(Declaration::declared, Number);

template <class Declaration, class Numbers>
struct enumeration;

template <class Declaration, std::size_t... Number>
struct enumeration<Declaration, std::index_sequence<Number...>> {
  static constexpr const chunk* chunks[sizeof...(Number)] = {&chunk_of<Declaration, Number>...};

  static constexpr std::size_t size() {
    std::size_t total = 0;
    for (const chunk* each : chunks) total += each->count;
    return total;
  }

  static constexpr auto at(std::size_t rank) {
    std::size_t number = 0;
    while (rank >= chunks[number]->count) rank -= chunks[number++]->count;
    return config_at(Declaration::declared, number * chunk_points + chunks[number]->offsets[rank]);
  }
};

/// `size()` and `at(rank)` of the configs of `Declaration::declared` that meet its constraints.
template <class Declaration>
using configs_of =
    enumeration<Declaration,
                std::make_index_sequence<(Declaration::declared.raw_size() + chunk_points - 1) / chunk_points>>;

}  // namespace warptune::detail
