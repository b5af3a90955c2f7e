// Digests of variants on disk, beside their compiled modules.
#pragma once

#include <warptune/detail/compile/cache_root.hpp>
#include <warptune/detail/machine_code/digests.hpp>

namespace warptune::detail {

/// Change it whenever equal code gets another digest.
inline constexpr std::string_view digest_method = "digest 1";

struct digested_variant {
  variant_digest result = {};
  std::optional<std::set<std::string>> files = {};  // that the compile read, less the toolchain's; none if not known
};

/// An entry is lines of a key and a value, after a line with their hash. It holds only while the files that were read
/// for it have the same content, since a recipe's key does not cover those that the tuner's own build leaves unread.
class digest_cache {
 public:
  std::optional<digested_variant> find(const wanted_variant& wanted) try {
    const fs::path path = entry_path(wanted);
    if (!file_exists(path)) return std::nullopt;
    const std::string text = read_file(path);
    const std::string lines = text.substr(text.find('\n') + 1);
    if (!text.starts_with(hasher().add(lines).text())) return std::nullopt;
    const build_info entry(lines);
    digested_variant found{.result = result_from(entry), .files = std::set<std::string>()};
    for (const std::string& line : entry.all("file")) {
      const std::size_t space = line.find(' ');
      const std::string file = (folder_of_source(wanted) / line.substr(space + 1)).lexically_normal();
      if (line.substr(0, space) != content_hash(file)) return std::nullopt;
      found.files->insert(file);
    }
    mark_used(path);
    return found;
  } catch (const std::exception&) {
    return std::nullopt;  // an entry whose files are gone only costs a compile
  }

  void store(const wanted_variant& wanted, const digested_variant& made) try {
    if (!made.result.doubt.empty() || !made.files) return;
    build_info entry = entry_of(made.result);
    // Relative paths let another checkout check its own files.
    for (const std::string& file : *made.files)
      entry.add("file",
                content_hash(file) + " " + fs::path(file).lexically_relative(folder_of_source(wanted)).string());
    replace_file(entry_path(wanted), hasher().add(entry.text()).text() + "\n" + entry.text(), durability::none);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a cache that cannot be written only costs compiles
  }

 private:
  static fs::path folder_of_source(const wanted_variant& wanted) {
    return fs::weakly_canonical(wanted.how->build.one("source")).parent_path();
  }

  /// Calls `visit` with the key and the place of each number of a result.
  template <class Result, class Visit>
  static void for_each_number(Result& result, Visit visit) {
    auto& uses = result.resources;
    visit("data_hash", result.data_hash);
    visit("arch", uses.arch);
    visit("registers", uses.registers);
    visit("shared_bytes", uses.shared_bytes);
    visit("stack_bytes", uses.stack_bytes);
    visit("spills", uses.spills);
    visit("spill_store_bytes", uses.spill_store_bytes);
    visit("spill_load_bytes", uses.spill_load_bytes);
    visit("barriers", uses.barriers);
    visit("launch_bound", uses.launch_bound);
    visit("code_hash", uses.code_hash);
    visit("cluster_x", uses.fixed_cluster.x);
    visit("cluster_y", uses.fixed_cluster.y);
    visit("cluster_z", uses.fixed_cluster.z);
    visit("stage", uses.stage);
  }

  static build_info entry_of(const variant_digest& result) {
    build_info entry;
    entry.add("digest", result.digest);
    entry.add("compile_error", result.compile_error);
    entry.add("symbol", result.resources.symbol);
    for_each_number(result, [&]<class Number>(const char* key, const Number& value) {
      if constexpr (std::is_scalar_v<Number>) {
        entry.add(key, std::to_string(static_cast<std::int64_t>(value)));
      } else if (value) {
        entry.add(key, std::to_string(*value));
      }
    });
    return entry;
  }

  static variant_digest result_from(const build_info& entry) {
    variant_digest result{.digest = entry.one("digest"), .compile_error = entry.one("compile_error")};
    result.resources.symbol = entry.one("symbol");
    for_each_number(result, [&]<class Number>(const char* key, Number& value) {
      const std::optional<std::int64_t> stored = to_number<std::int64_t>(entry.one(key));
      if constexpr (std::is_scalar_v<Number>) {
        value = static_cast<Number>(stored.value_or(0));
      } else {
        value = stored;
      }
    });
    return result;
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
