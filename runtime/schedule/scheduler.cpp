#include "schedule/scheduler.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "base/file.hpp"
#include "base/platform.hpp"
#include "base/process.hpp"
#include "search/loops.hpp"

namespace imf {
namespace {

/// The most work that a caller may submit before it moves to the next loop: about 30 words or 3
/// sentences for the first loop, and about 500 words or 60 sentences for the second.
constexpr std::array<std::size_t, 2> kMostWork{1 << 10, 1 << 14};

}  // namespace

/// The mutex guards the callers and each row's outcome. The caller that runs a forward pass is the
/// leader until that pass ends. The leader owns the running rows and the draft table, and between
/// passes the mutex guards them.
class Scheduler::Loop {
 public:
  Loop(std::shared_ptr<const Engine> engine, bool share_batches,
       std::shared_ptr<const Decoding> decoding)
      : engine(std::move(engine)),
        decoding(std::move(decoding)),
        is_shared_(share_batches || is_ragged()) {}

  /// A forked child has none of the threads that may hold the mutex or run a forward pass.
  [[nodiscard]] bool can_be_joined() const { return is_shared_ && process_id() == process_; }

  void join(const std::shared_ptr<Caller>& caller) {
    const std::scoped_lock lock(mutex_);
    callers_.push_back(caller);
    ++caller_count;
  }

  void leave(const std::shared_ptr<Caller>& caller) {
    if (process_id() != process_) return;
    const std::scoped_lock lock(mutex_);
    caller->has_left = true;
    callers_.remove(caller);
    --caller_count;
    if (!has_leader()) retire_rows();
    hand_over();
  }

  void add(Caller& caller, std::shared_ptr<Row> row) {
    const std::scoped_lock lock(mutex_);
    caller.waiting.push_back(std::move(row));
  }

  bool is_done(const Row& row) {
    const std::scoped_lock lock(mutex_);
    return row.is_done;
  }

  Decoded settled(const Row& row) {
    const std::scoped_lock lock(mutex_);
    return row.settled;
  }

  /// Waits until the row is done, or has settled more than `seen` tokens. Returns false early if a
  /// callback in the middle of a forward pass may be waiting for this thread.
  bool await(const Row& row, std::size_t seen, Meter& meter) {
    const auto is_due = [&] { return row.is_done || row.settled.tokens.size() > seen; };
    // The meter ticks while this thread holds no lock and is not the leader, so a callback that
    // blocks there delays no other caller.
    for (bool is_over = false; !is_over; meter.tick()) {
      std::unique_lock lock(mutex_);
      if (!is_due()) {
        if (is_leader_in_callback()) return false;
        has_leader() ? wait_for_wake_up(lock, row) : run_pass(lock, meter);
      }
      is_over = is_due();
      if (is_over) hand_over();
    }
    return true;
  }

  /// Returns another loop for the same model, with no callers.
  [[nodiscard]] std::shared_ptr<Loop> twin() const {
    return std::make_shared<Loop>(engine, false, decoding);
  }

  void add_usage(ModelUsage& usage) {
    if (!can_be_joined()) return;
    const std::scoped_lock lock(mutex_);
    for (const auto& caller : callers_) {
      usage.waiting_rows += caller->waiting.size();
      for (const RowList& batch : caller->planned) usage.waiting_rows += batch.size();
    }
    usage.running_rows += running_.size();
    usage.cache_bytes += tokens_held_ * engine->traits().cache_bytes_per_token;
  }

  const std::shared_ptr<const Engine> engine;
  const std::shared_ptr<const Decoding> decoding;
  std::atomic<std::size_t> caller_count = 0;

 private:
  /// Each waiter is woken separately. With many callers, waking them all for every row would take
  /// CPU time from the engine.
  struct Waiter {
    explicit Waiter(const Row& row) : row(row) {}
    const Row& row;
    std::condition_variable woken;
  };

  [[nodiscard]] bool is_ragged() const { return engine->traits().token_cost.has_value(); }
  [[nodiscard]] bool has_leader() const { return leader_ != std::thread::id(); }

  [[nodiscard]] bool is_leader_in_callback() const {
    return has_leader() && (leader_ == std::this_thread::get_id() || leaders_meter_->is_stalled());
  }

  /// The wait also ends after one tick, so that the caller can report progress or become the
  /// leader.
  void wait_for_wake_up(std::unique_lock<std::mutex>& lock, const Row& row) {
    const auto waiter = waiters_.emplace(waiters_.end(), row);
    waiter->woken.wait_for(lock, std::chrono::milliseconds(kTickMilliseconds));
    waiters_.erase(waiter);
  }

