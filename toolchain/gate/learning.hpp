// What a model's test data shows of how it is to be read.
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
  /// Best first. A second one also lets the data's rarest signs into words.
  std::vector<Profile> profiles;
  /// As the metadata has them. Each is empty if the data does not show it.
  std::string task, source_script, target;
};

LearnedText learn_text(std::span<const TextPair> pairs);

}  // namespace imf
