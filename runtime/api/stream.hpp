// The text handling, joined to the scheduler.
#pragma once

#include <optional>

#include "schedule/scheduler.hpp"
#include "text/text_stream.hpp"

namespace imf {

/// One caller's pieces, as rows of a scheduler.
class ScheduledPieces final : public PieceDecoder {
 public:
  ScheduledPieces(const Scheduler& scheduler, const TranslateOptions& options);

  Ticket submit(PieceRequest request) override { return queue_.add(std::move(request)); }
  [[nodiscard]] bool is_done(Ticket ticket) const override { return queue_.is_done(ticket); }
  std::vector<Decoded> take(Ticket ticket, const Watcher& watcher) override {
    return queue_.take(ticket, *meter, watcher);
  }
  void spell(std::string_view bytes, std::vector<int>& tokens) const override;
  [[nodiscard]] std::size_t callers() const override { return queue_.callers(); }
  [[nodiscard]] TokenCounts tokens() const { return queue_.tokens(); }

  std::optional<Meter> meter{std::in_place};  ///< It can cancel a wait.

 private:
  RowQueue queue_;
};

struct TranslationStream::State {
  State(const Scheduler& scheduler, const Profile& profile, const TranslateOptions& options);

  TranslateOptions options;
  bool takes_tags;
  std::optional<ScheduledPieces> pieces;  ///< These two are empty after a failure.
  std::optional<TextStream> texts;
  TokenCounts tokens_at_failure;
  bool has_waited = false;
};

}  // namespace imf
