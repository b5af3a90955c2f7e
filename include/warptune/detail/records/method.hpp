// How a time was taken, and what has to follow before its config may ship.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace warptune::detail {

enum class validation_need : std::uint8_t {
  unstated,  // by another tool, or by a release that had no validation
  required,
  sharded,  // a shard cannot know which configs will ship, so its results enter a header as they are
};

inline constexpr std::array<std::string_view, 3> validation_need_names = {"unstated", "required", "sharded"};

struct method {
  std::string cache = {};  // "cold" or "warm"; empty when it is not known
  std::string flush = {};  // "read" if a cold cache was emptied by reading; empty if by writing, or in any other way
  bool streams_checked = false;  // it is of a CUDA host function, and no work on other streams could have gone untimed
  std::string checks = {};       // the hash of the tolerances and the data that results were judged with
  bool retried = false;          // the run had --retry
  validation_need validation = validation_need::unstated;

  /// The cache mode with its flush, as one word: "warm", "cold" or "cold-read". Only times of one mode compare.
  std::string mode() const { return flush.empty() ? cache : cache + "-" + flush; }

  void set_mode(std::string_view word) {
    const bool read = word == "cold-read";
    cache = read ? "cold" : word;
    flush = read ? "read" : "";
  }

  bool has_mode_of(const method& other) const { return cache == other.cache && flush == other.flush; }

  /// Whether a run with this method may reuse a time that was taken with `recorded`. Without the checks of streams, a
  /// host function may have been given any time at all.
  bool trusts(const method& recorded) const { return recorded.streams_checked || !streams_checked; }
};

}  // namespace warptune::detail
