// Says, in a worker process, on which devices one config launches at any sizes, and remembers its answers.
#pragma once

#include <warptune/detail/bounds/box_search.hpp>
#include <warptune/detail/bounds/launch_reader.hpp>
#include <warptune/detail/kernels/problems.hpp>
#include <warptune/detail/measure/worker.hpp>
#include <warptune/detail/occupancy/device_target.hpp>

namespace warptune::detail {

/// The architectures that bounds are found for, beside the device itself. 0 stands for all others. A constant may
/// also reach every later generation.
inline std::vector<int> related_architectures(int arch, const kernel_schema& schema) {
  std::vector<int> all;
  for (const architecture& each : family_of(arch)) all.push_back(each.number);
  for (const architecture& each : architectures) {
    if (schema.has_constants() && arch != 0 && each.number / 10 > arch / 10) all.push_back(each.number);
  }
  all.push_back(0);
  return all;
}

/// Sizes at which earlier workers died. A launcher that exits on an error does that at each limit.
struct fatal_sizes {
  std::vector<size_row> all;
  bool is_last_try = false;  // once it is past them all, this worker tries nothing larger than what has launched
};

class size_probe {
 public:
  /// Bit 0 of an answer is the device itself, and the `archs` follow. `anchor` has launched.
  size_probe(const kernel_view& kernel, const row& config, const description& first, launch_reader read,
             std::vector<int> archs, fatal_sizes fatal, heartbeat& pulse)
      : kernel_(&kernel),
        config_(kernel.config_bytes(config.data())),
        first_(&first),
        anchor_(size_values(first)),
        read_(std::move(read)),
        archs_(std::move(archs)),
        fatal_(std::move(fatal)),
        ceilings_(fatal_.all),
        pulse_(&pulse) {}

  /// A shape function without state needs no body, unless the body chooses among several. So this looks at the `tuned`
  /// sizes, and at some far from them. `called` is the function of the first problem, which a header may call.
  void find_out_shape(std::vector<size_row> tuned, entry_point called) {
    if (!first_->shape_for || first_->shape_has_state) return;
    for (const double factor : {1.0 / 64, 1.0 / 8, 4.0, 16.0}) {
      size_row scaled = anchor_;
      for (std::size_t i = 0; i < scaled.size(); ++i) {
        const double size = std::clamp(static_cast<double>(scaled[i]) * factor, 1.0, 0x1p30);
        if (!first_->sizes[i].exact) scaled[i] = std::llround(size);
      }
      tuned.insert(tuned.begin(), std::move(scaled));
    }
    const std::size_t step = tiles(tuned.size(), most_compared_bodies);
    for (std::size_t i = 0; i < tuned.size(); i += i < 4 ? 1 : step) {
      const std::optional<description> other = may_try(tuned[i]) ? described_at(tuned[i]) : std::nullopt;
      if (other && (other->shape_type != first_->shape_type || other->shape_function != first_->shape_function)) return;
    }
    ceilings_ = fatal_.all;
    has_one_shape_ = true;
    depends_on_more_ = called != first_->shape_function;
  }

  /// Where `valid` rejects the sizes, the next larger ones that it allows answer for them.
  launch_verdict verdict(const size_row& sizes, std::size_t place) {
    auto known = answers_.find(sizes);
    if (known == answers_.end()) known = answers_.emplace(sizes, answer_at(sizes)).first;
    if (!known->second) return launch_verdict::not_valid;
    return (*known->second >> place & 1U) != 0 ? launch_verdict::fits : launch_verdict::fails;
  }

  bool have_always_agreed(std::size_t a, std::size_t b) const {
    return std::ranges::all_of(answers_, [&](const auto& each) {
      return !each.second || (*each.second >> a & 1U) == (*each.second >> b & 1U);
    });
  }

  bool is_abrupt() const { return is_abrupt_ || (!fatal_.all.empty() && !first_->shape_for); }

  /// The one kernel's limits, if they and a shape are all that decides whether it launches.
  const std::optional<kernel_limits>& deciding_limits() const { return deciding_; }

  /// A shape function may take wider integers than the body declares.
  size_row size_limits() {
    constexpr std::int64_t widest = std::int64_t{1} << 48;
    size_row limits;
    for (std::size_t i = 0; i < anchor_.size(); ++i) {
      size_row wrapped = anchor_;
      wrapped[i] += std::int64_t{1} << 32;
      const bool is_wide = is_pure() && may_try(wrapped) && needs_at(wrapped) != needs_at(anchor_);
      limits.push_back(is_wide ? widest : std::min(first_->sizes[i].most, widest));
    }
    return limits;
  }

 private:
  using answer = std::optional<unsigned>;  // nothing where the config is not valid

  /// A body that makes its data on the host takes long at large sizes, and much memory.
  static constexpr double longest_body_seconds = 0.25;

  static constexpr std::size_t most_compared_bodies = 32;

  bool is_pure() const { return has_one_shape_ && !has_set_up(*first_); }

  /// Nothing is allocated, so a count that has overflowed does no harm, and the description is not checked. Nothing if
  /// the body fails, or cannot hold the sizes.
  std::optional<description> described_at(const size_row& sizes) {
    size_choice choice{sizes, {}, {}};
    description described;
    const double start = thread_seconds();
    try {
      run_unchecked(*kernel_, choice, described);
    } catch (...) {
      return std::nullopt;
    }
    if (thread_seconds() - start > longest_body_seconds) ceilings_.push_back(sizes);
    return size_values(described) == sizes ? std::optional(std::move(described)) : std::nullopt;
  }

