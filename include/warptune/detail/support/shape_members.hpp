// Finds which members a user's own shape has, so that none is dropped in silence. It is C++17, as shape.hpp is.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

namespace warptune::detail {

template <class... Ts>
using if_integers = std::enable_if_t<(std::is_integral_v<Ts> && ...), int>;

template <class T>
using sum_of_axes = decltype(std::declval<T&>().x + std::declval<T&>().y + std::declval<T&>().z);

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WARPTUNE_DETAIL_DETECT(name)        \
  template <class T, class = void>          \
  inline constexpr bool has_##name = false; \
  template <class T>                        \
  inline constexpr bool has_##name<T, std::void_t<decltype(std::declval<const T&>().name)>> = true;

// What other libraries and people call a shape's members.
// clang-format off
#define WARPTUNE_DETAIL_MISNOMERS(X) \
  X(smem) X(smem_bytes) X(smem_size) X(smemBytes) X(smemSize) X(smem_byte) \
  X(shmem) X(shmem_bytes) X(shmem_size) X(shmemBytes) X(shmemSize) X(shared) \
  X(shared_byte) X(sharedBytes) X(sharedbytes) X(shared_size) X(sharedSize) X(shared_mem) \
  X(sharedMem) X(shared_mem_bytes) X(sharedMemBytes) X(shared_mem_size) X(sharedMemSize) X(shared_memory) \
  X(sharedMemory) X(shared_memory_bytes) X(dynamic_shared) X(dynamic_shared_bytes) X(dynamic_smem) X(dynamic_smem_bytes) \
  X(dynamicSmemBytes) X(clusters) X(cluster_dim) X(cluster_dims) X(clusterDim) X(clusterDims) \
  X(cluster_size) X(clusterSize) X(cluster_shape) X(coop) X(is_cooperative) X(cooperative_launch)
// clang-format on
#define WARPTUNE_DETAIL_OR_HAS(name) || has_##name<T>
// NOLINTEND(bugprone-macro-parentheses)

WARPTUNE_DETAIL_DETECT(shared_bytes)
WARPTUNE_DETAIL_DETECT(cluster)
WARPTUNE_DETAIL_DETECT(cooperative)
WARPTUNE_DETAIL_DETECT(most_blocks_per_sm)
WARPTUNE_DETAIL_DETECT(most_waves)
WARPTUNE_DETAIL_DETECT(dependent_launch)
WARPTUNE_DETAIL_DETECT(has_own_members)
WARPTUNE_DETAIL_MISNOMERS(WARPTUNE_DETAIL_DETECT)

template <class T>
inline constexpr bool has_misnomer = false WARPTUNE_DETAIL_MISNOMERS(WARPTUNE_DETAIL_OR_HAS);

#undef WARPTUNE_DETAIL_DETECT
#undef WARPTUNE_DETAIL_MISNOMERS
#undef WARPTUNE_DETAIL_OR_HAS

template <std::size_t>
struct any_member {
  template <class T>
  operator T() const;
};

template <class T, class Indices, class = void>
inline constexpr bool takes_initializers = false;
template <class T, std::size_t... Index>
inline constexpr bool
    takes_initializers<T, std::index_sequence<Index...>, std::void_t<decltype(T{any_member<Index>{}...})>> = true;

template <class T>
[[deprecated(
    "warptune: this shape has a member that no launch reads. If it is for your own use, add `static constexpr bool "
    "has_own_members = true;` to the struct.")]] constexpr void
warn_of_unread_member() {}

/// An aggregate's members can be counted. For any other class, only its size can tell.
template <class T, std::size_t Read>
constexpr bool has_unread_member() {
  if constexpr (std::is_aggregate_v<T>) {
    return takes_initializers<T, std::make_index_sequence<Read + 1>>;
  } else {
    return Read == 2 && sizeof(T) >= sizeof(T::grid) + sizeof(T::block) + alignof(T);
  }
}

/// A member that may be meant for the launch is an error. Beside `shared_bytes`, one of an unknown name is likely to be
/// the application's own, so it only warns.
template <class T>
constexpr void check_shape_members() {
  constexpr std::size_t read = std::size_t{2} + has_shared_bytes<T> + has_cluster<T> + has_cooperative<T> +
                               has_most_blocks_per_sm<T> + has_most_waves<T> + has_dependent_launch<T>;
  if constexpr (!has_has_own_members<T>) {
    constexpr bool unread = has_unread_member<T, read>();
    constexpr bool misspelt = has_misnomer<T> || (unread && !has_shared_bytes<T>);
    static_assert(
        !misspelt,
        "warptune: this shape has a member that no launch would read; the names are grid, block, shared_bytes, "
        "cluster, cooperative and dependent_launch. If it is for your own use, add `static constexpr bool "
        "has_own_members = true;`.");
    if constexpr (unread && !misspelt) warn_of_unread_member<T>();
  }
}

}  // namespace warptune::detail
