// Getting the model's answer to each distinct piece, once.
#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "text/marked_piece.hpp"
#include "text/piece_cache.hpp"
#include "text/piece_decoder.hpp"
#include "text/splitter.hpp"

namespace imf {

inline constexpr std::size_t kCacheBytes = 16 << 20;

struct PieceJob;

/// A piece, with its job if the model answers it.
struct Part {
  Piece piece;
  std::shared_ptr<PieceJob> job{};
};

class PieceJobs {
 public:
  /// Is called with the start of an answer, as far as it can no longer change.
  using Watcher = std::function<void(const Watched& begun)>;

  /// `decoder`, `profile` and `options` must outlive this object.
  PieceJobs(PieceDecoder& decoder, const Profile& profile, const TranslateOptions& options,
            std::size_t cache_bytes);

  /// Gives the piece to the model, unless it is copied, or known already.
  Part start(const Piece& piece, std::string_view prefix);
  /// Whether `finish` would return without waiting.
  [[nodiscard]] bool is_ready(const Part& part) const;
  /// Waits for the part's answer, and adds it to `assembly`. Returns the answer, or null if it did
  /// not come from the model.
  const Ranked* finish(const Part& part, Assembly& assembly, const Watcher& watcher = {});

  /// How many pieces were sent to the model and not yet collected, and their bytes.
  [[nodiscard]] std::size_t pending() const { return pending_; }
  [[nodiscard]] std::size_t pending_bytes() const { return pending_bytes_; }

 private:
  void submit(PieceJob& job);
  void collect(PieceJob& job, const Watcher& watcher);
  [[nodiscard]] PieceAnswer answer_from(const PieceJob& job, Decoded& decoded) const;
  void judge_guesses();

  PieceDecoder& decoder_;
  const Profile& profile_;
  const TranslateOptions& options_;
  std::size_t cache_bytes_;
  PieceCache<PieceJob> cache_;
  std::string key_;
  std::deque<std::shared_ptr<PieceJob>> guesses_;  ///< The guesses that are not yet judged.
  std::size_t pending_ = 0, pending_bytes_ = 0;
};

}  // namespace imf
