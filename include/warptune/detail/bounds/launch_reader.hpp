// Reads what one config would launch at some sizes, without running any of it.
#pragma once

#include <warptune/detail/bounds/dry_run.hpp>

namespace warptune::detail {

struct read_launches {
  bool fit_here = false;
  std::vector<kernel_launch> launches = {};  // empty if they are not known
  bool is_declined = false;                  // by its set-up
  bool is_abrupt = false;                    // it has failed without returning an error
};

/// The description is of these sizes, unless a shape function alone decides.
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
        limits_(device_->limits_of_kernel(kernel_, code_.code)) {
    if (has_set_up(first) && limits_) set_ups_.emplace(device_, code_, kernel_);
  }

  read_launches operator()(const description& problem, const size_row& sizes) {
    if (set_ups_ && set_ups_->set_up_declines(problem)) return {.is_declined = true};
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
  std::optional<dry_run> set_ups_;
};

/// A function that swallows an error shows it only by a launch that is missing: it makes none, or fewer than at the
/// first sizes although these are no smaller.
class launcher_reader {
 public:
  launcher_reader(const std::shared_ptr<backend>& device, const candidate& code, const description& first)
      : calls_(device, code, device->load(code.code, first.constants)), first_sizes_(size_values(first)) {
    for (const size_spec& each : first.sizes) exact_.push_back(each.exact);
  }

  read_launches operator()(const description& problem, const size_row& sizes) {
    std::optional<std::vector<kernel_launch>> launches = calls_.launches_of(problem);
    if (!launches) return {.is_abrupt = calls_.has_thrown()};
    if (launches->empty()) return {.is_abrupt = has_work(sizes)};
    if (sizes == first_sizes_) first_count_ = launches->size();
    if (launches->size() < first_count_ && is_no_smaller(sizes)) return {.is_abrupt = true};
    return {true, std::move(*launches)};
  }

 private:
  bool has_work(const size_row& sizes) const {
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      if (sizes[i] == 0 && first_sizes_[i] != 0 && !exact_[i]) return false;
    }
    return true;
  }

  bool is_no_smaller(const size_row& sizes) const {
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      if (exact_[i] ? sizes[i] != first_sizes_[i] : sizes[i] < first_sizes_[i]) return false;
    }
    return true;
  }

  dry_run calls_;
  size_row first_sizes_;
  std::vector<bool> exact_;
  std::size_t first_count_ = 0;
};

inline launch_reader reader_on(std::shared_ptr<backend> device, const candidate& code, const description& first) {
  if (first.shape_for) return shape_reader(std::move(device), code, first);
  return launcher_reader(device, code, first);
}

}  // namespace warptune::detail
