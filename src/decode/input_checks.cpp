#include "decode/input_checks.hpp"

#include "decode/search.hpp"
#include "support/errors.hpp"
#include "unicode/normal_forms.hpp"
#include "unicode/utf8.hpp"

namespace imf {
namespace {

/// Those that only one kind of model takes.
template <typename Visit>
void each_kind_option(const Visit& visit) {
  visit("n_best", &TranslateOptions::n_best);  // Front ends set the beam from it.
  visit("beam", &TranslateOptions::beam);
  visit("max_len", &TranslateOptions::max_len);
  visit("prefix", &TranslateOptions::prefix);
  visit("draft=false", &TranslateOptions::draft);
  visit("keep_letters", &TranslateOptions::keep_letters);
  visit("valid_utf8", &TranslateOptions::valid_utf8);
  visit("loop_guard", &TranslateOptions::loop_guard);
  visit("keep_marks", &TranslateOptions::keep_marks);
}

}  // namespace

bool is_own_cap(int max_len) {
  return max_len != kAutoMaxLen && max_len != TranslateOptions().max_len;
}

void refuse_foreign_options(const ModelKind& kind, const TranslateOptions& options,
                            const std::string& name) {
  TranslateOptions usual;
  if (!is_own_cap(options.max_len)) usual.max_len = options.max_len;
  each_kind_option([&](std::string_view option, auto field) {
    kind.refuse_foreign(name, {{option, options.*field != usual.*field}});
  });
}

TranslateOptions without_foreign_options(const ModelKind& kind, TranslateOptions options) {
  each_kind_option([&](std::string_view option, auto field) {
    if (!kind.takes(option)) options.*field = TranslateOptions().*field;
  });
  return options;
}

void check_options(const TranslateOptions& options) {
  constexpr int kWidestBeam = 128;
  const auto require = [](bool holds, const std::string& rule) {
    if (!holds) throw UsageError(rule);
  };
  length_cap(options.max_len, 0);
  check_prefix(options.prefix);
  require(options.batch_size >= 0,
          "`batch_size` must be at least 1, or 0 to fit the memory budget");
  require(options.beam >= 1 && options.beam <= kWidestBeam,
          fmt::format("`beam` must be from 1 to {}", kWidestBeam));
  require(options.n_best >= 1 && options.n_best <= options.beam,
          "`n_best` must be from 1 to `beam`");
  require(options.window == 0 || (options.window >= 4 && options.window <= kMaxInputBytes),
          fmt::format("`window` must be from 4 to {} bytes", kMaxInputBytes));
  require(options.window == 0 || options.n_best == 1,
          "`n_best` cannot be used with `window`, since each window has its own best outputs");
  require(!options.loop_guard || (options.beam == 1 && !options.keep_letters),
          "`loop_guard` is for plain greedy decoding; leave it out, or `beam` and `keep_letters`");
}

std::string checked_input(std::string_view text, const TranslateOptions& options) {
  check_options(options);
  if (!is_utf8(text)) throw InputError("the text is not UTF-8; convert it first");
  std::string input = options.normalize == Normalization::nfc   ? to_nfc(text)
                      : options.normalize == Normalization::nfd ? to_nfd(text)
                                                                : std::string(text);
  if (options.window == 0 && input.size() > kMaxInputBytes) {
    throw InputError(
        fmt::format("the text has {} bytes, over the limit of {}; split it with `window`, "
                    "for example `window=1400`",
                    input.size(), kMaxInputBytes));
  }
  return input;
}

}  // namespace imf
