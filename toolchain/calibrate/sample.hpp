// The rows that calibration uses, out of the user's file.
#pragma once

#include <string>
#include <vector>

#include "eval/test_data.hpp"
#include "imf/export.hpp"

namespace imf {

/// The two lists share no row. Neither the file's order nor its repeats change them.
struct Sample {
  std::string name;
  std::vector<std::string> texts;  ///< For the moments.
  std::vector<Record> set_aside;   ///< Pairs, for judging the candidates of a search.
  SeenRows seen;
  Recipe recipe;  ///< Its fields that describe the sample are filled in.

  /// Throws if it is too small, or is in another script than the test data, which may be null.
  Sample(const ShrinkOptions& options, const DataFile& test_file, const TestData* test_data,
         const Metadata& metadata, const Progress& progress);
};

}  // namespace imf
