// Made-up results of a tiled kernel at many sizes, whose best tile follows from its padding and its waves.
#pragma once

#include <warptune/detail/rule/learn.hpp>
#include <warptune/detail/support/random.hpp>
#include <warptune/detail/table/lookup.hpp>

#include "sample_records.hpp"

namespace sample_gemm {

inline constexpr std::int64_t tile_sizes[] = {16, 32, 64, 128, 256};

inline std::int64_t blocks(const size_row& at, std::int64_t rows, std::int64_t columns) {
  return warptune::tiles(at[0], rows) * warptune::tiles(at[1], columns);
}

/// On the 108 SMs of an A100. A larger tile loads less for each item.
inline double time_ms(const size_row& at, std::int64_t rows, std::int64_t columns) {
  return 1e-6 * static_cast<double>(2000 + warptune::tiles(blocks(at, rows, columns), 108) *
                                               (rows * columns + 48 * (rows + columns)));
}

inline double time_ms(const size_row& at, const fields& config) {
  return time_ms(at, std::get<std::int64_t>(config[0].value), std::get<std::int64_t>(config[1].value));
}

inline double best_ms(const size_row& at) {
  double best = infinity;
  for (const std::int64_t rows : tile_sizes) {
    for (const std::int64_t columns : tile_sizes) best = std::min(best, time_ms(at, rows, columns));
  }
  return best;
}

inline std::vector<size_row> sizes(std::size_t count, std::uint64_t seed) {
  random_source random(seed);
  std::vector<size_row> all(count);
  for (size_row& each : all)
    each = {std::llround(std::exp2(3 + 10 * random.unit())), 8 * std::llround(std::exp2(3 + 7 * random.unit()))};
  return all;
}

inline kernel_schema schema() {
  kernel_schema made;
  made.kernel = "gemm";
  made.code_hash = "now";
  for (const char* name : {"rows", "columns"})
    made.parameters.push_back({name, name, "", {std::begin(tile_sizes), std::end(tile_sizes)}});
  made.default_config = {{"rows", 64}, {"columns", 64}};
  made.sizes = {"m", "n"};
  return made;
}

/// Every config at each size, with `noise` as a share of each time.
inline record_set results(const std::vector<size_row>& at, double noise = 0, std::uint64_t seed = 1) {
  random_source random(seed);
  record_set records;
  for (const size_row& each : at) {
    context where = sample_context(0);
    where.kernel = "gemm";
    where.problem = {{"m", each[0]}, {"n", each[1]}};
    for (const std::int64_t rows : tile_sizes) {
      for (const std::int64_t columns : tile_sizes) {
        measurement& made =
            records.measurements.emplace_back(measurement{where, {{"rows", rows}, {"columns", columns}}, {}, {}});
        made.result.measured_ms = time_ms(each, rows, columns) * (1 + noise * random.unit());
      }
    }
  }
  return records;
}

inline std::string csv_of(const record_set& records) {
  std::string text = "size:m,size:n,rows,columns,time_ms\n";
  for (const measurement& each : records.measurements) {
    for (const fields& part : {each.where.problem, each.config})
      text += scalar_text(part[0].value) + "," + scalar_text(part[1].value) + ",";
    text += fmt::format("{}\n", each.result.time_ms());
  }
  return text;
}

inline const fields& config_at(const kernel_table& table, const size_row& at) {
  return table.configs[look_up(table, sample_context(0).device, at).config].values;
}

/// The geometric mean of the table's shares of the best speed.
inline double share_at(const kernel_table& table, const std::vector<size_row>& at) {
  double sum = 0;
  for (const size_row& each : at) sum += std::log(best_ms(each) / time_ms(each, config_at(table, each)));
  return std::exp(sum / static_cast<double>(at.size()));
}

inline kernel_table table_from(const record_set& records, std::size_t most_configs = 0,
                               const kernel_schema& described = schema()) {
  return table_for(records, {described, {}}, {"", "", {}, false, {0.02, "", false, most_configs}});
}

}  // namespace sample_gemm
