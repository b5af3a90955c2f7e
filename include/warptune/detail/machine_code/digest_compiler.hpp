// Runs the build's compiler for digests: to PTX, to an object for the host, and ptxas on pieces of that PTX.
#pragma once

#include <warptune/detail/compile/diagnose.hpp>
#include <warptune/detail/fingerprint/compiler_inputs.hpp>
#include <warptune/detail/machine_code/digest_source.hpp>
#include <warptune/detail/machine_code/independent_code.hpp>

namespace warptune::detail {

/// A compiler has refused the code. Any other `error` leaves a variant in doubt.
class compile_failure : public error {
 public:
  explicit compile_failure(const std::string& log) : error(log) {}
};

/// `command` less each of `flags`, and less each of `options` with its value.
inline std::vector<std::string> without_words(const std::vector<std::string>& command, std::string_view flags,
                                              std::string_view options) {
  std::vector<std::string> words;
  for (std::size_t i = 0; i < command.size(); ++i) {
    const std::string name = command[i].substr(0, command[i].find('='));
    if (is_among(options, name)) {
      if (name == command[i]) ++i;
    } else if (!is_among(flags, command[i])) {
      words.push_back(command[i]);
    }
  }
  return words;
}

class digest_compiler {
 public:
  /// Only the build and the target of `how` count.
  digest_compiler(const recipe& how, source_places places)
      : how_(&how),
        environment_(how.environment()),
        command_(without_words(compiler_command(how.build), " -g -lineinfo --generate-line-info -dlto ",
                               " -keep-dir --keep-dir ")) {
    if (how.build.one("compiler").empty())
      refuse("compiling variants needs the compiler and flags that warptune_add_tuning gives a tuner");
    if (places == source_places::blanked) {
      replace_file(folder_ / "blank/assert.h", blank_assert_header, durability::none);
      command_.push_back("-I" + (folder_ / "blank").string());
    }
    command_.insert(command_.end(), {"-DWARPTUNE_VARIANTS_ONLY=1", "-w"});
    if (how.uses_nvcc()) ask_nvcc();
  }

  struct output {
    std::string ptx = {};
    std::string object = {};
  };

  output compile(const std::string& source, bool for_host) const {
    replace_file(folder_ / how_->source_name(), source, durability::none);
    const std::vector<std::string> listing = {"-MD", "-MF", "inputs"};
    if (!how_->uses_nvcc()) return {.object = compile_for_host(plus(command_, listing), how_->source_name())};
    std::vector<std::string> words = plus(for_target("compute_" + how_->target.virtual_arch), listing);
    run(plus(words, {for_host ? "-cuda" : "-ptx", "--keep", how_->source_name()}));
    return {.ptx = read_file(folder_ / "variants.ptx"),
            .object = for_host ? compile_for_host(host_command_, host_source) : ""};
  }

  struct assembled {
    std::string cubin;
    std::string log;
  };

  assembled assemble(const std::string& ptx) const {
    replace_file(folder_ / "piece.ptx", ptx, durability::none);
    std::string log = run(plus(ptxas_command_, {"-v", "piece.ptx", "-o", "piece.cubin"}));
    return {.cubin = read_file(folder_ / "piece.cubin"), .log = std::move(log)};
  }

  /// What the compile has read, apart from its own files. Nothing if it did not get so far.
  std::optional<std::vector<fs::path>> inputs() const {
    if (!file_exists(folder_ / "inputs")) return std::nullopt;
    std::vector<fs::path> files = prerequisites(read_file(folder_ / "inputs"), folder_.path());
    const fs::path own = fs::canonical(folder_.path());
    std::erase_if(files, [&](const fs::path& each) { return is_inside(each, own); });
    return files;
  }

 private:
  static constexpr const char* host_source = "variants.cudafe1.cpp";
  static constexpr double longest_seconds = 1800;

  static std::vector<std::string> plus(std::vector<std::string> words, const std::vector<std::string>& more) {
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }

  std::vector<std::string> for_target(const std::string& code) const {
    if (!how_->for_gpu) return command_;
    return plus(command_, {fmt::format("-gencode=arch=compute_{},code={}", how_->target.virtual_arch, code)});
  }

  /// Learns how nvcc would call ptxas and the host compiler.
  void ask_nvcc() {
    std::string steps;
    try {
      steps = run(plus(for_target("sm_" + how_->target.name()), {"--dryrun", "--keep", "-c", how_->source_name()}));
    } catch (const compile_failure& failure) {
      refuse("{}", first_error(failure.what()));
    }
    for (std::string_view line : split(steps, '\n')) {
      if (!line.starts_with("#$ ")) continue;
      line.remove_prefix(3);
      if (line.starts_with("PATH=")) environment_.emplace_back(line);
      const std::vector<std::string> words = shell_words(line);
      if (!words.empty() && fs::path(words.front()).filename() == "ptxas")
        ptxas_command_ = without_words(words, " variants.ptx --generate-line-info ", " -o ");
      if (std::ranges::count(words, "-c") > 0 && std::ranges::count(words, host_source) > 0)
        host_command_ = plus(without_words(words, fmt::format(" -c {} ", host_source), " -o -x "), {"-w"});
    }
    if (ptxas_command_.empty() || host_command_.empty())
      refuse("{} --dryrun does not show how it calls ptxas and the host compiler", command_.front());
  }

  std::string compile_for_host(const std::vector<std::string>& command, const std::string& source) const {
    const std::vector<std::string> plain = without_words(command, " -MD ", " -MF ");
    const host_stages stages = contains(run(plus(plain, {"--version"})), "clang") ? clang_stages() : gcc_stages();
    run(plus(plus(command, stages.first), {source, "-o", "half"}));
    replace_file(folder_ / "amended", stages.amend(read_file(folder_ / "half")), durability::none);
    run(plus(plus(plain, stages.second), {"amended", "-o", "module.o"}));
    return read_file(folder_ / "module.o");
  }

  /// Gives the log. On a full disk a compiler cannot even complain, so the code is to blame only if it does.
  std::string run(const std::vector<std::string>& command) const {
    child_process child(command, environment_, folder_.path(), folder_);
    while (!child.ending()) {
      if (child.seconds() > longest_seconds) refuse("{} did not end in {} s", command.front(), longest_seconds);
      ::usleep(2000);
    }
    std::string log = read_file(folder_ / "log");
    if (child.ending() == 0) return log;
    const bool complains = std::ranges::any_of(split(log, '\n'), is_error_line);
    if (complains && !blames_machine(log) && !WIFSIGNALED(*child.ending())) throw compile_failure(log);
    refuse("{} failed: {}", command.front(), trimmed(log).empty() ? "it ended without a word" : first_error(log));
  }

  const recipe* how_;
  temporary_folder folder_;
  std::vector<std::string> environment_;
  std::vector<std::string> command_;
  std::vector<std::string> ptxas_command_;
  std::vector<std::string> host_command_;  // nvcc's
};

}  // namespace warptune::detail
