// Finds the few configs that a header needs for the sizes at which valid() rejects the default config.
#pragma once

#include <warptune/detail/kernels/heuristic_configs.hpp>
#include <warptune/detail/records/runs.hpp>
#include <warptune/detail/search/sweep.hpp>
#include <warptune/detail/table/faults.hpp>

namespace warptune::detail {

struct fallback_choice {
  std::vector<row> configs;
  std::size_t usable = 0;  // the first so many may go into a header; the others have to run first
  size_row gap;  // sizes that the space has a valid config for, but not one that may be used; empty if there are none
};

class fallback_search {
 public:
  fallback_search(const kernel_entry& entry, const record_set& records, const std::set<std::string>& reopened)
      : kernel_(&entry.kernel) {
    problem_ = describe(entry.kernel, ordered_sizes(entry.schema, entry.schema.problems.front().sizes));
    const auto default_config = kernel_->config_bytes(kernel_->space().default_config.data());
    for (const size_row& each : probe_sizes(entry.schema, problem_)) {
      if (!problem_.valid(default_config.data(), each.data())) unserved_.push_back(each);
    }
    const freshness_index index(records, entry.schema, entry.for_header().resolve);
    for (const run_results& run : runs_of_kernel(records, entry.schema.kernel)) {
      for (const measurement* each : run) {
        const std::optional<row> values = kernel_->to_row(each->config);
        if (values && each->result.timed() && each->only_on.empty()) checked_.insert(*values);
        if (values && !each->result.timed() && index.is_present_code(each->where) && !is_fault(each->result) &&
            each->pruned_by != prune_cause::valid)
          failed_.insert(*values);
      }
    }
    for (const auto& [key, each] : configs_at_fault(records, entry.schema, entry.for_header().resolve, reopened))
      failed_.insert(kernel_->to_row(each.config).value());
  }

  /// Configs that have been checked come first, and others follow for the sizes that are left. One that is compiled on
  /// demand may not compile at all, so it is not usable before it has run.
  fallback_choice run() && {
    add_from(checked_);
    const std::set<row> others = unserved_.empty() ? std::set<row>{} : sample();
    if (!kernel_->on_demand()) add_from(others);
    fallback_choice made{{}, chosen_.size(), {}};
    for (auto each = others.begin(); each != others.end() && made.gap.empty(); ++each) {
      const auto gap = std::ranges::find_if(unserved_, served_by(*each));
      if (gap != unserved_.end()) made.gap = *gap;
    }
    if (kernel_->on_demand()) add_from(others);
    made.configs = std::move(chosen_);
    return made;
  }

 private:
  static constexpr std::size_t most_fallbacks = 4;
  static constexpr std::size_t most_sampled = 4096;

  /// The default config's neighbours, and a spread of the space.
  std::set<row> sample() const {
    std::set<row> all;
    const space_view& view = kernel_->space();
    const search_space space = kernel_->configs_for(description{});
    shuffled_points order(space, 1);
    for (auto next = order.next(); next && all.size() < most_sampled; next = order.next(1'000'000))
      all.insert(space.values_of(*next));
    for (std::size_t i = 0; i < view.parameters.size(); ++i) {
      row near = view.default_config;
      for (const std::int64_t value : view.parameters[i].values) {
        near[i] = value;
        if (kernel_->to_row(kernel_->to_fields(near))) all.insert(near);
      }
    }
    return all;
  }

  /// A fallback serves every device, so it has to compile and launch on all.
  bool is_portable(const row& values) const {
    if (failed_.contains(values) || !kernel_->only_on(values, {}, 0).empty()) return false;
    if (!problem_.shape_for) return true;
    const shape size = fitted(shape_of(*kernel_, problem_, values.data()), 0, 0);
    const shape default_config = shape_of(*kernel_, problem_, kernel_->space().default_config.data());
    return size.block.count() <= architecture::threads_per_block &&
           (is_clustered(default_config) || !is_clustered(size)) &&
           size.shared_bytes <= std::max(default_shared_bytes, default_config.shared_bytes);
  }

  /// Takes the config that serves most of what is left, and of equals the one most like the default, until none helps.
  void add_from(const std::set<row>& configs) {
    while (chosen_.size() < most_fallbacks) {
      std::pair<std::ptrdiff_t, int> best_rank = {0, 0};
      const row* best = nullptr;
      for (const row& each : configs) {
        const std::pair rank = {std::ranges::count_if(unserved_, served_by(each)), -kernel_->changes_in(each)};
        if (rank > best_rank && is_portable(each)) std::tie(best_rank, best) = std::pair(rank, &each);
      }
      if (best == nullptr) return;
      std::erase_if(unserved_, served_by(chosen_.emplace_back(*best)));
    }
  }

