// Texts in and answers out, in their order, with only a bounded number of pieces under way.
#pragma once

#include <deque>

#include "text/piece_jobs.hpp"

namespace imf {

class TextStream {
 public:
  /// `profile` is the model's own, and `decoder` must outlive it. Throws InputError for a lexicon
  /// that does not suit the model.
  TextStream(PieceDecoder& decoder, const Profile& profile, TranslateOptions options,
             std::size_t cache_bytes = kCacheBytes);
  TextStream(const TextStream&) = delete;
  TextStream& operator=(const TextStream&) = delete;

  /// `text` is UTF-8.
  void add(std::string text, const TextContext& context = {});
  /// A text must be waiting. After an exception, the stream may only be destroyed.
  Translation next();

  [[nodiscard]] std::size_t size() const { return texts_.size(); }
  [[nodiscard]] bool is_full() const;
  [[nodiscard]] bool ready() const;
  [[nodiscard]] std::size_t bytes_answered() const { return bytes_answered_; }

 private:
  struct Text {
    std::string source;
    TextContext context;
    std::size_t parts = 0;  ///< The parts that are split off, and not yet joined.
  };

  void split_ahead();
  [[nodiscard]] bool is_enough(std::size_t count, std::size_t bytes) const;
  [[nodiscard]] bool has_enough_under_way() const;
  void count_bytes(const Piece& piece);
  const Ranked* join(const Part& part, Assembly& assembly, std::vector<int>& tokens);
  [[nodiscard]] Translation translation_of(Ranked ranked) const;

  PieceDecoder& decoder_;
  const TranslateOptions options_;
  const Profile profile_;
  Splitter splitter_;
  PieceJobs jobs_;
  std::deque<Text> texts_;
  std::deque<Part> parts_;
  std::size_t texts_split_ = 0;  ///< How many of the oldest texts are wholly in `parts_`.
  bool is_splitting_ = false;    ///< The splitter has started on the next text.
  std::size_t bytes_ = 0, answered_ = 0, bytes_answered_ = 0;
  std::uint64_t bytes_added_ = 0, lexicon_bytes_ = 0;
};

}  // namespace imf
