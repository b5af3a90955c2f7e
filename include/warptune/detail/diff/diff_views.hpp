// A diff for people: text for a terminal, Markdown for a pull request, and CSV.
#pragma once

#include <warptune/detail/diff/change_text.hpp>
#include <warptune/detail/diff/table_diff.hpp>
#include <warptune/detail/report/text_table.hpp>

namespace warptune::detail {

class diff_writer {
 public:
  /// Unless it `shows_all`, text and Markdown leave out the lesser ranges and changes of a large table.
  diff_writer(const table_diff& diff, table_format format, bool shows_all)
      : diff_(&diff), format_(format), shows_all_(shows_all || format == table_format::csv) {}

  std::string text() const {
    if (format_ == table_format::csv) return csv();
    std::string body;
    std::size_t left_out = 0;
    const std::vector<config_change>& all = diff_->changes;
    for (auto first = all.begin(); first != all.end();) {
      const auto last = std::find_if(first, all.end(), [&](const config_change& each) {
        return each.kernel != first->kernel || !is_named_alike(each.device, first->device);
      });
      const std::string part = device_part({first, last});
      if (has_room(body, part)) {
        body += part;
      } else {
        left_out += static_cast<std::size_t>(last - first);
      }
      first = last;
    }
    if (left_out > 0)
      body += fmt::format("\n{} of other kernels and devices did not fit; --all shows them.\n",
                          counted(static_cast<std::int64_t>(left_out), "change"));
    std::vector<std::string> fresh;
    fresh.reserve(diff_->freshness.size());
    for (const freshness_change& each : diff_->freshness)
      fresh.push_back(fmt::format("{} on {}: {}", each.kernel, device_text(each.device), freshness_text(each)));
    const std::string heading = is_markdown() && !diff_->empty() ? "### " : "";
    return heading + summary() + "\n" + body + list("With the same config", fresh) + list("Not compared", diff_->notes);
  }

 private:
  static constexpr std::size_t most_ranges = 3;
  static constexpr std::size_t most_changes = 10;  // of one kernel on one device
  static constexpr std::size_t most_items = 30;
  static constexpr std::size_t most_markdown_bytes = 50'000;  // a comment on a pull request holds 65,536 characters

  bool is_markdown() const { return format_ == table_format::markdown; }
  std::string escaped(std::string_view text) const { return is_markdown() ? markdown_text(text) : printable(text); }
  std::size_t limited(std::size_t count, std::size_t most) const { return shows_all_ ? count : std::min(count, most); }

  bool has_room(const std::string& body, const std::string& part) const {
    return shows_all_ || !is_markdown() || body.size() + part.size() <= most_markdown_bytes;
  }

  std::string summary() const {
    if (diff_->empty()) {
      return diff_->notes.empty() ? "No change: every device gets the same config at every size."
                                  : "No change was found.";
    }
    if (diff_->changes.empty()) return "No config changes.";
    std::int64_t faster = 0;
    std::int64_t slower = 0;
    for (const config_change& each : diff_->changes) {
      if (!each.gain || !each.gain->is_measured()) continue;
      const std::string speed = speed_text(each.gain->speedup());
      if (speed != speed_text(1)) ++(each.gain->speedup() > 1 ? faster : slower);
    }
    const std::string count = counted(std::ssize(diff_->changes), "change");
    std::string text = count + " of config";
    if (faster > 0) text += fmt::format(", {} measured faster", faster);
    if (slower > 0) text += fmt::format(", {} measured slower", slower);
    return text + ".";
  }

  /// The parameters that changed stand out: in bold, or between brackets.
  std::string config_text(const std::optional<given_config>& config, const config_change& change) const {
    if (!config) return "none";
    const std::vector<std::string> changed = changed_parameters(change);
    std::vector<std::string> parts;
    for (const field& each : config->values) {
      const std::string part = escaped(trimmed(fields_text({each})));
      const bool stands_out = std::ranges::count(changed, each.name) > 0 && config->values.size() > 1;
      if (!stands_out) {
        parts.push_back(part);
      } else {
        parts.push_back(is_markdown() ? "**" + part + "**" : "[" + part + "]");
      }
    }
    return joined(parts, " ") + escaped(heuristic_text(*config));
  }

