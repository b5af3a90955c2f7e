// Finds where one config launches, on its device and on the related architectures, in workers that may die of it.
#pragma once

#include <fcntl.h>

#include <warptune/detail/bounds/size_probe.hpp>
#include <warptune/detail/kernels/catalogue.hpp>
#include <warptune/detail/records/decode.hpp>

namespace warptune::detail {

struct bounds_order {
  row config;
  std::vector<size_row> launched;  // at least one
};

class bounds_search {
 public:
  /// It is called in the worker.
  using reader_maker = std::function<launch_reader(const description& first)>;

  /// `blank` has the context, the config and the names of the sizes.
  bounds_search(const kernel_entry& entry, const bounds_order& order, reader_maker make_reader, launch_bounds blank)
      : entry_(&entry), order_(&order), make_reader_(std::move(make_reader)), blank_(std::move(blank)) {}

  launch_bounds run() && {
    const stopwatch watch;
    while (true) {
      worker apart([this](const json& /*request*/, heartbeat& pulse) { return encode(found_in_worker(pulse)); });
      apart.send(json::object());
      std::optional<worker::reply> reply;
      while (!reply) reply = apart.receive(longest_probe_seconds, 20);
      if (reply->state == status::ok) return decode_bounds(reply->value);
      if (reply->entrant < 0 || fatal_.is_last_try) return without_regions("its worker " + reply->reason);
      const auto& sizes = apart.pulse().sizes;
      fatal_.all.emplace_back(sizes.begin(), sizes.begin() + std::ssize(blank_.sizes));
      fatal_.is_last_try = (fatal_.all.size() >= cheap_deaths && watch.seconds() > seconds_for_deaths) ||
                           reply->state == status::timeout;
    }
  }

 private:
  static constexpr std::size_t cheap_deaths = 8;
  static constexpr double seconds_for_deaths = 2;
  static constexpr double longest_probe_seconds = 20;
  static constexpr double seconds_for_each_region = 2;

  launch_bounds without_regions(std::string reason) const {
    launch_bounds made = blank_;
    made.unknown = std::move(reason);
    return made;
  }

  /// The user's code meets its limits here on purpose, so its complaints are of no interest.
  launch_bounds found_in_worker(heartbeat& pulse) const {
    const descriptor nowhere(::open("/dev/null", O_WRONLY | O_CLOEXEC));
    for (const int each : {STDOUT_FILENO, STDERR_FILENO}) ::dup2(nowhere.get(), each);
    pulse.beat(600);
    const description first = describe(entry_->kernel, order_->launched.front());
    if (first.own_streams && !first.shape_for) return without_regions("it uses streams of its own");
    const std::vector<int> archs = related_architectures(blank_.where.device.arch, entry_->schema);
    try {
      size_probe probe(entry_->kernel, order_->config, first, make_reader_(first), archs, fatal_, pulse);
      if (first.shape_for)
        probe.find_out_shape(
            order_->launched,
            describe(entry_->kernel, ordered_sizes(entry_->schema, entry_->schema.problems.front().sizes))
                .shape_function);
      const auto is_seen = [&](const size_row& each) { return probe.verdict(each, 0) != launch_verdict::fails; };
      if (!std::ranges::all_of(order_->launched, is_seen))
        return without_regions("it or its set-up waits for the device, or works on a stream other than p.stream()");
      launch_bounds made = blank_;
      made.regions = regions_by(probe, archs);
      made.is_abrupt = probe.is_abrupt();
      return made;
    } catch (const candidate_failure& failure) {
      if (failure.state == status::crash) std::abort();
      return without_regions(failure.reason);
    }
  }

  std::vector<launch_region> regions_by(size_probe& probe, const std::vector<int>& archs) const {
    std::vector<size_axis> axes;
    for (const std::int64_t limit : probe.size_limits()) axes.push_back({limit, entry_->schema.is_exact(axes.size())});
    std::vector<std::vector<size_box>> boxes;
    for (std::size_t place = 0; place <= archs.size(); ++place) {
      std::size_t twin = 0;
      while (twin < place && !probe.have_always_agreed(twin, place)) ++twin;
      const auto verdict = [&](const size_row& sizes) { return probe.verdict(sizes, place); };
      std::vector<size_box> own =
          twin < place ? boxes[twin] : box_search(verdict, axes, order_->launched).run(seconds_for_each_region);
      boxes.push_back(std::move(own));
    }
    std::vector<launch_region> regions;
    const bool shape_decides = find_architecture(blank_.where.device.arch) != nullptr;
    for (std::size_t place = 0; place < boxes.size(); ++place) {
      const int arch = place == 0 ? blank_.where.device.arch : archs[place - 1];
      launch_region alone{.boxes = boxes[place]};
      if (const auto& deciding = probe.deciding_limits(); deciding && shape_decides) alone.limits = deciding->on(arch);
      auto same = std::ranges::find_if(
          regions, [&](const launch_region& each) { return each.boxes == alone.boxes && each.limits == alone.limits; });
      if (same == regions.end()) same = regions.insert(same, std::move(alone));
      if (place == 0) {
        same->own_device = true;
      } else if (arch == 0) {
        same->other_archs = true;
      } else {
        same->archs.push_back(arch);
      }
    }
    return regions;
  }

  const kernel_entry* entry_;
  const bounds_order* order_;
  reader_maker make_reader_;
  launch_bounds blank_;
  fatal_sizes fatal_;
};

}  // namespace warptune::detail
