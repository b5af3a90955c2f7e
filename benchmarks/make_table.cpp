// Writes the headers whose look-ups dispatch_cost and rule_cost time. Their times are made up.
#include <warptune/detail/table/emit.hpp>

namespace {

using namespace warptune::detail;

/// Three GPUs with four sizes each.
void write_list(const std::string& header) {
  kernel_schema schema;
  schema.kernel = "kernel";
  schema.parameters = {{"id", "id", "", {}}};
  schema.default_config = {{"id", std::int64_t{0}}};
  schema.sizes = {"n"};
  record_set records;
  for (const auto& [arch, name] :
       {std::pair{80, "NVIDIA A100-SXM4-80GB"}, {89, "NVIDIA L40S"}, {90, "NVIDIA H100 80GB HBM3"}}) {
    for (std::int64_t step = 1; step <= 4; ++step) {
      const std::int64_t id = step + arch;
      schema.parameters[0].values.emplace_back(id);
      const context where{
          "kernel", {name, arch, "", "", true}, {{"n", std::int64_t{1} << (6 * step)}}, {}, "", "", origin::simulated,
          ""};
      records.decisions.push_back({where, false, {{{{"id", id}}, 1, {}, 0, {}}}, {}});
    }
  }
  emit_header(records, {{schema, {}}}, {header, "", {}, false, {0, "", true}});
}

/// One GPU with 100 sizes, at which a config takes as long as its waves of tiles.
void write_rule(const std::string& header) {
  const std::array<std::int64_t, 4> tiles = {16, 32, 64, 128};
  kernel_schema schema;
  schema.kernel = "kernel";
  for (const char* name : {"block_m", "block_n"})
    schema.parameters.push_back({name, name, "", {tiles.begin(), tiles.end()}});
  schema.default_config = {{"block_m", tiles[0]}, {"block_n", tiles[0]}};
  schema.sizes = {"m", "n", "k"};
  record_set records;
  for (std::int64_t step = 1; step <= 100; ++step) {
    const std::int64_t m = step * step;
    const std::int64_t n = std::int64_t{64} << (step % 7);
    const context where{"kernel",
                        {"NVIDIA H100 80GB HBM3", 90, "", "", true},
                        {{"m", m}, {"n", n}, {"k", 64 * step}},
                        {},
                        "",
                        "",
                        origin::simulated,
                        ""};
    for (const std::int64_t rows : tiles) {
      for (const std::int64_t columns : tiles) {
        const std::int64_t waves = 1 + (1 + (m - 1) / rows) * (1 + (n - 1) / columns) / 132;
        records.measurements.push_back({where, {{"block_m", rows}, {"block_n", columns}}, {}, {}});
        records.measurements.back().result.measured_ms = static_cast<double>(waves * (rows + 48) * (columns + 48));
      }
    }
  }
  emit_header(records, {{schema, {}}}, {header, "", {}, false, {0.02, "", true}});
}

}  // namespace

int main(int /*argc*/, char** argv) {
  write_list(argv[1]);
  write_rule(argv[2]);
}
