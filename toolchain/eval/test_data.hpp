// The gate's rows, and their division into the chunks that are batched and saved together.
#pragma once

#include <string>
#include <vector>

#include "imf/gate.hpp"
#include "package/recipe.hpp"
#include "records/records.hpp"
#include "score/score_sheet.hpp"

namespace imf {

using Chunk = std::vector<const Record*>;

/// In bytes.
struct RowSizes {
  std::size_t input = 0, target = 0;
};

struct TestData {
  std::string name;  ///< Of all its files.
  std::vector<Record> rows;
  /// Each file's name, with the index of its first row.
  std::vector<std::pair<std::string, std::size_t>> files;
  ScoreRules rules;
  RowSizes most;
  bool is_gold_alone = false;    ///< No file gave inputs.
  bool counts_each_row = false;  ///< Rows with the same input are scored separately.
  std::size_t seen_rows = 0;     ///< Rows that `leave_out` has removed.

  /// Reads the first `limit` rows, or all rows if it is 0.
  TestData(const DataFile& file, std::size_t limit, RowSizes most, ScoreRules rules,
           const Progress& progress);
  /// Checks the gate's options too.
  explicit TestData(const GateOptions& options, const Progress& progress = {});

  /// Makes the inputs for data that has only gold texts, by stripping their marks. Throws if the
  /// gold has too few marks. Only the marks of abjads count, unless the model is known to be a
  /// diacritizer.
  void strip_marks_for_inputs(bool is_for_diacritizer);
  /// Returns, for each row, the index of the first row with the same input.
  [[nodiscard]] std::vector<std::size_t> first_variants() const;
  /// Keeps only the rows in `firsts`, each with the answers of all rows that have its input.
  void join_variants(const std::vector<std::size_t>& firsts);
  /// Takes away the rows that calibration saw. Throws if that leaves too few for the gate.
  void leave_out(const SeenRows& seen);

  /// `row` is one of `rows`.
  [[nodiscard]] const std::string& file_of(const Record& row) const;
  /// `outputs` has one output for each row.
  [[nodiscard]] ScoreSheet score(const std::vector<std::string>& outputs,
                                 const Progress& progress) const;
  /// As `score`, but rows with the same input count as one item. Returns nothing if each row is
  /// already an item.
  [[nodiscard]] std::optional<ScoreSheet> score_items(const std::vector<std::string>& outputs,
                                                      const Progress& progress) const;
  [[nodiscard]] bool has_several_answers() const;
  [[nodiscard]] std::string digest() const;
  /// Repeated and empty inputs prove nothing more.
  [[nodiscard]] std::size_t distinct_inputs() const;
  [[nodiscard]] std::size_t rows_over_cap(int max_len) const;
  /// Groups the rows into chunks of similar length. An empty input gives empty output in every
  /// runtime, so it is in no chunk.
  [[nodiscard]] std::vector<Chunk> chunks(int max_len) const;

 private:
  void require_sizes() const;
  void keep_rows(const std::function<bool(std::size_t row)>& is_kept);
};

/// Whether no output within the cap could equal its gold.
bool is_over_cap(const Record& row, int max_len);

/// A diacritizer's input for this gold. Unless it is `of_any_script`, only abjads lose their marks.
std::string without_marks(std::string_view gold, bool of_any_script);

/// Takes one value for each row, and returns the values of the rows that `join_variants` keeps.
template <class Value>
std::vector<Value> of_first_variants(std::vector<Value> values,
                                     const std::vector<std::size_t>& firsts) {
  std::vector<Value> kept;
  for (std::size_t i = 0; i < firsts.size(); ++i) {
    if (firsts[i] == i) kept.push_back(std::move(values[i]));
  }
  return kept;
}

}  // namespace imf
