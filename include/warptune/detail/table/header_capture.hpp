// The part of a generated header that logs the sizes which an application asks for, if it defines WARPTUNE_CAPTURE.
#pragma once

#include <warptune/detail/table/header_request.hpp>

namespace warptune::detail {

// As with the code of header_logic.hpp, any change to this needs a new number in its names.
inline constexpr std::string_view header_capture_code = R"text(#if defined(WARPTUNE_CAPTURE) && !defined(__GNUC__)
#error "warptune: WARPTUNE_CAPTURE needs GCC or Clang, and POSIX threads."
#elif defined(WARPTUNE_CAPTURE) && !defined(WARPTUNE_CAPTURE_4)
#define WARPTUNE_CAPTURE_4
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>
// Calls only count, and take no lock, so neither fork nor a signal can leave one held. A thread appends the counts to
// KERNEL.sizes.csv 5 s later, or at exit. Each shared library has its own, since it may be unloaded.
namespace warptune_capture_4 __attribute__((visibility("hidden"))) {
struct counter {  // a node of a trie over the sizes' hash, which only grows
  const char *name, *titles, *first_cells;
  std::vector<std::int64_t> sizes;
  std::atomic<std::uint64_t> calls{0};
  std::atomic<counter*> children[4] = {};
};
struct pending_row { counter* source; std::uint64_t calls; };
using pending_rows = std::multimap<std::string, pending_row>;  // by their text
using pending_logs = std::map<std::pair<std::string, std::string>, pending_rows>;  // by their name and titles
enum class phase { absent, claimed, waiting, writing, ended };
inline std::atomic<counter*> root{nullptr};
inline std::atomic<phase> writer_phase{phase::absent};
inline std::atomic<bool> is_exiting{false}, has_ended{false}, is_in_system_call{false};
inline bool has_complained = false;
inline ::pthread_t writer;
inline char folder[4096];

inline void collect(counter* node, pending_logs& logs) {
  if (node == nullptr) return;
  if (const std::uint64_t calls = node->calls; calls > 0) {
    std::string text = node->first_cells;
    for (const std::int64_t size : node->sizes) text.append(",").append(std::to_string(size));
    logs[{node->name, node->titles}].emplace(text + "," + std::to_string(calls) + "\n", pending_row{node, calls});
  }
  for (std::atomic<counter*>& child : node->children) collect(child, logs);
}
// One write, so that processes can share the file. The rows that it does not take whole keep their counts.
inline bool append(const std::string& path, const std::string& titles, const pending_rows& rows) {
  std::string text = "\n" + titles;
  std::size_t row_end = text.size();
  for (const auto& each : rows) text += each.first;
  is_in_system_call = true;
  const int file = ::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
  if (file < 0) return false;
  const ::ssize_t result = ::write(file, text.data(), text.size());
  const std::size_t written = result > 0 ? static_cast<std::size_t>(result) : 0;
  for (const auto& each : rows) {
    row_end += each.first.size();
    if (row_end <= written) each.second.source->calls -= each.second.calls;
  }
  if (written > 0 && text[written - 1] != '\n') {  // a torn row becomes blank lines, which needs no more room
    const std::size_t torn = written - text.rfind('\n', written - 1) - 1;
    const ::off_t start = ::lseek(file, 0, SEEK_CUR) - static_cast<::off_t>(torn);
    text.replace(0, torn, torn, '\n');
    [[maybe_unused]] const bool is_mended = ::fcntl(file, F_SETFL, 0) == 0 && ::pwrite(file, text.data(), torn, start) > 0;
  }
  if (result >= 0) errno = ENOSPC;
  ::close(file);
  return written == text.size();
}
inline bool append_all() {
  pending_logs logs;
  collect(root, logs);
  bool has_written_all = true;
  for (const auto& each : logs) {
    const std::string path = std::string(folder) + "/" + each.first.first + ".sizes.csv";
    const bool is_written = append(path, each.first.second, each.second);
    is_in_system_call = false;
    if (!is_written && !has_complained) {
      const char* const cause = std::strerror(errno);
      const std::string message = "warptune: cannot add to " + path + ": " + cause + "\n";
      is_in_system_call = true;
      has_complained = ::write(2, message.data(), message.size()) != 0;
      is_in_system_call = false;
    }
    has_written_all = has_written_all && is_written;
  }
  if (has_written_all) has_complained = false;
  return has_written_all;
}
// It ends when all is written, or after three tries, so that it keeps no process alive.
inline void* run_writer(void*) {
  for (int tries = 1;; ++tries) {
    const auto due = std::chrono::steady_clock::now() + std::chrono::seconds(5);
    while (writer_phase == phase::claimed || (!is_exiting && std::chrono::steady_clock::now() < due))
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    writer_phase = phase::writing;
    const bool is_last_try = is_exiting || tries >= 3;
    const bool is_done = append_all();
    phase undisturbed = phase::writing;
    if ((is_done || is_last_try) && writer_phase.compare_exchange_strong(undisturbed, phase::ended)) return nullptr;
    writer_phase = phase::waiting;
  }
}
inline void wake_writer() {
  phase seen = writer_phase;
  if (seen == phase::writing) writer_phase.compare_exchange_strong(seen, phase::waiting);
  if (seen != phase::absent && seen != phase::ended) return;
  ::sigset_t all, before;  // the thread takes none of the program's signals, and SIGXFSZ cannot end the program
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  if (writer_phase.compare_exchange_strong(seen, phase::claimed)) {
    if (seen == phase::ended) ::pthread_join(writer, nullptr);
    const char* named = std::getenv("WARPTUNE_CAPTURE_DIR");
    if (named == nullptr || *named == 0) named = ".";
    std::snprintf(folder, sizeof folder, "%s", named);
    writer_phase = ::pthread_create(&writer, nullptr, run_writer, nullptr) == 0 ? phase::waiting : phase::absent;
  }
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}
inline void leave_counts_to_parent() { root = nullptr; writer_phase = phase::absent; is_exiting = has_ended = is_in_system_call = false; }
// A signal's handler may call exit while its thread holds a lock that the writer needs, so the wait has a limit. A slow
// disk does not count towards it, since a library must not be unloaded under its writer.
inline bool write_now() {
  wake_writer();
  for (int waits = 0; waits < 5000 && writer_phase != phase::absent; waits += is_in_system_call ? 0 : 1) {
    phase seen = phase::ended;
    if (writer_phase.compare_exchange_strong(seen, phase::claimed) && ::pthread_join(writer, nullptr) == 0) writer_phase = phase::absent;
    else std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return writer_phase == phase::absent;
}
// These run before all of the program's constructors and after its destructors, once for each file that has them.
__attribute__((constructor(101))) inline void at_start() { ::pthread_atfork(nullptr, nullptr, leave_counts_to_parent); }
__attribute__((destructor(101))) inline void at_end() {
  if (!is_exiting.exchange(true)) has_ended = root == nullptr || write_now();
}
template <class Kernel, std::size_t Count, class Row = Kernel> void note(const std::array<std::int64_t, Count>& sizes) {
  const char* const first_cells = Row::name;
  std::uint64_t hash = reinterpret_cast<std::uintptr_t>(first_cells);
  for (const std::int64_t size : sizes) {
    if (size < 0) return;
    hash = ((hash ^ hash >> 32) + static_cast<std::uint64_t>(size)) * 0x9e3779b97f4a7c15U;
  }
  for (std::atomic<counter*>* place = &root;; hash <<= 2) {
    counter* node = *place;
    if (node == nullptr) {
      counter* const made = new counter{Kernel::name, Kernel::titles, first_cells, {sizes.begin(), sizes.end()}};
      if (place->compare_exchange_strong(node, made)) node = made;
      else delete made;
    }
    bool is_same = node->first_cells == first_cells && node->titles == Kernel::titles;
    for (std::size_t i = 0; is_same && i != Count; ++i) is_same = node->sizes[i] == sizes[i];
    if (is_same) { ++node->calls; break; }
    place = &node->children[hash >> 62];
  }
  if (!is_exiting) wake_writer();
  else if (has_ended.exchange(false)) has_ended = write_now();  // another library's destructor may still call
}
}  // namespace warptune_capture_4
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

/// The lines that log the sizes `at`. `more_arguments` are template arguments of `note`.
inline std::string capture_call(const kernel_schema& schema, std::string_view more_arguments = "") {
  return fmt::format(
      "#if defined(WARPTUNE_CAPTURE) && defined(__GNUC__) && !defined(__CUDA_ARCH__) && "
      "!defined(__HIP_DEVICE_COMPILE__)\n"
      "  if (!__builtin_is_constant_evaluated()) warptune_capture_4::note<captured, {}{}>({});\n#endif\n",
      schema.sizes.size(), more_arguments, sizes_asked_for(schema));
}

}  // namespace warptune::detail
