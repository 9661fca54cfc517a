#include "text/piece_jobs.hpp"

#include <algorithm>

#include "text/model_form.hpp"

namespace imf {

struct PieceJob {
  std::string key;        ///< The treatment, the prefix, a byte that no UTF-8 has, and the piece.
  std::size_t bytes = 0;  ///< Roughly the job's memory once it is answered.
  Treatment treatment = Treatment::word;
  std::string_view prefix{}, source{};  ///< Inside the key.

  std::optional<PieceDecoder::Ticket> ticket{};  ///< Set while the model has the piece.
  std::unique_ptr<MarkedPiece> marked{};         ///< Likewise, for a diacritizer.
  /// The words of a line that is retried word by word, until they are answered.
  std::vector<Part> words{};
  Ranked ranked{};
};

namespace {

constexpr std::string_view kCurlyApostrophe = "’";

/// A piece has no line end, and a word no space beside it. In an answer they would break a
/// document's lines or its markup.
void fit_in_place(std::string& answer, Treatment treatment) {
  std::ranges::replace_if(answer, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  if (treatment != Treatment::word) return;
  answer.erase(answer.find_last_not_of(' ') + 1);
  answer.erase(0, answer.find_first_not_of(' '));
}

}  // namespace

PieceJobs::PieceJobs(PieceDecoder& decoder, const Profile& profile, const TranslateOptions& options,
                     std::size_t cache_bytes)
    : decoder_(decoder), profile_(profile), options_(options), cache_bytes_(cache_bytes) {}

Part PieceJobs::start(const Piece& piece, std::string_view prefix) {
  if (piece.treatment == Treatment::copy || piece.treatment == Treatment::lexicon) return {piece};
  (((key_ = static_cast<char>(piece.treatment)) += prefix) += '\xff') += piece.text;
  cache_.hold_at_most(decoder_.share_of(cache_bytes_));
  if (std::shared_ptr<PieceJob> known = cache_.find(key_)) return {piece, std::move(known)};

  const std::size_t answer_bytes =
      sizeof(PieceAnswer) + piece.text.size() * (options_.spans ? 10 : 3);
  const auto job = std::make_shared<PieceJob>(
      PieceJob{.key = key_,
               .bytes = 2 * sizeof(PieceJob) + key_.size() + options_.n_best * answer_bytes,
               .treatment = piece.treatment});
  job->prefix = std::string_view(job->key).substr(1, prefix.size());
  job->source = std::string_view(job->key).substr(prefix.size() + 2);
  submit(*job);
  if (job->treatment == Treatment::guess && job->ticket) guesses_.push_back(job);
  // Raw decoding is the reference for other runtimes, so it computes every row as they do.
  if (!profile_.is_raw) cache_.add(job);
  return {piece, job};
}

void PieceJobs::submit(PieceJob& job) {
  PieceRequest request{.prefix = std::string(job.prefix), .input = {}};
  if (job.treatment == Treatment::marks) {
    job.marked = std::make_unique<MarkedPiece>(job.source, profile_, options_.lexicon.table());
    if (!job.marked->needs_model()) {
      job.ranked = {std::exchange(job.marked, {})->answer(nullptr, options_.spans)};
      return;
    }
    request.input = job.marked->input();
    request.guide = job.marked->guide();
  } else {
    request.input = profile_.unit == Unit::row ? in_normal_form(job.source, profile_.normal_form)
                                               : model_form(job.source, profile_.normal_form);
  }
  if (profile_.unit == Unit::word && profile_.straightens_apostrophes() && !job.marked) {
    for (std::size_t at = 0; (at = request.input.find(kCurlyApostrophe, at)) != std::string::npos;)
      request.input.replace(at, kCurlyApostrophe.size(), "'");
  }
  if (request.input.empty()) {
    job.ranked.emplace_back().append(job.source, SpanSource::copy, 1, options_.spans);
    return;
  }
  job.ticket = decoder_.submit(std::move(request));
  ++pending_;
  pending_bytes_ += job.source.size();
}

bool PieceJobs::is_ready(const Part& part) const {
  if (!part.job) return true;
  if (!part.job->ticket) return part.job->words.empty();
  return part.job->treatment != Treatment::guess && decoder_.is_done(*part.job->ticket);
}

const Ranked* PieceJobs::finish(const Part& part, Assembly& assembly, const Watcher& watcher) {
  if (!part.job) {
    const bool is_copy = part.piece.treatment == Treatment::copy;
    assembly.add(part.piece.text, is_copy ? SpanSource::copy : SpanSource::lexicon);
    return nullptr;
  }
  PieceJob& job = *part.job;
  while (job.ticket) job.treatment == Treatment::guess ? judge_guesses() : collect(job, watcher);
  if (!job.words.empty()) {
    Assembly words(options_.n_best, options_.spans);
    for (const Part& word : std::exchange(job.words, {})) finish(word, words);
    Ranked by_words = std::move(words).finish();
    if (job.ranked.empty() || are_words_better(job.source, job.ranked[0], by_words[0], profile_))
      job.ranked = std::move(by_words);
  }
  assembly.add(job.ranked);
  return &job.ranked;
}

void PieceJobs::collect(PieceJob& job, const Watcher& watcher) {
  const PieceDecoder::Watcher watch = [&](Decoded begun) {
    if (job.marked) begun.output = job.marked->settled(begun);
    if (profile_.unit != Unit::row) fit_in_place(begun.output, job.treatment);
    watcher(begun);
  };
  for (Decoded& decoded : decoder_.take(*job.ticket, watcher ? watch : nullptr)) {
    if (std::ssize(job.ranked) == options_.n_best) break;
    PieceAnswer answer = answer_from(job, decoded);
    // Outputs that differed only in a loop, or in marks that were dropped, are now the same.
    if (profile_.is_raw || std::ranges::count(job.ranked, answer.output, &PieceAnswer::output) == 0)
      job.ranked.push_back(std::move(answer));
  }
  job.ticket.reset();
  job.marked.reset();
  --pending_;
  pending_bytes_ -= job.source.size();
}

PieceAnswer PieceJobs::answer_from(const PieceJob& job, Decoded& decoded) const {
  if (job.marked) return job.marked->answer(&decoded, options_.spans);
  if (profile_.unit != Unit::row) fit_in_place(decoded.output, job.treatment);
  PieceAnswer answer = answer_of(decoded, job.treatment != Treatment::word, options_.spans);
  if (profile_.is_raw) answer.tokens = std::move(decoded.tokens);
  return answer;
}

// Once one guess is wrong, the others likely are too, and their words should share batches.
void PieceJobs::judge_guesses() {
  for (bool has_failed = false; !guesses_.empty();) {
    const std::shared_ptr<PieceJob> job = std::move(guesses_.front());
    guesses_.pop_front();
    collect(*job, {});
    const LineVerdict verdict = judge_line(job->source, job->ranked[0], profile_);
    if (verdict == LineVerdict::answered) {
      if (!has_failed) return;
      continue;
    }
    has_failed = true;
    if (verdict == LineVerdict::failed) job->ranked.clear();
    Splitter splitter(profile_, nullptr);
    splitter.start_words(job->source);
    while (const std::optional<Piece> word = splitter.next())
      job->words.push_back(start(*word, job->prefix));
  }
}

}  // namespace imf
