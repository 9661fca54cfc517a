// Converts a writer's characters to the form that a model was trained on.
#pragma once

#include <string>
#include <string_view>

#include "imf/text.hpp"

namespace imf {

/// The stroke that stretches an Arabic word.
inline constexpr char32_t kTatweel = 0x640;

/// Only normalizes the text. With `automatic`, a letter is composed with its marks where Unicode
/// has one character for both, and all else keeps its order and its spelling.
std::string in_normal_form(std::string_view text, Normalization form);
/// Normalizes the text, turns presentation forms into plain letters, and removes tatweel.
std::string model_form(std::string_view text, Normalization form);
/// An upper bound on the bytes that one character adds to `model_form`.
std::size_t model_bytes(std::string_view character, Normalization form);

}  // namespace imf