  std::function<bool(const size_row&)> served_by(const row& values) const {
    return [this, config = kernel_->config_bytes(values.data())](const size_row& sizes) {
      return problem_.valid(config.data(), sizes.data());
    };
  }

  const kernel_view* kernel_;
  description problem_;
  std::vector<size_row> unserved_;
  std::set<row> checked_;
  std::set<row> failed_;
  std::vector<row> chosen_;
};

/// It runs in a worker, since valid() meets sizes there that its author may never have thought of.
inline fallback_choice fallbacks_for(const kernel_entry& entry, const record_set& records,
                                     const std::set<std::string>& reopened = {}) {
  if (entry.schema.valid_sizes <= 0 || !entry.kernel.source().is_compiled()) return {};
  const auto search = [&] {
    const fallback_choice made = fallback_search(entry, records, reopened).run();
    return json{{"configs", made.configs}, {"usable", made.usable}, {"gap", made.gap}};
  };
  const worker::reply reply = run_apart(search, 60);
  if (reply.state == status::ok) return {reply.value["configs"], reply.value["usable"], reply.value["gap"]};
  warn(fmt::format("the valid() of {} fails at some sizes ({}), so its header has no fallbacks", entry.schema.kernel,
                   reply.reason));
  return {};
}

inline kernel_schema schema_with(const kernel_entry& entry, const fallback_choice& fallbacks) {
  kernel_schema schema = entry.schema;
  for (const row& each : std::span(fallbacks.configs).first(fallbacks.usable))
    schema.fallbacks.push_back(entry.kernel.to_fields(each));
  return schema;
}

/// With what an untuned member of a family may borrow, and what the heuristic gives.
inline kernel_schema schema_for_header(const kernel_entry& entry, const fallback_choice& fallbacks,
                                       const record_set& records) {
  emitted_kernel kernel = entry.for_header();
  kernel.schema = schema_with(entry, fallbacks);
  kernel.schema.admitted = admission(entry.kernel, entry.schema).run(records);
  if (kernel.schema.heuristic) kernel.schema.heuristic->configs = heuristic_configs(entry);
  return with_choices(kernel, records);
}

/// With all that makes the records alone give the tuner's own header.
inline kernel_schema schema_to_record(const kernel_entry& entry, const fallback_choice& fallbacks,
                                      const record_set& records) {
  const config_resolver by_schema = resolver_of(entry.schema);
  std::map<std::string, fields> excluded;
  const auto note = [&](const context& where, const fields& config) {
    if (where.kernel != entry.schema.kernel || entry.kernel.to_row(config)) return;
    if (std::optional<fields> whole = by_schema(config)) excluded.emplace(fields_key(*whole), *whole);
  };
  for (const validation& each : records.validations) note(each.where, each.config);
  for (const decision& each : records.decisions) {
    for (const contender& one : each.contenders) note(each.where, one.config);
  }
  kernel_schema schema = schema_for_header(entry, fallbacks, records);
  schema.retired = retired_members(records, entry.schema.kernel.name(), *entry.declared);
  for (auto& [key, config] : excluded) schema.excluded.push_back(std::move(config));
  return schema;
}

/// `settled` holds the fallbacks that the caller has found already, for some kernels.
inline emit_summary emit_header(const record_set& records, const catalogue& kernels, emit_options options,
                                const std::map<kernel_id, fallback_choice>& settled = {}) {
  options.tuning = kernels.build().one("tuning");
  std::vector<emitted_kernel> all = kernels.for_header();
  std::set<std::string> warned;  // one member speaks for its family
  for (std::size_t i = 0; i < all.size(); ++i) {
    const kernel_entry& entry = kernels.kernels()[i];
    const auto known = settled.find(entry.schema.kernel);
    const fallback_choice fallbacks = known != settled.end() ? known->second : fallbacks_for(entry, records);
    all[i].schema = schema_for_header(entry, fallbacks, records);
    fields gap;
    for (std::size_t place = 0; place < fallbacks.gap.size(); ++place)
      gap.push_back({entry.schema.sizes[place], fallbacks.gap[place]});
    if (!gap.empty() && warned.insert(entry.schema.kernel.name()).second) {
      warn(fmt::format(
          "{} has no fallback for sizes such as {}: the configs that valid() allows there have failed, have not run, "
          "or do not suit every device",
          entry.schema.kernel, fields_text(gap)));
    }
  }
  return emit_header(records, all, options);
}

}  // namespace warptune::detail
