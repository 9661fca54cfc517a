#include "archive/yaml.hpp"

#include <fast_float/fast_float.h>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"

namespace imf {
namespace {

bool is_typed_word(std::string_view scalar) {
  constexpr std::array<std::string_view, 13> kWords{
      "yes", "no", "true", "false", "on", "off", "null", "~", "=", "<<", ".inf", "-.inf", ".nan"};
  return std::ranges::find(kWords, ascii_lower(scalar)) != kWords.end();
}

// Covers YAML 1.1's integers, floats, base-60 numbers and timestamps.
bool is_number_or_date(std::string_view scalar) {
  if (scalar.starts_with('-') || scalar.starts_with('+')) scalar.remove_prefix(1);
  const auto is_only = [](std::string_view text, std::string_view characters) {
    return !text.empty() && text.find_first_not_of(characters) == std::string_view::npos;
  };
  if (scalar.starts_with("0x")) return is_only(scalar.substr(2), "0123456789abcdefABCDEF_");
  if (scalar.starts_with("0b")) return is_only(scalar.substr(2), "01_");
  if (scalar.size() >= 10 && scalar[4] == '-' && is_digits(scalar.substr(0, 4))) {
    return scalar[7] == '-' && is_only(scalar, "0123456789-+:.TtZ ");
  }
  if (scalar.find_first_of("0123456789") > 1) return false;
  const auto points = std::ranges::count(scalar, '.');
  return points <= 1 && is_only(scalar, points == 1 ? "0123456789_:.eE+-" : "0123456789_:");
}

// Stricter than any one reader needs: Ruby also retypes "1,000", ":symbol" and a lone "y".
bool is_safe_unquoted(std::string_view value) {
  const std::string lower = ascii_lower(value);
  return lower.size() > 1 && lower[0] >= 'a' && lower[0] <= 'z' && !is_typed_word(lower) &&
         lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_./") == std::string::npos;
}

}  // namespace

Yaml Yaml::text(std::string value) {
  const Kind kind = is_safe_unquoted(value) ? Kind::plain : Kind::quoted;
  return {.kind = kind, .scalar = std::move(value)};
}

Yaml Yaml::integer(std::uint64_t value) {
  return {.kind = Kind::plain, .scalar = std::to_string(value)};
}

Yaml Yaml::decimal(double value) {
  return {.kind = Kind::plain, .scalar = fmt::format("{:.4f}", value)};
}

bool Yaml::reads_as_text() const {
  return kind == Kind::quoted ||
         (kind == Kind::plain && !is_typed_word(scalar) && !is_number_or_date(scalar));
}

std::optional<double> Yaml::number() const {
  double value = 0;
  const char* end = scalar.data() + scalar.size();
  const auto parsed = fast_float::from_chars(scalar.data(), end, value);
  if (parsed.ec != std::errc() || parsed.ptr != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

const Yaml& Yaml::operator[](std::string_view key) const {
  static const Yaml null;
  const auto found = std::ranges::find(keys, key, &Yaml::scalar);
  return found == keys.end() ? null : items[found - keys.begin()];
}

bool Yaml::has(std::string_view key) const {
  return std::ranges::count(keys, key, &Yaml::scalar) > 0;
}

Yaml* Yaml::find(std::string_view key) {
  const auto found = std::ranges::find(keys, key, &Yaml::scalar);
  return found == keys.end() ? nullptr : &items[found - keys.begin()];
}

void Yaml::set(std::string_view key, Yaml value) {
  if (Yaml* existing = find(key)) {
    *existing = std::move(value);
    return;
  }
  keys.push_back(text(std::string(key)));
  items.push_back(std::move(value));
}

void Yaml::erase(std::string_view key) {
  const auto found = std::ranges::find(keys, key, &Yaml::scalar);
  if (found == keys.end()) return;
  items.erase(items.begin() + (found - keys.begin()));
  keys.erase(found);
}

bool Yaml::operator==(const Yaml& other) const = default;

}  // namespace imf
