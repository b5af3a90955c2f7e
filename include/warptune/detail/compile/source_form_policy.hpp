// Chooses the form of a batch's source: the whole source, as the build compiles it, or a cheap form of it.
//
// The cheap forms are the lean one and the repeated one. They are judged from tokens, so they may give other code than
// the build's, and serve only to speed up a search. A variant that fails in a cheap form, or is about to ship, is
// compiled in the whole form. If only the cheap form fails, the kernel stops using it.
#pragma once

#include <warptune/detail/compile/variant_text.hpp>

namespace warptune::detail {

class source_form_policy {
 public:
  source_form_policy(const recipe& how, bool cheap_form_fails) : how_(&how), cheap_form_fails_(cheap_form_fails) {}

  bool cheap_form_fails() const { return cheap_form_fails_; }
  bool cheap_form_has_compiled() const { return cheap_form_has_compiled_; }
  const std::string& prologue() const { return prologue_; }

  /// Macros hold for a whole file, so variants that are set by macros share a compile only if the file can be repeated.
  std::size_t largest_batch() const {
    const bool can_repeat = how_->repeats && !cheap_form_fails_;
    if (uses_macros() && !can_repeat) return 1;
    return largest_batch_;
  }

  std::size_t largest_batch(const std::vector<row>& rows) const {
    if (uses_macros() && needs_whole(rows)) return 1;
    return largest_batch();
  }

  bool needs_whole(const row& values) const { return whole_.contains(values); }
  bool needs_whole(const std::vector<row>& rows) const {
    return std::ranges::any_of(rows, [this](const row& each) { return needs_whole(each); });
  }

  void require_whole(const row& values) { whole_.insert(values); }
  void disable_cheap_form() { cheap_form_fails_ = true; }

  source_form form_for(const std::vector<row>& rows) {
    if (uses_macros() && rows.size() > 1) return source_form::repeated;
    if (uses_macros() || cheap_form_fails_ || needs_whole(rows)) return source_form::whole;
    if (prologue_.empty()) prologue_ = lean_prologue(*how_).value_or("");
    if (!prologue_.empty()) return source_form::lean;
    disable_cheap_form();
    return source_form::whole;
  }

  /// Notes variants that did not compile in a cheap form. The whole form will show whether that form was to blame.
  void suspect(const std::vector<row>& rows) {
    suspects_.insert(rows.begin(), rows.end());
    whole_.insert(rows.begin(), rows.end());
  }

  /// Makes batches smaller, since `too_many` copies of a file's constants did not fit one module.
  void halve(std::size_t too_many) { largest_batch_ = std::clamp<std::size_t>(too_many / 2, 1, largest_batch_); }

  /// Disables the cheap form once all suspects have compiled in the whole form.
  void note_success(source_form form, const std::vector<row>& rows) {
    if (form != source_form::whole) cheap_form_has_compiled_ = true;
    std::size_t cleared = 0;
    for (const row& each : rows) cleared += suspects_.erase(each);
    if (cleared == 0 || !suspects_.empty()) return;
    if (!has_broken_suspect_) disable_cheap_form();
    has_broken_suspect_ = false;
  }

  void note_failure(const row& values) {
    if (suspects_.erase(values) > 0) has_broken_suspect_ = !suspects_.empty();
  }

 private:
  bool uses_macros() const { return !how_->macro_file.empty(); }

  const recipe* how_;
  bool cheap_form_fails_;
  bool cheap_form_has_compiled_ = false;
  bool has_broken_suspect_ = false;  // one of the suspects has failed in the whole form too
  std::size_t largest_batch_ = 64;
  std::string prologue_;
  std::set<row> suspects_;
  std::set<row> whole_;  // the variants that need the whole form
};

}  // namespace warptune::detail
