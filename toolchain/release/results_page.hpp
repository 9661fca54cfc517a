// Numbers in the tables of a Markdown page, found as the Python tool finds them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace imf {

/// The tables under one second-level heading.
class ResultsSection {
 public:
  /// Throws InputError if there is no such heading, or no table under it. `name` is for errors.
  ResultsSection(std::string name, std::string_view markdown, const std::string& anchor);

  /// Returns the value in the first row whose label holds `row`, in any letter case. Without a
  /// column, that is the row's first number. Throws InputError if there is none.
  [[nodiscard]] double value(const std::string& row,
                             const std::optional<std::string>& column) const;

 private:
  using Cells = std::vector<std::string>;
  struct TableLine {
    std::shared_ptr<const Cells> header;
    Cells cells;
  };

  std::string name_;
  std::vector<TableLine> rows_;
};

}  // namespace imf
