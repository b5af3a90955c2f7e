// Shows how far a search is: a bar on a terminal, and a plain line now and then anywhere else.
#pragma once

#include <sys/ioctl.h>
#include <unistd.h>

#include <warptune/detail/support/clock.hpp>
#include <warptune/detail/support/format.hpp>

namespace warptune::detail {

struct progress_state {
  std::uint64_t done = 0;
  std::uint64_t measured = 0;  // reused candidates take no time, so they say nothing of the time left
  std::uint64_t total = 0;
  double time_limit_seconds = 0;
  std::string best;
  std::uint64_t compiling = 0;
  std::uint64_t compiled = 0;
};

inline std::string progress_line(const std::string& title, const progress_state& now, double seconds, bool with_bar) {
  const std::uint64_t total = std::max(now.total, now.done);
  double left =
      now.measured == 0 ? 0 : seconds / static_cast<double>(now.measured) * static_cast<double>(total - now.done);
  if (now.time_limit_seconds > 0)
    left = std::clamp(now.time_limit_seconds - seconds, 0.0, now.measured == 0 ? HUGE_VAL : left);
  std::string line = title + " ";
  if (with_bar) {
    constexpr std::size_t width = 16;
    const auto filled = static_cast<std::size_t>(left > 0            ? width * seconds / (seconds + left)
                                                 : now.done == total ? width
                                                                     : 0);
    line += "[" + std::string(filled, '#') + std::string(width - filled, '.') + "] ";
  }
  line += fmt::format("{}/{}", now.done, total);
  if (now.compiling + now.compiled > 0) line += fmt::format(", {} compiling, {} compiled", now.compiling, now.compiled);
  const auto whole = static_cast<std::int64_t>(std::ceil(left));
  if (whole > 0) line += fmt::format(", {}:{:02} left", whole / 60, whole % 60);
  return now.best.empty() ? line : line + ", best " + now.best;
}

class progress {
 public:
  progress(std::string title, bool quiet) : title_(std::move(title)), quiet_(quiet) {
    const char* terminal = std::getenv("TERM");
    on_terminal_ = ::isatty(STDERR_FILENO) == 1 && terminal != nullptr && std::string_view(terminal) != "dumb";
  }
  progress(const progress&) = delete;
  progress& operator=(const progress&) = delete;
  ~progress() {
    if (bar_showing_) std::fputs("\r\033[K", stderr);
  }

  double seconds() const { return watch_.seconds(); }

  bool due() const { return !quiet_ && seconds() - shown_at_ >= (on_terminal_ ? 0.1 : 5); }

  void show(const progress_state& now, bool last = false) {
    if (quiet_) return;
    shown_at_ = seconds();
    std::string line = printable(progress_line(title_, now, seconds(), on_terminal_ && !last));
    winsize window{};
    if (on_terminal_ && !last && ::ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 1) {
      line.resize(std::min<std::size_t>(line.size(), window.ws_col - 1U));
    }
    bar_showing_ = on_terminal_ && !last;
    tell(fmt::format("{}{}{}", on_terminal_ ? "\r\033[K" : "", line, bar_showing_ ? "" : "\n"));
  }

 private:
  std::string title_;
  bool quiet_;
  bool on_terminal_ = false;
  bool bar_showing_ = false;
  stopwatch watch_;
  double shown_at_ = 0;
};

}  // namespace warptune::detail
