// Finds the budgets that cover a result, without trying each: a file may hold thousands.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include <warptune/detail/report/budgets.hpp>

namespace warptune::detail {

/// Each budget is filed under the text that a result must have: that of its plain patterns, and of each other the
/// longest stretch without a wildcard. Budgets that ask for the same fields share a shelf.
class budget_set {
 public:
  budget_set() = default;

  // NOLINTNEXTLINE(google-explicit-constructor): it is the same budgets
  budget_set(std::vector<budget> all) : all_(std::move(all)) {
    for (std::size_t index = 0; index < all_.size(); ++index) file(index);
  }

  bool empty() const { return all_.empty(); }

  /// In the order of the file.
  std::vector<const budget*> covering(const benchmark& result) const {
    std::vector<const budget*> found;
    for (const auto& [shape, shelf] : shelves_) {
      for (const std::string& key : keys_of(result, shape)) {
        for (auto [each, end] = shelf.equal_range(key); each != end; ++each) found.push_back(&all_[each->second]);
      }
    }
    std::ranges::sort(found);
    found.erase(std::unique(found.begin(), found.end()), found.end());
    std::erase_if(found, [&](const budget* each) { return !each->covers(result); });
    return found;
  }

  /// A budget that matches nothing guards nothing, most likely through a slip or a kernel's new name.
  void require_matches(std::initializer_list<const std::vector<benchmark>*> lists) const {
    std::unordered_set<const budget*> used;
    for (const std::vector<benchmark>* results : lists) {
      for (std::size_t i = 0; i < results->size() && used.size() < all_.size(); ++i) {
        for (const budget* each : covering((*results)[i])) used.insert(each);
      }
    }
    const std::vector<benchmark>& some = **lists.begin();
    for (const budget& each : all_) {
      if (each.optional || used.contains(&each)) continue;
      refuse("{}: the budget [{}] matches no result{}; if it is for another machine, add 'optional = true'", each.place,
             printable(each.title),
             some.empty()
                 ? ""
                 : printable(fmt::format(" (one is {} on {})", name_of(some.front()), some.front().where.device.name)));
    }
  }

 private:
  /// The part of a field's text that is asked for.
  struct stretch {
    enum class anchor : std::uint8_t { whole, start, end, anywhere } at;
    std::size_t length;  // 0 for the whole

    friend auto operator<=>(const stretch&, const stretch&) = default;
  };

  using shape_type = std::map<std::string, stretch>;

  void file(std::size_t index) {
    std::map<std::string, std::string> patterns = all_[index].patterns;
    for (const field& each : all_[index].sizes) patterns["=" + each.name] = scalar_text(each.value);
    shape_type shape;
    std::string key;
    int loose = 0;  // each multiplies the keys that a result has
    for (const auto& [name, pattern] : patterns) {
      const std::string starred = lowered(replaced(pattern, "?", "*"));
      const std::string_view longest = std::ranges::max(split(starred, '*'), {}, &std::string_view::size);
      using enum stretch::anchor;
      const stretch::anchor at = longest.size() == starred.size() ? whole
                                 : starred.starts_with(longest)   ? start
                                 : starred.ends_with(longest)     ? end
                                                                  : anywhere;
      if (longest.empty() || (at == anywhere && ++loose > 2)) continue;
      shape[name] = {at, at == whole ? 0 : longest.size()};
      key.append(longest).push_back('\n');
    }
    shelves_[shape].emplace(key, index);
  }

  static std::vector<std::string> texts_of(const benchmark& result, const std::string& name) {
    const context& where = result.where;
    if (name == "kernel") return {where.kernel.name(), where.kernel.text()};
    if (name == "subject") return {result.subject};
    if (name == "cache") return {where.how.cache};
    if (name == "name") return {name_of(result)};
    if (name == "device") return {where.device.name, "sm_" + std::to_string(where.device.arch)};
    const scalar* size = find_field(where.problem, std::string_view(name).substr(1));
    return size != nullptr ? std::vector{scalar_text(*size)} : std::vector<std::string>{};
  }

  static std::vector<std::string> keys_of(const benchmark& result, const shape_type& shape) {
    std::vector<std::string> keys(1);
    using enum stretch::anchor;
    for (const auto& [name, part] : shape) {
      std::vector<std::string> longer;
      for (const std::string& given : texts_of(result, name)) {
        const std::string text = lowered(given);
        const std::size_t taken = part.at == whole ? text.size() : part.length;
        if (taken > text.size()) continue;
        const std::size_t last = part.at == start ? 0 : text.size() - taken;
        for (std::size_t at = part.at == end ? last : 0; at <= last; ++at) {
          for (const std::string& key : keys) longer.push_back(key + text.substr(at, taken) + '\n');
        }
      }
      keys = std::move(longer);
    }
    return keys;
  }

  std::vector<budget> all_;
  std::map<shape_type, std::unordered_multimap<std::string, std::size_t>> shelves_;
};

}  // namespace warptune::detail
