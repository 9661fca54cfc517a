// Reading input texts from files as people save them.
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

namespace imf {

enum class DataFormat : std::uint8_t {
  automatic,
  lines,  ///< One input per line.
  json,   ///< JSONL or a JSON array.
  table,  ///< CSV, TSV and other separators.
};

/// Takes auto, lines, json or table. Throws UsageError otherwise.
IMF_API DataFormat parse_data_format(std::string_view name);

struct DataFile {
  std::filesystem::path path{};  ///< "-" is standard input.
  DataFormat format = DataFormat::automatic;
  std::string input_column{};  ///< A name, or a number from 1. Empty: the usual names.
  std::string target_column{};
};

struct Input {
  std::size_t line = 0;
  std::string text;
};

/// Streams the inputs of a file or a pipe.
class IMF_API InputReader {
 public:
  explicit InputReader(const DataFile& file);
  ~InputReader();
  InputReader(const InputReader&) = delete;
  InputReader& operator=(const InputReader&) = delete;

  /// Waits for the next input. Empty at the end.
  std::optional<Input> next();
  /// Whether more can be read without waiting for the writer of a pipe.
  bool ready();
  /// The file's name, as errors give it.
  [[nodiscard]] std::string name() const;
  /// Guesses about the file's layout that its owner should know of.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace imf
