// Finding markup, code and addresses, which are copied even if they hold a model's letters.
#pragma once

#include <string>
#include <string_view>

namespace imf {

/// Recognizes the few spans that HTML, Markdown and subtitles need, and parses none of them.
class Markup {
 public:
  /// With `continues`, `text` is the line after the previous text, whose comment, tag or code block
  /// may still be open. `text` must outlive the calls that follow.
  void start(std::string_view text, bool continues);
  /// Returns the end of the span that starts at `at`, or `at` if none starts there. Each call's
  /// offset must be greater than the last, and outside the spans already found.
  std::size_t span_end(std::size_t at);
  /// Whether only spaces and Markdown's `>` quote markers lie between a line's start and `at`.
  [[nodiscard]] bool starts_line(std::size_t at) const;

 private:
  std::size_t open_span_end(std::size_t at);
  std::size_t fenced_code_end(std::size_t at);
  std::size_t tag_end(std::size_t at);
  std::size_t attributes_end(std::size_t at);
  std::size_t code_end(std::size_t at);
  std::size_t address_end(std::size_t at);
  [[nodiscard]] bool is_inside_word(std::size_t at) const;
  [[nodiscard]] std::size_t link_target_end(std::size_t at) const;
  [[nodiscard]] std::size_t entity_end(std::size_t at) const;
  [[nodiscard]] std::size_t cue_end(std::size_t at) const;
  [[nodiscard]] std::size_t url_end(std::size_t at) const;
  /// The end of the run of the character at `at`.
  [[nodiscard]] std::size_t run_end(std::size_t at) const;
  [[nodiscard]] bool ends_line(std::size_t at) const;
  [[nodiscard]] std::size_t line_end(std::size_t at) const;

  std::string_view text_;
  std::string closer_;  ///< What ends the open comment, element or block of code.
  bool is_in_tag_ = false;
  char quote_ = 0;  ///< The quote character of the open attribute.
  bool may_hold_address_ = false;
  /// A failed search is not repeated before the offset where it failed, so the time stays linear.
  std::size_t no_tag_until_ = 0, no_code_until_ = 0, no_address_until_ = 0;
};

}  // namespace imf
