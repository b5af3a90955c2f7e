// The part of a generated header that logs the sizes which an application asks for, if it defines WARPTUNE_CAPTURE.
#pragma once

#include <string_view>

namespace warptune::detail {

// As with the texts of header_logic.hpp, any change to this needs a new number in its names.
inline constexpr std::string_view header_capture = R"text(#if defined(WARPTUNE_CAPTURE) && !defined(WARPTUNE_CAPTURE_1)
#define WARPTUNE_CAPTURE_1
#include <pthread.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>

namespace warptune_capture_1 {

// Counts a kernel's calls, and adds the counts to KERNEL.sizes.csv every 10 s and at exit. It is never destroyed, since
// other threads may outlive main.
template <class Kernel, std::size_t N>
class counter {
 public:
  static void note(const std::array<std::int64_t, N>& sizes) {
    static const int once = std::atexit([] { own().finish(); }) +
        pthread_atfork([] { own().mutex_.lock(); }, [] { own().mutex_.unlock(); }, [] { own().calls_.clear(); own().mutex_.unlock(); });
    static_cast<void>(once);
    for (const std::int64_t size : sizes) if (size < 0) return;
    const std::lock_guard<std::mutex> turn(own().mutex_);
    ++own().calls_[sizes];
    if (own().finished_ || clock::now() - own().written_ > std::chrono::seconds(10)) own().write();
  }

 private:
  using clock = std::chrono::steady_clock;

  static counter& own() {
    static counter* const only = new counter;
    return *only;
  }

  void finish() {
    const std::lock_guard<std::mutex> turn(mutex_);
    finished_ = true;
    if (!calls_.empty()) write();
  }

  // One unbuffered append, so that several processes can share the file.
  void write() {
    written_ = clock::now();
    std::string text = Kernel::titles;
    for (const auto& each : calls_) {
      text += Kernel::name;
      for (const std::int64_t size : each.first) text.append(",").append(std::to_string(size));
      text.append(",").append(std::to_string(each.second)).append("\n");
    }
    const char* folder = std::getenv("WARPTUNE_CAPTURE_DIR");
    const std::string path = std::string(folder != nullptr && *folder != 0 ? folder : ".") + "/" + Kernel::name + ".sizes.csv";
    std::FILE* file = std::fopen(path.c_str(), "a");
    if (file != nullptr && std::setvbuf(file, nullptr, _IONBF, 0) == 0 && std::fwrite(text.data(), text.size(), 1, file) == 1) calls_.clear();
    else std::perror(("warptune: cannot add to " + path).c_str());
    if (file != nullptr) std::fclose(file);
  }

  std::mutex mutex_;
  std::map<std::array<std::int64_t, N>, std::uint64_t> calls_;
  clock::time_point written_ = clock::now();
  bool finished_ = false;
};

}  // namespace warptune_capture_1
#endif
)text";

}  // namespace warptune::detail
