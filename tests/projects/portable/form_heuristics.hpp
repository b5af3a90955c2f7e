// A user's heuristics for every form of generated header that calls one. Their sizes are narrow.
#pragma once

#include "form_config.hpp"

namespace my {

template <class Config>
constexpr Config with_block(bool is_large) {
  Config made{};
  made.block = is_large ? 32 : 128;
  return made;
}

constexpr config choose(int arch, short m, unsigned n) { return with_block<config>(arch >= 80 && m > 0 && n > 1000); }

inline unsigned threshold_at_run_time = 1000;

inline config choose_at_run_time(int /*arch*/, int /*m*/, std::size_t n) {
  return with_block<config>(n > threshold_at_run_time);
}

constexpr without_sizes::config choose_by_arch(int arch) { return with_block<without_sizes::config>(arch >= 80); }

template <class T, int Head>
constexpr keyed::config choose_by_keys(int /*arch*/, int /*m*/, int n) {
  return with_block<keyed::config>(Head * n > 64'000);
}

template <class T, int Head>
keyed::config choose_by_keys_at_run_time(int /*arch*/, int /*m*/, unsigned n) {
  return with_block<keyed::config>(n > threshold_at_run_time);
}

}  // namespace my
