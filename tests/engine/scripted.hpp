// Runs the whole engine on the host with a scripted clock, so that tests of its decisions never depend on real time.
#pragma once

#include <warptune/detail/backends/host/backend.hpp>
#include <warptune/detail/cli/summary.hpp>
#include <warptune/detail/records/store.hpp>
#include <warptune/warptune.hpp>

#include "../support/scratch.hpp"

namespace scripted {

struct config {
  int id = 0;
};

constexpr auto small_space = warptune::space(warptune::param("id", &config::id, warptune::range(0, 9)));
constexpr auto large_space = warptune::space(warptune::param("id", &config::id, warptune::range(0, 99)));

inline int last_id = 0;

/// What a test wants of the next run. Workers inherit it.
struct script {
  std::function<double(int id, int tick)> time_ms = [](int id, int) { return 10.0 + id; };
  std::function<void(int id, float* y, const float* x, int n)> compute = [](int, float* y, const float* x, int n) {
    std::copy_n(x, n, y);
  };
  std::function<void(warptune::problem&, warptune::buffer<float>&, warptune::buffer<float>, int)> extra =
      [](auto&, auto&, auto, int) {};
  bool in_place = false;
};

inline script current;

template <config C>
void work(float* y, const float* x, int n) {
  last_id = C.id;
  current.compute(C.id, y, x, n);
}

inline auto body(warptune::problem& p) {
  const int n = p.size("n", {64});
  auto x = p.input<float>(n);
  auto y = current.in_place ? p.in_out<float>(n) : p.output<float>(n);
  current.extra(p, y, x, n);
  return p.call(y, x, n);
}

class clock_backend : public host_backend {
 public:
  device_info device() const override { return {"scripted", 0, "", "scripted " + std::to_string(::getppid()), false}; }
  int launches_per_sample(double /*launch_ms*/, cache_mode /*cache*/) const override { return 1; }
  double preempted_ms() override { return 0; }
  double time_ms(timed_work& timed) override {
    host_backend::time_ms(timed);
    return current.time_ms(last_id, tick_++);
  }

 private:
  int tick_ = 0;
};

class bench {
 public:
  bench() {
    current = {};
    options.records = folder / "records.jsonl";
    options.quiet = true;
    options.header.header = folder / "tuned.hpp";
    options.backend = [] { return std::make_unique<clock_backend>(); };
  }

  /// Tunes the kernel `name`, under the one name "work".
  json tune(std::string_view name = "small") const {
    registered_kernel chosen = *std::find_if(registered_kernels().begin(), registered_kernels().end(),
                                             [&](const auto& each) { return each.name == name; });
    chosen.name = "work";
    return summary_json(run_tuning({chosen}, options));
  }

  int winner(std::string_view name = "small") const { return tune(name)["results"][0]["config"]["id"].get<int>(); }
  /// The header that the records alone give.
  std::string emit(bool strict = false) const {
    emit_options header = options.header;
    header.strict = strict;
    const record_set all = records();
    emit_header(all, {{all.schemas.back(), {}}}, header);
    return read_file(header.header);
  }

  void rewrite(const std::string& from, const std::string& to) const {
    REQUIRE(replace_file(options.records, replaced(read_file(options.records), from, to)));
  }

  record_set records() const { return record_store(options.records).records(); }

  outcome result_of(std::int64_t id) const {
    outcome last = failed(status::pruned, "no record");
    for (const measurement& each : records().measurements)
      last = each.config[0].value == scalar(id) ? each.result : last;
    return last;
  }

  scratch folder;
  run_options options;
};

}  // namespace scripted
