// One loop for files, pipes and threads. It has no thread of its own: whoever waits for an answer
// runs the passes, for every caller's rows, until that answer is there.
//
// A pass of long rows can take seconds, and a short answer needs many passes. So there are three
// such loops, which run at the same time, and a caller moves on to the next as its work grows.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "schedule/admission.hpp"

namespace imf {

/// A handle. Safe on any number of threads.
class Scheduler {
 public:
  /// Callers always share a ragged engine's passes, and with `share_batches` any other's.
  explicit Scheduler(const std::shared_ptr<const Engine>& engine, bool share_batches = false,
                     const std::shared_ptr<const Decoding>& decoding = token_decoding());

  [[nodiscard]] const Engine& engine() const;
  [[nodiscard]] const std::shared_ptr<const Decoding>& decoding() const;
  [[nodiscard]] ModelUsage usage() const;

 private:
  friend class RowQueue;
  class Loop;
  std::vector<std::shared_ptr<Loop>> loops_;  ///< That of the shortest calls is first.
};

/// One caller's rows, for one thread at a time. Dropping it withdraws them.
class RowQueue {
 public:
  RowQueue(const Scheduler& scheduler, const SearchOptions& options);
  RowQueue(const RowQueue&) = delete;
  RowQueue& operator=(const RowQueue&) = delete;
  ~RowQueue();

  /// Returns the row's ticket. They count from 0.
  std::size_t add(PieceRequest request);
  [[nodiscard]] bool is_done(std::size_t ticket) const;
  /// A row's hypotheses, best first. `meter` counts nothing, but can cancel. Once it has thrown,
  /// the queue is only fit to be dropped, but other callers' rows are unharmed.
  std::vector<Decoded> take(std::size_t ticket, Meter& meter,
                            const PieceDecoder::Watcher& watcher = {});
  /// The same for the oldest row.
  std::vector<Decoded> take(Meter& meter) { return take(first_ticket_, meter); }

  /// How many callers share its loop, itself included.
  [[nodiscard]] std::size_t callers() const;
  /// Those of the rows that were taken.
  [[nodiscard]] TokenCounts tokens() const { return tokens_; }

 private:
  RowQueue(const std::shared_ptr<Scheduler::Loop>& loop, const SearchOptions& options);
  std::shared_ptr<Row> submit(PieceRequest request);
  void move_to(const std::shared_ptr<Scheduler::Loop>& loop);

  std::shared_ptr<Scheduler::Loop> loop_;
  std::vector<std::shared_ptr<Scheduler::Loop>> later_loops_;
  std::shared_ptr<Caller> caller_;
  std::deque<std::shared_ptr<Row>> rows_;  ///< One that was taken early is null.
  std::size_t first_ticket_ = 0, work_ = 0;
  TokenCounts tokens_;
};

}  // namespace imf
