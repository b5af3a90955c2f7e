// One of several parts of a search that run with no word between them, as the tasks of a Slurm array do.
#pragma once

#include <cstdlib>
#include <span>

#include <warptune/detail/support/random.hpp>
#include <warptune/detail/support/units.hpp>
#include <warptune/space/detail/view.hpp>

namespace warptune::detail {

struct shard_spec {
  std::uint64_t index = 1;  // from 1
  std::uint64_t count = 1;

  /// By the config's values alone, so that a space can grow without any config changing hands.
  bool holds(std::span<const std::int64_t> values, const row& default_config) const {
    std::uint64_t hash = 0;
    for (const std::int64_t each : values) hash = random_bits(hash, static_cast<std::uint64_t>(each));
    return index == (std::ranges::equal(values, default_config) ? 1 : 1 + hash % count);
  }

  std::uint64_t share_of(std::uint64_t budget) const { return budget / count + (index <= budget % count ? 1 : 0); }
};

inline constexpr std::int64_t most_shards = 100'000;

inline shard_spec parse_shard(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '/');
  const std::int64_t index = to_number<std::int64_t>(parts.front()).value_or(0);
  const std::int64_t count = to_number<std::int64_t>(parts.back()).value_or(0);
  if (parts.size() != 2 || index < 1 || index > count || count > most_shards) {
    refuse("--shard needs I/N, such as 2/8, where I runs from 1 to N and N is at most {}; not '{}'",
           grouped(most_shards), printable(text));
  }
  return {static_cast<std::uint64_t>(index), static_cast<std::uint64_t>(count)};
}

inline std::optional<std::int64_t> number_in_environment(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name)) return parse_count(value, name, 0, INT32_MAX);
  }
  return std::nullopt;
}

/// This task's place in its array, whatever number that starts at. Outside an array it is the whole search.
inline shard_spec slurm_shard() {
  const std::optional<std::int64_t> id = number_in_environment({"SLURM_ARRAY_TASK_ID"});
  if (!id) return {};
  const std::int64_t least = number_in_environment({"SLURM_ARRAY_TASK_MIN"}).value_or(-1);
  const std::int64_t most = number_in_environment({"SLURM_ARRAY_TASK_MAX"}).value_or(-1);
  const std::int64_t step = std::max<std::int64_t>(number_in_environment({"SLURM_ARRAY_TASK_STEP"}).value_or(1), 1);
  const std::int64_t count = (most - least) / step + 1;
  if (least < 0 || *id < least || *id > most ||
      count != number_in_environment({"SLURM_ARRAY_TASK_COUNT"}).value_or(count)) {
    refuse(
        "Slurm's variables do not describe an array without gaps, so this task's part is not known; give --shard I/N");
  }
  return {static_cast<std::uint64_t>((*id - least) / step + 1), static_cast<std::uint64_t>(count)};
}

}  // namespace warptune::detail
