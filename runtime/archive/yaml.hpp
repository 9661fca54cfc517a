// YAML documents as plain values, which keep their meaning for YAML 1.1 readers when rewritten.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace imf {

inline constexpr std::size_t kMaxYamlBytes = 4 << 20;

struct Yaml {
  /// A plain scalar gets its type from the reader (`no`, `1.0`); a quoted one is always text.
  enum class Kind : std::uint8_t { null, plain, quoted, list, map };

  Kind kind = Kind::null;
  std::string scalar{};
  std::vector<Yaml> items{};  ///< A list's items, or a map's values.
  std::vector<Yaml> keys{};   ///< A map's keys, in order.
  std::string tag{};          ///< An explicit tag, such as !!binary.
  std::size_t line = 0;

  /// A scalar that every reader takes as this text.
  static Yaml text(std::string value);
  static Yaml integer(std::uint64_t value);
  /// A float, to four decimals.
  static Yaml decimal(double value);
  static Yaml list() { return {.kind = Kind::list}; }
  static Yaml map() { return {.kind = Kind::map}; }

  [[nodiscard]] bool is_null() const { return kind == Kind::null; }
  [[nodiscard]] bool is_scalar() const { return kind == Kind::plain || kind == Kind::quoted; }
  [[nodiscard]] bool is_list() const { return kind == Kind::list; }
  [[nodiscard]] bool is_map() const { return kind == Kind::map; }
  /// Whether a YAML 1.1 reader takes this as a string.
  [[nodiscard]] bool reads_as_text() const;
  /// The scalar's value, if it spells a finite number.
  [[nodiscard]] std::optional<double> number() const;

  /// A map's value; null when the key is absent or this is not a map.
  const Yaml& operator[](std::string_view key) const;
  /// Whether the map has this key, even with a null value.
  [[nodiscard]] bool has(std::string_view key) const;
  Yaml* find(std::string_view key);
  void set(std::string_view key, Yaml value);
  void erase(std::string_view key);

  bool operator==(const Yaml& other) const;
};

/// Parses the bytes as libyaml does, and expands anchors. `name` is for errors.
Yaml parse_yaml(std::string_view bytes, const std::string& name);

}  // namespace imf