  /// Wakes a waiting caller to be the next leader. The newest probably has the most steps left.
  void hand_over() {
    const auto next = std::find_if(waiters_.rbegin(), waiters_.rend(),
                                   [](const Waiter& waiter) { return !waiter.row.is_done; });
    if (!has_leader() && next != waiters_.rend()) next->woken.notify_one();
  }

  void run_pass(std::unique_lock<std::mutex>& lock, Meter& meter) {
    admit_rows();
    leader_ = std::this_thread::get_id();
    leaders_meter_ = &meter;
    lock.unlock();
    std::exception_ptr error;
    try {
      encode_new_rows(meter);
      decode(meter);
    } catch (...) {
      error = std::current_exception();
      // A padded forward pass may have stopped halfway, so its rows start again.
      if (!is_ragged())
        std::ranges::for_each(running_, [](const auto& row) { row->search.reset(); });
    }
    lock.lock();
    leader_ = {};
    if (!error) publish_tokens();
    retire_rows();
    if (error) std::rethrow_exception(error);
  }

  void admit_rows() {
    const RowList rows = is_ragged() ? admit_continuously(callers_, running_)
                                     : admit_batch(callers_, running_, *engine);
    running_.insert(running_.end(), rows.begin(), rows.end());
  }

  // If a forward pass is cancelled, its rows stay as they were, for the next leader.
  void encode_new_rows(Meter& meter) {
    std::vector<Row*> batch;
    for (const auto& row : running_) {
      if (row->search) continue;
      if (!batch.empty() && batch[0]->batch != row->batch) encode(std::exchange(batch, {}), meter);
      batch.push_back(row.get());
    }
    if (!batch.empty()) encode(batch, meter);
  }

  void encode(const std::vector<Row*>& rows, Meter& meter) {
    std::vector<Tokens> inputs;
    inputs.reserve(rows.size());
    for (const Row* row : rows)
      inputs.push_back(decoding->input_of(row->request, row->caller->options));
    Sequences sequences = engine->encode(inputs, meter);
    for (auto sequence = sequences.begin(); Row* row : rows) {
      row->search = decoding->start(row->request, row->caller->options, *engine,
                                    std::move(*sequence++), drafts_);
    }
  }

  void decode(Meter& meter) {
    std::size_t sequences = 0;
    for (const auto& row : running_) sequences += row->search->width();
    const double load = engine->traits().token_cost.value_or(0) * static_cast<double>(sequences);
    std::vector<Feed> feeds;
    for (const auto& row : running_) row->search->add_feeds(feeds, load);
    const std::vector<Logits> logits = corrected_pass(*engine, feeds, meter);
    for (std::size_t first = 0; const auto& row : running_) {
      const std::size_t count = row->search->width();
      for (const Feed& feed : std::span(&feeds[first], count))
        row->tokens_fed += feed.tokens.size();
      try {
        row->search->advance({&feeds[first], count}, {&logits[first], count});
        if (row->search->width() == 0) row->results = row->search->take_results();
      } catch (...) {
        row->error = std::current_exception();
      }
      first += count;
    }
  }

  void publish_tokens() {
    for (const auto& row : running_) {
      if (!row->caller->options.is_watched || !row->results.empty() || row->error) continue;
      const std::span<const int> tokens = row->search->settled();
      if (tokens.size() <= row->settled.tokens.size()) continue;
      row->settled.tokens.assign(tokens.begin(), tokens.end());
      const std::span<const float> margins = row->search->margins();
      row->settled.margins.assign(margins.begin(), margins.end());
    }
  }

  void retire_rows() {
    tokens_held_ = tokens_held();
    most_tokens_ = std::max(most_tokens_, tokens_held_);
    const auto retired = std::erase_if(running_, [](const std::shared_ptr<Row>& row) {
      if (row->results.empty() && !row->error && !row->caller->has_left) return false;
      --row->caller->running;
      row->caller.reset();
      row->search.reset();
      return row->is_done = true;
    });
    if (retired == 0) return;
    tokens_held_ = tokens_held();
    for (Waiter& waiter : waiters_) {
      if (waiter.row.is_done) waiter.woken.notify_one();
    }
    give_memory_back();
  }

  [[nodiscard]] std::size_t tokens_held() const {
    std::size_t tokens = 0;
    for (const auto& row : running_) tokens += row->length + row->tokens_fed;
    return tokens;
  }

  void give_memory_back() {
    // Trimming walks the whole process's heap, so a few words must not set it off.
    constexpr std::size_t kWorthTrimming = 2000;
    const auto is_waiting = [](const auto& caller) {
      return !caller->waiting.empty() || !caller->planned.empty();
    };
    if (most_tokens_ < kWorthTrimming + 8 * tokens_held_ ||
        std::ranges::any_of(callers_, is_waiting))
      return;
    most_tokens_ = tokens_held_;
    trim_heap();
  }

