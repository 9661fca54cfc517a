// Reading input texts from files as people save them, and writing those files back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "imf/common.hpp"
#include "imf/text.hpp"

namespace imf {

enum class DataFormat : std::uint8_t {
  automatic,
  lines,  ///< One input per line.
  json,   ///< JSONL or a JSON array.
  table,  ///< CSV, TSV and other separators.
  dict,   ///< A word and then its phonemes, as in CMUdict.
};

/// Parses auto, lines, json, table or dict. Throws UsageError otherwise.
IMF_API DataFormat parse_data_format(std::string_view name);

struct DataFile {
  /// The files are read in order, with the same options. "-" is standard input.
  std::vector<std::filesystem::path> paths{};
  /// The bytes to read in place of the file in `paths`, which then only names them in messages.
  std::optional<std::string> contents{};
  /// If the test data holds only targets, these files hold the inputs, line by line.
  std::vector<std::filesystem::path> input_paths{};

  DataFormat format = DataFormat::automatic;
  std::string encoding{};   ///< An iconv name. Empty: UTF-8, or as a byte order mark says.
  std::string separator{};  ///< For a table: one character, or "tab". Empty: detect it.
  bool header = true;       ///< False: every row of a table is data.
  /// If false, quotes in a table are plain text. If true, they are CSV quoting, even where the file
  /// leaves that in doubt.
  std::optional<bool> quotes{};

  /// A column is given by a name, by a path of JSON keys with dots between them, or by a number
  /// from 1. If it is empty, the usual names are tried.
  std::string input_column{};
  std::string target_column{};
  std::string prefix_column{};     ///< Holds each row's own prefix, such as a language tag.
  std::string target_separator{};  ///< Splits a target into several right answers.

  /// Returns `paths`, followed by `input_paths`.
  [[nodiscard]] std::vector<std::filesystem::path> all_paths() const {
    std::vector<std::filesystem::path> all = paths;
    all.insert(all.end(), input_paths.begin(), input_paths.end());
    return all;
  }
};

struct ReadOptions {
  /// The name of a column for the answers, if the file is to be written back.
  std::optional<std::string> append_column{};
  /// The name of a second new column, for the answers' confidence.
  std::optional<std::string> confidence_column{};
  /// Without `append_column`, one file of lines is written back with answers in place of its lines.
  bool rewrites_lines = false;
  Progress progress{};  ///< Can cancel a wait for a pipe.
};

struct Input {
  std::size_t line = 0;
  std::string text;
  std::string prefix{};    ///< From the `prefix_column`.
  bool continues = false;  ///< Whether it is a line of the same file as the previous input.
};

/// Reads words and their answers, as test data is read. Throws InputError with the file and line.
IMF_API Lexicon read_lexicon(const std::filesystem::path& path);

/// Streams the inputs of a file or a pipe.
class IMF_API InputReader {
 public:
  explicit InputReader(const DataFile& file, const ReadOptions& options = {});
  ~InputReader();
  InputReader(const InputReader&) = delete;
  InputReader& operator=(const InputReader&) = delete;

  /// Waits for the next input. Returns nothing at the end.
  std::optional<Input> next();
  /// Whether more can be read without waiting for the writer of a pipe.
  bool ready();
  /// The name of the file that is being read, as errors give it.
  [[nodiscard]] std::string name() const;
  /// Returns a warning for each of several files that has turned out to hold no rows.
  [[nodiscard]] std::vector<std::string> warnings() const;

  /// Whether the file is written back, with a new column or with new lines.
  [[nodiscard]] bool writes_back() const;
  /// For a file that is written back, returns its next bytes, up to the place of the oldest input
  /// that has no answer yet, with `answer` in that place.
  std::string with_answer(std::string_view answer, double confidence = 1);
  /// Returns the remaining bytes. Call it once `next` has found the end and every input has its
  /// answer.
  std::string rest();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace imf