  std::array<std::int64_t, 5> needs_at(const size_row& sizes) const {
    const shape size = first_->shape_for(config_.data(), sizes.data());
    return {size.grid.x, size.grid.y, size.grid.z, size.block.x, size.shared_bytes};
  }

  /// Of a 0 that was fatal, as it is to a division, every other is too.
  bool lies_beyond(const size_row& sizes, const size_row& ceiling) const {
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      if (first_->sizes[i].exact && sizes[i] != ceiling[i]) return false;
    }
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      if (ceiling[i] == 0 && anchor_[i] != 0 && !first_->sizes[i].exact) return sizes[i] == 0;
    }
    const bool is_small = std::ranges::equal(ceiling, anchor_, std::less_equal{});
    return is_small ? sizes == ceiling : std::ranges::equal(ceiling, sizes, std::less_equal{});
  }

  /// Announces the sizes, so that a crash is known to be theirs.
  bool may_try(const size_row& sizes) {
    if (!fatal_.all.empty() && sizes == fatal_.all.back()) is_cautious_ = fatal_.is_last_try;
    if (std::ranges::any_of(ceilings_, [&](const size_row& each) { return lies_beyond(sizes, each); })) return false;
    if (is_cautious_ && !any_holds(launched_, sizes)) return false;
    for (std::size_t i = 0; i < sizes.size(); ++i) pulse_->sizes[i] = sizes[i];
    pulse_->entrant = 0;
    pulse_->beat();
    return true;
  }

  bool is_valid(const size_row& sizes) const {
    return first_->valid == nullptr || first_->valid(config_.data(), sizes.data());
  }

  std::optional<size_row> valid_above(const size_row& sizes) const {
    const auto rounded_up = [&](auto unit_of) -> std::optional<size_row> {
      size_row larger = sizes;
      for (std::size_t i = 0; i < larger.size(); ++i) {
        const std::int64_t unit = std::max<std::int64_t>(unit_of(i), 1);
        if (!first_->sizes[i].exact) larger[i] = tiles(larger[i], unit) * unit;
        if (larger[i] > std::max(first_->sizes[i].most, sizes[i])) return std::nullopt;
      }
      return is_valid(larger) ? std::optional(larger) : std::nullopt;
    };
    std::optional<size_row> found;
    for (std::int64_t unit = 1; !found && unit <= 1 << 16; unit *= 2)
      found = rounded_up([&](std::size_t i) { return std::min(unit, anchor_[i] & -anchor_[i]); });
    if (!found) found = rounded_up([&](std::size_t i) { return anchor_[i]; });
    if (!found)
      found = rounded_up([&](std::size_t i) {
        return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(sizes[i])));
      });
    return found;
  }

  answer answer_at(const size_row& asked) {
    if (!may_try(asked)) return 0;
    const std::optional<size_row> sizes = valid_above(asked);
    if (!sizes) return std::nullopt;
    const read_launches seen = is_pure() ? read_(*first_, *sizes) : read_by_body(*sizes);
    if (seen.fit_here && fatal_.is_last_try && !any_holds(launched_, asked))
      launched_.push_back({size_row(asked.size(), 1), asked});
    if (has_one_shape_) note_shape(seen);
    is_abrupt_ = is_abrupt_ || seen.is_abrupt;
    unsigned places = seen.fit_here ? 1 : 0;
    for (std::size_t i = 0; i < archs_.size(); ++i) {
      const auto is_sure = [&](const kernel_launch& each) { return each.is_sure_on(archs_[i]); };
      if ((seen.fit_here || !seen.launches.empty()) && std::ranges::all_of(seen.launches, is_sure)) places |= 2U << i;
    }
    return places;
  }

  read_launches read_by_body(const size_row& sizes) {
    const std::optional<description> described = described_at(sizes);
    try {
      return described ? read_(*described, sizes) : read_launches{};
    } catch (const std::exception&) {
      return {};
    }
  }

  void note_shape(const read_launches& seen) {
    depends_on_more_ = depends_on_more_ || seen.is_declined;
    for (const auto& [size, limits] : seen.launches) {
      depends_on_more_ = depends_on_more_ || size.cooperative || size.cluster.count() > portable_cluster_blocks ||
                         limits.fixed_cluster.x != 0 || limits.threads.empty();
      if (!deciding_) deciding_ = limits;
    }
    if (depends_on_more_) deciding_.reset();
  }

  const kernel_view* kernel_;
  std::vector<std::max_align_t> config_;
  const description* first_;
  size_row anchor_;
  launch_reader read_;
  std::vector<int> archs_;
  fatal_sizes fatal_;
  std::vector<size_row> ceilings_;  // nothing beyond these is tried
  heartbeat* pulse_;
  std::map<size_row, answer> answers_;
  std::vector<size_box> launched_;  // kept only in a last try
  bool is_cautious_ = false;
  bool has_one_shape_ = false;
  bool is_abrupt_ = false;
  std::optional<kernel_limits> deciding_;
  bool depends_on_more_ = false;  // than the shape and the architecture
};

}  // namespace warptune::detail
