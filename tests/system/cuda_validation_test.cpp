#include "../support/process.hpp"

namespace {

/// The validation of the kernel's fast config.
json fast_validation(const std::string& kernel) {
  const words tune = {fixture("tune_validated"), "tune", "--json", "--kernel", kernel, "--validation-time", "2s"};
  const json first = run(on_device() + tune).value()["validations"].at(0);
  REQUIRE(first["config"]["block"] == 32);
  return first;
}

}  // namespace

TEST_CASE("a kernel that strays from its buffers or fails to launch for no limit of the device is rejected",
          "[device]") {
  const auto [kernel, cause] = GENERATE(table<std::string, std::string>({
      {"above", "crash: with an unmapped page after each buffer"},
      {"below", "crash: with an unmapped page before each buffer"},
      {"empty", "launch_error: its grid is empty"},
      {"empty_launcher", ", although it launches at n="},
      {"refusing_launcher", "launch_error: returned the error code 1"},
  }));
  const json result = fast_validation(kernel);
  CHECK_THAT(result["status"].get<std::string>() + ": " + result.value("reason", ""), mentions(cause));
}

TEST_CASE("a kernel keeps the alignment that it relies on, and a limit of the device is a bound and no fault",
          "[device]") {
  const std::string kernel = GENERATE("aligned", "limited", "limited_launcher");
  const json result = fast_validation(kernel);
  INFO(result);
  CHECK(result["status"] == "ok");
  CHECK(result["unmapped_pages"] == true);
  CHECK(result.contains("bounds") == (kernel != "aligned"));
  for (const json& bound : result.value("bounds", json::array())) {
    for (const json& sizes : bound["sizes"]) CHECK(sizes[0] >= 400);
  }
}

TEST_CASE("validate records what it finds on every kind of device, and exits with 1 if a config fails") {
  const scratch folder;
  const words tuner = on_stand_in("86:first;86:second") + words{fixture("tune_validated")};
  const words shared = {"--json", "--device", "all", "--records", folder / "r", "--validation-time", "0.1s"};
  CHECK(run(tuner + words{"validate"} + shared).status == 2);
  run(tuner + words{"tune", "--kernel", "aligned"} + shared).ok();
  CHECK(json_lines(folder / "r", "validation").size() == 2);
  CHECK(run(tuner + words{"validate", "--kernel", "aligned"} + shared).value()["results"].size() == 2);
  CHECK(json_lines(folder / "r", "validation").size() == 4);

  const ended untuned = run(tuner + words{"validate", "--kernel", "above"} + shared);
  CHECK(untuned.status == 1);
  CHECK_THAT(untuned.err, mentions("no config to validate"));
  const ended pinned = run(tuner + words{"validate", "--kernel", "above", "--pin", "above:block=32"} + shared);
  CHECK(pinned.status == 1);
  CHECK(parse_json(pinned.out)["results"][0]["status"] == "crash");
}
