#include <random>

#include <warptune/detail/records/record_lines.hpp>
#include <warptune/detail/records/store.hpp>

#include "../support/sample_records.hpp"

namespace {

std::string line_of(std::int64_t block) {
  return json_text(encode(sample_measurement(sample_context(100), block, 1.5))) + "\n";
}

std::string merged_text(const std::vector<std::string>& files) {
  record_lines lines;
  for (const std::string& each : files) lines.add_text(read_text(each), each);
  return lines.text();
}

}  // namespace

TEST_CASE("a file cut at any byte keeps its whole records, and takes more") {
  const scratch folder;
  const std::string text = line_of(64) + line_of(128);
  for (std::size_t length = 0; length <= text.size(); length += length + 9 < text.size() ? 7U : 1U) {
    const std::string file = folder.write("r.jsonl", text.substr(0, length));
    const std::size_t whole = length + 1 >= text.size() ? 2 : length + 1 >= line_of(64).size() ? 1 : 0;
    record_store store(file);
    REQUIRE(store.records().measurements.size() == whole);
    store.append(sample_measurement(sample_context(100), 512, 2));
    REQUIRE(record_store(file).records().measurements.size() == whole + 1);
  }
}

TEST_CASE("records read the same with CRLF, a BOM, blank lines or UTF-16") {
  const scratch folder;
  const std::string text = line_of(64) + line_of(128);
  std::string wide = "\xff\xfe";
  for (const char c : text) wide += {c, '\0'};
  for (const std::string& saved :
       {replaced(text, "\n", "\r\n"), "\xef\xbb\xbf" + text, "\n  \n" + replaced(text, "\n", " \n\n"), wide}) {
    CHECK(merged_text({folder.write("r.jsonl", saved)}) == line_of(128) + line_of(64));
  }
  CHECK_THROWS_WITH(record_store(folder / "r.jsonl").append(sample_schema()), mentions("UTF-16"));
}

TEST_CASE("a bad record is refused with its file, line and cause") {
  const scratch folder;
  const auto [bad, cause] = GENERATE(table<std::string, std::string>({
      {replaced(line_of(1), "\"warptune\":1", "\"warptune\":7"), "format version 7"},
      {replaced(line_of(1), "1.5", "\"fast\""), "\"time_ms\" is wrong"},
      {replaced(line_of(1), "1.5", "-1"), "must not be negative"},
      {replaced(line_of(1), "\"ok\"", "\"fine\""), "must be one of ok"},
      {replaced(line_of(1), "\"n\":100", "\"n\":\"big\""), "the size \"n\""},
      {replaced(line_of(1), "\"device\"", "\"gadget\""), "\"device\" is missing"},
      {"<<<<<<< HEAD\n", "git conflict"},
      {"{\"warptune\":1,\n", "not valid JSON"},
      {"[1]\n", "not a warptune record"},
      {std::string(100'000, '[') + "\n", "nested more than 64"},
  }));
  const std::string file = folder.write("r.jsonl", line_of(64) + bad + line_of(128));
  CHECK_THROWS_WITH(record_store(file), mentions(file + ":2: ") && mentions(cause));
}

TEST_CASE("a long file is read whole and in order, and its first bad line is the one named") {
  const scratch folder;
  constexpr std::int64_t count = 20'000;
  const std::string line = line_of(777);
  std::string text;
  for (std::int64_t block = 1; block <= count; ++block) text += replaced(line, "777", std::to_string(block));
  record_collector collector(tie_order::as_read);
  collector.add_text(text + line, "r.jsonl");
  const std::vector<measurement> all = std::move(collector).records().measurements;
  const auto block_of = [](const measurement& each) { return std::get<std::int64_t>(each.config[0].value); };
  CHECK(all.size() == count);
  CHECK(std::ranges::is_sorted(all, {}, block_of));
  for (const char* block : {":17400}", ":17410}"}) text = replaced(text, block, std::string(block) + "}");
  CHECK_THROWS_WITH(record_store(folder.write("r.jsonl", text)), mentions("r.jsonl:17400: "));
}

TEST_CASE("merging in any order gives the same bytes, and keeps what it does not know") {
  const scratch folder;
  const std::string later = "{\"warptune\":1,\"type\":\"horoscope\",\"sign\":\"leo\"}\n";
  const std::string a =
      folder.write("a", line_of(64) + replaced(line_of(128), "\"status\"", "\"joules\":3,\"status\""));
  const std::string b = folder.write("b", later + line_of(64) + line_of(512));
  const std::string merged = merged_text({a, b});
  CHECK(merged == merged_text({b, a, b}));
  CHECK(std::count(merged.begin(), merged.end(), '\n') == 4);
  CHECK_THAT(merged, mentions(later) && mentions("\"joules\":3"));
}

TEST_CASE("records of format version 1 open whole") {
  const std::string name = GENERATE("version_1.jsonl", "version_1_benchmarks.jsonl", "version_1_validations.jsonl",
                                    "version_1_bounds.jsonl", "version_1_freshness.jsonl");
  const std::string file = fs::path(__FILE__).replace_filename(name).string();
  const record_set records = record_store(file).records();
  std::string again;
  for (const kernel_schema& each : records.schemas) again += json_text(encode(each)) + "\n";
  for (const measurement& each : records.measurements) again += json_text(encode(each)) + "\n";
  for (const decision& each : records.decisions) again += json_text(encode(each)) + "\n";
  for (const benchmark& each : records.benchmarks) again += json_text(encode(each)) + "\n";
  for (const validation& each : records.validations) again += json_text(encode(each)) + "\n";
  for (const launch_bounds& each : records.bounds) again += json_text(encode(each)) + "\n";
  for (const fingerprint& each : records.fingerprints) again += json_text(encode(each)) + "\n";
  for (const judgement& each : records.judgements) again += json_text(encode(each)) + "\n";
  CHECK(again == read_file(file));
}

TEST_CASE("a file is replaced only when it changes, and through a symbolic link") {
  const scratch folder;
  fs::create_symlink(folder.write("real", "old"), folder / "link");
  CHECK_FALSE(replace_file(folder / "link", "old"));
  CHECK(replace_file(folder / "link", "new"));
  CHECK(folder.read("real") == "new");
  CHECK(fs::is_symlink(folder / "link"));
}

TEST_CASE("records are read in one order, whatever the order of their lines") {
  const scratch folder;
  std::vector<std::string> lines;
  for (std::int64_t block = 10; block < 50; ++block) {
    measurement made = sample_measurement(sample_context(100), block, 1);
    made.where.at = fmt::format("2026-01-{}T00:00:00.000000Z", 10 + block / 4);
    lines.push_back(json_text(encode(made)));
  }
  lines.push_back(lines.front());
  std::shuffle(lines.begin(), lines.end(), std::mt19937(GENERATE(1U, 2U, 3U)));
  const record_store store(folder.write("r.jsonl", joined(lines, "\n")));
  std::int64_t expected = 10;
  for (const measurement& each : store.records().measurements) CHECK(each.config[0].value == scalar(expected++));
  CHECK(expected == 50);
}
