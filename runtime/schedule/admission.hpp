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
  bool is_on_reserve = false;      ///< Its share counts against the reserve, and not the budget.
  std::size_t batch = 0;           ///< Rows that an engine pads to one length have one number.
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
  std::size_t bytes_ahead = 0;  ///< How much more it has had encoded than the others.
  double budget_share = 0;      ///< That of its running rows, while rows are admitted.
  bool has_left = false;
};

using Callers = std::list<std::shared_ptr<Caller>>;

/// How many output tokens the memory budget counts on, for an input of this length.
int usual_output(const SearchOptions& options, std::size_t length);

/// A rough measure of a row's cost, in which a word is 30 and a sentence 300.
std::size_t work_of(const SearchOptions& options, std::size_t length);

/// For a ragged engine: rows join whenever there is room. The turn goes to the caller that has had
/// the fewest bytes encoded, and among equals to the oldest. A row that does not fit the memory
/// budget keeps its turn, or smaller ones could pass it for ever. So that it holds up nobody, there
/// is a reserve of the same size, for callers within their even share.
RowList admit_continuously(Callers& callers, const RowList& running);
/// For any other: rows of similar length, the batch with the oldest row first. Callers take turns,
/// and the others' rows fill what room is left. Beside rows that run, it starts only a batch of far
/// less work.
RowList admit_batch(Callers& callers, const RowList& running, const Engine& engine);

}  // namespace imf
