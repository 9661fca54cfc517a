#include "schedule/admission.hpp"

#include <algorithm>

#include "schedule/batches.hpp"

namespace imf {
namespace {

// Beyond these limits, matmuls get no faster, and answers only come later.
constexpr std::size_t kMostBytesEncoded = 768;
constexpr std::size_t kMostSequencesOfCaller = 96;
// With fewer bytes, the encoder is bound by reading its weights.
constexpr std::size_t kBytesWorthEncoding = 160;
constexpr std::size_t kCrowd = 8;  // This many callers count as a crowd.

std::size_t row_limit(const SearchOptions& options) {
  if (options.batch_size > 0) return options.batch_size;
  return std::max<std::size_t>(kMostSequencesOfCaller / options.beam, 1);
}

/// What the running rows hold of the memory budget and of the reserve.
class MemoryShares {
 public:
  MemoryShares(const Callers& callers, const RowList& running)
      : even_share_(1 / static_cast<double>(callers.size())) {
    for (const auto& caller : callers) caller->budget_share = 0;
    for (const auto& row : running) count(*row, *row->caller);
  }

  /// Finds room for the caller's next row, if there is any.
  bool take(Caller& caller) {
    Row& row = *caller.waiting.front();
    const bool fits = !is_awaited_ && (used_ == 0 || used_ + row.budget_share <= 1);
    row.is_on_reserve = !fits && caller.options.batch_size == 0;
    if (row.is_on_reserve && (caller.budget_share + row.budget_share > even_share_ ||
                              reserved_ + row.budget_share > 1)) {
      is_awaited_ = true;
      return false;
    }
    count(row, caller);
    return true;
  }

 private:
  void count(const Row& row, Caller& caller) {
    (row.is_on_reserve ? reserved_ : used_) += row.budget_share;
    caller.budget_share += row.budget_share;
  }

