#include "schedule/admission.hpp"

#include <algorithm>

#include "schedule/batches.hpp"

namespace imf {
namespace {

// Beyond these, products get no faster, and answers only come later.
constexpr std::size_t kMostBytesEncoded = 768;
constexpr std::size_t kMostSequencesOfCaller = 96;
// With fewer, the encoder waits for its weights.
constexpr std::size_t kBytesWorthEncoding = 160;
constexpr std::size_t kCrowd = 8;  // Callers.

std::size_t row_limit(const SearchOptions& options) {
  if (options.batch_size > 0) return options.batch_size;
  return std::max<std::size_t>(kMostSequencesOfCaller / options.beam, 1);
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

/// `rows` are the last caller's.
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

RowList admit_continuously(Callers& callers, const RowList& running) {
  double used = 0;
  for (const auto& row : running) used += row->budget_share;
  RowList rows;
  std::size_t bytes = 0;
  bool is_held_back = false;
  for (std::size_t passed = 0; passed < callers.size();) {
    Caller& caller = *callers.front();
    if (caller.waiting.empty() || caller.running >= row_limit(caller.options)) {
      is_held_back |= !caller.waiting.empty();
      ++passed;
    } else {
      // A row that does not fit keeps its turn, or smaller ones could pass it for ever.
      const Row& row = *caller.waiting.front();
      if (!rows.empty() && bytes + row.length > kMostBytesEncoded) break;
      if (used > 0 && used + row.budget_share > 1 && caller.options.batch_size == 0) {
        is_held_back = true;
        break;
      }
      used += row.budget_share;
      bytes += row.length;
      ++caller.running;
      rows.emplace_back(std::move(caller.waiting.front()))->caller = callers.front();
      caller.waiting.pop_front();
      passed = 0;
    }
    callers.splice(callers.end(), callers, callers.begin());
  }

  // More rows will soon come, as room is freed or a crowd's answers leave, to be encoded with
  // these.
  const auto can_wait = [&](const auto& row) {
    return (is_held_back && row->caller->running > 4) ||
           (callers.size() >= kCrowd && !row->was_put_off);
  };
  if (bytes < kBytesWorthEncoding && 2 * rows.size() < running.size() &&
      std::ranges::all_of(rows, can_wait)) {
    for (; !rows.empty(); rows.pop_back()) {
      const std::shared_ptr<Caller> caller = std::move(rows.back()->caller);
      --caller->running;
      rows.back()->was_put_off = true;
      caller->waiting.push_front(std::move(rows.back()));
    }
  }
  return rows;
}

RowList admit_batch(Callers& callers, const Engine& engine) {
  const auto has_rows = [](const auto& caller) {
    return !caller->waiting.empty() || !caller->planned.empty();
  };
  callers.splice(callers.end(), callers, std::ranges::find_if(callers, has_rows));
  const std::shared_ptr<Caller>& caller = callers.back();
  if (caller->planned.empty()) plan(*caller, engine);
  RowList rows = std::move(caller->planned.front());
  caller->planned.pop_front();
  for (const auto& row : rows) row->caller = caller;
  caller->running += rows.size();
  fill_batch(rows, callers, engine);
  return rows;
}

}  // namespace imf
