// Lists the variants of a space at compile time, within the compilers' default limits. A variant is a config whose
// run-time members have their default values.
#pragma once

#include <warptune/space/space.hpp>

namespace warptune::detail {

// Compilers cap the work of one constant evaluation, so each chunk of points is an evaluation of its own.
inline constexpr std::uint64_t chunk_points = 256;

struct chunk {
  std::uint8_t offsets[chunk_points];
  std::size_t count;
};

/// `made` with its run-time members, or its others, at `point`. The first parameter varies fastest.
template <class Space>
constexpr typename Space::config moved_to(const Space& space, typename Space::config made, bool run_time,
                                          std::uint64_t point) {
  const auto move = [&](const auto& each) {
    if (each.is_run_time() != run_time) return;
    each.assign(made, each.values[point % each.values.size()]);
    point /= each.values.size();
  };
  space.parameters.apply([&](const auto&... each) { (move(each), ...); });
  return made;
}

template <class Space>
constexpr std::uint64_t variants_per_chunk(const Space& space) {
  return space.points(true) < chunk_points ? chunk_points / space.points(true) : 1;
}

/// A variant is kept if any of its configs meets the constraints.
template <class Space>
constexpr chunk filter_chunk(const Space& space, std::uint64_t number) {
  chunk kept{};
  const std::uint64_t length = variants_per_chunk(space);
  const bool any_run_time = space.parameters.apply([](const auto&... each) { return (each.is_run_time() || ...); });
  const std::uint64_t settings = any_run_time ? space.points(true) : 0;
  const std::uint64_t left = space.points(false) - number * length;
  for (std::uint64_t offset = 0; offset < length && offset < left; ++offset) {
    const auto variant = moved_to(space, space.defaults, false, number * length + offset);
    bool allowed = !any_run_time && space.allows(variant);
    for (std::uint64_t setting = 0; setting < settings && !allowed; ++setting)
      allowed = space.allows(moved_to(space, variant, true, setting));
    if (allowed) kept.offsets[kept.count++] = static_cast<std::uint8_t>(offset);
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
    return moved_to(Declaration::declared, Declaration::declared.defaults, false,
                    number * variants_per_chunk(Declaration::declared) + chunks[number]->offsets[rank]);
  }
};

/// `size()` and `at(rank)` of the variants of `Declaration::declared`.
template <class Declaration>
using configs_of =
    enumeration<Declaration,
                std::make_index_sequence<
                    (Declaration::declared.points(false) - 1) / variants_per_chunk(Declaration::declared) + 1>>;

}  // namespace warptune::detail
