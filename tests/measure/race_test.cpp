// The live screening, on launches whose times are made up.
#include <warptune/detail/engine/modelled_worker.hpp>

#include "../support/scratch.hpp"

namespace racing {

outcome raced(const std::function<double(int)>& time, double best_ms = 0) {
  launch_noise noise;
  int taken = 0;
  return race(best_ms, noise).finish([&] {
    const double next = time(taken++);
    return sample{next, next};
  });
}

/// Gives a config's launches from its settled time.
using card = std::function<launch_times(double settled_ms, random_source&)>;

launch_times with_noise(launch_times times, double noise, random_source& random) {
  for (double& each : times) each *= 1 + noise * (2 * random.unit() - 1);
  return times;
}

struct sweep_result {
  double launches_each = 0;
  double leader_share = 0;  // of the best candidate's true speed
};

/// Screens 150 candidates that take from 2 to 6 ms, with ten seeds.
sweep_result sweep_on(const card& launches_of) {
  constexpr int seeds = 10;
  constexpr int candidates = 150;
  sweep_result mean;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    random_source random(seed);
    modelled_worker worker(launches_of(4, random));
    time_to_beat best;
    best.take(worker.evaluate_default());
    double leader_ms = 4;
    double fastest_ms = 4;
    for (int i = 0; i < candidates; ++i) {
      const double true_ms = 2 + 4 * random.unit();
      fastest_ms = std::min(fastest_ms, true_ms);
      if (best.take(worker.evaluate(launches_of(true_ms, random), best))) leader_ms = true_ms;
    }
    mean.launches_each += static_cast<double>(worker.launches()) / candidates / seeds;
    mean.leader_share += fastest_ms / leader_ms / seeds;
  }
  return mean;
}

TEST_CASE("a timer that reads zero gives no time") {
  const outcome zero = raced([](int) { return 0.0; });
  CHECK(zero.state == status::unstable);
  CHECK(zero.reason == "the timer reads zero");
}

TEST_CASE("a leader is sampled until its median is tight") {
  CHECK(raced([](int) { return 1.0; }).samples_ms.size() == 5);
  const outcome noisy =
      raced([](int i) { return 1 + 0.1 * unit_interval(random_bits(1, static_cast<std::uint64_t>(i))); });
  CHECK(noisy.state == status::ok);
  CHECK(noisy.samples_ms.size() > 7);
}

TEST_CASE("a long launch that is far behind is the only one, but beside a short best time it gets a second look") {
  const outcome slow = raced([](int) { return 100.0; }, 1);
  CHECK(slow.samples_ms.size() == 1);
  CHECK(slow.state == status::abandoned);
  CHECK(raced([](int) { return 4.0; }, 0.05).samples_ms.size() == 2);
  CHECK(raced([](int i) { return i == 0 ? 4.0 : 0.04; }, 0.05).measured_ms == 0.04);
}

TEST_CASE("a launch that waited for a processor does not put its candidate out of the race") {
  launch_noise noise;
  race timing(2, noise);
  timing.add({.time_ms = 21, .cost_ms = 21, .preempted_ms = 20});
  CHECK(timing.finish([] { return sample{1, 1}; }).measured_ms == 1);
}

TEST_CASE("samples that are all noise end in time, as unstable") {
  const outcome wild = raced([](int i) { return i % 2 == 0 ? 1.0 : 5.0; });
  CHECK(wild.state == status::unstable);
  CHECK(wild.samples_ms.size() <= race_rules::most_samples);
  CHECK(raced([](int i) { return i == 2 ? 500.0 : 50.0; }).measured_ms == 50);
}

TEST_CASE("most candidates get one launch, whether the first is fair, slow or fast") {
  const double bias = GENERATE(1.0, 1.15, 0.88);
  const sweep_result found = sweep_on([&](double time, random_source& random) {
    return with_noise({bias * time, time, time, time, time, time, time, time}, 0.003, random);
  });
  CHECK(found.launches_each < 1.35);
  CHECK(found.leader_share > 0.995);
}

TEST_CASE("the best candidate leads on a card whose clocks take several launches to rise") {
  const sweep_result found = sweep_on([](double time, random_source& random) {
    return with_noise({time + 5, time + 2.5, time + 1, time, time, time, time, time}, 0.003, random);
  });
  CHECK(found.leader_share > 0.995);
}

TEST_CASE("noisy launches earn more of them") {
  const auto with = [](double noise) {
    return sweep_on(
        [=](double time, random_source& random) { return with_noise(launch_times(40, time), noise, random); });
  };
  const sweep_result noisy = with(0.15);
  CHECK(noisy.launches_each > 1.2 * with(0.003).launches_each);
  CHECK(noisy.leader_share > 0.97);
}

TEST_CASE("one slow launch does not undo those that beat the best") {
  modelled_worker worker({4});
  time_to_beat best;
  best.take(worker.evaluate_default());
  for (const double time : {3.99, 3.985, 3.98, 3.975}) best.take(worker.evaluate({time}, best));
  launch_times launches(20, 2);
  launches[GENERATE(1U, 2U, 3U, 4U)] = 5.5;
  const outcome result = worker.evaluate(launches, best);
  CHECK(result.state == status::ok);
  CHECK(result.time_ms() == Approx(2));
}

TEST_CASE("on a machine that disturbs many launches, one slow launch does not decide") {
  const sweep_result found = sweep_on([](double time, random_source& random) {
    launch_times times(40, time);
    for (double& each : times) each *= random.unit() < 0.25 ? 1.3 + 2 * random.unit() : 1;
    return times;
  });
  CHECK(found.leader_share > 0.995);
}

TEST_CASE("a launch is stopped only where that saves more than a new worker costs") {
  modelled_worker worker({1});
  const time_to_beat best{.time_ms = 1, .anchor_ms = 1};
  CHECK(worker.evaluate({900}, best).samples_ms.size() == 1);
  const double before = worker.seconds();
  const outcome stopped = worker.evaluate({60'000}, best);
  CHECK(stopped.state == status::abandoned);
  CHECK_THAT(stopped.reason, mentions("stopped after"));
  CHECK(worker.seconds() - before > 1e-3 * (stopped.time_ms() + worker_costs::start_ms));
  CHECK(worker.seconds() - before < 2);
}

}  // namespace racing
