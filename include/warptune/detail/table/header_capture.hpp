// The part of a generated header that logs the sizes which an application asks for, if it defines WARPTUNE_CAPTURE.
#pragma once

#include <warptune/detail/table/header_request.hpp>

namespace warptune::detail {

// As with the code of header_logic.hpp, any change to this needs a new number in its names.
inline constexpr std::string_view header_capture_code = R"text(#if defined(WARPTUNE_CAPTURE) && !defined(__GNUC__)
#error "warptune: WARPTUNE_CAPTURE needs GCC or Clang, and POSIX threads."
#elif defined(WARPTUNE_CAPTURE) && !defined(WARPTUNE_CAPTURE_3)
#define WARPTUNE_CAPTURE_3
#include <pthread.h>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>
namespace warptune_capture_3 {
// Adds the counts of a kernel's calls to KERNEL.sizes.csv every 10 s and at exit.
template <class Kernel, std::size_t Count, class Row = Kernel> struct counter {
  std::mutex mutex;
  std::map<std::array<std::int64_t, Count>, std::uint64_t> calls;
  std::chrono::steady_clock::time_point written = std::chrono::steady_clock::now();
  bool finished = false;
  static counter& own() { static counter* const only = new counter; return *only; }  // threads may outlive main
  static void note(const std::array<std::int64_t, Count>& sizes) {
    [[maybe_unused]] static const int once = std::atexit([] { own().finish(); }) +
        pthread_atfork([] { own().mutex.lock(); }, [] { own().mutex.unlock(); }, [] { own().calls.clear(); own().mutex.unlock(); });
    for (const std::int64_t size : sizes) if (size < 0) return;
    const std::lock_guard<std::mutex> turn(own().mutex);
    ++own().calls[sizes];
    if (own().finished || std::chrono::steady_clock::now() - own().written > std::chrono::seconds(10)) own().write();
  }
  void finish() { const std::lock_guard<std::mutex> turn(mutex); finished = true; if (!calls.empty()) write(); }
  void write() {  // in one append, so that several processes can share the file
    written = std::chrono::steady_clock::now();
    std::string text = Kernel::titles;
    for (const auto& each : calls) {
      text += Row::name;
      for (const std::int64_t size : each.first) text.append(",").append(std::to_string(size));
      text.append(",").append(std::to_string(each.second)).append("\n");
    }
    const char* folder = std::getenv("WARPTUNE_CAPTURE_DIR");
    const std::string path = std::string(folder != nullptr && *folder != 0 ? folder : ".") + "/" + Kernel::name + ".sizes.csv";
    std::FILE* file = std::fopen(path.c_str(), "a");
    if (file != nullptr && std::setvbuf(file, nullptr, _IONBF, 0) == 0 && std::fwrite(text.data(), text.size(), 1, file) == 1) calls.clear();
    else std::perror(("warptune: cannot add to " + path).c_str());
    if (file != nullptr) std::fclose(file);
  }
};
}  // namespace warptune_capture_3
#endif
)text";

inline bool has_sizes(const kernel_table& table) { return !table.schema.sizes.empty(); }

/// The name of a kernel's log, and the titles of its columns.
inline std::string captured_struct(const kernel_schema& schema) {
  std::string titles = "kernel,";
  for (const field& each : schema.kernel.keys()) titles += "key:" + identifier(each.name) + ",";
  for (const std::string& each : schema.sizes)
    titles += (each == "kernel" || each == "calls" ? "size:" : "") + identifier(each) + ",";
  return fmt::format("struct captured {{ static constexpr const char *name = \"{}\", *titles = \"{}calls\\n\"; }};\n",
                     identifier(schema.kernel.name()), titles);
}

/// The lines that log the sizes `at`. `more_arguments` are those of the counter.
inline std::string capture_call(const kernel_schema& schema, std::string_view more_arguments = "") {
  return fmt::format(
      "#if defined(WARPTUNE_CAPTURE) && defined(__GNUC__) && !defined(__CUDA_ARCH__) && "
      "!defined(__HIP_DEVICE_COMPILE__)\n"
      "  if (!__builtin_is_constant_evaluated()) warptune_capture_3::counter<captured, {}{}>::note({});\n#endif\n",
      schema.sizes.size(), more_arguments, sizes_asked_for(schema));
}

}  // namespace warptune::detail
