// The text handling, over a scripted model that keeps a list of what it was asked.
#pragma once

#include "api/stream.hpp"
#include "search/scripted_engine.hpp"
#include "unicode/characters.hpp"

namespace imf {

class Reading {
 public:
  Reading(Profile profile, const ScriptedEngine::Script& script)
      : engine(std::make_shared<ScriptedEngine>([this, script](const std::string& input) {
          asked.push_back(input);
          return script(input);
        })),
        profile_(std::move(profile)) {
    engine->certainty = 20;
  }

  /// With `continues`, the texts are the lines of one document.
  std::vector<Translation> all(const std::vector<std::string>& texts,
                               const TranslateOptions& options = {}, bool continues = false) {
    ScheduledPieces pieces(Scheduler(engine), options);
    TextStream stream(pieces, profile_, options, cache_bytes);
    for (const std::string& text : texts) stream.add(text, {.continues = continues});
    std::vector<Translation> answers(texts.size());
    for (Translation& answer : answers) answer = stream.next();
    return answers;
  }

  std::string operator()(const std::string& text, const TranslateOptions& options = {}) {
    return all({text}, options)[0].output;
  }

  std::vector<std::string> asked;
  std::shared_ptr<ScriptedEngine> engine;
  std::size_t cache_bytes = kCacheBytes;

 private:
  Profile profile_;
};

/// Shows where the model's pieces begin and end.
inline std::string in_angles(const std::string& input) { return "⟨" + input + "⟩"; }

/// A word model of any script: it writes one word, whatever it is given.
inline std::string first_word_twice(const std::string& input) {
  const std::string word = input.substr(0, end_of_run(input, 0, [](char32_t point) {
                                          return is_letter(point) || is_combining_mark(point);
                                        }));
  return "x" + word + word;
}

inline std::vector<std::string> mixed_text() {
  return {" ",      " ",    " ",      "\n",     "\r\n",    "\t",      ",",
          ".",      "-",    "'",      "5",      "٣",       "😀",      "❤️",
          "Hi",     "é",    "海",     "мир",    "дом",     "и\u0306", "كتب",
          "قال",    "ﻻ",    "ﷺ",      "ـ",      "ا\u0654", "\u064e",  "\u0651",
          "\ufe70", "שלום", "\u05bc", "\ufb2a", "\u200f",  "\u200c",  "<b>",
          "<",      ">",    "`",      "&amp;",  "http://", "@",       "*"};
}

}  // namespace imf
