// Writes the header whose look-up dispatch_cost times: three GPUs with four sizes each. Its times are made up.
#include <warptune/detail/table/emit.hpp>

int main(int /*argc*/, char** argv) {
  using namespace warptune::detail;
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
          "kernel", {name, arch, "", "", true}, {{"n", std::int64_t{1} << (6 * step)}}, "", "", "", origin::simulated,
          ""};
      records.decisions.push_back({where, false, {{{{"id", id}}, 1, {}, 0, {}}}, {}});
    }
  }
  emit_header(records, {{schema, {}}}, {argv[1], "", {}, false, {0, "", true}});
}
