// Compiled variants on disk. Files appear in one step, so tuners may share a cache, and any of it may be deleted.
#pragma once

#include <warptune/detail/binary/resources.hpp>
#include <warptune/detail/compile/recipe.hpp>
#include <warptune/detail/support/json.hpp>

namespace warptune::detail {

struct compiled_variant {
  std::string failure;  // the compiler's words; empty if it compiled
  std::string module;
  std::string symbol;                  // the kernel in a cubin, or the pointer to the function in a shared object
  std::vector<std::string> constants;  // the module's symbol for each of the recipe's; empty where it has none
  kernel_resources resources;
  bool lasting = true;  // false if the failure may be the machine's
};

inline fs::path cache_root() {
  const auto setting = [](const char* name) {
    return std::string(std::getenv(name) != nullptr ? std::getenv(name) : "");
  };
  if (!setting("WARPTUNE_CACHE_DIR").empty()) return fs::absolute(setting("WARPTUNE_CACHE_DIR"));
  if (!setting("XDG_CACHE_HOME").empty()) return fs::absolute(setting("XDG_CACHE_HOME")) / "warptune";
  if (setting("HOME").empty()) refuse("there is no home folder for the compile cache; set WARPTUNE_CACHE_DIR");
  return fs::absolute(setting("HOME")) / ".cache/warptune";
}

class variant_cache {
 public:
  explicit variant_cache(const recipe& how) : folder_(cache_root() / how.key()) {}

  const fs::path& folder() const { return folder_; }

  std::optional<compiled_variant> find(const row& values) const {
    if (!file_exists(entry_path(values))) return std::nullopt;
    try {
      const json entry = json::parse(read_file(entry_path(values)));
      compiled_variant found{entry.at("failure"), entry.at("module"), entry.at("symbol"), entry.at("constants"), {}};
      if (entry.at("values").get<row>() != values) return std::nullopt;
      if (!found.failure.empty()) return found;
      found.module = (folder_ / found.module).string();
      const json& uses = entry.at("resources");
      found.resources = {found.symbol,
                         uses.at(0),
                         uses.at(1),
                         uses.at(2),
                         uses.at(3),
                         uses.at(4),
                         uses.at(5).get<std::int64_t>(),
                         uses.at(6).get<std::int64_t>(),
                         uses.at(7),
                         uses.at(8),
                         uses.at(9),
                         {uses.at(10).get<int>(), uses.at(11).get<int>(), uses.at(12).get<int>()}};
      return file_exists(found.module) && fs::file_size(found.module) == entry.at("bytes") ? std::optional(found)
                                                                                           : std::nullopt;
    } catch (const json::exception&) {
      return std::nullopt;  // a damaged entry only costs a compile
    }
  }

  void store(const row& values, const compiled_variant& made) const {
    const kernel_resources& uses = made.resources;
    const json entry = {
        {"values", values},
        {"failure", made.failure},
        {"module", fs::path(made.module).filename().string()},
        {"bytes", made.module.empty() ? 0 : fs::file_size(made.module)},
        {"symbol", made.symbol},
        {"constants", made.constants},
        {"resources",
         {uses.arch, uses.registers, uses.shared_bytes, uses.stack_bytes, uses.spills,
          uses.spill_store_bytes.value_or(0), uses.spill_load_bytes.value_or(0), uses.barriers, uses.launch_bound,
          uses.code_hash, uses.fixed_cluster.x, uses.fixed_cluster.y, uses.fixed_cluster.z}}};
    replace_file(entry_path(values), json_text(entry), durability::none);
  }

  /// Gives the module's path in the cache.
  std::string store_module(std::string_view bytes, const std::string& extension) const {
    const fs::path path = folder_ / (hasher().add(bytes).text() + extension);
    replace_file(path, bytes);
    return path.string();
  }

 private:
  fs::path entry_path(const row& values) const {
    return folder_ / (hasher().add(fmt::format("{}", fmt::join(values, ","))).text() + ".json");
  }

  fs::path folder_;
};

}  // namespace warptune::detail
