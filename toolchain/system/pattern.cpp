#include "system/pattern.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>

#include "base/errors.hpp"

namespace imf {
namespace {

using Match = std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)>;

Match new_match(const pcre2_code* code) {
  Match match(pcre2_match_data_create_from_pattern(code, nullptr), pcre2_match_data_free);
  if (!match) throw std::bad_alloc();
  return match;
}

PCRE2_SPTR units_of(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());
}

[[noreturn]] void fail_pattern(int error) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(error, message.data(), message.size());
  throw InputError(reinterpret_cast<const char*>(message.data()));
}

}  // namespace

struct Pattern::Code {
  std::unique_ptr<pcre2_code, void (*)(pcre2_code*)> compiled;
};

Pattern::Pattern(const std::string& expression) {
  int error = 0;
  PCRE2_SIZE offset = 0;
  pcre2_code* code =
      pcre2_compile(units_of(expression), expression.size(), PCRE2_ALT_BSUX | PCRE2_NO_AUTO_POSSESS,
                    &error, &offset, nullptr);
  if (code == nullptr) fail_pattern(error);
  code_ = std::make_shared<const Code>(Code{{code, pcre2_code_free}});
}

bool Pattern::matches(std::string_view text) const {
  const pcre2_code* code = code_->compiled.get();
  std::vector<int> states(8192);
  const Match match = new_match(code);
  const int result = pcre2_dfa_match(code, units_of(text), text.size(), 0, PCRE2_ANCHORED,
                                     match.get(), nullptr, states.data(), states.size());
  if (result < PCRE2_ERROR_NOMATCH) fail_pattern(result);
  // The longest match comes first. PCRE2_ENDANCHORED would tie each lookahead to the end too.
  return result >= 0 && pcre2_get_ovector_pointer(match.get())[1] == text.size();
}

std::vector<std::string_view> Pattern::search(std::string_view text) const {
  const pcre2_code* code = code_->compiled.get();
  const Match match = new_match(code);
  const int result = pcre2_match(code, units_of(text), text.size(), 0, 0, match.get(), nullptr);
  if (result < PCRE2_ERROR_NOMATCH) fail_pattern(result);
  std::vector<std::string_view> groups(result < 0 ? 0 : pcre2_get_ovector_count(match.get()));
  const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(match.get());
  for (std::string_view& group : groups) {
    if (bounds[0] != PCRE2_UNSET) group = text.substr(bounds[0], bounds[1] - bounds[0]);
    bounds += 2;
  }
  return groups;
}

}  // namespace imf