  std::string change_text(const config_change& change) const {
    const std::string sizes = escaped(sizes_writer(change).text(limited(change.ranges.size(), most_ranges)));
    const std::string before = config_text(change.before, change);
    const std::string after = config_text(change.after, change);
    const std::string gain = escaped(gain_text(change));
    const std::string why = escaped(change.reason.text);
    if (is_markdown()) return fmt::format("| {} | {} | {} | {} | {} |\n", sizes, before, after, gain, why);
    const std::string gain_line = gain.empty() ? "" : "    gain    " + gain + "\n";
    return fmt::format("  {}\n    before  {}\n    after   {}\n{}    why     {}\n", sizes, before, after, gain_line,
                       why);
  }

  std::string device_part(std::span<const config_change> changes) const {
    const std::string title = escaped(changes.front().kernel.text() + " on " + device_text(changes.front().device));
    std::string text = "\n" + title + "\n";
    if (is_markdown())
      text = "\n#### " + title + "\n\n| sizes | before | after | gain | why |\n| --- | --- | --- | --- | --- |\n";
    const std::size_t shown = limited(changes.size(), most_changes);
    for (const config_change& each : changes.first(shown)) text += change_text(each);
    return shown == changes.size() ? text : text + (is_markdown() ? "\n" : "  ") + rest_text(changes.subspan(shown));
  }

  /// A loss must not hide among the changes that are left out.
  static std::string rest_text(std::span<const config_change> rest) {
    std::int64_t tuned = 0;
    double worst = infinity;
    for (const config_change& each : rest) {
      tuned += std::ssize(each.tuned);
      if (each.gain && each.gain->is_measured())
        worst = std::min(worst, std::ranges::min(each.gain->points, {}, &gain_at_sizes::speedup).speedup);
    }
    const std::string at_worst = worst == infinity ? "" : ", at worst " + speed_text(worst);
    return fmt::format("and {} at {}{}; --all shows them\n", counted(std::ssize(rest), "more change"),
                       counted(tuned, "tuned size"), at_worst);
  }

  std::string list(std::string_view title, const std::vector<std::string>& items) const {
    if (items.empty()) return "";
    const std::string_view bullet = is_markdown() ? "- " : "  ";
    std::string text = is_markdown() ? fmt::format("\n#### {}\n\n", title) : fmt::format("\n{}\n", title);
    const std::size_t shown = limited(items.size(), most_items);
    for (const std::string& each : std::span(items).first(shown)) text += fmt::format("{}{}\n", bullet, escaped(each));
    if (shown < items.size()) text += fmt::format("{}and {} more; --all shows them\n", bullet, items.size() - shown);
    return text;
  }

  std::string csv() const {
    const auto config = [](const std::optional<given_config>& side) { return side ? served_text(*side) : ""; };
    text_table rows = {{"kernel", "device", "sizes", "before", "after", "speedup", "basis", "reason", "why"}};
    for (const config_change& each : diff_->changes) {
      const std::string speedup = each.gain ? fmt::format("{:.4f}", each.gain->speedup()) : "";
      const std::string basis(each.gain ? gain_basis_names[static_cast<std::size_t>(each.gain->basis())] : "");
      rows.push_back({each.kernel.text(), device_text(each.device), sizes_writer(each).text(SIZE_MAX),
                      config(each.before), config(each.after), speedup, basis, each.reason.code, each.reason.text});
    }
    for (const freshness_change& each : diff_->freshness)
      rows.push_back(
          {each.kernel.text(), device_text(each.device), "", "", "", "", "", each.code, freshness_text(each)});
    return table_text(std::move(rows), table_format::csv);
  }

  const table_diff* diff_;
  table_format format_;
  bool shows_all_;
};

}  // namespace warptune::detail
