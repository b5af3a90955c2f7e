// Establishes a problem's right answer, and finds the answers that no check could fail.
#pragma once

#include <warptune/detail/measure/answer_cache.hpp>
#include <warptune/detail/measure/workspace.hpp>

namespace warptune::detail {

/// Leaves the answer of the user's reference in the buffers.
inline void run_reference(backend& device, const description& problem, workspace& place, const void* config,
                          answer_cache* cache) {
  std::vector<checked_buffer>& buffers = place.buffers();
  for (checked_buffer& each : buffers) {
    if (each.spec().count_for) each.resize(each.spec().count_for(config));
  }
  place.reset();
  std::vector<host_bytes> copies;
  std::vector<void*> pointers;
  std::vector<std::size_t> counts;
  std::vector<std::span<std::byte>> results;
  for (const checked_buffer& each : buffers) {
    std::byte* copy = copies.emplace_back(each.bytes()).data();
    device.download(copy, each.data(), each.bytes());
    pointers.push_back(copy);
    counts.push_back(each.count());
    if (holds_result(each.spec())) results.emplace_back(copy, each.bytes());
  }
  if (cache == nullptr || !cache->load(results)) {
    problem.reference({.buffers = pointers.data(), .counts = counts.data(), .config = config});
    if (cache != nullptr) cache->store(results);
  }
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (holds_result(buffers[i].spec())) device.upload(buffers[i].data(), pointers[i], buffers[i].bytes());
  }
}

/// A baseline is part of the tuner, and so are the constants that it reads.
inline candidate baseline_candidate(const description& problem, std::size_t index, const candidate& default_config) {
  return {default_config.config, {}, problem.baselines[index].name, &problem.baselines[index].call};
}

/// A draw that a tolerance needs does not count against the time limit of the launch that is being checked.
inline constexpr double draw_limit_seconds = 60;

inline void run_once(workspace& place, const candidate& next) {
  footprint uses;
  place.select(next, uses);
  place.verify();
}

/// Takes the buffers' content as the right answer. Returns what makes that doubtful, or nothing.
inline std::string keep_as_expected(workspace& place, bool zeros_suffice) {
  std::string doubt;
  for (checked_buffer& each : place.buffers()) {
    if (!holds_result(each.spec())) continue;
    const tally summary = each.keep_as_expected(place.has_draws());
    if (each.poison_tells() && summary.unwritten > 0 && !each.spec().partly_written) {
      doubt = fmt::format("leaves {} values of {} unwritten; if that is right, call partly_written() on the buffer",
                          summary.unwritten, each.name());
    } else if (summary.count == 0 && !zeros_suffice && !each.spec().may_be_zero) {
      doubt = fmt::format(
          "leaves only zeros or non-finite values in {}, so no check could fail; if it reads that buffer too, "
          "declare it "
          "with in_out, and if the answer is right, call may_be_zero() on it",
          each.name());
    }
  }
  return doubt;
}

/// The in-out buffers whose right answer is within the tolerance of what they start with.
inline std::vector<std::string> unchanged_buffers(workspace& place) {
  std::vector<std::string> names;
  for (std::size_t index = 0; index < place.buffers().size(); ++index) {
    const checked_buffer& each = place.buffers()[index];
    if (each.spec().use != role::in_out || each.spec().may_be_zero) continue;
    each.restore();
    if (!place.mismatch_of(index)) names.push_back(each.name());
  }
  return names;
}

}  // namespace warptune::detail
