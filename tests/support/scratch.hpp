// A folder that lives as long as one test. Its path has a space in it, as users' paths do.
#pragma once

#include <warptune/detail/support/files.hpp>

#include "catch.hpp"

using namespace warptune::detail;  // NOLINT(google-global-names-in-headers)

class scratch {
 public:
  scratch() {
    std::string pattern = (fs::temp_directory_path() / "warptune test XXXXXX").string();
    REQUIRE(::mkdtemp(pattern.data()) != nullptr);
    root_ = pattern;
  }
  scratch(const scratch&) = delete;
  scratch& operator=(const scratch&) = delete;
  ~scratch() {
    std::error_code ignored;
    fs::remove_all(root_, ignored);
  }

  std::string operator/(const std::string& name) const { return (root_ / name).string(); }

  std::string write(const std::string& name, std::string_view content) const {
    replace_file(root_ / name, content);
    return *this / name;
  }

  std::string read(const std::string& name) const { return read_file(root_ / name); }

 private:
  fs::path root_;
};

/// Holds what this process writes to standard error while it lives.
class captured_errors {
 public:
  captured_errors() { ::dup2(descriptor(::creat((folder_ / "errors").c_str(), 0600)).get(), STDERR_FILENO); }
  captured_errors(const captured_errors&) = delete;
  captured_errors& operator=(const captured_errors&) = delete;
  ~captured_errors() { ::dup2(original_.get(), STDERR_FILENO); }

  std::string text() const { return folder_.read("errors"); }

 private:
  scratch folder_;
  descriptor original_{::dup(STDERR_FILENO)};
};
