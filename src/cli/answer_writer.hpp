// The forms in which `run` gives its answers, and where they go.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "imf/inputs.hpp"
#include "imf/model.hpp"

namespace imf::cli {

class AnswerWriter {
 public:
  /// An empty `out` is standard output, line by line. `sheet` is null, unless it is written back.
  AnswerWriter(const std::filesystem::path& out, const std::vector<std::filesystem::path>& inputs,
               bool is_json, InputReader* sheet);

  void write(const std::string& input, const Translation& result);
  /// Without it, a file is left as it was.
  void finish(const Progress& progress);

 private:
  void put(const std::string& bytes);

  std::optional<OutputWriter> file_;
  bool is_json_;
  InputReader* sheet_;
};

}  // namespace imf::cli
