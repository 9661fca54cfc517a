// Takes the inputs of `run` through a model, and gives each answer's bytes in their order.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <string>

#include "imf/inputs.hpp"
#include "imf/model.hpp"

namespace imf::present {

/// Throws UsageError for a form that an added column cannot hold.
void check_answer_form(const ReadOptions& read, const TranslateOptions& decoding, bool is_json);

struct Tally {
  std::size_t rows = 0, truncated = 0, loops = 0, guarded = 0;
};

class Runner {
 public:
  struct Output {
    std::function<void(const std::string& bytes)> write;
    bool is_json = false;
    InputReader* sheet = nullptr;  ///< The file that is written back with a new column, if any.
    /// Called when the next answer will take a while.
    std::function<void()> flush{};
    /// Hears of each answer that the length cap cut, and how many that makes.
    std::function<void(const std::string& place, bool loops, std::size_t count)> on_cut{};
  };

  Runner(TranslationStream stream, Output output);

  /// `source` and `line`, unless that is 0, are for messages. It answers older texts while the
  /// stream is full.
  void add(std::string text, const std::string& source, std::size_t line = 0);
  /// Waits for the oldest text's answer, and writes it.
  void answer();
  /// Answers what is left, unless answering has failed.
  void drain();
  /// Also writes what follows a sheet's last row.
  void finish();

  [[nodiscard]] bool has_work() const { return !waiting_.empty(); }
  [[nodiscard]] const Tally& tally() const { return tally_; }

 private:
  struct Waiting {
    std::string text, place;
  };

  TranslationStream stream_;
  Output output_;
  std::deque<Waiting> waiting_;
  Tally tally_;
  bool is_answering_ = false;
};

}  // namespace imf::present
