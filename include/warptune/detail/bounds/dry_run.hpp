// Calls a config's host code under a capture, so that it launches nothing and needs no real buffers.
#pragma once

#include <bit>

#include <warptune/detail/measure/candidate.hpp>
#include <warptune/detail/measure/candidate_set_up.hpp>

namespace warptune::detail {

/// All buffers lie in one small block. It grows only if a capture fails, as one of a copy may.
class dry_run {
 public:
  dry_run(std::shared_ptr<backend> device, candidate code, entry_point function)
      : device_(std::move(device)),
        code_(std::move(code)),
        function_(function),
        block_(device_->allocate(block_bytes_)) {}

  /// Of a host function, with its set-up.
  std::optional<std::vector<kernel_launch>> launches_of(const description& problem) {
    const auto issue = [&](candidate_set_up& set_up, frame& now) {
      if (has_set_up(problem)) set_up.run(*device_, problem, now, true);
      return (set_up.launch() ? set_up.launch() : problem.call)(now) == 0;
    };
    std::optional<std::vector<kernel_launch>> launches = captured(problem, issue);
    return launches || !grow_for(problem) ? launches : captured(problem, issue);
  }

  /// Any other failure of a kernel's set-up may be the capture's own doing, and says nothing.
  bool set_up_declines(const description& problem) {
    bool declines = false;
    captured(problem, [&](candidate_set_up& set_up, frame& now) {
      const outcome result = guarded([&] {
        set_up.run(*device_, problem, now, true);
        return outcome{};
      });
      declines = result.state == status::pruned;
      return false;
    });
    return declines;
  }

  bool has_thrown() const { return has_thrown_; }

 private:
  static constexpr std::size_t spacing = 1024;
  static constexpr double most_block_bytes = 0x1p33;

  std::int64_t count_of(const buffer_spec& buffer) const {
    return buffer.count_for ? buffer.count_for(code_.config.data()) : buffer.count;
  }

  bool grow_for(const description& problem) {
    double bytes = 0;
    for (const buffer_spec& each : problem.buffers)
      bytes = std::max(bytes, static_cast<double>(count_of(each)) * static_cast<double>(each.item_bytes));
    bytes += static_cast<double>(problem.buffers.size() * spacing);
    if (bytes <= static_cast<double>(block_bytes_) || bytes > reachable_bytes_) return false;
    const std::size_t wanted = std::bit_ceil(static_cast<std::size_t>(bytes));
    try {
      block_ = device_->allocate(wanted);
      block_bytes_ = wanted;
      return true;
    } catch (const candidate_failure&) {
      reachable_bytes_ = static_cast<double>(wanted) / 2;
      return false;
    }
  }

  std::optional<std::vector<kernel_launch>> captured(const description& problem,
                                                     const std::function<bool(candidate_set_up&, frame&)>& issue) {
    std::vector<void*> pointers;
    std::vector<std::size_t> counts;
    for (const buffer_spec& each : problem.buffers) {
      pointers.push_back(block_.get() + pointers.size() * spacing);
      counts.push_back(static_cast<std::size_t>(count_of(each)));
    }
    frame now{
        .buffers = pointers.data(), .counts = counts.data(), .config = code_.config.data(), .function = function_};
    candidate_set_up set_up;
    return device_->capture(code_.code, [&](void* stream) {
      now.stream = stream;
      try {
        return issue(set_up, now);
      } catch (const candidate_failure&) {
        return false;
      } catch (...) {
        has_thrown_ = true;
        return false;
      }
    });
  }

  std::shared_ptr<backend> device_;
  candidate code_;
  entry_point function_;
  std::size_t block_bytes_ = std::size_t{1} << 20U;
  std::shared_ptr<std::byte> block_;
  double reachable_bytes_ = most_block_bytes;
  bool has_thrown_ = false;
};

}  // namespace warptune::detail
