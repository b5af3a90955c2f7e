// Reads what one config would launch at some sizes, without running any of it.
#pragma once

#include <bit>

#include <warptune/detail/measure/candidate.hpp>
#include <warptune/detail/measure/candidate_set_up.hpp>

namespace warptune::detail {

struct read_launches {
  bool fit_here = false;
  std::vector<kernel_launch> launches = {};  // empty if they are not known
};

/// The description is of these sizes, unless its shape function has no state.
using launch_reader = std::function<read_launches(const description& problem, const size_row& sizes)>;

/// OpenCL tells nothing of other devices, so they are taken to have what every GPU has.
inline kernel_limits portable_opencl_limits(const footprint& uses) {
  constexpr std::int64_t local_bytes = std::int64_t{32} * 1024;
  return {.static_shared_bytes = uses.static_shared_bytes + (default_shared_bytes - local_bytes),
          .threads_elsewhere = 256};
}

class shape_reader {
 public:
  shape_reader(std::shared_ptr<backend> device, candidate code, const description& first)
      : device_(std::move(device)),
        code_(std::move(code)),
        kernel_(device_->load(code_.code, first.constants)),
        limits_(device_->limits_of_kernel(kernel_, code_.code)) {}

  read_launches operator()(const description& problem, const size_row& sizes) const {
    const shape size = problem.shape_for(code_.config.data(), sizes.data());
    footprint uses;
    const outcome tried = guarded([&] {
      const bool fits =
          device_->early_refusal(size).empty() && device_->prepare(kernel_, device_->fit(kernel_, size), uses).empty();
      return fits ? outcome{} : failed(status::pruned, "");
    });
    const bool fits = tried.state == status::ok;
    if (!limits_ && !fits) return {};
    return {fits, {{size, limits_.value_or(portable_opencl_limits(uses))}}};
  }

 private:
  std::shared_ptr<backend> device_;
  candidate code_;
  entry_point kernel_;
  std::optional<kernel_limits> limits_;
};

/// No kernel runs, so all buffers lie in one small block. It grows only if a capture fails, as one of a copy may.
class launcher_reader {
 public:
  launcher_reader(std::shared_ptr<backend> device, candidate code, const description& first)
      : device_(std::move(device)),
        code_(std::move(code)),
        function_(device_->load(code_.code, first.constants)),
        block_(device_->allocate(block_bytes_)) {}

  read_launches operator()(const description& problem, const size_row& sizes) {
    std::vector<std::size_t> counts;
    double largest_bytes = 0;
    for (const buffer_spec& each : problem.buffers) {
      const std::int64_t count = each.count_for ? each.count_for(code_.config.data()) : each.count;
      counts.push_back(static_cast<std::size_t>(count));
      largest_bytes = std::max(largest_bytes, static_cast<double>(count) * static_cast<double>(each.item_bytes));
    }
    std::optional<std::vector<kernel_launch>> launches = captured(problem, counts);
    if (!launches && grow_to(largest_bytes + static_cast<double>(counts.size() * spacing)))
      launches = captured(problem, counts);
    // With work to do, a function that launches nothing has swallowed an error, or has used a stream of its own.
    if (!launches || (launches->empty() && std::ranges::count(sizes, 0) == 0)) return {};
    if (!std::exchange(has_read_, true)) note_fixed_opt_in(*launches);
    for (kernel_launch& each : *launches) {
      if (each.limits.opted_in_bytes == fixed_opt_in_) each.size.shared_bytes = fixed_opt_in_;
    }
    return {true, std::move(*launches)};
  }

 private:
  static constexpr std::size_t spacing = 1024;
  static constexpr double most_block_bytes = 0x1p33;

  /// A function may opt in to more shared memory than it launches with, and that alone fails on a smaller GPU.
  void note_fixed_opt_in(const std::vector<kernel_launch>& launches) {
    for (const auto& [size, limits] : launches) {
      if (limits.opted_in_bytes > std::max(size.shared_bytes, default_shared_bytes))
        fixed_opt_in_ = limits.opted_in_bytes;
    }
  }

  bool grow_to(double bytes) {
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
                                                     const std::vector<std::size_t>& counts) {
    std::vector<void*> pointers(counts.size());
    for (std::size_t i = 0; i < pointers.size(); ++i) pointers[i] = block_.get() + i * spacing;
    frame now{
        .buffers = pointers.data(), .counts = counts.data(), .config = code_.config.data(), .function = function_};
    candidate_set_up set_up;
    return device_->capture(code_.code, [&](void* stream) {
      now.stream = stream;
      try {
        if (has_set_up(problem)) set_up.run(*device_, problem, now, true);
        return (set_up.launch() ? set_up.launch() : problem.call)(now) == 0;
      } catch (...) {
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
  std::int64_t fixed_opt_in_ = -1;
  bool has_read_ = false;
};

inline launch_reader reader_on(std::shared_ptr<backend> device, const candidate& code, const description& first) {
  if (first.shape_for) return shape_reader(std::move(device), code, first);
  return launcher_reader(std::move(device), code, first);
}

}  // namespace warptune::detail
