// A member's keys as records name them, the same whichever compiler has spelled them.
#pragma once

#include <warptune/detail/compile/recipe.hpp>
#include <warptune/detail/records/schema.hpp>
#include <warptune/detail/registration/registry.hpp>
#include <warptune/detail/table/identifiers.hpp>

namespace warptune::detail {

/// GCC spells `unsigned long` as "long unsigned int".
inline std::string type_name(const char* signature) {
  constexpr std::pair<std::string_view, std::string_view> spellings[] = {
      {"long long unsigned int", "unsigned long long"},
      {"long unsigned int", "unsigned long"},
      {"short unsigned int", "unsigned short"},
      {"long int", "long"},
      {"short int", "short"},
      {"> >", ">>"}};
  std::string name = usable_name(spelled(signature));
  for (const auto& [of_gcc, usual] : spellings) name = replaced(name, of_gcc, usual);
  return name;
}

/// A type's name, an enumerator's name, a bool or a number.
inline scalar label_of(const key_view& key) {
  if (key.value_signature == nullptr) return type_name(key.type_signature);
  if (type_name(key.type_signature) == "bool") return key.value != 0;
  std::string text = unqualified(spelled(key.value_signature));
  if (identifier(text) == text) return text;
  return key.value;
}

inline kernel_id id_of(const registered_kernel& kernel) {
  fields keys;
  for (const key_view& each : kernel.keys) {
    if (identifier(each.name) != each.name)
      refuse("{}: the key '{}' needs a name that is a C++ identifier", kernel.name, printable(each.name));
    keys.push_back({each.name, label_of(each)});
  }
  return kernel_id(kernel.name, std::move(keys));
}

inline schema_key schema_of(const key_view& key) {
  schema_key made{.name = key.name,
                  .type = type_name(key.type_signature),
                  .bytes = static_cast<std::int64_t>(key.bytes),
                  .is_floating = key.is_floating};
  if (key.value_signature != nullptr) made.value = key.value;
  return made;
}

}  // namespace warptune::detail
