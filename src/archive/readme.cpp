#include "archive/readme.hpp"

#include "archive/metadata.hpp"

namespace imf {
namespace {

/// Users' text on one line, with nothing in it that Markdown or HTML would act on.
std::string literal(const Yaml& value) {
  std::string text;
  for (const char c : value.scalar) {
    if (c == '<' || c == '>' || c == '&') {
      text += c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;";
      continue;
    }
    if (std::string_view("\\`*_[]|~$").find(c) != std::string_view::npos) text += '\\';
    text += static_cast<unsigned char>(c) < 0x20 ? ' ' : c;
  }
  return text.empty() ? "not stated" : text;
}

}  // namespace

std::string generate_readme(const Yaml& metadata) {
  std::string text =
      fmt::format("# {}\n\nA byte-level model in the IMF v1 format.\n\n| | |\n|---|---|\n",
                  literal(metadata["id"]));
  for (const auto& [label, key] : {std::pair{"Task", "task"},
                                   {"From", "source_script"},
                                   {"To", "target"},
                                   {"Precision", "precision"},
                                   {"Licence", "license"},
                                   {"Trained from", "trained_from"}}) {
    text += fmt::format("| {} | {} |\n", label, literal(metadata[key]));
  }
  text += fmt::format(R"(
## Usage

    imf run {0} "your text"

With the `secryst` runtime for Python:

    from secryst import Model
    print(Model.load("{0}").translate("your text"))

In any other ONNX Runtime program: byte `b` of the UTF-8 text is id `b + 3`, and the input ends
with id 1. Decode greedily from id 0 until id 1.
)",
                      zip_name(metadata));
  return text + results_section(metadata);
}

std::string results_section(const Yaml& metadata) {
  if (metadata["metrics"].items.empty()) return {};
  std::string text = "\n## Results\n\n| Metric | Value | Protocol |\n|---|---|---|\n";
  for (const Yaml& metric : metadata["metrics"].items) {
    text += fmt::format("| {} | {} | {} |\n", literal(metric["name"]), literal(metric["value"]),
                        literal(metric["protocol"]));
  }
  return text;
}

}  // namespace imf