  const bool is_shared_;
  const long process_ = process_id();
  std::mutex mutex_;
  std::list<Waiter> waiters_;
  std::thread::id leader_;
  const Meter* leaders_meter_ = nullptr;
  Callers callers_;
  DraftTable drafts_;
  RowList running_;
  std::size_t tokens_held_ = 0, most_tokens_ = 0;  ///< As of the last forward pass.
};

Scheduler::Scheduler(const std::shared_ptr<const Engine>& engine, bool share_batches,
                     const std::shared_ptr<const Decoding>& decoding) {
  for (std::size_t i = 0; i <= kMostWork.size(); ++i)
    loops_.push_back(std::make_shared<Loop>(engine, share_batches, decoding));
}

const std::shared_ptr<const Decoding>& Scheduler::decoding() const { return loops_[0]->decoding; }

const Engine& Scheduler::engine() const { return *loops_[0]->engine; }

ModelUsage Scheduler::usage() const {
  ModelUsage usage{.weight_bytes = engine().traits().weight_bytes};
  for (const auto& loop : loops_) loop->add_usage(usage);
  return usage;
}

RowQueue::RowQueue(const Scheduler& scheduler, const SearchOptions& options)
    : RowQueue(scheduler.loops_[0], options) {
  if (loop_ == scheduler.loops_[0])
    later_loops_.assign(scheduler.loops_.begin() + 1, scheduler.loops_.end());
}

RowQueue::RowQueue(const std::shared_ptr<Scheduler::Loop>& loop, const SearchOptions& options)
    : loop_(loop->can_be_joined() ? loop : loop->twin()), caller_(std::make_shared<Caller>()) {
  caller_->options = options;
  loop_->join(caller_);
}

RowQueue::~RowQueue() { loop_->leave(caller_); }

std::size_t RowQueue::callers() const { return loop_->caller_count; }

std::size_t RowQueue::add(PieceRequest request) {
  work_ += work_of(caller_->options, request.prefix.size() + request.input.size());
  while (!later_loops_.empty() && work_ > kMostWork.at(kMostWork.size() - later_loops_.size())) {
    move_to(later_loops_.front());
    later_loops_.erase(later_loops_.begin());
  }
  rows_.push_back(submit(std::move(request)));
  return first_ticket_ + rows_.size() - 1;
}

std::shared_ptr<Row> RowQueue::submit(PieceRequest request) {
  auto row = std::make_shared<Row>();
  const SearchOptions& options = caller_->options;
  row->length = request.prefix.size() + request.input.size();
  row->usual_output = usual_output(options, row->length);
  row->budget_share = options.beam / static_cast<double>(loop_->engine->batch_limit(
                                         row->length + 1, row->usual_output));
  row->request = std::move(request);
  loop_->add(*caller_, row);
  return row;
}

// Unfinished rows start again, and give the same bits.
void RowQueue::move_to(const std::shared_ptr<Scheduler::Loop>& loop) {
  RowQueue moved(loop, caller_->options);
  for (std::shared_ptr<Row>& row : rows_) {
    if (row && !loop_->is_done(*row)) row = moved.submit(row->request);
  }
  std::swap(loop_, moved.loop_);
  std::swap(caller_, moved.caller_);
}

bool RowQueue::is_done(std::size_t ticket) const {
  return loop_->is_done(*rows_[ticket - first_ticket_]);
}

std::vector<Decoded> RowQueue::take(std::size_t ticket, Meter& meter,
                                    const PieceDecoder::Watcher& watcher) {
  const std::size_t index = ticket - first_ticket_;
  for (Decoded begun;;) {
    while (!loop_->await(*rows_[index], watcher ? begun.tokens.size() : SIZE_MAX, meter)) {
      move_to(loop_->twin());
      later_loops_.clear();
    }
    if (is_done(ticket)) break;
    begun = loop_->settled(*rows_[index]);
    begun.output = detokenize(begun.tokens);
    watcher(begun);
  }
  const std::shared_ptr<Row> row = std::move(rows_[index]);
  for (; !rows_.empty() && !rows_.front(); ++first_ticket_) rows_.pop_front();
  if (row->error) std::rethrow_exception(row->error);
  tokens_.input += row->length;
  tokens_.output += row->results[0].tokens.size();
  for (Decoded& result : row->results) {
    result.loops |= result.truncated && LoopWatch(row->request.input).would_stop(result.tokens);
  }
  return std::move(row->results);
}

}  // namespace imf
