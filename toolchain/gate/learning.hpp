// Learning a model's text profile, task and scripts from its test data.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "text/profile.hpp"

namespace imf {

struct TextPair {
  std::string_view input, target;
};

struct LearnedText {
  /// The best profile is first. A second one also lets the data's rarest signs into words.
  std::vector<Profile> profiles;
  /// These are spelled as in the metadata. Each is empty if the data does not show it.
  std::string task, source_script, target;
};

LearnedText learn_text(std::span<const TextPair> pairs);

}  // namespace imf
