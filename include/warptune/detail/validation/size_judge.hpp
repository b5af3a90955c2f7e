// Decides whose fault a failure at some sizes is: the config's, the default config's, or nobody's.
#pragma once

#include <warptune/detail/measure/supervisor.hpp>
#include <warptune/detail/validation/size_plan.hpp>
#include <warptune/detail/validation/size_worker.hpp>

namespace warptune::detail {

enum class size_verdict : std::uint8_t { passed, not_valid, too_costly, skipped, bound, fault };

struct judged_size {
  size_verdict verdict;
  outcome result = {};  // its reason is for people
  size_facts facts = {};
};

class size_judge {
 public:
  size_judge(size_worker& worker, candidate code, bool is_default)
      : worker_(&worker), code_(std::move(code)), is_default_(is_default) {}

  /// Throws `default_failure` if the default config fails at declared sizes.
  judged_size judge(size_request asked, bool is_declared) {
    if (one_size_each_) worker_->restart();
    asked.usual_largest = usual_largest_;
    const std::vector<size_row> history = worker_->history();
    const size_result seen = check(code_, asked, own_alignment_);
    if (seen.ok() && usual_largest_.empty()) usual_largest_ = seen.facts.largest;
    if (seen.ok()) return {size_verdict::passed, {}, seen.facts};
    if (seen.step == check_step::body) return skipped("the body or valid() fails there");
    if (seen.step == check_step::valid) return {size_verdict::not_valid};
    if (seen.step == check_step::cost) return {size_verdict::too_costly};
    if (!seen.result.lasting) return skipped(trouble_text(seen.result));
    const bool by_config = seen.step >= check_step::first_launch;
    if (by_config && !is_fault(seen.result)) return {size_verdict::bound, seen.result};

    asked.most_bulk = 0;
    if (!by_config || is_default_) {
      if (history.empty() || !passes_alone(code_, asked, own_alignment_)) return excuse(seen, asked, is_declared);
      // The default config may not keep a size, but what is wrong only now and then would pass the second time too.
      if (by_config && !fails_after(history.front(), asked)) return excuse(seen, asked, is_declared);
      return judge_apart(asked, is_declared);
    }
    worker_->restart();
    const size_result control = check(worker_->default_config(), asked, default_alignment_);
    // A default config that fails only in the last step has given a right answer, whatever lay beyond its buffers.
    const bool fails_later = control.step == check_step::page_above && seen.step != check_step::page_above;
    if (!control.ok() && control.step != check_step::valid && (is_declared || !fails_later))
      return excuse(control, asked, is_declared);
    if (control.ok() && !history.empty() && fails_after(history.front(), asked)) return judge_apart(asked, is_declared);
    return {size_verdict::fault, explained(seen)};
  }

 private:
  /// Vector loads need this much, and every allocator gives it. The nearer a buffer's end is to the page, the shorter a
  /// stray access can be and still show.
  static constexpr std::size_t least_alignment = 16;

  static judged_size skipped(std::string reason) {
    return {size_verdict::skipped, failed(status::pruned, std::move(reason))};
  }

  static std::string trouble_text(const outcome& result) {
    return result.state == status::crash ? "its worker was killed, as for lack of memory" : "too large for the memory";
  }

  static outcome explained(size_result seen) {
    std::string circumstances;
    if (seen.step == check_step::other_data) circumstances = "on other data in the same buffers: ";
    if (seen.step == check_step::repeats) circumstances = "on one of many launches: ";
    if (seen.step == check_step::page_below) circumstances = "with an unmapped page before each buffer: ";
    if (seen.step == check_step::page_above) circumstances = "with an unmapped page after each buffer: ";
    seen.result.reason = circumstances + seen.result.reason;
    return seen.result;
  }

  /// A config that also fails with mapped memory around it relies on more alignment, and gets it from then on.
  size_result check(const candidate& code, size_request asked, std::size_t& alignment) {
    asked.alignment = alignment;
    size_result seen = worker_->check(code, asked);
    if (seen.ok() || seen.step != check_step::page_above || alignment == placement::full_alignment) return seen;
    size_request shifted = asked;
    shifted.only_shifts = true;
    shifted.repeats = 0;
    // Twice, or a race could pass for a need of alignment.
    for (int attempt = 0; attempt < 2; ++attempt) {
      const size_result control = worker_->check(code, shifted);
      if (control.ok() || control.step != check_step::shifted) return seen;
    }
    alignment = placement::full_alignment;
    return check(code, asked, alignment);
  }

  bool passes_alone(const candidate& code, const size_request& asked, std::size_t& alignment) {
    worker_->restart();
    return check(code, asked, alignment).ok();
  }

  /// Whether the default config, or what gives the answer, keeps the sizes of its first call.
  bool fails_after(const size_row& first, const size_request& asked) {
    worker_->restart();
    check(worker_->default_config(), {.sizes = first, .answer_seconds = set_up_limit_seconds}, default_alignment_);
    return !check(worker_->default_config(), asked, default_alignment_).ok();
  }

  judged_size judge_apart(const size_request& asked, bool is_declared) {
    one_size_each_ = true;
    return judge(asked, is_declared);
  }

  /// `seen` is a failure of the default config, or of what gives the answer.
  static judged_size excuse(const size_result& seen, const size_request& asked, bool is_declared) {
    if (!seen.result.lasting) return skipped(trouble_text(seen.result));
    const std::string state(name_of(seen.result.state));
    if (seen.step < check_step::default_config)
      return skipped("the reference or a baseline fails there (" + state + ")");
    if (is_declared && is_fault(seen.result)) throw default_failure("", asked.sizes, explained(seen));
    return skipped("the default config fails there too (" + state + ")");
  }

  size_worker* worker_;
  candidate code_;
  bool is_default_;
  bool one_size_each_ = false;
  std::vector<double> usual_largest_;
  std::size_t own_alignment_ = least_alignment;
  std::size_t default_alignment_ = least_alignment;
};

}  // namespace warptune::detail
