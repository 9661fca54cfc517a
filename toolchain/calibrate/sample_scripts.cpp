#include "calibrate/sample_scripts.hpp"

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "unicode/characters.hpp"
#include "unicode/script_names.hpp"

namespace imf {
namespace {

class ScriptShares {
 public:
  void add(std::string_view text) {
    for (const char32_t point : code_points(text)) {
      if (!is_letter(point) || script_of(point).empty()) continue;
      ++counts_[script_of(point)];
      ++letters_;
    }
  }

  double operator[](std::string_view script) const {
    return counts_.contains(script) ? counts_.at(script) / letters_ : 0;
  }
  [[nodiscard]] Scripts common() const {
    Scripts scripts;
    for (const auto& [script, count] : counts_) {
      if (count >= letters_ / 5) scripts.push_back(script);
    }
    return scripts;
  }

 private:
  std::map<std::string_view, double> counts_;
  double letters_ = 0;
};

}  // namespace

void require_scripts(const std::string& name, std::span<const std::string> texts,
                     const TestData* test_data, const Metadata& metadata) {
  ScriptShares own, tested;
  for (const std::string& text : texts) own.add(text);
  const auto refuse_for = [&](std::string_view needed, const std::string& why) {
    refuse(
        name,
        "its inputs are in {}, but {}; give `calibrate` inputs in {}, or check `input_column`",
        own.common().empty() ? "no one script" : fmt::to_string(fmt::join(own.common(), " and ")),
        why, needed);
  };
  if (test_data == nullptr) {
    const Scripts named = scripts_named(metadata.source_script).value_or(Scripts());
    if (!named.empty() &&
        std::ranges::all_of(named, [&](auto script) { return own[script] < 0.1; }))
      refuse_for(fmt::to_string(fmt::join(named, " or ")),
                 "the model's source_script is " + metadata.source_script);
    return;
  }
  for (const Record& row : test_data->rows) tested.add(row.input);
  for (const std::string_view script : tested.common()) {
    if (own[script] >= tested[script] / 10) continue;
    refuse_for(script, fmt::format("{:.0f} % of the letters of {} are {}", 100 * tested[script],
                                   test_data->name, script));
  }
}

}  // namespace imf
