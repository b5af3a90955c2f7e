// Small records for tests of tables and files.
#pragma once

#include <warptune/detail/records/decode.hpp>
#include <warptune/detail/table/emit.hpp>

#include "scratch.hpp"

inline fields block_of(std::int64_t block) { return {{"block", block}}; }

inline kernel_schema sample_schema() {
  kernel_schema schema;
  schema.kernel = "copy";
  schema.code_hash = "now";
  schema.parameters = {
      {"block", "block", "", {std::int64_t{64}, std::int64_t{128}, std::int64_t{256}, std::int64_t{512}}}};
  schema.default_config = block_of(128);
  schema.sizes = {"n"};
  for (const std::int64_t n : {100, 10'000, 1'000'000}) schema.problems.push_back({{{"n", n}}});
  return schema;
}

inline context sample_context(std::int64_t n, int arch = 80, const std::string& name = "A100") {
  return {"copy",           {name, arch, "", "", false},  {{"n", n}}, {"cold"}, "now", "nvcc",
          origin::measured, "2026-01-01T00:00:00.000000Z"};
}

/// The first block size is the winner. The baseline takes 10 ms.
inline decision sample_decision(const context& where, const std::vector<std::pair<std::int64_t, double>>& times) {
  decision made{where, false, {}, {{"the default config", 10}}};
  for (const auto& [block, time] : times)
    made.contenders.push_back({block_of(block), time, {10 / time, 9.9 / time, 10.1 / time}, 0, {}});
  return made;
}

inline measurement sample_measurement(const context& where, std::int64_t block, double time) {
  measurement made{where, block_of(block), {}, {}};
  made.result.measured_ms = time_if_positive(time);
  return made;
}
