// What a pool tells of itself: its counters, as fields or Prometheus text, and its failure.
#pragma once

#include <cstdio>
#include <memory>
#include <new>
#include "settings.hpp"

namespace warptune::memory {

struct statistics {
  std::size_t live_bytes = 0;  ///< as requested, before rounding
  std::size_t peak_live_bytes = 0;
  std::size_t reserved_bytes = 0;  ///< held from the upstream
  std::size_t peak_reserved_bytes = 0;
  std::size_t budget_bytes = unlimited;
  std::size_t free_bytes = 0;          ///< reserved, and free for any stream to use
  std::size_t largest_free_bytes = 0;  ///< the longest stretch of those
  std::size_t live_blocks = 0;
  std::uint64_t allocations = 0;
  std::uint64_t failed_allocations = 0;
  std::uint64_t upstream_calls = 0;        ///< a run of pages that is mapped or unmapped counts once
  std::uint64_t stream_waits = 0;          ///< how often a stream was made to wait for another
  std::uint64_t host_waits = 0;            ///< how often the calling thread waited for a stream
  std::size_t graph_bytes = 0;             ///< in no live block, but kept for the launches of graphs
  std::uint64_t stitched_allocations = 0;  ///< put together from scattered memory, at a second address

  /// The share of the free bytes that lies outside the largest free block, from 0 to 1.
  double fragmentation() const {
    return free_bytes == 0 ? 0 : 1 - static_cast<double>(largest_free_bytes) / static_cast<double>(free_bytes);
  }
};

namespace detail {

inline std::string size_text(std::size_t bytes) {
  constexpr const char* units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto value = static_cast<double>(bytes);
  std::size_t step = 0;
  for (; value >= 1024; ++step) value /= 1024;
  char text[32];
  std::snprintf(text, sizeof text, "%.*f %s", step == 0 || value >= 100 ? 0 : value >= 10 ? 1 : 2, value, units[step]);
  return text;
}

/// What a reader needs to tell why a request failed.
inline std::string summary_of(const statistics& state) {
  std::string text = size_text(state.live_bytes) + " are live, ";
  if (state.graph_bytes != 0) text += size_text(state.graph_bytes) + " are kept for graphs, ";
  text += size_text(state.reserved_bytes) + " are reserved, ";
  text += "the largest free block has " + std::to_string(state.largest_free_bytes) + " bytes, and ";
  if (state.budget_bytes == unlimited) return text + "there is no budget";
  return text + "the budget is " + size_text(state.budget_bytes);
}

}  // namespace detail

/// The pool could not serve a request, even after it merged and gave back all that it could. It stays usable.
class out_of_memory : public std::bad_alloc {
 public:
  out_of_memory(std::size_t requested_bytes, const statistics& state)
      : requested_bytes_(requested_bytes), state_(state) {
    message_ =
        std::make_shared<const std::string>("the pool cannot allocate " + detail::size_text(requested_bytes) + " (" +
                                            std::to_string(requested_bytes) + " bytes): " + detail::summary_of(state));
  }

  const char* what() const noexcept override { return message_->c_str(); }
  std::size_t requested_bytes() const { return requested_bytes_; }
  const statistics& state() const { return state_; }

 private:
  std::size_t requested_bytes_;
  statistics state_;
  std::shared_ptr<const std::string> message_;  // copying an exception must not throw
};

/// Prometheus text for pools by name, as in `prometheus_text({{"engine", pool.stats()}})`.
inline std::string prometheus_text(std::initializer_list<std::pair<std::string_view, statistics>> pools) {
  std::string text;
  const auto family = [&](const std::string& name, const char* help, auto value) {
    const std::string metric = "warptune_pool_" + name;
    text +=
        "# HELP " + metric + " " + help + "\n# TYPE " + metric + (name.ends_with("_total") ? " counter\n" : " gauge\n");
    for (const auto& [label, state] : pools) {
      text += metric + "{pool=\"";
      for (const char c : label)
        text += c == '\n' ? "\\n" : c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
      text += "\"} " + value(state) + '\n';
    }
  };
  const auto field = [](auto member) { return [=](const statistics& state) { return std::to_string(state.*member); }; };
  family("live_bytes", "Bytes in live blocks.", field(&statistics::live_bytes));
  family("peak_live_bytes", "The most bytes that were live.", field(&statistics::peak_live_bytes));
  family("reserved_bytes", "Bytes held from the upstream.", field(&statistics::reserved_bytes));
  family("peak_reserved_bytes", "The most bytes that were held.", field(&statistics::peak_reserved_bytes));
  family("graph_bytes", "Bytes in no live block that are kept for graphs.", field(&statistics::graph_bytes));
  family("budget_bytes", "The most bytes that may be held.", [](const statistics& state) {
    return state.budget_bytes == unlimited ? "+Inf" : std::to_string(state.budget_bytes);
  });
  family("largest_free_bytes", "The longest stretch of free memory.", field(&statistics::largest_free_bytes));
  family("fragmentation_ratio", "The share of free memory outside that stretch.", [](const statistics& state) {
    return std::to_string(static_cast<int>(state.fragmentation() * 1e6)) + "e-6";  // the same in every locale
  });
  family("live_blocks", "Blocks that are live.", field(&statistics::live_blocks));
  family("allocations_total", "Requests that were served.", field(&statistics::allocations));
  family("failed_allocations_total", "Requests that were refused.", field(&statistics::failed_allocations));
  family("stitched_allocations_total", "Requests that were served from scattered memory.",
         field(&statistics::stitched_allocations));
  family("upstream_calls_total", "Calls that took memory or gave it back.", field(&statistics::upstream_calls));
  family("stream_waits_total", "Waits of one stream for another.", field(&statistics::stream_waits));
  family("host_waits_total", "Waits of a thread for a stream.", field(&statistics::host_waits));
  return text;
}

}  // namespace warptune::memory
