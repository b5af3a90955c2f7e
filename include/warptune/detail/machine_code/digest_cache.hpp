// Digests of variants on disk, beside their compiled modules.
#pragma once

#include <warptune/detail/compile/cache_root.hpp>
#include <warptune/detail/machine_code/digests.hpp>
#include <warptune/detail/support/json.hpp>

namespace warptune::detail {

/// Change it whenever equal code gets another digest.
inline constexpr std::string_view digest_method = "digest 1";

struct digested_variant {
  variant_digest result = {};
  std::optional<std::set<std::string>> files = {};  // that the compile read, less the toolchain's; none if not known
};

/// An entry holds only while the files that were read for it have the same content, since a recipe's key does not
/// cover those that the tuner's own build leaves unread.
class digest_cache {
 public:
  std::optional<digested_variant> find(const wanted_variant& wanted) try {
    const fs::path path = entry_path(wanted);
    if (!file_exists(path)) return std::nullopt;
    const json entry = json::parse(read_file(path));
    if (entry.at("values") != json(wanted.values)) return std::nullopt;
    digested_variant found{.result = {.digest = entry.at("digest"),
                                      .compile_error = entry.at("compile_error"),
                                      .resources = resources_from(entry.at("resources")),
                                      .data_hash = entry.at("data_hash")},
                           .files = std::set<std::string>()};
    if (found.result.digest.empty() == found.result.compile_error.empty()) return std::nullopt;
    for (const auto& [name, hash] : entry.at("files").items()) {
      const std::string file = (source_folder(wanted) / name).lexically_normal();
      if (hash != content_hash(file)) return std::nullopt;
      found.files->insert(file);
    }
    mark_used(path);
    return found;
  } catch (const std::exception&) {
    return std::nullopt;  // an entry that is damaged, or whose files are gone, only costs a compile
  }

  void store(const wanted_variant& wanted, const digested_variant& made) try {
    if (!made.result.doubt.empty() || !made.files) return;
    json entry = {{"values", wanted.values},
                  {"digest", made.result.digest},
                  {"compile_error", made.result.compile_error},
                  {"resources", resources_to_json(made.result.resources)},
                  {"data_hash", made.result.data_hash},
                  {"files", json::object()}};
    // Relative paths let another checkout check its own files.
    for (const fs::path file : *made.files)
      entry["files"][file.lexically_relative(source_folder(wanted)).string()] = content_hash(file);
    replace_file(entry_path(wanted), json_text(entry), durability::none);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a cache that cannot be written only costs compiles
  }

 private:
  static fs::path source_folder(const wanted_variant& wanted) {
    return fs::weakly_canonical(wanted.how->build.one("source")).parent_path();
  }

  static json resources_to_json(const kernel_resources& uses) {
    return {{"symbol", uses.symbol},
            {"arch", uses.arch},
            {"registers", uses.registers},
            {"shared_bytes", uses.shared_bytes},
            {"stack_bytes", uses.stack_bytes},
            {"spills", uses.spills},
            {"spill_store_bytes", uses.spill_store_bytes.value_or(0)},
            {"spill_load_bytes", uses.spill_load_bytes.value_or(0)},
            {"barriers", uses.barriers},
            {"launch_bound", uses.launch_bound},
            {"code_hash", uses.code_hash},
            {"cluster", {uses.fixed_cluster.x, uses.fixed_cluster.y, uses.fixed_cluster.z}},
            {"stage", static_cast<int>(uses.stage)}};
  }

  static kernel_resources resources_from(const json& uses) {
    const json& cluster = uses.at("cluster");
    return {.symbol = uses.at("symbol"),
            .arch = uses.at("arch"),
            .registers = uses.at("registers"),
            .shared_bytes = uses.at("shared_bytes"),
            .stack_bytes = uses.at("stack_bytes"),
            .spills = uses.at("spills"),
            .spill_store_bytes = uses.at("spill_store_bytes").get<std::int64_t>(),
            .spill_load_bytes = uses.at("spill_load_bytes").get<std::int64_t>(),
            .barriers = uses.at("barriers"),
            .launch_bound = uses.at("launch_bound"),
            .code_hash = uses.at("code_hash"),
            .fixed_cluster = {cluster.at(0).get<int>(), cluster.at(1).get<int>(), cluster.at(2).get<int>()},
            .stage = static_cast<code_stage>(uses.at("stage").get<int>())};
  }

  /// A linked file counts by its size and date too, since `code` may pass over a change that a digest does not.
  static fs::path entry_path(const wanted_variant& wanted) {
    hasher name;
    name.add(digest_method).add(fmt::format("{}", fmt::join(wanted.values, ",")));
    for (const char* key : {"object", "library"}) {
      for (const std::string& file : wanted.how->build.all(key))
        name.add(fmt::format("{} {}", fs::file_size(file), fs::last_write_time(file).time_since_epoch().count()));
    }
    return cache_root() / wanted.how->key() / (name.text() + ".digest");
  }

  const std::string& content_hash(const std::string& file) {
    if (!hashes_.contains(file)) hashes_.emplace(file, hasher().add(read_file(file)).text());
    return hashes_.at(file);
  }

  std::map<std::string, std::string> hashes_;
};

}  // namespace warptune::detail
