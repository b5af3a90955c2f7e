// A look-up's choice in words, where the user's heuristic is asked first and its config can run.
#pragma once

#include <warptune/detail/table/departures.hpp>

namespace warptune::detail {

class heuristic_reasons {
 public:
  heuristic_reasons(const kernel_table& table, const device_info& device, const size_row& sizes, const looked_up& found)
      : table_(&table),
        sizes_(&sizes),
        found_(&found),
        tuned_(departing_device(table, device)),
        choice_(recorded_choice(table, device.arch, sizes)) {}

  std::string for_heuristic() const { return fmt::format("{} gives it, since {}", function(), why_it_stays()); }

  /// It follows the words that name the entry or the rule.
  std::string for_departure() const {
    if (choice_ != nullptr) return fmt::format(", in place of {} from {}", fields_text(*choice_), function());
    const fields* beaten = beaten_config(*table_, *found_);
    if (beaten == nullptr) return fmt::format(", in place of the config from {}", function());
    return fmt::format(", if {} gives {} here; any other config that it gives stays", function(), fields_text(*beaten));
  }

  /// Why a config that was not tried does not serve. Empty if the heuristic may give it here.
  std::string for_other(std::size_t config) const {
    const table_config& other = table_->configs[config];
    if (choice_ != nullptr && fields_key(*choice_) == fields_key(other.values))
      return "the heuristic gives it, and the table departs from that here";
    if (other.is_heuristics && choice_ != nullptr) return "the heuristic does not give it here";
    if (other.is_heuristics) return "";
    if (found_->from != nullptr) return "the table departs to another config here";
    return "the table does not depart from the heuristic here";
  }

 private:
  const std::string& function() const { return table_->schema.heuristic.value().function; }

  std::string why_it_stays() const {
    if (tuned_ == nullptr) return "this device is not tuned";
    if (!found_->rejected.empty()) return "the table's config cannot run here";
    if (tuned_->learned) {
      const std::optional<departure_rule>& departure = tuned_->learned->departure;
      if (departure && !departure->supported.holds(*sizes_)) return "these sizes are too far from the tuned ones";
      return "no gain is well supported at these sizes";
    }
    if (departing_entry(*tuned_, *sizes_, std::nullopt) != nullptr) return "the table has beaten only another config";
    if (std::ranges::count(tuned_->entries, *sizes_, &table_entry::sizes) > 0)
      return "no gain is confirmed at these sizes";
    return "these sizes are too far from any with a confirmed gain";
  }

  const kernel_table* table_;
  const size_row* sizes_;
  const looked_up* found_;
  const device_table* tuned_;
  const fields* choice_;
};

}  // namespace warptune::detail
