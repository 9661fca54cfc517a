#include "decode/input_checks.hpp"

#include "decode/search.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace imf {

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
