#include "api/options.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"
#include "imf/options.hpp"
#include "search/search.hpp"
#include "text/model_form.hpp"
#include "unicode/utf8.hpp"

namespace imf {
namespace {

struct Setter {
  const DecodingOption& option;
  const OptionValue& value;

  template <typename Type>
  [[nodiscard]] const Type& given(std::string_view wanted) const {
    if (const Type* typed = std::get_if<Type>(&value)) return *typed;
    throw UsageError(fmt::format("`{}` must be {}", option.name, wanted));
  }

  void set(bool& field) const { field = given<bool>("true or false"); }
  void set(std::string& field) const { field = given<std::string>("a string"); }
  void set(Normalization& field) const {
    field = parse_normalization(given<std::string>("a string"));
  }
  void set(Unit& field) const { field = parse_unit(given<std::string>("a string")); }
  void set(Lexicon& field) const { field = given<Lexicon>("words with their answers"); }
  void set(std::size_t& field) const { field = given<std::uint64_t>("a whole number"); }
  void set(int& field) const {
    if (option.takes_auto() && value == OptionValue("auto")) {
      field = kAutoMaxLen;
    } else {
      field = std::min<std::uint64_t>(given<std::uint64_t>("a whole number"), INT32_MAX);
    }
  }
};

}  // namespace

Normalization parse_normalization(std::string_view name) {
  using enum Normalization;
  return choose<Normalization>("normalize", ascii_lower(name),
                               {{"none", none}, {"nfc", nfc}, {"nfd", nfd}});
}

Unit parse_unit(std::string_view name) {
  using enum Unit;
  return choose<Unit>("unit", name,
                      {{"auto", automatic}, {"word", word}, {"line", line}, {"row", row}});
}

TranslateOptions decoding_options(const OptionValues& values) {
  TranslateOptions options;
  for (const auto& [name, value] : values) {
    const DecodingOption* option = find_decoding_option(name);
    if (option == nullptr) throw UsageError(fmt::format("unknown option '{}'", excerpt(name)));
    const Setter setter{*option, value};
    std::visit([&](auto field) { setter.set(options.*field); }, option->field);
  }
  if (!values.contains("beam")) options.beam = std::max(options.n_best, 1);
  check_options(options);
  return options;
}

bool is_own_cap(int max_len) {
  return max_len != kAutoMaxLen && max_len != kDefaultMaxLen && max_len != kRawMaxLen;
}

void refuse_foreign_options(const ModelKind& kind, const TranslateOptions& options,
                            const std::string& name) {
  TranslateOptions usual;
  if (!is_own_cap(options.max_len)) usual.max_len = options.max_len;
  for (const DecodingOption& option : kDecodingOptions) {
    const bool is_given =
        std::visit([&](auto field) { return options.*field != usual.*field; }, option.field);
    const bool is_turned_off = option.is<bool>() && usual.*std::get<0>(option.field);
    kind.refuse_foreign(name,
                        {{std::string(option.name) + (is_turned_off ? "=false" : ""), is_given}});
  }
}

TranslateOptions without_foreign_options(const ModelKind& kind, TranslateOptions options) {
  for (const DecodingOption& option : kDecodingOptions) {
    if (!kind.takes(option.name))
      std::visit([&](auto field) { options.*field = TranslateOptions().*field; }, option.field);
  }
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
  require(!options.raw || (options.unit == Unit::automatic && options.lexicon == Lexicon()),
          "`raw` gives the model each input whole, so it cannot be used with `unit` or `lexicon`");
  require(
      !options.on_margin || (options.raw && options.beam == 1 && !options.keep_letters),
      "margins are for plain greedy decoding; set `raw`, and leave out `beam` and `keep_letters`");
  require(!options.loop_guard || (options.beam == 1 && !options.keep_letters),
          "`loop_guard` is for plain greedy decoding; leave it out, or `beam` and `keep_letters`");
}

std::string checked_input(std::string_view text, const TextContext& context,
                          const TranslateOptions& options) {
  if (!is_utf8(text)) throw InputError("the text is not UTF-8; convert it first");
  if (context.prefix.size() > kLongestPrefix || !is_utf8(context.prefix)) {
    throw InputError(fmt::format("its prefix must be UTF-8 text of at most {} bytes; shorten it",
                                 kLongestPrefix));
  }
  std::string input = options.normalize == Normalization::automatic
                          ? std::string(text)
                          : in_normal_form(text, options.normalize);
  if (options.raw && options.window == 0 && input.size() > kMaxInputBytes) {
    throw InputError(
        fmt::format("the text has {} bytes, over the limit of {} for `raw`; leave that out, or "
                    "split the text with `window`, for example `window=1400`",
                    input.size(), kMaxInputBytes));
  }
  return input;
}

void check_input(std::string_view text, const TranslateOptions& options) {
  check_options(options);
  checked_input(text, {}, options);
}

}  // namespace imf
