// Builds a Yaml tree from a parser's events, within limits. Aliases could make it huge or endless.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "archive/yaml.hpp"

namespace imf {

/// Each call throws InputError, with the line, for input that exceeds a limit or is ambiguous.
class YamlBuilder {
 public:
  /// `name` is for errors.
  explicit YamlBuilder(std::string name) : name_(std::move(name)) {}

  /// A scalar or a null. `anchor` may be empty.
  void add(Yaml value, const std::string& anchor);
  void add_alias(const std::string& anchor, std::size_t line);
  /// A list or a map, which takes all that is added until it is closed.
  void open(Yaml empty, const std::string& anchor);
  void close();
  /// The one document that is not null.
  Yaml take() { return std::move(document_); }

 private:
  void count(const Yaml& value, std::size_t depth, std::size_t line);
  void place(Yaml value, const std::string& anchor);
  void pair_up(Yaml& map) const;

  std::string name_;
  std::vector<std::pair<Yaml, std::string>> open_;  ///< Each with its anchor.
  std::map<std::string, Yaml> anchors_;
  Yaml document_;
  std::size_t bytes_ = 0;
};

}  // namespace imf
