// One decoding loop for files, pipes and threads. The loop has no thread of its own: a caller that
// waits for an answer runs the forward passes, for every caller's rows, until its answer is ready.
//
// A forward pass of long rows can take seconds, and a short answer needs many passes. So three such
// loops run at the same time, and a caller moves on to the next loop as its work grows.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "schedule/admission.hpp"

namespace imf {

/// A thread-safe handle to the loops.
class Scheduler {
 public:
  /// On a ragged engine, callers always share batches. On any other they do with `share_batches`.
  explicit Scheduler(const std::shared_ptr<const Engine>& engine, bool share_batches = false,
                     const std::shared_ptr<const Decoding>& decoding = token_decoding());

  [[nodiscard]] const Engine& engine() const;
  [[nodiscard]] const std::shared_ptr<const Decoding>& decoding() const;
  [[nodiscard]] ModelUsage usage() const;

 private:
  friend class RowQueue;
  class Loop;
  std::vector<std::shared_ptr<Loop>> loops_;  ///< The loop for the shortest calls is first.
};

/// One caller's rows, for one thread at a time. Destroying the queue withdraws its rows.
class RowQueue {
 public:
  RowQueue(const Scheduler& scheduler, const SearchOptions& options);
  RowQueue(const RowQueue&) = delete;
  RowQueue& operator=(const RowQueue&) = delete;
  ~RowQueue();

  /// Returns the row's ticket. Tickets count from 0.
  std::size_t add(PieceRequest request);
  [[nodiscard]] bool is_done(std::size_t ticket) const;
  /// Waits for a row's hypotheses, best first. `meter` counts nothing, but can cancel. After an
  /// exception the queue may only be destroyed, but other callers' rows are unharmed.
  std::vector<Decoded> take(std::size_t ticket, Meter& meter,
                            const PieceDecoder::Watcher& watcher = {});
  /// The same for the oldest row.
  std::vector<Decoded> take(Meter& meter) { return take(first_ticket_, meter); }

  /// How many callers share its loop, itself included.
  [[nodiscard]] std::size_t callers() const;
  /// The token counts of the rows that were taken.
  [[nodiscard]] TokenCounts tokens() const { return tokens_; }

 private:
  RowQueue(const std::shared_ptr<Scheduler::Loop>& loop, const SearchOptions& options);
  std::shared_ptr<Row> submit(PieceRequest request);
  void move_to(const std::shared_ptr<Scheduler::Loop>& loop);

  std::shared_ptr<Scheduler::Loop> loop_;
  std::vector<std::shared_ptr<Scheduler::Loop>> later_loops_;
  std::shared_ptr<Caller> caller_;
  std::deque<std::shared_ptr<Row>> rows_;  ///< A row that was taken early is null.
  std::size_t first_ticket_ = 0, work_ = 0;
  TokenCounts tokens_;
};

}  // namespace imf
