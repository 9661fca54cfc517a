// What the owner of a file should know of how it was read.
#pragma once

#include <fmt/format.h>

#include <map>
#include <string>
#include <vector>

namespace imf {

class Notes {
 public:
  /// For what holds of the whole file. Only the first of a kind is kept.
  void add_once(const std::string& kind, std::string_view text) {
    firsts_.try_emplace(kind, text);
    if (counts_[kind]++ == 0) all_.push_back(fmt::format("{}: {}", file_, text));
  }

  /// For what holds of one row. A file's notes must not grow with its length.
  void add(const std::string& kind, std::string_view text) {
    constexpr std::size_t kMostOfAKind = 10;
    firsts_.try_emplace(kind, text);
    if (const std::size_t count = ++counts_[kind]; count <= kMostOfAKind) {
      all_.push_back(fmt::format("{}: {}{}", file_, text,
                                 count == kMostOfAKind ? " (later cases are not listed)" : ""));
    }
  }

  void start_file(std::string name) {
    file_ = std::move(name);
    counts_.clear();
  }

  [[nodiscard]] const std::vector<std::string>& all() const { return all_; }
  /// Without the file's name. Empty if there is none.
  [[nodiscard]] std::string first_of(const std::string& kind) const {
    return firsts_.contains(kind) ? firsts_.at(kind) : "";
  }

 private:
  std::string file_;
  std::map<std::string, std::size_t> counts_;
  std::map<std::string, std::string> firsts_;
  std::vector<std::string> all_;
};

/// "line 2", or "lines 2 to 4".
inline std::string line_range(std::size_t first, std::size_t last) {
  return first == last ? fmt::format("line {}", first) : fmt::format("lines {} to {}", first, last);
}

}  // namespace imf
