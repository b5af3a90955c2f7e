// Writes the records that years of editing and tuning one kernel would leave.
#pragma once

#include <random>

#include <warptune/detail/formats/import.hpp>
#include <warptune/detail/table/header.hpp>
#include <warptune/detail/upkeep/prune.hpp>

#include "../support/sample_records.hpp"

namespace upkeep {

inline device_info device(const std::string& name, int arch) { return {name, arch, "", ""}; }

inline const device_info a100 = device("A100", 80);
inline const device_info l40 = device("L40", 89);
inline const device_info h100 = device("H100", 90);

struct tuning {
  std::vector<std::int64_t> sizes = {100, 10'000, 1'000'000};
  std::vector<std::int64_t> ranking = {256, 512, 128, 64};  // block sizes, the fastest first
  std::vector<std::int64_t> validated = {64, 128, 256, 512};
  std::string cache = "cold";
  std::string inputs = {};
  bool decides = true;
};

struct header_choice {
  std::string cache = {};
};

class history {
 public:
  history() { schema.cache = "cold"; }

  history& edit(const std::string& code) {
    schema.code_hash = code;
    return add(schema);
  }

  history& tune(const device_info& on, const tuning& how = {}) {
    for (const std::int64_t n : how.sizes) {
      context where = context_on(on, {{"n", n}});
      where.how.cache = how.cache;
      where.inputs = how.inputs;
      std::vector<std::pair<std::int64_t, double>> times;
      for (const std::int64_t block : how.ranking) {
        times.emplace_back(block, 5 + 0.25 * static_cast<double>(times.size()) + 0.001 * clock_);
        add(sample_measurement(where, block, times.back().second));
      }
      if (how.decides) add(sample_decision(where, times));
    }
    for (const std::int64_t block : how.validated) add(pass_of(on, block));
    return add(fingerprint{.where = context_on(on), .configs = {{block_of(how.ranking[0]), "code", "launch"}}});
  }

  history& fail(const device_info& on, std::int64_t block) {
    return add(measurement{context_on(on, {{"n", 33}}), block_of(block), failed(status::wrong_result, "y[0]"), {}});
  }

  history& clear(const device_info& on, std::int64_t block) {
    validation pass = pass_of(on, block);
    for (const fault& each : faults()) {
      if (each.config == pass.config && each.where.device.arch == on.arch) pass.clears.push_back(each.id);
    }
    return add(pass);
  }

  history& judge(const device_info& on, const std::string& code, freshness state = freshness::current) {
    judgement made{.where = context_on(on), .under = schema.code_hash};
    made.where.code_hash = code;
    for (const std::int64_t block : tuning{}.ranking) made.verdicts.push_back({block_of(block), state});
    return add(made);
  }

  history& accept(const device_info& on, const std::string& code) {
    fingerprint made{.where = context_on(on), .configs = {{block_of(256), "other", "launch"}}, .accepted = true};
    made.where.code_hash = code;
    return add(made);
  }

  history& bench(const device_info& on) {
    benchmark made;
    made.where = context_on(on, {{"n", 100}});
    made.subject = "tuned";
    made.result.measured_ms = 1;
    return add(made);
  }

  /// Edits and undone edits, whole and interrupted runs, faults and judgements.
  void happen_at_random(unsigned seed) {
    std::mt19937 random(seed);
    const auto one_of = [&]<class T>(std::initializer_list<T> choices) {
      return choices.begin()[random() % choices.size()];
    };
    edit("a").tune(h100).bench(h100);
    for (int step = 0; step < 25; ++step) {
      const device_info on = one_of({a100, l40, h100});
      const std::string code = one_of({"a", "b", "c", "d", "e", "f"});
      const std::int64_t block = one_of({64, 256, 512});
      tuning how{.cache = one_of({"cold", "cold", "warm"}), .decides = random() % 5 != 0};
      std::ranges::rotate(how.ranking, how.ranking.begin() + one_of({0, 1, 3}));
      if (random() % 3 == 0) how.sizes.resize(1);
      if (random() % 4 == 0) how.validated.resize(2);
      const auto event = random() % 10;
      if (event < 3) edit(code);
      if (event >= 2 && event < 7) tune(on, how);
      if (event == 7) fail(on, block);
      if (event == 8) clear(on, block);
      if (event == 9) judge(on, code, one_of({freshness::current, freshness::stale}));
    }
  }

  prune_summary prune(const prune_options& options = {}) const { return prune_file(file, options); }

  std::string text() const { return read_file(file); }
  record_set records() const { return load_records({file}, {.for_header = true}); }

  kernel_table table(const header_choice& choice = {}) const {
    const record_set all = records();
    emit_options options;
    options.table.cache = choice.cache;
    return table_for(all, {current_schemas(all).at(0), {}}, options);
  }

  std::string header(const header_choice& choice = {}) const { return header_text({table(choice)}, "tuned"); }

  std::vector<fault> faults() const { return recorded_faults(records(), schema, resolver_of(schema)); }

  std::set<std::string> open_fault_sites() const {
    std::set<std::string> sites;
    for (const fault& each : faults()) {
      if (!each.is_cleared) sites.insert(each.where.device.name + fields_text(each.config));
    }
    return sites;
  }

  /// The codes that records of a type have, in order.
  std::string codes(const std::string& type, const device_info& on = {}) const {
    std::vector<std::string> all;
    const std::string lines = text();
    for (const std::string_view line : split(trimmed(lines), '\n')) {
      const json record = parse_json(line);
      if (record["type"] != type || (!on.name.empty() && record["device"]["name"] != on.name)) continue;
      if (all.empty() || all.back() != record["code"].get<std::string>()) all.push_back(record["code"]);
    }
    return joined(all, " ");
  }

  scratch folder;
  std::string file = folder / "records.jsonl";
  kernel_schema schema = sample_schema();
  validation_need need = validation_need::required;

 private:
  context context_on(const device_info& on, fields problem = {}) const {
    context where = sample_context(0, on.arch, on.name);
    where.problem = std::move(problem);
    where.code_hash = schema.code_hash;
    where.how.validation = need;
    return where;
  }

  validation pass_of(const device_info& on, std::int64_t block) const {
    return {.where = context_on(on), .config = block_of(block), .sizes = {"n"}, .passed = {{33}, {100}}};
  }

  template <class Record>
  history& add(const Record& record) {
    json object = encode(record);
    object["at"] = fmt::format("2026-01-01T00:00:00.{:06}Z", ++clock_);
    REQUIRE(write_all(locked_records(file).get(), json_text(object) + '\n'));
    return *this;
  }

  int clock_ = 0;
};

}  // namespace upkeep
