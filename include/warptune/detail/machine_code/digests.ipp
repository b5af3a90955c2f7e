// The functions of digests.hpp.
#pragma once

#include <warptune/detail/binary/loaded_file.hpp>
#include <warptune/detail/machine_code/batch_run.hpp>
#include <warptune/detail/support/parallel.hpp>

namespace warptune::detail {

/// Gives the batches that have to follow. 0 jobs take every core.
inline std::vector<digest_batch> run_batches(std::span<const wanted_variant> wanted,
                                             std::span<digested_variant> results,
                                             const std::vector<digest_batch>& batches, std::size_t jobs) {
  std::vector<std::vector<digest_batch>> following(batches.size());
  std::atomic<std::size_t> next = 0;
  in_parallel(jobs == 0 ? batches.size() : std::min(jobs, batches.size()), [&](std::size_t /*job*/) {
    for (std::size_t each = next++; each < batches.size(); each = next++)
      following[each] = batch_run(wanted, results, batches[each]).run();
  });
  std::vector<digest_batch> all;
  for (const std::vector<digest_batch>& each : following) all.insert(all.end(), each.begin(), each.end());
  return all;
}

inline std::string digest_or_nothing(const code_reference& function) {
  try {
    code_node root{.references = {function}};
    return digest_from(root);
  } catch (const error&) {
    return "";
  }
}

digest_report digest_variants(std::span<const wanted_variant> wanted, std::size_t jobs) {
  digest_cache cache;
  std::vector<digested_variant> results(wanted.size());
  std::vector<std::size_t> missing;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (std::optional<digested_variant> found = cache.find(wanted[i])) {
      results[i] = std::move(*found);
    } else {
      missing.push_back(i);
    }
  }
  for (std::vector<digest_batch> batches = first_batches(wanted, missing); !batches.empty();)
    batches = run_batches(wanted, results, batches, jobs);
  for (const std::size_t each : missing) cache.store(wanted[each], results[each]);
  if (!missing.empty()) trim_cache(cache_root(), cache_limit_bytes(), {});

  digest_report report;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const recipe& how = *wanted[i].how;
    std::set<std::string> files = results[i].files.value_or(std::set<std::string>());
    if (file_exists(how.macro_file)) files.insert(fs::weakly_canonical(how.macro_file));
    for (const char* key : {"file", "header"}) {
      for (const std::string& each : how.build.all(key)) files.erase(fs::weakly_canonical(each));
    }
    report.files.merge(files);
    report.variants.push_back(std::move(results[i].result));
  }
  return report;
}

std::vector<std::string> digest_own_functions(const build_info& build, std::span<const entry_point> functions) {
  std::vector<std::string> digests(functions.size());
  if (functions.empty()) return digests;
  try {
    const loaded_file home = file_holding(functions.front());
    const bool is_of_members = !home.is_program && file_exists(object_of_library(home.path));
    const library_file object(is_of_members ? object_of_library(home.path).string() : build.one("own_object"));
    if (!is_elf(object.bytes()) || awaits_link_time(object.bytes())) return digests;
    const library_file running(home.path);
    const elf_file executable(running.bytes());
    std::multimap<std::uintptr_t, std::string_view> names;
    for (const elf_file::symbol& each : executable.symbols()) {
      if (each.type() == STT_FUNC) names.emplace(each.entry.st_value + home.load_offset, each.name);
    }
    code_graph graph;
    linked_program program(build, graph, {.object = object.bytes()});
    for (std::size_t i = 0; i < functions.size(); ++i) {
      auto [name, end] = names.equal_range(reinterpret_cast<std::uintptr_t>(functions[i]));
      std::optional<code_reference> found;
      for (; name != end && !found; ++name) found = program.own_symbol(name->second);
      if (found) digests[i] = digest_or_nothing(*found);
    }
  } catch (const error&) {  // NOLINT(bugprone-empty-catch): a file is gone, so all stay empty
  }
  return digests;
}

}  // namespace warptune::detail
