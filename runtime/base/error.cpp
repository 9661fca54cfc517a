// Every room throws these, so they are defined in the lowest.
#include <algorithm>
#include <array>

#include "front_end/spelling.hpp"
#include "imf/options.hpp"

namespace imf {
namespace {

/// Empty unless it is an option's name. Anything else between backticks is just text.
std::string_view known_option(std::string_view name) {
  static constexpr auto kNames = std::to_array<std::string_view>({"any_past_shape",
                                                                  "append_column",
                                                                  "assume_bytes",
                                                                  "assume_greedy",
                                                                  "base",
                                                                  "base_url",
                                                                  "cer_max",
                                                                  "check_only",
                                                                  "checkpoint",
                                                                  "compression",
                                                                  "confidence_column",
                                                                  "convention",
                                                                  "decoder",
                                                                  "der_max",
                                                                  "drop_tensors",
                                                                  "encoding",
                                                                  "engine",
                                                                  "exact_match_min",
                                                                  "force",
                                                                  "format",
                                                                  "head",
                                                                  "header",
                                                                  "host",
                                                                  "id",
                                                                  "index",
                                                                  "input_column",
                                                                  "input_eos",
                                                                  "inputs",
                                                                  "json",
                                                                  "key_file",
                                                                  "license",
                                                                  "limit",
                                                                  "metadata",
                                                                  "metrics",
                                                                  "mismatch_max",
                                                                  "out",
                                                                  "passes",
                                                                  "per_max",
                                                                  "phonemes",
                                                                  "port",
                                                                  "precision",
                                                                  "prediction_column",
                                                                  "prediction_encoding",
                                                                  "prediction_format",
                                                                  "prediction_header",
                                                                  "prediction_quotes",
                                                                  "prediction_separator",
                                                                  "predictions",
                                                                  "prefix_column",
                                                                  "quotes",
                                                                  "reference",
                                                                  "report",
                                                                  "revision",
                                                                  "sadeed_der_max",
                                                                  "sadeed_der_no_endings_max",
                                                                  "separator",
                                                                  "shape",
                                                                  "shard",
                                                                  "source_script",
                                                                  "start_token",
                                                                  "subfolder",
                                                                  "target",
                                                                  "target_column",
                                                                  "target_separator",
                                                                  "tashkeela_der_max",
                                                                  "tashkeela_der_no_endings_max",
                                                                  "tashkeela_wer_max",
                                                                  "tashkeela_wer_no_endings_max",
                                                                  "task",
                                                                  "test_data",
                                                                  "threads",
                                                                  "trained_from",
                                                                  "wer_max"});
  if (const DecodingOption* option = find_decoding_option(name)) return option->name;
  const auto* found = std::ranges::find(kNames, name);
  return found == kNames.end() ? std::string_view() : *found;
}

}  // namespace

std::string spell_options(std::string_view message,
                          const std::function<std::string(const NamedOption&)>& spell) {
  constexpr std::size_t kNone = std::string_view::npos;
  std::string spelled;
  for (std::size_t open = 0, close = 0;
       (open = message.find('`')) != kNone && (close = message.find('`', open + 1)) != kNone;) {
    const std::string_view inside = message.substr(open + 1, close - open - 1);
    const std::string_view name = known_option(inside.substr(0, inside.find('=')));
    if (name.empty() || inside.find(' ') != kNone) {
      spelled += message.substr(0, close);
      message.remove_prefix(close);
      continue;
    }
    spelled += message.substr(0, open);
    spelled += spell(
        {std::string(name), std::string(inside.substr(std::min(name.size() + 1, inside.size())))});
    message.remove_prefix(close + 1);
  }
  return spelled += message;
}

Error::Error(const std::string& file, const std::string& cause, std::string_view option)
    : std::runtime_error(file.empty() ? cause : file + ": " + cause),
      file_length_(file.size()),
      cause_start_(file.empty() ? 0 : file.size() + 2),
      option_(known_option(option)) {}

std::string Error::file() const { return std::string(what()).substr(0, file_length_); }

std::string Error::cause() const {
  const std::string message = what();  // It ends early if the file's name holds a NUL.
  return message.substr(std::min(cause_start_, message.size()));
}

std::string Error::option() const {
  std::string first(option_);
  spell_options(cause(), [&](const NamedOption& named) {
    if (first.empty()) first = named.name;
    return std::string();
  });
  return first;
}

}  // namespace imf
