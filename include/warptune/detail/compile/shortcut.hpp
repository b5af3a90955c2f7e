// Chooses the form of a batch's source, and finds out whether the cheaper form works for this kernel.
//
// That form is judged from tokens, so it may be other code than the build's. It only speeds up a search: a variant that
// fails in it or is about to ship is compiled in the whole form. If only the cheaper form fails, it is given up.
#pragma once

#include <warptune/detail/compile/variant_text.hpp>

namespace warptune::detail {

class shortcut {
 public:
  shortcut(const recipe& how, bool fails) : how_(&how), fails_(fails) {}

  bool fails() const { return fails_; }
  bool proven() const { return proven_; }
  const std::string& prologue() const { return prologue_; }

  /// Macros hold for a whole file, so such variants share a compile only if the file can be repeated.
  std::size_t largest_batch() const { return how_->macro_file.empty() || (how_->repeats && !fails_) ? largest_ : 1; }

  std::size_t largest_batch(const std::vector<row>& rows) const {
    return !how_->macro_file.empty() && needs_whole(rows) ? 1 : largest_batch();
  }

  bool needs_whole(const row& values) const { return whole_.contains(values); }
  bool needs_whole(const std::vector<row>& rows) const {
    return std::ranges::any_of(rows, [this](const row& each) { return needs_whole(each); });
  }

  void require_whole(const row& values) { whole_.insert(values); }
  void give_up() { fails_ = true; }

  source_form form_for(const std::vector<row>& rows) {
    if (!how_->macro_file.empty()) return rows.size() > 1 ? source_form::repeated : source_form::whole;
    if (fails_ || needs_whole(rows)) return source_form::whole;
    if (prologue_.empty()) prologue_ = lean_prologue(*how_).value_or("");
    fails_ = prologue_.empty();
    return fails_ ? source_form::whole : source_form::lean;
  }

  /// These did not compile in the cheaper form.
  void suspect(const std::vector<row>& rows) {
    suspects_.insert(rows.begin(), rows.end());
    whole_.insert(rows.begin(), rows.end());
  }

  /// Copies of a file's constants may not fit one module.
  void halve(std::size_t too_many) { largest_ = std::clamp<std::size_t>(too_many / 2, 1, largest_); }

  void note_success(source_form form, const std::vector<row>& rows) {
    proven_ = proven_ || form != source_form::whole;
    std::size_t cleared = 0;
    for (const row& each : rows) cleared += suspects_.erase(each);
    if (cleared > 0 && suspects_.empty()) fails_ = !std::exchange(explained_, false) || fails_;
  }

  void note_failure(const row& values) {
    if (suspects_.erase(values) > 0) explained_ = !suspects_.empty();
  }

 private:
  const recipe* how_;
  bool fails_;
  bool proven_ = false;
  bool explained_ = false;  // one of the suspects has failed in the whole form too
  std::size_t largest_ = 64;
  std::string prologue_;
  std::set<row> suspects_;
  std::set<row> whole_;
};

}  // namespace warptune::detail
