// Compiled variants on disk. Files appear in one step, so tuners may share a cache, and any of it may be deleted.
#pragma once

#include <set>

#include <warptune/detail/binary/resources.hpp>
#include <warptune/detail/compile/cache_root.hpp>
#include <warptune/detail/compile/costs.hpp>
#include <warptune/detail/compile/extra_inputs.hpp>
#include <warptune/detail/compile/module_copies.hpp>
#include <warptune/detail/compile/recipe.hpp>
#include <warptune/detail/support/json.hpp>

namespace warptune::detail {

struct compiled_variant {
  std::string failure;  // the compiler's words; empty if it compiled
  std::string module;
  std::string symbol;                  // the kernel in a cubin, or the pointer to the function in a shared object
  std::vector<std::string> constants;  // the module's symbol for each of the recipe's; empty where it has none
  kernel_resources resources;
  bool lasting = true;   // false if the failure may be the machine's
  bool as_built = true;  // false for a module from a lean or a repeated source, which may differ from the build's code
  extra_inputs reads = {};
};

/// What earlier runs have learnt about compiling a kernel.
struct compile_profile {
  std::deque<compile_sample> samples;
  bool cheap_form_fails = false;  // the lean or the repeated form of the source
};

class variant_cache {
 public:
  explicit variant_cache(const recipe& how, bool forgets_failures = false)
      : folder_(cache_root() / how.key()),
        source_folder_(source_folder(how.build)),
        parameters_(how.members.size()),
        forgets_failures_(forgets_failures) {}

  const fs::path& folder() const { return folder_; }

  std::optional<compiled_variant> find(const row& values) const {
    const auto found = read_entry(entry_path(values));
    return found && found->first == values ? std::optional(found->second) : std::nullopt;
  }

  /// Up to `most` of the variants that it holds.
  std::map<row, compiled_variant> list(std::size_t most) const {
    std::map<row, compiled_variant> all;
    std::error_code ignored;
    for (const fs::directory_entry& each : fs::directory_iterator(folder_, ignored)) {
      if (all.size() == most) break;
      if (each.path().extension() != ".json") continue;
      if (auto found = read_entry(each.path())) all.insert(std::move(*found));
    }
    return all;
  }

  compile_profile profile() const try {
    const json stored = json::parse(read_file(folder_ / "profile"));
    compile_profile made{{}, stored.at("shortcut_fails")};
    for (const json& each : stored.at("samples")) made.samples.push_back({each.at(0), each.at(1)});
    std::erase_if(made.samples, [&](const compile_sample& each) {
      return each.variants.empty() || !(each.seconds > 0) ||
             std::ranges::any_of(each.variants, [&](const row& one) { return one.size() != parameters_; });
    });
    return made;
  } catch (const std::exception&) {
    return {};  // it only holds hints
  }

  void store(const compile_profile& learnt) const {
    json stored = {{"shortcut_fails", learnt.cheap_form_fails}, {"samples", json::array()}};
    for (const compile_sample& each : learnt.samples) stored["samples"].push_back({each.variants, each.seconds});
    store_file(folder_ / "profile", json_text(stored));
  }

  void store(const row& values, const compiled_variant& made) const {
    const kernel_resources& uses = made.resources;
    std::error_code ignored;  // no module has the size that a failure gives
    const json entry = {
        {"values", values},
        {"failure", made.failure},
        {"module", fs::path(made.module).filename().string()},
        {"bytes", made.module.empty() ? 0 : fs::file_size(made.module, ignored)},
        {"as_built", made.as_built},
        {"reads", made.reads},
        {"symbol", made.symbol},
        {"constants", made.constants},
        {"resources",
         {uses.arch, uses.registers, uses.shared_bytes, uses.stack_bytes, uses.spills,
          uses.spill_store_bytes.value_or(0), uses.spill_load_bytes.value_or(0), uses.barriers, uses.launch_bound,
          uses.code_hash, uses.fixed_cluster.x, uses.fixed_cluster.y, uses.fixed_cluster.z}}};
    store_file(entry_path(values), json_text(entry));
  }

  /// Gives the path from which to load the module. `object` is what a library of members was linked from.
  std::string store_module(std::string_view bytes, const std::string& extension, std::string_view object = "") {
    const fs::path path = folder_ / (hasher().add(bytes).text() + extension);
    store_file(path, bytes);
    if (!object.empty()) {
      store_file(object_of_library(path), object);
      copies_.add(object_of_library(path), object);
    }
    return copies_.add(path, bytes);
  }

  /// The path from which to load a module that `find` or `store_module` has named. Nothing if it has been deleted.
  std::optional<std::string> loadable(const fs::path& module) {
    if (std::string copy = copies_.find(module); !copy.empty()) return copy;
    const std::optional<std::string> bytes = read_unless_deleted(module);
    if (!bytes) return std::nullopt;
    const fs::path object = object_of_library(module);
    if (const std::optional<std::string> linked = read_unless_deleted(object)) {
      mark_used(object);
      copies_.add(object, *linked);
    }
    return copies_.add(module, *bytes);
  }

  /// The modules can be loaded for as long as a copy of this lives.
  const module_copies& copies() const { return copies_; }

 private:
  static std::optional<std::string> read_unless_deleted(const fs::path& path) try {
    return read_file(path);
  } catch (const error& failure) {
    if (failure.cause() != std::errc::no_such_file_or_directory) throw;
    return std::nullopt;
  }

  /// It does not wait for the disk, since `is_whole` finds a damaged module. Deleting the folder meanwhile can make a
  /// write fail in several ways, hence the second try. A file that is deleted twice has simply been deleted.
  static void store_file(const fs::path& path, std::string_view bytes) {
    for (const bool is_last_try : {false, true}) {
      try {
        replace_file(path, bytes, durability::none);
        return;
      } catch (const error& failure) {
        if (is_last_try && failure.cause() != std::errc::no_such_file_or_directory) throw;
      }
    }
  }

  std::optional<std::pair<row, compiled_variant>> read_entry(const fs::path& path) const try {
    if (!file_exists(path)) return std::nullopt;
    const json entry = json::parse(read_file(path));
    const row values = entry.at("values");
    compiled_variant found{entry.at("failure"), entry.at("module"), entry.at("symbol"), entry.at("constants"), {}};
    if (values.size() != parameters_ || (forgets_failures_ && !found.failure.empty())) return std::nullopt;
    found.reads = entry.at("reads").get<extra_inputs>();
    if (!are_unchanged(found.reads, source_folder_)) return std::nullopt;
    mark_used(path);
    if (!found.failure.empty()) return std::pair(values, found);
    found.module = (folder_ / found.module).string();
    found.as_built = entry.at("as_built");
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
    if (fs::file_size(found.module) != entry.at("bytes") || !is_whole(found.module)) return std::nullopt;
    mark_used(found.module);
    return std::pair(values, found);
  } catch (const std::exception&) {
    return std::nullopt;  // an entry that is damaged, or was evicted meanwhile, only costs a compile
  }

  /// A module is named by the hash of its bytes.
  bool is_whole(const fs::path& module) const {
    if (!whole_.contains(module) && hasher().add(read_file(module)).text() == module.stem()) whole_.insert(module);
    return whole_.contains(module);
  }

  fs::path entry_path(const row& values) const {
    return folder_ / (hasher().add(fmt::format("{}", fmt::join(values, ","))).text() + ".json");
  }

  fs::path folder_;
  fs::path source_folder_;
  std::size_t parameters_;
  bool forgets_failures_;
  module_copies copies_;
  mutable std::set<fs::path> whole_;  // the modules that have been checked
};

}  // namespace warptune::detail
