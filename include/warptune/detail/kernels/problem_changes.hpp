// Changes a kernel's problems as the command line says.
#pragma once

#include <warptune/detail/kernels/problem_list.hpp>
#include <warptune/detail/kernels/selection.hpp>

namespace warptune::detail {

/// The problems that --sizes and --size make of the declared ones.
class problem_changes {
 public:
  /// What it applies to this kernel is added to `used`.
  problem_changes(const kernel_view& kernel, const problem_list& declared, std::set<std::string>& used)
      : kernel_(&kernel),
        sizes_(describe(kernel, declared.all.front().sizes).sizes),
        used_(&used),
        open_(sizes_.size(), declared.open_ended),
        loose_(sizes_.size(), true),
        adds_up_(declared.open_ended),
        lacks_rows_(declared.lacks_rows) {
    for (const problem_summary& each : declared.all)
      rows_.push_back({each.sizes, each.listed_weight, each.facts.counts_calls});
  }

  /// Nothing if the selection changes none of this kernel's sizes.
  std::optional<problem_list> run(const kernel_selection& selection, bool hashed) && {
    read_files(selection.size_files);
    for (const std::string& each : selection.sizes) change(each);
    if (!changed_) return std::nullopt;
    if (!ranges_.empty()) draw_from_ranges();
    problem_list list(*kernel_, hashed);
    list.open_ended = std::ranges::count(open_, true) > 0;
    list.lacks_rows = lacks_rows_;
    for (const listed_sizes& each : rows_) {
      size_choice choice{each.sizes, {}, {}};
      choice.loose = loose_;
      list.add(run_body(*kernel_, choice), each.weight, each.counts_calls, true);
    }
    return list;
  }

 private:
  void read_files(const std::vector<std::string>& files) {
    std::vector<std::string> names;
    names.reserve(sizes_.size());
    for (const size_spec& each : sizes_) names.emplace_back(each.name);
    for (const std::string& file : names.empty() ? std::vector<std::string>{} : files) {
      sizes_csv reader(file, kernel_->id(), names);
      std::vector<listed_sizes> listed = reader.read();
      warn_of_unknown_members(file, reader);
      if (!reader.other_members().empty()) changed_ = lacks_rows_ = true;
      for (listed_sizes& each : listed) {
        if (!std::exchange(from_files_, true)) rows_.clear();
        for (std::size_t i = 0; i < sizes_.size(); ++i) {
          if (each.sizes[i] > sizes_[i].most)
            refuse("{}: {} is {}, and {} takes at most {}", file, names[i], each.sizes[i], kernel_->name(),
                   sizes_[i].most);
        }
        if (!rows_.empty() && each.counts_calls != rows_.front().counts_calls)
          refuse("{}: either every --sizes file counts calls, or none does", file);
        rows_.push_back(std::move(each));
        used_->insert(file);
      }
    }
    if (!from_files_) return;
    if (rows_.size() > most_problems) thin_rows();
    changed_ = adds_up_ = true;
    lacks_rows_ = false;
    open_.assign(open_.size(), true);
    loose_.clear();
  }

  /// Each file keeps to the limit, but the logs of several processes may pass it together.
  void thin_rows() {
    std::map<size_row, listed_sizes> by_sizes;
    for (const listed_sizes& each : rows_) {
      const auto [known, is_new] = by_sizes.try_emplace(each.sizes, each);
      if (!is_new) known->second.weight += each.weight;
    }
    rows_.clear();
    for (auto& [sizes, each] : by_sizes) rows_.push_back(std::move(each));
    if (rows_.size() > most_problems) {
      warn(fmt::format("of the {} sizes of {} only {} are kept; the lighter ones hand their weight to a neighbour",
                       grouped(std::ssize(rows_)), kernel_->name(), grouped(most_problems)));
    }
    rows_ = thinned(std::move(rows_), most_problems);
  }

  /// As in "n=1000,4096", or "n=64..8192/64".
  void change(const std::string& given) {
    const std::size_t equals = given.find('=');
    if (equals == std::string::npos) refuse("--size needs NAME=VALUE[,VALUE...] or NAME=LOW..HIGH, not '{}'", given);
    const auto named = std::ranges::find(sizes_, trimmed(std::string_view(given).substr(0, equals)), &size_spec::name);
    if (named == sizes_.end()) return;
    used_->insert(given);
    changed_ = true;
    const auto place = static_cast<std::size_t>(named - sizes_.begin());
    if (place < loose_.size()) loose_[place] = false;
    const std::string_view values = std::string_view(given).substr(equals + 1);
    const auto count = [&](std::string_view text) {
      return parse_count(text, "--size " + given.substr(0, equals), 1, named->most);
    };
    const std::size_t dots = values.find("..");
    open_[place] = dots != std::string_view::npos;
    if (open_[place]) {
      const std::size_t slash = std::min(values.find('/', dots), values.size());
      ranges_[place] = {count(values.substr(0, dots)), count(values.substr(dots + 2, slash - dots - 2)),
                        slash < values.size()
                            ? parse_count(values.substr(slash + 1), "the multiple in --size " + given, 1, named->most)
                            : 1};
    }
    std::vector<listed_sizes> changed;
    std::map<size_row, std::size_t> places;
    for (listed_sizes each : rows_) {
      for (const std::string_view value : split(values, ',')) {
        each.sizes[place] = open_[place] ? 0 : count(value);
        const auto [known, is_new] = places.try_emplace(each.sizes, changed.size());
        if (is_new) changed.push_back(each);
        if (!is_new && adds_up_) changed[known->second].weight += each.weight;
      }
      if (changed.size() > most_problems)
        refuse("{} has more than {} problems", kernel_->name(), grouped(most_problems));
    }
    rows_ = std::move(changed);
  }

  void draw_from_ranges() {
    const std::vector<listed_sizes> rows = std::exchange(rows_, {});
    for (std::size_t point = 0; point < std::max(range_points, 2 * rows.size()) && point < most_problems; ++point) {
      listed_sizes& made = rows_.emplace_back(rows[random_bits(0, point) % rows.size()]);
      std::size_t dimension = 0;
      for (const auto& [place, range] : ranges_) made.sizes[place] = value_in(range, point, dimension++);
    }
  }

  const kernel_view* kernel_;
  std::vector<size_spec> sizes_;
  std::set<std::string>* used_;
  std::vector<bool> open_;   // whether each size still comes from a range, a file or a run-time list
  std::vector<bool> loose_;  // whether each size is still as the body declared it
  bool adds_up_;
  bool lacks_rows_;  // as in `problem_list`
  std::vector<listed_sizes> rows_;
  std::map<std::size_t, range_spec> ranges_;
  bool from_files_ = false;
  bool changed_ = false;
};

}  // namespace warptune::detail
