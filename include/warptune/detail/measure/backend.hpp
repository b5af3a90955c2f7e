// What the engine asks of a device. Every backend passes the contract in tests/backends/contract.hpp.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>

#include <warptune/detail/measure/backend_traits.hpp>
#include <warptune/detail/measure/numbers.hpp>
#include <warptune/detail/occupancy/kernel_limits.hpp>
#include <warptune/detail/records/device.hpp>
#include <warptune/detail/records/outcome.hpp>

namespace warptune::detail {

/// The code of one candidate: a function of this program, or else a symbol of a cubin, a shared object or a source.
struct program {
  entry_point function = nullptr;
  std::string module;
  std::string symbol;
  std::vector<std::string> constants;  // the module's symbol for each of the problem's constants
  std::uint64_t code_hash = 0;
  std::string options = {};  // for the compiler, if the module is a source file
};

struct timed_work {
  std::function<void()> restore;  // runs before each launch, outside the timed span; empty if nothing needs it
  std::function<void()> run;
  std::vector<std::span<const std::byte>> memory;  // what `run` touches
  cache_mode cache = cache_mode::warm;
  int launches = 1;
  bool ungated = false;  // nothing holds the device while the host queues; the backend sets this if `run` synchronises
  bool whole_device = false;  // each launch is timed between two waits for the whole device
};

/// Operations run in the order of the calls. A candidate's fault is thrown as `candidate_failure`, and any other
/// trouble as `error`.
class backend {
 public:
  backend() = default;
  backend(const backend&) = delete;
  backend& operator=(const backend&) = delete;
  virtual ~backend() = default;

  virtual device_info device() const = 0;

  /// Memory that is aligned to at least 256 bytes.
  virtual std::shared_ptr<std::byte> allocate(std::size_t bytes) = 0;

  /// The unit in which it can map memory between unmapped pages, or 0 if it cannot.
  virtual std::size_t page_bytes() { return 0; }

  /// Whole pages. A candidate that touches the page before or after them crashes.
  virtual std::shared_ptr<std::byte> allocate_between_unmapped_pages(std::size_t bytes) { return allocate(bytes); }

  virtual void set(void* target, int byte, std::size_t bytes) = 0;
  virtual void copy(void* target, const void* source, std::size_t bytes) = 0;
  virtual void upload(void* target, const void* host, std::size_t bytes) = 0;
  virtual void download(void* host, const void* source, std::size_t bytes) = 0;
  virtual void fill(const filler& work) = 0;
  virtual tally inspect(const inspector& work) = 0;
  virtual std::uint64_t checksum(const numbers& items) { return inspect({items, nullptr, {}, 0}).checksum; }

  /// Loads `code` and sets its constants. Returns the function to call or launch.
  virtual entry_point load(const program& code, const std::vector<constant_spec>& constants) = 0;

  /// The hash of a built-in kernel's machine code, or 0 if it is not known.
  virtual std::uint64_t built_in_hash(entry_point /*kernel*/) { return 0; }

  /// Why no kernel at all could launch in `size`, where knowing that saves a compile.
  virtual std::string early_refusal(const shape& /*size*/) { return ""; }

  /// The shape with the grid that its limits give on this device.
  virtual shape fit(entry_point /*kernel*/, const shape& size) { return size; }

  /// Readies a kernel for launches in `size`, and fills `uses`. Returns why it cannot launch, or nothing if it can.
  virtual std::string prepare(entry_point kernel, const shape& size, footprint& uses) = 0;
  virtual void launch(entry_point kernel, const shape& size, void** arguments) = 0;

  /// Of the kernel that `load` gave for `code`. Nothing if the backend has no architectures.
  virtual std::optional<kernel_limits> limits_of_kernel(entry_point /*kernel*/, const program& /*code*/) {
    return std::nullopt;
  }

  /// The kernels that `issue` launches on the stream that it is given, none of which runs. Nothing if `issue` returns
  /// false, if a launch fails, or if its work cannot be captured.
  virtual std::optional<std::vector<kernel_launch>> capture(const program& /*code*/,
                                                            const std::function<bool(void* stream)>& /*issue*/) {
    return std::nullopt;
  }

  /// Whether the error code that a host function has returned says that a limit of the device refused its launch.
  /// `call` runs the function once more.
  virtual bool is_over_limit(int /*code*/, const std::function<void()>& /*call*/) { return false; }

  virtual void* stream() = 0;

  /// Waits for all work, and throws if any of it failed.
  virtual void finish() = 0;

  /// How many launches that take `launch_ms` each make a sample that the timer resolves well.
  virtual int launches_per_sample(double launch_ms, cache_mode cache) const = 0;

  /// The mean time of `work.launches` launches, in milliseconds.
  virtual double time_ms(timed_work& work) = 0;

  /// Queues what `issue` does behind a pause of `hold_ms`, and waits for the whole device. Work that `issue` puts on
  /// other streams is not held.
  virtual void run_held(const std::function<void()>& issue, double /*hold_ms*/) {
    issue();
    finish();
  }

  /// Makes later work on any stream that synchronises with stream 0 wait for the earlier work on all such streams.
  virtual void order_blocking_streams() {}

  /// Whether launches seem to give the device work outside the span that `time_ms` measures. It goes by timing margins,
  /// so it may decide how a candidate is timed, but never whether it is right.
  virtual bool suspects_untimed_work(timed_work& /*work*/) { return false; }

  /// May run a short probe.
  virtual device_peaks peaks(cache_mode /*cache*/) { return {}; }
  /// The time of a short, fixed piece of work that touches no memory, or 0 if the backend has none. Records of
  /// different releases compare these times, so the work must never change.
  virtual double probe_ms() { return 0; }

  /// How long the work so far has waited for a processor that something else was using, if that can be known.
  virtual double preempted_ms() { return 0; }

  /// Adds the reasons for which the device's clocks are held back now, as far as they can be known.
  virtual void note_throttling(std::set<std::string>& /*reasons*/) {}
  /// Names the work from now on for a profiler. An empty name ends the last one's range.
  virtual void name_work(const std::string& /*name*/) {}
  /// Starts or stops a profiler that waits to be told.
  virtual void profile(bool /*on*/) {}
};

using backend_opener = std::function<std::unique_ptr<backend>()>;

}  // namespace warptune::detail
