// Which of a kernel's recorded faults one run on one device may look at again, and which keep their configs out.
#pragma once

#include <warptune/detail/table/faults.hpp>
#include <warptune/detail/tuning/device_context.hpp>

namespace warptune::detail {

/// A reopened fault lets its config be measured and win. It still keeps it out of a header until a validation clears
/// it.
class fault_review {
 public:
  explicit fault_review(const device_context& on) : on_(&on) {
    std::map<std::string, std::string> retried_at;  // when each config last passed under --retry
    for (const measurement& each : on.store.records().measurements) {
      if (each.where.how.retried && each.result.timed() && each.where.kernel == on.entry.schema.kernel)
        retried_at[fields_key(each.config)] = each.where.at;
    }
    for (const fault& each : open()) {
      if (reopens(each, retried_at[fields_key(each.config)])) reopened_.insert(each.id);
    }
  }

  const std::set<std::string>& reopened() const { return reopened_; }

  std::vector<fault> recorded() const {
    return recorded_faults(on_->store.records(), on_->entry.schema, on_->entry.for_header().resolve);
  }

  std::vector<fault> open() const {
    return open_faults(on_->store.records(), on_->entry.schema, on_->entry.for_header().resolve);
  }

  /// The first fault of each config that stays out.
  std::map<row, fault> standing() const {
    std::map<row, fault> all;
    for (auto& [key, each] :
         configs_at_fault(on_->store.records(), on_->entry.schema, on_->entry.for_header().resolve, reopened_))
      all.emplace(on_->entry.kernel.to_row(each.config).value(), std::move(each));
    return all;
  }

  /// A pass on another architecture says little about a fault, and one on a simulated device nothing.
  bool is_of_this_device(const fault& found) const {
    if (found.where.source == origin::imported) return true;
    return found.where.device.arch == on_->device.arch &&
           !(on_->device.simulated && found.where.source == origin::measured);
  }

  /// It could not be cleared, so it stands again.
  void close(const std::string& id) { reopened_.erase(id); }

  /// Returns whether any of them is still open.
  bool close_all() {
    const std::set<std::string> ids = std::exchange(reopened_, {});
    return std::ranges::any_of(open(), [&](const fault& each) { return ids.contains(each.id); });
  }

 private:
  bool reopens(const fault& found, const std::string& retried_at) const {
    const context& where = found.where;
    if (on_->device.simulated && where.source == origin::measured) return false;
    if (on_->options.retry) return true;
    const bool changed = where.code_hash != on_->entry.schema.code_hash || where.how.checks != on_->entry.checks;
    return (retried_at > where.at || (changed && is_of_this_device(found))) && !was_out_of_reach(found);
  }

  /// Whether this very code has been taken to the fault's sizes since, and could not be checked there.
  bool was_out_of_reach(const fault& found) const {
    return std::ranges::any_of(on_->store.records().validations, [&](const validation& each) {
      return each.where.at > found.where.at && on_->is_own(each) &&
             on_->entry.kernel.to_row(each.config) == on_->entry.kernel.to_row(found.config) &&
             each.covered().contains(sizes_of_fault(found, on_->entry.schema));
    });
  }

  const device_context* on_;
  std::set<std::string> reopened_;
};

}  // namespace warptune::detail
