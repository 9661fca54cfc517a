// A writer's characters, as a model has learned them.
#pragma once

#include <string>
#include <string_view>

#include "imf/text.hpp"

namespace imf {

/// The stroke that stretches an Arabic word.
inline constexpr char32_t kTatweel = 0x640;

/// The text in that form alone. With `automatic`, a letter is composed with its marks where
/// Unicode has one character for both, and all else keeps its order and its spelling.
std::string in_normal_form(std::string_view text, Normalization form);
/// The same, with presentation forms as plain letters, and without tatweel.
std::string model_form(std::string_view text, Normalization form);
/// At least as many bytes as one character adds to that.
std::size_t model_bytes(std::string_view character, Normalization form);

}  // namespace imf
