// Which waiting rows start next.
#pragma once

#include <deque>
#include <exception>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "search/decoding.hpp"

namespace imf {

struct Caller;

/// One piece on its way through the scheduler.
struct Row {
  std::shared_ptr<Caller> caller;  ///< Set while it runs.
  PieceRequest request;
  std::size_t length = 0;  ///< The bytes that are encoded.
  int usual_output = 0;    ///< The tokens that the memory budget counts on.
  double budget_share = 0;
  std::unique_ptr<Search> search;  ///< Null until it has been encoded.
  std::size_t tokens_fed = 0;
  bool was_put_off = false;  ///< For a pass, so that other rows could be encoded with it.

  bool is_done = false;
  Decoded settled;  ///< Its tokens and their margins, as far as its caller watches.
  std::vector<Decoded> results;
  std::exception_ptr error;
};

using RowList = std::vector<std::shared_ptr<Row>>;

struct Caller {
  SearchOptions options;
  std::deque<std::shared_ptr<Row>> waiting;
  std::deque<RowList> planned;  ///< Batches, for an engine that pads.
  std::size_t running = 0;
  bool has_left = false;
};

using Callers = std::list<std::shared_ptr<Caller>>;

/// How many output tokens the memory budget counts on, for an input of this length.
int usual_output(const SearchOptions& options, std::size_t length);

/// For a ragged engine: rows join whenever there is room, and callers take turns.
RowList admit_continuously(Callers& callers, const RowList& running);
/// For any other, when nothing runs: rows of similar length, the batch with the oldest row first.
/// Callers take turns, and the others' rows fill what room is left.
RowList admit_batch(Callers& callers, const Engine& engine);

}  // namespace imf
