#include <thread>

#include <warptune/detail/compile/compiler.hpp>

#include "../support/scratch.hpp"

namespace scripted_compiler {

/// A kernel with macros, an empty cache, and a script that stands for the compiler.
class project {
 public:
  project() {
    ::setenv("WARPTUNE_CACHE_DIR", (folder_ / "cache").c_str(), 1);
    install_compiler("1");
    how.build.add("compiler", folder_ / "compiler");
    how.build.add("source", folder_.write("tune.cpp", ""));
    how.build.add("compiler_version", compiler_version(how.build));
    how.build.add("code", code_hash_of(sources_hash(how.build), "", {}));
    how.macro_file = folder_.write("kernel.c", "");
    how.members = {"n"};
    how.macros = {"N"};
  }
  project(const project&) = delete;
  project& operator=(const project&) = delete;
  ~project() {
    if (former_cache_.empty()) {
      ::unsetenv("WARPTUNE_CACHE_DIR");
    } else {
      ::setenv("WARPTUNE_CACHE_DIR", former_cache_.c_str(), 1);
    }
  }

  void install_compiler(const std::string& version) const {
    const std::string script = fmt::format(
        "#!/bin/sh\nif [ \"$1\" = -E ]; then echo warptune_version {} > \"$4\"; else echo code > module.so; fi\n",
        version);
    fs::permissions(folder_.write("compiler", script), fs::perms::owner_all);
  }

  void remove_compiler() const { fs::remove(folder_ / "compiler"); }

  recipe how;

 private:
  scratch folder_;
  std::string former_cache_ = environment_text("WARPTUNE_CACHE_DIR");
};

TEST_CASE("nothing is kept from a compiler that is not the one which built the tuner") {
  const project built;
  variant_compiler compiler(built.how, {.jobs = 1});
  const bool has_compiled = GENERATE(false, true);
  if (has_compiled) CHECK(compiler.get({1}).failure.empty());
  if (GENERATE(false, true)) {
    built.remove_compiler();
  } else {
    built.install_compiler("2.0");
  }
  const auto poll_to_the_end = [&] {
    for (compiler.request({{2}}); !compiler.compiling().empty(); compiler.poll()) ::usleep(1000);
  };
  if (GENERATE(false, true)) {
    CHECK_THROWS_WITH(poll_to_the_end(), mentions("is gone or has changed"));
  } else {
    CHECK_THROWS_WITH(compiler.get({2}), mentions("is gone or has changed"));
  }
  CHECK_FALSE(variant_cache(built.how).find({2}));
  CHECK(variant_cache(built.how).find({1}).has_value() == has_compiled);
}

TEST_CASE("a module that has been given out survives the cache, and one that was not is compiled again") {
  const project built;
  variant_compiler(built.how, {.jobs = 1}).get({1});
  variant_compiler compiler(built.how, {.jobs = 1});
  const bool was_given = GENERATE(false, true);
  REQUIRE(compiler.result({1}) != nullptr);
  const std::string earlier = was_given ? compiler.get({1}).module : "";
  fs::remove_all(cache_root());
  if (was_given) CHECK(read_file(earlier) == "code\n");
  CHECK(read_file(compiler.get({1}).module) == "code\n");
  CHECK(compiler.compiled() == (was_given ? 0U : 1U));
}

TEST_CASE("each variant compiles once while the cache is deleted again and again") {
  const project built;
  const std::jthread cleaner([root = cache_root()](const std::stop_token& stop) {
    for (std::error_code ignored; !stop.stop_requested(); ::usleep(50)) fs::remove_all(root, ignored);
  });
  variant_compiler compiler(built.how, {.jobs = 1});
  for (std::int64_t n = 0; n < 40; ++n) CHECK(read_file(compiler.get({n}).module) == "code\n");
  CHECK(compiler.compiled() == 40);
}

TEST_CASE("a cache that cannot be written is an error with its cause") {
  const project built;
  replace_file(cache_root(), "a file, and no folder");
  try {
    variant_compiler(built.how, {.jobs = 1}).get({1});
    FAIL("it was written");
  } catch (const warptune::error& failure) {
    CHECK(failure.cause() == std::errc::not_a_directory);
  }
}

TEST_CASE("a tuner that was built without CMake starts no compile") {
  project built;
  built.how.build.erase_if("compiler", [](const std::string& /*path*/) { return true; });
  variant_compiler compiler(built.how, {.jobs = 1});
  CHECK_THROWS_WITH(compiler.request({{1}}), mentions("needs the compiler and flags"));
  CHECK(compiler.idle_jobs() == 1);
}

}  // namespace scripted_compiler
