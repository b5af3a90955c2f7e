// Finds all the configs that a kernel's heuristic gives, since a header has to hold each as a constant.
#pragma once

#include <warptune/detail/kernels/catalogue.hpp>
#include <warptune/detail/kernels/probe_sizes.hpp>
#include <warptune/detail/measure/worker.hpp>
#include <warptune/detail/support/random.hpp>

namespace warptune::detail {

class heuristic_probe {
 public:
  static constexpr std::size_t most_configs = 256;

  explicit heuristic_probe(const kernel_entry& entry)
      : entry_(&entry),
        heuristic_(entry.kernel, entry.heuristic),
        problem_(describe(entry.kernel, ordered_sizes(entry.schema, entry.schema.problems.front().sizes))) {}

  /// It stops when it has more than `most_configs`.
  std::set<row> run() && {
    std::set<size_row> sizes = probe_sizes(entry_->schema, problem_);
    for (const schema_problem& each : entry_->schema.problems) sizes.insert(ordered_sizes(entry_->schema, each.sizes));
    if (entry_->heuristic.sizes > 0) sizes.merge(drawn_sizes());
    search(0, sizes);
    for (const int each : older_architectures) search(each, sizes);
    for (const architecture& each : architectures) search(each.number, sizes);
    return std::move(found_);
  }

 private:
  /// On a log scale, and a half of them rounded to a power of two or its multiple.
  std::set<size_row> drawn_sizes() const {
    std::set<size_row> all;
    for (std::uint64_t draw = 0; draw < 4096; ++draw) {
      size_row sizes;
      for (const size_spec& each : problem_.sizes) {
        const std::uint64_t bits = random_bits(draw, sizes.size());
        const std::uint64_t octave = bits % (draw % 2 == 0 ? 15 : 25);
        std::uint64_t value = (std::uint64_t{1} << octave) + (bits >> 32U) % (std::uint64_t{1} << octave);
        if (draw % 4 < 2) value &= ~std::uint64_t{0} << (bits >> 16U) % (octave + 1);
        sizes.push_back(std::min(static_cast<std::int64_t>(value), each.most));
      }
      all.insert(std::move(sizes));
    }
    return all;
  }

  /// Between two sizes with different configs there may be a third config, so each edge is looked for.
  void search(int arch, const std::set<size_row>& sizes) {
    std::optional<std::pair<size_row, row>> last;
    for (const size_row& each : sizes) {
      const std::optional<row> config = ask(arch, each);
      if (!config || found_.size() > most_configs) continue;
      if (last && last->second != *config) find_edge(arch, *last, each);
      last = {each, *config};
    }
  }

  void find_edge(int arch, std::pair<size_row, row> inside, size_row outside) {
    while (true) {
      size_row middle;
      for (std::size_t i = 0; i < outside.size(); ++i) middle.push_back(std::midpoint(inside.first[i], outside[i]));
      if (middle == inside.first) return;
      (ask(arch, middle) == inside.second ? inside.first : outside) = middle;
    }
  }

  /// A config that valid() rejects there is never given.
  std::optional<row> ask(int arch, const size_row& sizes) {
    std::optional<row> config = heuristic_.try_at(arch, sizes);
    if (config && !found_.contains(*config) &&
        (problem_.valid == nullptr || problem_.valid(entry_->kernel.config_bytes(config->data()).data(), sizes.data())))
      found_.insert(*config);
    return config;
  }

  const kernel_entry* entry_;
  heuristic_view heuristic_;
  description problem_;
  std::set<row> found_;
};

/// It runs in a worker, since the heuristic meets sizes there that its author may never have thought of.
inline const std::vector<heuristic_config>& heuristic_configs(const kernel_entry& entry) {
  if (entry.probed) return *entry.probed;
  const worker::reply reply = run_apart([&] { return json(heuristic_probe(entry).run()); }, 60);
  if (reply.state != status::ok) {
    refuse("the heuristic of {} fails at some sizes or architectures ({}); let it throw where it has no config",
           entry.schema.kernel, reply.reason);
  }
  if (reply.value.size() > heuristic_probe::most_configs)
    refuse("the heuristic of {} gives more than {} configs, and a header would have to hold them all",
           entry.schema.kernel, heuristic_probe::most_configs);
  const heuristic_view heuristic(entry.kernel, entry.heuristic);
  std::vector<heuristic_config> all;
  for (const row& each : reply.value.get<std::vector<row>>()) all.push_back(heuristic.config_of(each));
  return entry.probed.emplace(std::move(all));
}

}  // namespace warptune::detail
