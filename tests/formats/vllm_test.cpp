#include <warptune/detail/formats/import.hpp>
#include <warptune/detail/records/record_lines.hpp>
#include <warptune/detail/table/write_vllm.hpp>

#include "../support/scratch.hpp"

namespace vllm_tables {

std::string written(const std::vector<std::string>& files, const run_filter& filter = {}) {
  return write_vllm(load_records(files, {.for_header = true}), filter, "the files");
}

void import_into(const std::string& records, const std::string& file) {
  record_lines lines;
  import_file(lines, file);
  lines.merge_into(records);
}

/// The config that a header gives, as an object without the parameters that its flags rule out.
json looked_up_config(const kernel_table& table, const std::string& device, const size_row& sizes) {
  const auto own = std::ranges::find(table.devices, device, [](const device_table& each) { return each.device.name; });
  REQUIRE(own != table.devices.end());
  return encode(without_presence_flags(table.schema, *known_config(table, own->device, sizes)));
}

kernel_table table_in(const std::vector<std::string>& files) {
  const record_set records = load_records(files, {.for_header = true});
  return table_for(records, {.schema = current_schemas(records).at(0), .resolve = {}}, {});
}

json random_table(random_source& random) {
  static const json values = json::parse(
      R"([0, 1, 16, -3, 5000000000, 2.0, 0.5, true, false, null, "16", "true", "", " é ", [128, 64], {"stages": [2, null]}])");
  json table = json::object();
  if (random.below(3) == 0) table["triton_version"] = "3.5.0";
  table[std::to_string(random.below(4096))] = {{"BLOCK_SIZE_M", 16}};
  for (std::size_t more = random.below(20); more > 0; --more) {
    json config = random.below(8) == 0 ? json() : json::object();
    for (std::size_t left = config.is_null() ? 0 : random.below(6); left > 0; --left)
      config[fmt::format("P{}", random.below(6))] = values[random.below(values.size())];
    table.emplace(std::to_string(random.below(4096)), std::move(config));
  }
  return table;
}

TEST_CASE("random vLLM tables come back as they came, also by way of a record file") {
  const captured_errors quiet;
  random_source random(27);
  for (int round = 0; round < 8; ++round) {
    const scratch folder;
    std::vector<std::string> files;
    std::vector<run_filter> filters;
    for (const std::string device : {"NVIDIA_H20", "NVIDIA_H200", "AMD_Instinct_MI300X"}) {
      for (const std::int64_t n : {256, 512}) {
        const std::string name = fmt::format("E=8,N={},device_name={}.json", n, device);
        files.push_back(folder.write(name, random_table(random).dump(4) + '\n'));
        filters.push_back({.device = replaced(device, "_", " "), .sizes = {{"N", n}}});
        import_into(folder / "r.jsonl", files.back());
      }
    }
    const record_set direct = load_records(files, {.for_header = true});
    const record_set stored = load_records({folder / "r.jsonl"}, {.for_header = true});
    for (std::size_t i = 0; i < files.size(); ++i) {
      CHECK(write_vllm(direct, filters[i], "") == read_file(files[i]));
      CHECK(write_vllm(stored, filters[i], "") == read_file(files[i]));
    }
  }
}

TEST_CASE("in a header, each device keeps its own parameters") {
  const captured_errors errors;
  const scratch folder;
  const std::string plain = folder.write("E=4,device_name=NVIDIA_H200.json", R"({"1": {"M_": 32}, "9": null})");
  const std::string wider = folder.write("E=4,device_name=NVIDIA_B200.json",
                                         R"({"1": {"M_": 32, "ctas": 0}, "9": {"M_": 64, "ctas": 2, "tma": true}})");
  const kernel_table table = table_in({plain, wider});
  CHECK(looked_up_config(table, "NVIDIA H200", {1, 4}) == json{{"M_", 32}});
  CHECK(looked_up_config(table, "NVIDIA H200", {9, 4}) == json{{"M_", 32}});
  CHECK(looked_up_config(table, "NVIDIA B200", {1, 4}) == json{{"M_", 32}, {"ctas", 0}});
  CHECK(looked_up_config(table, "NVIDIA B200", {9, 4}) == json{{"M_", 64}, {"ctas", 2}, {"tma", true}});
  CHECK_THAT(errors.text(), mentions("leave out ctas, tma") && mentions("1 key without a config"));
}

TEST_CASE("timed results whose parameters or sizes differ between devices are not mixed either") {
  const captured_errors errors;
  const scratch folder;
  const std::vector<std::string> files = {folder.write("k__A100.csv", "size:n,a,time_ms\n8,1,2\n8,2,1\n"),
                                          folder.write("k__H100.csv", "size:n,a,b,time_ms\n8,1,7,1\n")};
  CHECK(parse_json(written(files, {.device = "A100"})) == json{{"8", {{"a", 2}}}});
  CHECK(parse_json(written(files, {.device = "H100"})) == json{{"8", {{"a", 1}, {"b", 7}}}});
  table_in({files[0], folder.write("k__L4.csv", "size:m,a,time_ms\n8,1,2\n")});
  CHECK_THAT(errors.text(), mentions("a header leaves out the results of k that have the sizes"));
}

TEST_CASE("a newer table replaces an older one as a whole") {
  const captured_errors errors;
  const scratch folder;
  const std::string older = folder.write("old/E=4,device_name=NVIDIA_L4.json", R"({"1": {"a": 9}, "64": {"a": 8}})");
  const std::string newer = folder.write("new/E=4,device_name=NVIDIA_L4.json", R"({"2": {"a": 1}})");
  fs::last_write_time(older, fs::last_write_time(newer) - std::chrono::hours(1));
  import_into(folder / "r.jsonl", newer);
  import_into(folder / "r.jsonl", older);
  CHECK(parse_json(written({folder / "r.jsonl"})) == parse_json(read_file(newer)));
  CHECK(looked_up_config(table_in({folder / "r.jsonl"}), "NVIDIA L4", {64, 4}) == json{{"a", 1}});
  CHECK_THAT(errors.text(), mentions("only that of the newest file counts"));
  CHECK_THROWS_WITH(written({older, newer}), mentions("different tables of fused_moe at E=4 on NVIDIA L4"));
}

TEST_CASE("a table's name gives its kernel, sizes and device") {
  const auto [name, expected] = GENERATE(table<std::string, std::string>({
      {"E=8,N=64,device_name=NVIDIA_H200_down", "fused_moe_down E=8 N=64 NVIDIA H200 (sm_90)"},
      {"E=8,N=64,device_name=NVIDIA_L20,dtype=fp8_w8a8,block_shape=[128, 128],per_channel_quant=True_down",
       "fused_moe_fp8_w8a8_128x128_per_channel_quant_down E=8 N=64 NVIDIA L20 (sm_89)"},
      {"lora_expand,K=512,R=16,device=NVIDIA_L20Y", "lora_expand K=512 R=16 NVIDIA L20Y (sm_90)"},
      {"moe_shrink,E=2,device_name=NVIDIA RTX 5880 Ada", "moe_shrink E=2 NVIDIA RTX 5880 Ada (sm_89)"},
      {"N=1,K=2,device_name=NVIDIA_RTX_PRO_5000", "gemm N=1 K=2 NVIDIA RTX PRO 5000 (sm_120)"},
      {"headdim=64,dstate=8,device_name=AMD_Instinct_MI300X,cache_dtype=float16",
       "selective_state_update_float16 headdim=64 dstate=8 AMD Instinct MI300X"},
      {"E=2,device_name=Intel(R)_Arc(TM)_Pro_A40", "fused_moe E=2 Intel(R) Arc(TM) Pro A40"},
  }));
  const captured_errors errors;
  const scratch folder;
  const record_set records = load_records({folder.write(name + ".json", R"({"buckets": {"1": {"a": 1}}})")});
  const context where = vllm_table_context(records.decisions.at(0).where);
  CHECK(fmt::format("{} {} {}", where.kernel, fields_text(where.problem), device_text(where.device)) == expected);
  CHECK(contains(errors.text(), "--arch") == contains(name, "Intel"));
}

TEST_CASE("a table that is nested by several sizes is refused") {
  const scratch folder;
  CHECK_THROWS_WITH(written({folder.write("t.json", R"({"4": {"1": {"16": {"a": 1}}}})")}),
                    mentions("\"4\" holds a table of its own") && mentions("read as a table of vLLM"));
}

}  // namespace vllm_tables
