// A user's project outside the checkout, in a path with a space.
#pragma once

#include "../support/process.hpp"

class outside_project {
 public:
  outside_project(const std::string& name, words prefix = {"env"}) : prefix_(std::move(prefix)) {
    fs::copy(in_source("tests/projects/" + name), folder / "my project", fs::copy_options::recursive);
  }

  std::string path(const std::string& name) const { return folder / ("my project/" + name); }

  static void copy_warptune(const std::string& to) {
    fs::create_directories(to);
    for (const char* each : {"CMakeLists.txt", "cmake", "include", "src", "tools"}) {
      fs::copy(in_source(each), fs::path(to) / each, fs::copy_options::recursive);
    }
  }

  /// This build's flags, so that its prebuilt parts fit.
  static words settings() {
    return {"-DCMAKE_BUILD_TYPE=Release", std::string("-DCMAKE_CXX_FLAGS=") + paths::cxx_flags,
            std::string("-DWARPTUNE_ENGINE_FLAGS=") + paths::engine_flags};
  }

  std::string configure(const words& options) const {
    return run(prefix_ + words{paths::cmake, "-S", path(""), "-B", path("build")} + settings() + options).ok().out;
  }

  /// For each later run of CMake and each build. `setting` is "NAME=VALUE".
  void set_variable(const std::string& setting) { prefix_.push_back(setting); }

  static std::string prebuilt() { return std::string("-DWARPTUNE_PREBUILT=") + paths::build + "/prebuilt"; }

  void append(const std::string& name, const std::string& text) const {
    replace_file(path(name), read_file(path(name)) + text);
  }

  ended test() const {
    return run({fs::path(paths::cmake).replace_filename("ctest"), "--test-dir", path("build"), "-V"});
  }

  /// `prefix` follows the project's own.
  ended try_build(const std::string& target = "all", const words& prefix = {}) const {
    ended result = run(prefix_ + prefix +
                       words{"WARPTUNE_CACHE_DIR=" + folder / "cache", paths::cmake, "--build", path("build"),
                             "--parallel", "2", "--target", target});
    result.out += result.err;
    return result;
  }

  std::string build(const std::string& target = "all") const { return try_build(target).ok().out; }
  std::string build_on(const words& device, const std::string& target) const {
    return try_build(target, device).ok().out;
  }
  std::string app(const words& prefix = {}) const { return run(prefix + words{path("build/app")}).ok().out; }

  void edit(const std::string& name, const std::string& from, const std::string& to) const {
    REQUIRE(replace_file(path(name), replaced(read_file(path(name)), from, to)));
  }

  scratch folder;

 private:
  words prefix_;
};
