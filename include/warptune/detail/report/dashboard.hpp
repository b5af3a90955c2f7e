// The data of the dashboard, and the page that holds it. The page only draws: every figure and verdict is made here.
#pragma once

#include <warptune/detail/occupancy/curves.hpp>
#include <warptune/detail/records/private_paths.hpp>
#include <warptune/detail/report/table_maps.hpp>
#include <warptune/detail/report/tuning_runs.hpp>

namespace warptune::detail {

/// The dashboard's own files, which the build embeds.
struct dashboard_files {
  std::string_view page;
  std::string_view style;
  std::string_view script;
  std::string_view charts;  // Chart.js; empty if the build did not find it
};

class dashboard {
 public:
  dashboard(record_set records, const gate_options& options, const std::vector<std::string>& calls)
      : options_(&options),
        records_(without_folders(std::move(records))),
        runs_(runs_of(records_, {})),
        all_(take_results(records_, runs_)),
        latest_(latest_of(all_)) {
    options.budgets.require_matches({&latest_});
    set_calls(latest_, calls);
    note_run_noise();
  }

  std::size_t results() const { return latest_.size(); }
  std::size_t tuning_runs() const { return runs_.size(); }

  /// Rows are written one by one, so that the whole never exists as a tree.
  std::string data(const std::string& title) {
    std::unordered_map<std::string, std::vector<const benchmark*>> histories;
    for (auto& each : histories_of(all_)) histories.emplace(series_key(*each.front()), std::move(each));
    std::unordered_map<const benchmark*, hotspot> spots;
    for (const hotspot& each : hotspots_of(latest_)) spots.emplace(each.result, each);
    std::string text = "{\"title\":" + json_text(title) + ",\"results\":[";
    for (const benchmark& each : latest_) {
      const auto spot = spots.find(&each);
      text += (&each == latest_.data() ? "" : ",") +
              json_text(row(each, histories[series_key(each)], spot == spots.end() ? nullptr : &spot->second));
    }
    text += "],\"tunings\":[";
    std::unordered_map<std::string, const kernel_schema*> schemas;
    for (const kernel_schema& each : records_.schemas) schemas[each.kernel.text() + '\n' + each.code_hash] = &each;
    for (const run_results& each : runs_) {
      const context& where = each.front()->where;
      text += (&each == runs_.data() ? "" : ",") +
              json_text(run_summary(each, schemas[where.kernel.text() + '\n' + where.code_hash]));
    }
    return text + "],\"tables\":" + json_text(table_maps(records_, runs_)) + ",\"runs\":" + json_text(runs_seen_) +
           ",\"curves\":" + json_text(curves_) + "}";
  }

 private:
  /// Each result gets the noise of the runs up to it, as `compare` would have known it then.
  void note_run_noise() {
    for (const std::vector<const benchmark*>& history : histories_of(all_)) {
      const std::vector<double> times = calm_times(history);
      for (std::size_t i = 0; i < history.size(); ++i)
        all_[static_cast<std::size_t>(history[i] - all_.data())].run_noise =
            run_noise_of(std::span(times).first(i + 1));
    }
  }

  std::size_t run_index(const benchmark& result) {
    const auto [found, added] = run_places_.try_emplace(result.commit + '\n' + result.run, runs_seen_.size());
    if (added) runs_seen_.push_back({result.commit, result.where.at, result.run});
    return found->second;
  }

  /// The relative change in time if the test confirms one, and else 0.
  double step_between(const benchmark& before, const benchmark& after, double least) const {
    const double ratio = after.result.time_ms() / before.result.time_ms();
    if (ratio <= 1 + least && 1 / ratio <= 1 + least && !is_probed(after)) return 0;
    const change_verdict up = judge_change(before, after, least, latest_.size());
    const double step = up.after_ms / up.before_ms - 1;
    const bool confirmed = (step > 0 ? up : judge_change(after, before, least, latest_.size())).state == verdict::fail;
    return confirmed ? rounded(step) : 0;
  }

  json history_of(const std::vector<const benchmark*>& history) {
    const double least = allowed_regression(*history.back(), options_->budgets).value_or(options_->least_change);
    json points = json::array();
    const benchmark* before = nullptr;
    for (const benchmark* each : history) {
      const estimate time = median_estimate(each->result.samples_ms);
      const double step = before != nullptr && each->timed() ? step_between(*before, *each, least) : 0;
      points.push_back({run_index(*each), each->timed() ? json(each->result.time_ms()) : json(),
                        time.bounded() ? json(time.low) : json(), time.bounded() ? json(time.high) : json(), step});
      if (each->timed()) before = each;
    }
    return points;
  }

