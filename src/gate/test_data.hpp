// The gate's rows, and their division into the chunks that are batched and saved together.
#pragma once

#include <string>
#include <vector>

#include "imf/gate.hpp"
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
  std::vector<std::pair<std::string, std::size_t>>
      files;  ///< Each with the index of its first row.
  std::vector<std::string> warnings;

  /// The first `limit` rows, or all for 0.
  TestData(const DataFile& file, std::size_t limit, RowSizes most, const ReadOptions& read);
  /// Checks the gate's options too.
  explicit TestData(const GateOptions& options, const Progress& progress = {});

  /// `row` is one of `rows`.
  [[nodiscard]] const std::string& file_of(const Record& row) const;
  /// Its line, after its file if there are several.
  [[nodiscard]] std::string place_of(const Record& row) const;
  /// `outputs` has one for each row.
  [[nodiscard]] ScoreSheet score(const std::vector<std::string>& outputs,
                                 const Progress& progress) const;
  [[nodiscard]] bool has_several_answers() const;
  [[nodiscard]] std::string digest() const;
  /// Repeated and empty inputs prove nothing more.
  [[nodiscard]] std::size_t distinct_inputs() const;
  /// The rows whose gold no output within the cap could equal.
  [[nodiscard]] std::size_t rows_over_cap(int max_len) const;
  /// Rows of similar length. An empty input gives empty output in every runtime, so it is in none.
  [[nodiscard]] std::vector<Chunk> chunks(int max_len) const;
};

}  // namespace imf
