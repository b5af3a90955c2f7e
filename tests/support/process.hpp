// Runs programs as a user would.
#pragma once

#include <sys/wait.h>

#include <csignal>

#include <warptune/detail/support/json.hpp>

#include "paths.hpp"
#include "scratch.hpp"

using words = std::vector<std::string>;

inline words operator+(words first, const words& more) {
  first.insert(first.end(), more.begin(), more.end());
  return first;
}

struct ended {
  int status;  // 128 plus the signal, if one ended it
  std::string out;
  std::string err;

  /// Requires success, and shows the output if there was none.
  const ended& ok() const {
    INFO(out << err);
    REQUIRE(status == 0);
    return *this;
  }

  json value() const { return parse_json(ok().out); }
};

class process {
 public:
  explicit process(const words& command) {
    std::vector<char*> arguments;
    for (const std::string& each : command) arguments.push_back(const_cast<char*>(each.c_str()));
    arguments.push_back(nullptr);
    const descriptor out(::creat((logs_ / "out").c_str(), 0600));
    const descriptor err(::creat((logs_ / "err").c_str(), 0600));
    child_ = ::fork();
    if (child_ != 0) return;
    ::dup2(out.get(), STDOUT_FILENO);
    ::dup2(err.get(), STDERR_FILENO);
    ::execvp(arguments[0], arguments.data());
    ::_exit(127);
  }

  pid_t id() const { return child_; }
  void send(int signal) const { ::kill(child_, signal); }

  ended wait() const {
    int status = 0;
    ::waitpid(child_, &status, 0);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), logs_.read("out"), logs_.read("err")};
  }

 private:
  scratch logs_;
  pid_t child_ = 0;
};

inline ended run(const words& command) { return process(command).wait(); }

inline std::string built(const std::string& name) { return std::string(paths::build) + "/bin/" + name; }
inline std::string fixture(const std::string& name) { return std::string(paths::build) + "/tests/bin/" + name; }
inline std::string in_source(const std::string& name) { return std::string(paths::source) + "/" + name; }

/// The prefix of a command that runs on the stand-in's `devices`.
inline words on_stand_in(const std::string& devices = paths::arch) {
  return {"env", std::string("LD_LIBRARY_PATH=") + paths::build + "/stand-in", "WARPTUNE_STAND_IN=" + devices};
}

/// The prefix of a command that runs on the GPU if WARPTUNE_TEST_ON_GPU is set, and else on the stand-in.
inline words on_device() { return std::getenv("WARPTUNE_TEST_ON_GPU") != nullptr ? words{"env"} : on_stand_in(); }

inline words cxx_command() { return {paths::cxx, "-std=c++20", "-I" + in_source("include")}; }

inline words nvcc_command() {
  return {paths::nvcc, "-std=c++20",         "-cudart",
          "shared",    "-Xlinker",           std::string("-rpath=") + paths::cuda_libraries,
          "-Xlinker",  "--enable-new-dtags", "-I" + in_source("include")};
}

inline std::vector<json> json_lines(const std::string& file, std::string_view type) {
  std::vector<json> all;
  const std::string text = file_exists(file) ? read_file(file) : "";
  for (const std::string_view line : split(text, '\n')) {
    json record = json::parse(line, nullptr, false);
    if (record.is_object() && record["type"] == type) all.push_back(std::move(record));
  }
  return all;
}
