// Runs the inputs of `run` through a model, and writes the answers in the order of the inputs.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "imf/inputs.hpp"
#include "imf/model.hpp"

namespace imf::present {

/// Adjusts how the file is read, and what the model reports, to the form of the answers. Throws
/// UsageError for a form that added columns cannot hold. Returns the separator if plain answers go
/// to `out` as a table, and otherwise 0.
char settle_answer_form(ReadOptions& read, TranslateOptions& decoding, bool is_json,
                        const std::filesystem::path& out);

struct Tally {
  std::size_t rows = 0, truncated = 0, guarded = 0;
  std::size_t loops = 0;     ///< Truncated rows that repeat themselves.
  std::size_t cut_back = 0;  ///< Rows in which a loop was stopped.
  std::size_t model_pieces = 0, lexicon_words = 0;
  bool has_text = false;

  void add(const Translation& best);
  /// Returns a warning if there was text and all of it was copied, and otherwise nothing.
  [[nodiscard]] std::vector<std::string> wrong_model_warning(const Model& model) const;
};

class Runner {
 public:
  struct Output {
    std::function<void(const std::string& bytes)> write;
    bool is_json = false;
    char separator = 0;             ///< If there is one, each answer is a row of a table.
    InputReader* reader = nullptr;  ///< If it writes its file back, the answers go in the file.
    /// Called when the next answer will take a while.
    std::function<void()> flush{};
    /// Called with each answer that the length cap cut, or in which a loop was stopped.
    std::function<void(const std::string& place, const Hypothesis& answer, const Tally&)> on_cut{};
  };

  Runner(TranslationStream stream, Output output);

  /// `source` and the input's line, unless that is 0, are used in messages. While the stream is
  /// full, this answers older texts.
  void add(Input input, const std::string& source);
  /// Waits for the oldest text's answer, and writes it.
  void answer();
  /// Answers what is left, unless answering has failed.
  void drain();
  /// Also writes what follows the last row of a file that is written back.
  void finish();

  [[nodiscard]] bool has_work() const { return !waiting_.empty(); }
  [[nodiscard]] const Tally& tally() const { return tally_; }

 private:
  struct Waiting {
    std::string text, source;
    std::size_t line = 0;
  };

  TranslationStream stream_;
  Output output_;
  std::deque<Waiting> waiting_;
  Tally tally_;
  bool is_answering_ = false;
};

}  // namespace imf::present
