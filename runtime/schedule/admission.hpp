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
  std::shared_ptr<Caller> caller;  ///< Set while the row runs.
  PieceRequest request;
  std::size_t length = 0;  ///< The bytes that are encoded.
  int usual_output = 0;    ///< The tokens that the memory budget counts on.
  double budget_share = 0;
  /// Whether `budget_share` counts against the reserve, and not the budget.
  bool is_on_reserve = false;
  std::size_t batch = 0;           ///< Rows that are padded to one length share this number.
  std::unique_ptr<Search> search;  ///< Null until the row has been encoded.
  std::size_t tokens_fed = 0;
  bool was_put_off = false;  ///< Whether the row waited one step, to be encoded with other rows.

  bool is_done = false;
  Decoded settled;  ///< Tokens that cannot change, and their margins, if the caller watches.
  std::vector<Decoded> results;
  std::exception_ptr error;
};

using RowList = std::vector<std::shared_ptr<Row>>;

struct Caller {
  SearchOptions options;
  std::deque<std::shared_ptr<Row>> waiting;
  std::deque<RowList> planned;  ///< Batches, for an engine that pads.
  std::size_t running = 0;
  /// How many more bytes were encoded for this caller than for the others.
  std::size_t bytes_ahead = 0;
  double budget_share = 0;  ///< The total for its running rows, valid during admission.
  bool has_left = false;
};

using Callers = std::list<std::shared_ptr<Caller>>;

/// How many output tokens the memory budget counts on, for an input of this length.
int usual_output(const SearchOptions& options, std::size_t length);

/// A rough measure of a row's cost, in which a word is 30 and a sentence 300.
std::size_t work_of(const SearchOptions& options, std::size_t length);

/// Admits rows for a ragged engine, by continuous batching: rows join whenever there is room. The
/// turn goes to the caller that has had the fewest bytes encoded, and among equals to the oldest. A
/// row that does not fit the memory budget keeps its turn, or smaller rows could overtake it for
/// ever. So that such a row blocks nobody, callers within their even share may use a reserve as
/// large as the budget.
RowList admit_continuously(Callers& callers, const RowList& running);
/// Admits a batch of rows of similar length, for an engine that pads. The batch with the oldest row
/// goes first. Callers take turns, and other callers' rows fill any room that is left. While rows
/// are running, only a batch of far less work may start.
RowList admit_batch(Callers& callers, const RowList& running, const Engine& engine);

}  // namespace imf
