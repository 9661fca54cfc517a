#include "present/present.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "front_end/job.hpp"
#include "front_end/output.hpp"
#include "front_end/spelling.hpp"

namespace imf {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(Hypothesis, tokens, output, score, log_prob,
                                                  truncated, loops)
}

namespace imf::present {
namespace {

using Json = nlohmann::ordered_json;

std::string as_json(const std::string& input, const Translation& result) {
  Json row{{"input", input}};
  row.update(Json(result));
  row["confidence"] = result.confidence;
  row["spans"] = spans_json(result);
  if (!result.n_best.empty()) row["n_best"] = result.n_best;
  return printable(row.dump(-1, ' ', false, Json::error_handler_t::replace));
}

std::string as_text(const std::string& input, const Translation& result) {
  if (result.n_best.empty()) return on_one_line(input, result.output);
  std::vector<std::string> cells;
  cells.reserve(result.n_best.size());
  for (const Hypothesis& hypothesis : result.n_best) {
    std::string cell;
    for (const char c : on_one_line(input, hypothesis.output))
      cell += c == '\t' ? "\\t" : std::string(1, c);
    cells.push_back(fmt::format("{}\t{:.4f}", cell, hypothesis.log_prob));
  }
  return fmt::to_string(fmt::join(cells, "\t"));
}

}  // namespace

std::string printable(std::string_view text, std::string_view kept) {
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool is_c1 = text[at] == '\xc2' && at + 1 < text.size() && (text[at + 1] & 0xe0) == 0x80;
    const auto byte = static_cast<unsigned char>(text[is_c1 ? ++at : at]);
    if (is_c1 || byte == 0x7f || (byte < 0x20 && kept.find(text[at]) == std::string_view::npos)) {
      shown += fmt::format("\\u{:04x}", byte);
    } else {
      shown += text[at];
    }
  }
  return shown;
}

std::string answer_line(const std::string& input, const Translation& result, bool is_json) {
  return (is_json ? as_json(input, result) : as_text(input, result)) + "\n";
}

std::string with_registry_keys(std::string_view message) {
  return spell_options(message, [](const NamedOption& option) {
    if (option.name == "out" || option.name == "threads") return "`" + option.name + "`";
    return fmt::format("'{}:{}{}'", option.name == "precision" ? "precisions" : option.name,
                       option.value.empty() ? "" : " ", option.value);
  });
}

std::vector<std::string> warnings_of(const Model& model, bool uses_scores) {
  std::vector<std::string> warnings = model.warnings();
  if (uses_scores) std::ranges::copy(model.score_warnings(), std::back_inserter(warnings));
  return warnings;
}

}  // namespace imf::present
