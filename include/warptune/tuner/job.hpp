// One problem on one device: what is known of its candidates, and the means to learn more.
#pragma once

#include <warptune/records/store.hpp>
#include <warptune/tune.hpp>
#include <warptune/tuner/catalogue.hpp>
#include <warptune/tuner/ragged.hpp>
#include <warptune/tuner/rig.hpp>

namespace warptune::detail {

struct settings {
  tune_options run;
  selection wanted;
  emit_options header;
  double timeout_seconds = 0;
  double least_gain = 0.02;
  bool remeasure = false;
  bool allow_no_device = false;
  backend_opener backend;  // replaces the kernels' own, for tests of the engine
};

/// What all of a kernel's jobs on one device share.
struct bench_place {
  const kernel_entry* entry;
  const settings* options;
  record_store* store;
  backend_opener open;
  device_info device;
  cache_mode cache;
};

class job {
 public:
  job(const bench_place& place, const problem_summary& problem) : place_(&place), problem_(&problem) {
    where_ = {code().name(),
              place.device,
              problem.facts.sizes,
              place.cache == cache_mode::cold ? "cold" : "warm",
              place.entry->names.code,
              code().source().compiler,
              place.device.simulated ? origin::simulated : origin::measured,
              ""};
    if (place.options->remeasure) return;
    const std::string key = where_.key();
    for (const measurement& each : place.store->records().measurements) {
      if (each.where.key() != key || each.config.size() != code().space().parameters.size()) continue;
      if (const auto values = code().to_row(each.config)) known_[*values] = each.result;
    }
  }

  const kernel& code() const { return place_->entry->code; }
  const settings& options() const { return *place_->options; }
  const context& where() const { return where_; }
  const problem_summary& problem() const { return *problem_; }
  record_store& store() const { return *place_->store; }
  const std::map<row, outcome>& known() const { return known_; }
  std::string title() const { return std::string(trimmed(code().name() + " " + fields_text(where_.problem))); }

  /// A rig whose worker starts on first use.
  std::unique_ptr<rig> make_rig() {
    const row& usual = code().space().baseline;
    session_plan plan{place_->open,           describe(code(), problem_->sizes),    std::nullopt,
                      code().built_in(usual), fields_text(code().to_fields(usual)), place_->cache,
                      answers_->data()};
    if (plan.usual.code.function == nullptr || !valid_at(plan.tuned, plan.usual.config.data())) {
      refuse("{}: valid() or only_on() rules out the default config ({}), which has to serve as the fallback", title(),
             plan.usual_text);
    }
    plan.ragged = describe_ragged(code(), plan.tuned);
    return std::make_unique<rig>(std::move(plan), options().timeout_seconds);
  }

  void record(const row& values, const outcome& result) {
    known_[values] = result;
    store().append(
        measurement{where_, code().to_fields(values), result, code().only_on(values, result.uses, where_.device.arch)});
  }

 private:
  const bench_place* place_;
  const problem_summary* problem_;
  context where_;
  std::map<row, outcome> known_;
  std::shared_ptr<std::array<answer_cache, 2>> answers_ = std::make_shared<std::array<answer_cache, 2>>();
};

}  // namespace warptune::detail
