// Drawing rows from a sample file of any size.
#pragma once

#include <map>
#include <set>
#include <string>

#include "imf/inputs.hpp"
#include "package/recipe.hpp"

namespace imf {

struct DrawRules {
  std::size_t most_bytes = 0;  ///< Of all inputs.
  std::size_t window = 0;      ///< A longer input is cut into pieces, unless it has a target.
  bool wants_targets = false;
  bool strips_marks = false, of_any_script = false;  ///< As `without_marks` does.
};

/// Keeps the rows with the lowest fingerprints. That is a fair draw, which depends on neither the
/// order of the rows nor their repeats.
class Draw {
 public:
  struct Row {
    std::string input{};
    std::set<std::string> targets{};
    SeenRows origins{};  ///< The rows of the file that it came from, in each of their forms.
  };

  /// Layout options that `file` does not set are taken from `test_file`, as far as they fit.
  static Draw from(const DataFile& file, const DataFile& test_file, const DrawRules& rules,
                   const Progress& progress);

  std::string name;
  std::map<std::uint32_t, Row> rows;  ///< By fingerprint.
  std::size_t bytes = 0;

 private:
  Draw(const DataFile& file, const DrawRules& rules, bool reads_pairs, const Progress& progress);
  void add_text(const std::string& text, bool is_gold);
  void offer(Row row);

  DrawRules rules_;
  std::uint32_t highest_ = UINT32_MAX;
};

}  // namespace imf