  std::size_t curves_for(const architecture& arch, const kernel_needs& needs) {
    const auto [found, added] = curve_places_.try_emplace(
        std::tuple(arch.number, needs.block, needs.registers, needs.shared_bytes()), curves_.size());
    if (!added) return found->second;
    curves_.push_back(json::array());
    for (const curve& each : curves_of(arch, needs))
      curves_.back().push_back(
          {{"title", each.title}, {"unit", each.unit}, {"steps", each.steps}, {"own", {each.own, each.own_percent}}});
    return found->second;
  }

  /// The result against the last one of an earlier commit or run, and against the budgets.
  finding verdict_on(const benchmark& result, const std::vector<const benchmark*>& history) const {
    finding found{nullptr, &result};
    for (const benchmark* each : history) {
      if (each != history.back() && each->timed() &&
          (each->commit.empty() || each->commit != result.commit || result.commit.ends_with("-dirty")))
        found.before = each;
    }
    if (result.timed() || result.where.how.cache != profiled_mode) judge(found, *options_, latest_.size());
    return found;
  }

  json row(const benchmark& result, const std::vector<const benchmark*>& history, const hotspot* spot) {
    json made = json::object();
    auto& members = made.get_ref<json::object_t&>();
    members.reserve(48);
    const auto add = [&](const std::string& key, json value) {
      if (!value.is_null()) members.emplace_back(key, std::move(value));
    };
    json figures = result_json(result);
    figures["problem"] = fields_text(result.where.problem);
    figures["config"] = known(fields_text(result.config));
    for (auto& [key, value] : figures.get_ref<json::object_t&>()) add(key, std::move(value));
    const finding found = verdict_on(result, history);
    add("verdict", name_of(found.state));
    add("why", known(joined(found.reasons, "; ")));
    add("ratio", known(found.ratio()));
    if (result.is_baseline) add("is_baseline", true);
    add("history", history_of(history));
    if (spot != nullptr) add("hotspot", {rounded(spot->share_percent), rounded(spot->gain_percent), result.work.calls});
    add("peak_bytes", known(result.peaks.bytes_per_second));
    add("peak_flops", known(result.peaks.flops_per_second));
    add("budget_ms", known(latency_budget(result)));
    const footprint& uses = result.result.uses;
    if (const architecture* arch = find_architecture(result.where.device.arch); arch != nullptr && uses.block > 0) {
      add("curves", curves_for(*arch, needs_of(uses)));
      add("uses", {uses.block, uses.registers, uses.shared_bytes()});
    }
    return made;
  }

  /// The longest median that the budgets allow, whether they speak of time or of a rate.
  double latency_budget(const benchmark& result) const {
    double most = infinity;
    for (const budget* each : options_->budgets.covering(result)) {
      for (const limit& bound : each->limits) {
        const bool is_rate = bound.what >= limit::kind::bandwidth && bound.what <= limit::kind::flops;
        if (bound.what == limit::kind::latency) most = std::min(most, bound.amount);
        if (is_rate && bound.value_in(result) > 0)
          most = std::min(most, result.result.time_ms() * bound.value_in(result) / bound.amount);
      }
    }
    return most;
  }

  const gate_options* options_;
  record_set records_;
  std::vector<run_results> runs_;
  std::vector<benchmark> all_;
  std::vector<benchmark> latest_;
  json runs_seen_ = json::array();
  std::unordered_map<std::string, std::size_t> run_places_;
  json curves_ = json::array();
  std::map<std::tuple<int, int, int, std::int64_t>, std::size_t> curve_places_;
};

/// The page names each part as {{part}}. No "<" stays in the data, so nothing in it can end its element.
inline std::string dashboard_page(const dashboard_files& files, std::string_view data) {
  std::string page;
  std::string_view rest = files.page;
  for (std::size_t open = rest.find("{{"); open != std::string_view::npos; open = rest.find("{{")) {
    const std::string_view name = rest.substr(open + 2, rest.find("}}") - open - 2);
    page += rest.substr(0, open);
    rest.remove_prefix(open + name.size() + 4);
    if (name != "data") page += name == "style" ? files.style : name == "script" ? files.script : files.charts;
    if (name == "data") page += joined(split(data, '<'), "\\u003c");
  }
  return page.append(rest);
}

}  // namespace warptune::detail
