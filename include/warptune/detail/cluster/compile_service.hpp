// An agent's side of its machine's pool of compilers: it runs the batches that it is given, and reports on them.
#pragma once

#include <warptune/detail/compile/compiler.hpp>

namespace warptune::detail {

class compile_service {
 public:
  explicit compile_service(variant_compiler& compiler) : compiler_(&compiler) {}

  /// Whether a report is still to come.
  bool busy() const { return !asked_.empty() || load() != reported_load_ || compiler_->busy_jobs() > 0; }

  void start(const std::vector<row>& variants) {
    ++batches_;
    asked_.insert(variants.begin(), variants.end());
    compiler_->request(variants, 1);
  }

  /// A report of all that the cache holds, and of what earlier runs have learnt about the costs.
  json list() {
    json cached = json::array();
    for (const auto& [variant, made] : compiler_->results()) cached.push_back(entry(variant, made));
    json made = report(std::move(cached));
    made["earlier_batches"] = latest_samples(compiler_->costs().samples().size());
    return made;
  }

  /// A report, if anything has changed. One also comes now and then during a long compile, as a sign of life.
  std::optional<json> news() {
    constexpr double longest_silence_seconds = 0.5;
    compiler_->poll();
    compiler_->take_ended();
    json ended = json::array();
    std::erase_if(asked_, [&](const row& variant) {
      const compiled_variant* made = compiler_->result(variant);
      if (made != nullptr) ended.push_back(entry(variant, *made));
      return made != nullptr;
    });
    const bool overdue = compiler_->busy_jobs() > 0 && since_report_.seconds() > longest_silence_seconds;
    if (ended.empty() && load() == reported_load_ && !overdue) return std::nullopt;
    return report(std::move(ended));
  }

 private:
  static json entry(const row& variant, const compiled_variant& made) {
    return {{"values", variant}, {"failed", !made.failure.empty()}};
  }

  std::pair<std::size_t, std::size_t> load() const { return {batches_, compiler_->busy_jobs()}; }

  json latest_samples(std::size_t count) const {
    const std::deque<compile_sample>& samples = compiler_->costs().samples();
    json all = json::array();
    for (std::size_t i = samples.size() - std::min(count, samples.size()); i < samples.size(); ++i)
      all.push_back({{"variants", samples[i].variants}, {"seconds", samples[i].seconds}});
    return all;
  }

  json report(json variants) {
    json made = {{"variants", std::move(variants)},
                 {"batches_started", batches_},
                 {"jobs_running", compiler_->busy_jobs()},
                 {"largest_batch", compiler_->largest_batch()},
                 {"timed_batches", latest_samples(compiler_->timed_batches() - reported_samples_)}};
    reported_load_ = load();
    reported_samples_ = compiler_->timed_batches();
    since_report_ = {};
    return made;
  }

  variant_compiler* compiler_;
  std::set<row> asked_;  // and not yet reported
  std::size_t batches_ = 0;
  std::pair<std::size_t, std::size_t> reported_load_;
  std::size_t reported_samples_ = 0;
  stopwatch since_report_;
};

}  // namespace warptune::detail
