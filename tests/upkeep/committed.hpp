// A project with a committed header, whose targets are played by the scripts and commands that they run.
#pragma once

#include "../support/process.hpp"
#include "history.hpp"

namespace upkeep {

class committed {
 public:
  committed() {
    past.file = path("tuning/copy.jsonl");
    write("copy.cuh", "// the kernel\n");
    write("tune.cu", "// the tuner\n");
    write("util/common.cuh", "// a helper\n");
    write("util/zero.cuh", "// another\n");
    for (const char* each : {"tune.cu", "copy.cuh", "util/common.cuh", "util/zero.cuh"}) files.push_back(path(each));
  }

  std::string path(const std::string& name) const { return past.folder / ("project/" + name); }
  std::string read(const std::string& name) const { return read_file(path(name)); }
  void write(const std::string& name, std::string_view text) const { replace_file(path(name), text); }

  /// As NAME_header does after the tuner has written the header.
  void stamp() const {
    const std::string list = past.folder.write("project/build/files", joined(files, "\n") + "\n");
    run(script({"-DFILE_LIST=" + list, "-DSOURCES=" + path(""), "-DBUILD=" + path("build")}) +
        words{"--", "--records", past.file, "--header", header} + options)
        .ok();
  }

  void make_header() const {
    run(words{built("warptune"), "emit", past.file, "--output", header} + options).ok();
    stamp();
  }

  /// With all that it prints in `out`, and without CMake's line breaks.
  ended check() const {
    ended result = run(script({"-DSTRICT=ON"}));
    result.out = replaced(replaced(result.out + result.err, "\n ", ""), "  ", " ");
    return result;
  }

  ended resolve() const { return run({built("warptune"), "resolve", header}); }
  ended sha256sum() const { return run({"env", "-C", path(""), "sha256sum", "--strict", "-c", header + ".sha256"}); }

  ended git(const words& command) const {
    return run(words{"env", "GIT_CONFIG_GLOBAL=/dev/null", "git", "-C", path(""), "-c", "user.name=test", "-c",
                     "user.email=test@example.invalid"} +
               command);
  }

  void commit() const {
    git({"add", "--all", ":!build"}).ok();
    git({"commit", "-qm", "a change"}).ok();
  }

  history past;
  std::string header = path("copy_tuned.hpp");
  words files;
  words options;

 private:
  words script(const words& variables) const {
    return words{paths::cmake, "-DNAME=copy_tuning", "-DHEADER=" + header, "-DRECORDS=" + past.file,
                 "-DOPTIONS=" + std::to_string(options.size())} +
           variables + words{"-P", in_source("cmake/committed_header.cmake")};
  }
};

}  // namespace upkeep