  double even_share_, used_ = 0, reserved_ = 0;
  /// Whether an earlier row in turn found no room, and is waiting for the budget.
  bool is_awaited_ = false;
};

/// Returns the callers that have rows waiting. Their `bytes_ahead` is rebased on the caller that is
/// furthest behind, which is also where a new caller starts.
Callers start_turns(const Callers& callers) {
  // While one caller waits long for memory, the others get far ahead. The cap keeps them from
  // having to yield all of that to a new caller.
  constexpr std::size_t kMostAhead = 4 * kMaxInputBytes;
  Callers open;
  std::size_t least = SIZE_MAX, most = 0;
  for (const auto& caller : callers) {
    if (caller->waiting.empty()) continue;
    open.push_back(caller);
    least = std::min(least, caller->bytes_ahead);
    most = std::max(most, caller->bytes_ahead);
  }
  const std::size_t forgiven = std::max(least, most - std::min(most, kMostAhead));
  for (const auto& caller : callers) caller->bytes_ahead -= std::min(caller->bytes_ahead, forgiven);
  return open;
}

void plan(Caller& caller, const Engine& engine) {
  const RowList waiting(caller.waiting.begin(), caller.waiting.end());
  caller.waiting.clear();
  std::vector<std::size_t> lengths;
  lengths.reserve(waiting.size());
  for (const auto& row : waiting) lengths.push_back(row->length);
  const SearchOptions& options = caller.options;
  auto batches = plan_batches(lengths, [&](std::size_t length) -> std::size_t {
    if (options.batch_size > 0 && engine.traits().can_batch) return options.batch_size;
    return engine.batch_limit(length + 1, usual_output(options, length)) / options.beam;
  });
  std::ranges::sort(batches, {}, [](const auto& batch) { return std::ranges::min(batch); });
  for (const std::vector<std::size_t>& batch : batches) {
    RowList& rows = caller.planned.emplace_back();
    for (const std::size_t index : batch) rows.push_back(waiting[index]);
  }
}

/// Fills the batch with other callers' rows. On entry, `rows` belong to the last caller.
void fill_batch(RowList& rows, const Callers& callers, const Engine& engine) {
  const std::size_t length = rows[0]->length;
  std::size_t longest = length, sequences = rows.size() * callers.back()->options.beam;
  int cap = rows[0]->usual_output;
  for (const std::shared_ptr<Caller>& other : callers) {
    while (other != callers.back() && other->options.batch_size == 0 && !other->waiting.empty()) {
      const Row& row = *other->waiting.front();
      const std::size_t padded = std::max(longest, row.length);
      const std::size_t limit = engine.batch_limit(padded + 1, std::max(cap, row.usual_output));
      if (is_far_shorter(std::min(length, row.length), padded) ||
          sequences + other->options.beam > limit)
        break;
      longest = padded;
      cap = std::max(cap, row.usual_output);
      sequences += other->options.beam;
      ++other->running;
      rows.emplace_back(std::move(other->waiting.front()))->caller = other;
      other->waiting.pop_front();
    }
  }
}

}  // namespace

int usual_output(const SearchOptions& options, std::size_t length) {
  // The default cap is far above most outputs, and a loop is stopped long before it.
  return length_cap(options.max_len == kDefaultMaxLen ? kAutoMaxLen : options.max_len, length);
}

std::size_t work_of(const SearchOptions& options, std::size_t length) {
  // A cap above the usual 256 tokens counts as work, since the output may reach it.
  return options.beam * (16 + length + std::max(usual_output(options, length) - 256, 0) / 4);
}

RowList admit_continuously(Callers& callers, const RowList& running) {
  MemoryShares memory(callers, running);
  RowList rows;
  std::size_t bytes = 0;
  bool is_held_back = false;
  for (Callers open = start_turns(callers); !open.empty();) {
    const auto turn = std::ranges::min_element(open, {}, &Caller::bytes_ahead);
    Caller& caller = **turn;
    const bool has_row = !caller.waiting.empty() && caller.running < row_limit(caller.options);
    const std::size_t length = has_row ? caller.waiting.front()->length : 0;
    if (has_row && !rows.empty() && bytes + length > kMostBytesEncoded) break;
    if (!has_row || !memory.take(caller)) {
      is_held_back |= !caller.waiting.empty();
      open.erase(turn);
      continue;
    }
    bytes += length;
    caller.bytes_ahead += length;
    ++caller.running;
    rows.emplace_back(std::move(caller.waiting.front()))->caller = *turn;
    caller.waiting.pop_front();
  }

  // These rows can wait to be encoded in a larger batch. More rows will soon come, as memory is
  // freed or as a crowd of callers gets its answers.
  const auto can_wait = [&](const auto& row) {
    return (is_held_back && row->caller->running > 4) ||
           (callers.size() >= kCrowd && !row->was_put_off);
  };
  if (bytes < kBytesWorthEncoding && 2 * rows.size() < running.size() &&
      std::ranges::all_of(rows, can_wait)) {
    for (; !rows.empty(); rows.pop_back()) {
      const std::shared_ptr<Caller> caller = std::move(rows.back()->caller);
      --caller->running;
      caller->bytes_ahead -= rows.back()->length;
      rows.back()->was_put_off = true;
      caller->waiting.push_front(std::move(rows.back()));
    }
  }
  return rows;
}

RowList admit_batch(Callers& callers, const RowList& running, const Engine& engine) {
  constexpr std::size_t kFarLess = 4;
  std::size_t least_running = SIZE_MAX;
  for (const auto& row : running)
    least_running = std::min(least_running, work_of(row->caller->options, row->length));
  const auto may_start = [&](const auto& caller) {
    if (caller->running > 0 || (caller->waiting.empty() && caller->planned.empty())) return false;
    const Row& row = caller->planned.empty() ? *caller->waiting[0] : *caller->planned[0][0];
    return kFarLess * work_of(caller->options, row.length) < least_running;
  };
  const auto next = std::ranges::find_if(callers, may_start);
  if (next == callers.end()) return {};
  callers.splice(callers.end(), callers, next);
  const std::shared_ptr<Caller>& caller = callers.back();
  if (caller->planned.empty()) plan(*caller, engine);
  RowList rows = std::move(caller->planned.front());
  caller->planned.pop_front();
  for (const auto& row : rows) row->caller = caller;
  caller->running += rows.size();
  fill_batch(rows, callers, engine);
  for (const auto& row : rows) row->batch = running.empty() ? 0 : running.back()->batch + 1;
  return rows;
}

}  // namespace imf
