// The host backend: times ordinary functions on the CPU.
#pragma once

#include <sys/mman.h>
#include <sys/utsname.h>

#include <chrono>

#include <warptune/detail/backends/host/peaks.hpp>
#include <warptune/detail/backends/shared_object.hpp>
#include <warptune/detail/measure/on_host.hpp>
#include <warptune/detail/support/files.hpp>
#include <warptune/detail/support/format.hpp>

namespace warptune::detail {

inline std::string processor_name() {
  const std::string listing = file_exists("/proc/cpuinfo") ? read_file("/proc/cpuinfo") : "";
  for (const std::string_view line : split(listing, '\n')) {
    if (line.starts_with("model name")) return std::string(trimmed(line.substr(line.find(':') + 1)));
  }
  utsname system{};
  ::uname(&system);
  return std::string(system.machine) + " CPU";
}

inline void evict_from_caches(std::span<const std::byte> memory) {
#if defined(__x86_64__)
  for (std::size_t at = 0; at < memory.size(); at += 64) __builtin_ia32_clflush(&memory[at]);
  __builtin_ia32_mfence();
#elif defined(__aarch64__)
  for (std::size_t at = 0; at < memory.size(); at += 64) asm volatile("dc civac, %0" : : "r"(&memory[at]) : "memory");
  asm volatile("dsb ish" : : : "memory");
#else
  refuse("--cache cold needs an x86-64 or Arm64 processor");
#endif
}

class host_backend : public backend {
 public:
  device_info device() const override { return {processor_name(), 0, "", "host", false}; }

  /// Each buffer lies between inaccessible pages, so a stray access far from it crashes and harms no other.
  std::shared_ptr<std::byte> allocate(std::size_t bytes) override {
    constexpr std::size_t moat = std::size_t{1} << 20U;
    const std::size_t whole = bytes + 2 * moat;
    void* mapped = ::mmap(nullptr, whole, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) out_of_memory(bytes);
    std::shared_ptr<std::byte> usable(static_cast<std::byte*>(mapped) + moat,
                                      [=](std::byte*) { ::munmap(mapped, whole); });
    if (::mprotect(usable.get(), bytes, PROT_READ | PROT_WRITE) != 0) out_of_memory(bytes);
    return usable;
  }

  std::size_t page_bytes() override { return static_cast<std::size_t>(::sysconf(_SC_PAGESIZE)); }

  void set(void* target, int byte, std::size_t bytes) override { std::memset(target, byte, bytes); }
  void copy(void* target, const void* source, std::size_t bytes) override {
    if (bytes > 0) std::memcpy(target, source, bytes);
  }
  void upload(void* target, const void* host, std::size_t bytes) override { copy(target, host, bytes); }
  void download(void* host, const void* source, std::size_t bytes) override { copy(host, source, bytes); }

  void fill(const filler& work) override { fill_on_host(work); }
  tally inspect(const inspector& work) override { return inspect_on_host(work); }
  std::uint64_t checksum(const numbers& items) override {
    return checksum_on_host(items.data, items.count * bytes_of(items.type));
  }

  entry_point load(const program& code, const std::vector<constant_spec>& constants) override {
    for (std::size_t i = 0; i < constants.size(); ++i) {
      if (const void* target = address_of_constant(code, constants, i))
        copy(const_cast<void*>(target), constants[i].bytes.data(), constants[i].bytes.size());
    }
    return function_of_program(code);
  }

  std::string prepare(entry_point /*kernel*/, const shape& /*size*/, footprint& /*uses*/) override {
    return "the host backend calls functions and launches no kernel";
  }
  void launch(entry_point /*kernel*/, const shape& /*size*/, void** /*arguments*/) override {
    throw candidate_failure{status::launch_error, "the host backend calls functions and launches no kernel"};
  }
  void* stream() override { return nullptr; }
  void finish() override {}

  int launches_per_sample(double launch_ms, cache_mode cache) const override {
    constexpr double span_ms = 0.03;  // a thousand times what reading the clock costs
    return static_cast<int>(
        std::clamp(span_ms / std::max(launch_ms, 1e-6), 1.0, cache == cache_mode::cold ? 8 : 4096.0));
  }

  double time_ms(timed_work& work) override {
    const bool cold = work.cache == cache_mode::cold;
    const int together = work.restore || cold ? 1 : work.launches;
    std::chrono::duration<double, std::milli> total{0};
    for (int done = 0; done < work.launches; done += together) {
      if (work.restore) work.restore();
      if (cold) std::for_each(work.memory.begin(), work.memory.end(), evict_from_caches);
      const auto start = std::chrono::steady_clock::now();
      for (int i = 0; i < together; ++i) work.run();
      total += std::chrono::steady_clock::now() - start;
    }
    return total.count() / work.launches;
  }

  device_peaks peaks(cache_mode /*cache*/) override { return {probe_bandwidth(), probe_flops(), 0, 0}; }

  double probe_ms() override { return probe_issue_ms(); }

  /// The scheduler's second figure is the thread's time on the run queue, in nanoseconds.
  double preempted_ms() override {
    if (!scheduler_) scheduler_ = descriptor(::open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC));
    char text[128];
    const ssize_t got = ::pread(scheduler_.get(), text, sizeof text, 0);
    const std::vector<std::string_view> figures =
        split({text, static_cast<std::size_t>(std::max<ssize_t>(got, 0))}, ' ');
    return figures.size() < 2 ? 0 : to_number<double>(figures[1]).value_or(0) / 1e6;
  }

 private:
  descriptor scheduler_;

  [[noreturn]] static void out_of_memory(std::size_t bytes) {
    throw candidate_failure{status::launch_error, fmt::format("{} bytes of memory are not available", bytes), false};
  }
};

}  // namespace warptune::detail
