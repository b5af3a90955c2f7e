// Makes a module of one kernel with all that it uses, in an order and under names that follow from the kernel alone.
//
// ptxas gives each variable of a module a fixed place, and writes that place into the instructions. So in the whole
// module, a kernel's machine code changes when another kernel gains a table or a printf.
#pragma once

#include <warptune/detail/machine_code/ptx_module.hpp>

namespace warptune::detail {

/// What an extract calls the item that it was made for.
inline constexpr const char* extract_root = "warptune_0";

class ptx_extract {
 public:
  ptx_extract(const ptx_module& module, const std::string& root)
      : module_(&module), reached_(module.reached_from({root})) {
    for (const std::string& each : reached_) {
      if (module.at(each).has_body()) shared_inside_[each] = shared_variables_of(each);
    }
  }

  /// The root comes first.
  const std::vector<std::string>& reached() const { return reached_; }

  std::string text() const {
    std::string declarations;
    std::string variables;
    std::string bodies;
    for (const std::string& name : reached_) {
      const ptx_item& item = module_->at(name);
      if (item.is == ptx_item::kind::external) {
        declarations += item.text;
      } else if (item.has_body()) {
        declarations += prototype(item.text);
        bodies += body_with_variables(name);
      } else if (!is_declared_inside(name)) {
        variables.insert(0, item.text);  // before the variables that hold its address
      }
    }
    return module_->heading() + renamed(declarations + variables + bodies);
  }

  /// Whether the kernel's machine code is the same here as in the whole module.
  bool is_self_contained() const {
    const bool only_shared = std::all_of(reached_.begin() + 1, reached_.end(), [&](const std::string& each) {
      const ptx_item& item = module_->at(each);
      return item.is == ptx_item::kind::shared_variable && (is_declared_inside(each) || is_dynamic(item));
    });
    return only_shared && shared_inside_.at(reached_.front()) == module_->at(reached_.front()).declared_inside;
  }

  /// The compiler fits a function that it does not inline to all its callers, as when all pass the same number.
  bool shares_a_function() const {
    const std::set<std::string> inside(reached_.begin(), reached_.end());
    const auto is_fitted = [&](const std::string& name) {
      return inside.contains(name) && module_->at(name).is == ptx_item::kind::function &&
             !name.starts_with("__internal_trig_reduction");  // which has no argument that could be constant
    };
    return std::ranges::any_of(module_->items(), [&](const auto& each) {
      return !inside.contains(each.first) && std::ranges::any_of(each.second.uses, is_fitted);
    });
  }

 private:
  static bool is_dynamic(const ptx_item& shared) { return shared.text.starts_with(".extern "); }

  static std::string prototype(std::string_view text) {
    const std::string_view head = text.substr(0, text.find('{'));
    return std::string(head.substr(0, head.rfind(')') + 1)) + (contains(head, ".noreturn") ? " .noreturn;\n" : ";\n");
  }

  /// Those that no other function here uses: first its own as it declares them, then the rest as it uses them.
  std::vector<std::string> shared_variables_of(const std::string& function) const {
    const ptx_item& item = module_->at(function);
    const auto is_private = [&](const std::string& name) {
      const auto uses = [&](const std::string& user) { return std::ranges::count(module_->at(user).uses, name) > 0; };
      const ptx_item& variable = module_->at(name);
      return variable.is == ptx_item::kind::shared_variable && !is_dynamic(variable) && uses(function) &&
             std::ranges::count_if(reached_, uses) == 1;
    };
    const std::string scope = function.starts_with("_Z") ? function.substr(2) : function;
    std::vector<std::string> all;
    for (const std::string& each : item.declared_inside) {
      if (contains(each, scope) && is_private(each)) all.push_back(each);
    }
    for (const std::string& each : item.uses) {
      if (std::ranges::count(all, each) == 0 && is_private(each)) all.push_back(each);
    }
    return all;
  }

  bool is_declared_inside(const std::string& variable) const {
    return std::ranges::any_of(shared_inside_,
                               [&](const auto& each) { return std::ranges::count(each.second, variable) > 0; });
  }

  std::string body_with_variables(const std::string& function) const {
    std::string variables;
    for (const std::string& each : shared_inside_.at(function))
      variables += replaced(replaced(module_->at(each).text, ".weak ", ""), ".visible ", "");
    std::string text = module_->at(function).text;
    return text.insert(text.find('{') + 1, '\n' + variables);
  }

  /// Labels, parameters and stack frames hold their function's name or its number in the module.
  bool is_renamed(std::string_view name) const {
    const auto found = module_->items().find(name);
    if (found != module_->items().end()) return found->second.is != ptx_item::kind::external;
    return name.starts_with('$') || contains(name, "_param_") || name.starts_with("__local_depot") ||
           name.starts_with("prototype_");
  }

  std::string renamed(std::string_view text) const {
    std::map<std::string_view, std::size_t> numbers = {{reached_.front(), 0}};
    std::string result;
    std::size_t copied = 0;
    for (const std::string_view name : ptx_names(text)) {
      if (!is_renamed(name)) continue;
      const std::size_t number = numbers.try_emplace(name, numbers.size()).first->second;
      const auto start = static_cast<std::size_t>(name.data() - text.data());
      result.append(text.substr(copied, start - copied)).append("warptune_").append(std::to_string(number));
      copied = start + name.size();
    }
    return result.append(text.substr(copied));
  }

  const ptx_module* module_;
  std::vector<std::string> reached_;
  std::map<std::string, std::vector<std::string>> shared_inside_;  // by function
};

/// The part of a module that `roots` need, as it stands there.
inline std::string ptx_subset(const ptx_module& module, std::vector<std::string> roots) {
  const std::vector<std::string> reached = module.reached_from(std::move(roots));
  const std::set<std::string> wanted(reached.begin(), reached.end());
  std::string text = module.heading();
  for (const auto& [name, statement] : module.statements()) {
    if (wanted.contains(name)) text += statement;
  }
  return text;
}

}  // namespace warptune::detail
