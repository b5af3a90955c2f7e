// A tuner's profile command.
#pragma once

#include <warptune/detail/cli/tuner_options.hpp>
#include <warptune/detail/engine/problem_runner.hpp>
#include <warptune/detail/formats/profile_marker.hpp>
#include <warptune/detail/measure/profile.hpp>
#include <warptune/detail/report/results.hpp>

namespace warptune::detail {

inline void profile_config(problem_state& work, const row& values) {
  work.on().variants.compile_as_built({values});
  if (const auto absent = work.on().variants.failure(values)) refuse("{}: {}", work.title(), absent->reason);
  const candidate chosen = work.on().variants.get(values);
  if (!valid_at(work.described(), chosen.config.data())) refuse("{}: valid() rules this config out", work.title());
  const outcome result = run_profiled(work.on().open, work.described(), chosen);
  if (result.state != status::ok)
    throw error(fmt::format("{}: {}: {}", work.title(), name_of(result.state), result.reason),
                exit_status::check_failed);
}

inline command profile_command() {
  return {
      "profile", "", "Launch one config once, for: ncu --profile-from-start off --csv",
      with_tour_options({{"records", "FILE", "The records that hold the winners"},
                         {"config", "NAME=VALUE,...", "The config (default: the tuned one)"}}),
      [](const arguments& given) {
        problem_runner runner(read_run_options(given), given.all("config"));
        if (runner.problems() != 1 || given.all("config").size() > 1)
          refuse("profile runs one config at one problem, and there are {}; choose with --kernel, --key and --size",
                 counted(static_cast<std::int64_t>(runner.problems()), "problem"));
        runner.run([&](problem_state& work, const std::vector<named_config>& configs) {
          profile_config(work, configs.back().values);
          benchmark launched = as_result(
              {work.where(), work.kernel().to_fields(configs.back().values), failed(status::unstable, "profiled"), {}},
              "");
          launched.commit = read_commit(given, runner.source_file());
          given.answer(encode(launched), fmt::format("{}{}\n", profile_marker, json_text(encode(launched))));
        });
        throw_failures(runner.failures());
        return exit_status::done;
      }};
}

}  // namespace warptune::detail
