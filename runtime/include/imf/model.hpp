// Loads and runs a zip, which holds an IMF v1 model or a plane model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "imf/common.hpp"
#include "imf/text.hpp"

namespace imf {

enum class Decoder : std::uint8_t { automatic, kv, plain };

/// Takes auto, kv or plain. Throws UsageError otherwise.
IMF_API Decoder parse_decoder(std::string_view name);

/// `automatic` is imf's own engine for a zip whose graphs are as imf exported them, and ONNX
/// Runtime for any other.
enum class EngineChoice : std::uint8_t { automatic, native, onnx };

/// Takes auto, native or onnx. Throws UsageError otherwise.
IMF_API EngineChoice parse_engine(std::string_view name);

struct ModelOptions {
  /// The index that resolves model ids. If empty, it is $SECRYST_INDEX, $INTERSCRIPT_ML_INDEX,
  /// $INTERSCRIPT_INDEX, or the public index.
  std::string index{};
  EngineChoice engine = EngineChoice::automatic;
  /// Any value but `automatic` selects a graph, and therefore ONNX Runtime.
  Decoder decoder = Decoder::automatic;
  Lexicon lexicon{};  ///< Applies to each call that is not raw and has no lexicon of its own.
  /// Batches the calls of different threads together on ONNX Runtime too, so a call waits for the
  /// running batch. This suits many small calls.
  bool share_batches = false;
  int threads = 0;  ///< Capped at the CPUs that the process may use. 0 means all of them.
  Progress progress{};
};

/// A `max_len` of 256 tokens plus 3 for each input byte.
inline constexpr int kAutoMaxLen = -1;

/// The `max_len` that fits any answer: 256 tokens plus 8 for each byte of a piece. With `raw` it is
/// 256, as in the format's other runtimes.
inline constexpr int kDefaultMaxLen = -2;

/// A callback that is called with each token of each answer, in order, as soon as the token is
/// final. `text` is the index of the text within a call or a stream, from 0. The callback runs on
/// the caller's thread, and may throw to cancel.
using TokenCallback = std::function<void(std::size_t text, int token)>;
/// A callback that is called after each token that the model chose, with the margin: how far that
/// token's logit lay above the next best.
using MarginCallback = std::function<void(std::size_t text, float margin)>;

/// The decoding options, which `imf/options.hpp` lists in a table. A model throws UsageError for an
/// option that has no meaning for its kind.
struct TranslateOptions {
  /// Passes the input to the model and returns its output, both untouched, as other runtimes do.
  bool raw = false;
  Unit unit = Unit::automatic;
  Lexicon lexicon{};
  /// The most bytes in a piece. 0 takes the value from the model's profile.
  std::size_t window = 0;
  std::string prefix{};  ///< Put before each piece. It may hold tokens that the checkpoint added.
  /// Any value but `automatic` normalizes the whole input.
  Normalization normalize = Normalization::automatic;

  /// The output is the input, with only combining marks added. `max_len` then has no effect.
  bool keep_letters = false;
  /// A plane model keeps the marks of its input and is guided by them, even with `raw`.
  bool keep_marks = false;
  bool valid_utf8 = false;  ///< Only whole characters are written, even with `raw`.
  /// Stops an output that repeats itself, as the TypeScript runtime does. For greedy decoding only.
  bool loop_guard = false;
  int max_len = kDefaultMaxLen;  ///< The cap on each piece's output tokens, or kAutoMaxLen.

  int beam = 1;        ///< 1 is greedy.
  int n_best = 1;      ///< At most `beam`.
  int batch_size = 0;  ///< 0 means as many pieces as the memory budget allows.
  bool draft = true;   ///< Speculative decoding, which changes nothing but the speed.

  bool tokens = true;  ///< Whether to fill `Hypothesis::tokens`.
  bool spans = true;   ///< Whether to fill `Translation::spans`.
  TokenCallback on_token{};
  MarginCallback on_margin{};  ///< Only for greedy decoding with `raw`.
  Progress progress{};
};

struct Hypothesis {
  std::string output;
  std::vector<int> tokens;  ///< Without the start and end tokens.
  double log_prob = 0;      ///< The sum over the model's tokens, the end token included.
  double score = 0;         ///< `log_prob` per token, by which beam search ranks.
  bool truncated = false;   ///< The length cap cut the output.
  /// The model repeated itself where the input does not. The output is cut back to the loop's first
  /// occurrence, or with `raw` runs to the length cap.
  bool loops = false;
  bool guarded = false;  ///< The loop guard stopped the output.
};

/// The best hypothesis.
struct Translation : Hypothesis {
  std::vector<Hypothesis> n_best;  ///< Best first; filled only when more than one is asked for.
  double confidence = 1;           ///< The lowest confidence of any span, from 0 to 1.
  std::vector<TextSpan> spans{};   ///< Together, the spans cover the output.
  /// How many pieces went to the model, and how many words the lexicon answered.
  std::size_t model_pieces = 0, lexicon_words = 0;
};

/// Throws UsageError for bad options, and InputError for text that is not UTF-8, or that is too
/// long to go to a model raw. `Model::translate` makes the same checks; this lets a caller say
/// which line is at fault.
IMF_API void check_input(std::string_view text, const TranslateOptions& options);

/// Settings that apply to only one text of a stream.
struct TextContext {
  std::string prefix{};  ///< If not empty, this replaces the prefix in the options.
  /// This text is the line after the previous text, whose tag or code block may still be open.
  bool continues = false;
};

/// How many tokens a model has read and written. Copied text and repeated pieces cost no tokens.
struct TokenCounts {
  std::size_t input = 0, output = 0;
};

/// Answers any number of texts in order, each as soon as it is finished. The work is done inside
/// `next`. Only one thread at a time may use a stream, and destroying it cancels the remaining
/// work.
class IMF_API TranslationStream {
 public:
  TranslationStream(TranslationStream&&) noexcept;
  ~TranslationStream();

  /// Queues a text. Throws as `check_input` does, and the stream then continues without that text.
  void add(std::string_view text, const TextContext& context = {});
  /// Waits for the answer to the oldest text. If it throws, the stream has ended.
  Translation next();

  /// How many texts have been added and not yet answered.
  [[nodiscard]] std::size_t size() const;
  /// Whether more texts would only take memory, and gain no speed.
  [[nodiscard]] bool is_full() const;
  /// Whether `next` would return without waiting.
  [[nodiscard]] bool ready() const;

  /// This and `bytes_answered` report the stream's progress. Its `progress` callback may call both.
  [[nodiscard]] TokenCounts tokens() const;
  /// Roughly how many input bytes have been answered, including those of an unfinished text.
  [[nodiscard]] std::size_t bytes_answered() const;

 private:
  friend class Model;
  struct State;
  explicit TranslationStream(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

/// A snapshot of a model's load and memory. A row is a piece of text that the model decodes.
struct ModelUsage {
  std::size_t waiting_rows = 0, running_rows = 0;
  std::size_t weight_bytes = 0;  ///< On ONNX Runtime, the size of the graphs that were loaded.
  std::size_t cache_bytes = 0;   ///< An estimate of the KV cache of the rows that run.
};

/// A loaded, verified model. Several threads may call its methods at once. On the native engine,
/// their texts are batched into the same forward passes.
class IMF_API Model {
 public:
  /// Takes the path of a zip, or an id from the model index.
  explicit Model(const std::string& path_or_id, const ModelOptions& options = {});
  /// Only the library can make a state.
  struct State;
  explicit Model(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  [[nodiscard]] std::string id() const;
  /// "seq2seq" or "plane".
  [[nodiscard]] std::string kind() const;
  /// These four return the values in the zip's metadata.
  [[nodiscard]] std::string task() const;
  [[nodiscard]] std::string source_script() const;
  [[nodiscard]] std::string target() const;
  [[nodiscard]] std::string precision() const;
  /// How many forward passes a plane model makes over a text. 0 for any other kind.
  [[nodiscard]] int passes() const;
  /// "native" or "onnx".
  [[nodiscard]] std::string engine() const;
  /// The instruction set of the native engine's kernels, such as "AVX2". Empty on ONNX Runtime.
  [[nodiscard]] std::string instruction_set() const;
  /// The SHA-256 of the metadata, which holds the digests of everything else that affects answers.
  [[nodiscard]] std::string digest() const;
  /// Says in a few words how the model would read text with these options.
  [[nodiscard]] std::string describe(const TranslateOptions& options = {}) const;
  /// Returns the current load. On ONNX Runtime, rows are counted only with `share_batches`.
  [[nodiscard]] ModelUsage usage() const;
  /// Warnings from the index: that the model is withdrawn, or that the index could not be verified.
  [[nodiscard]] std::vector<std::string> warnings() const;
  /// Says why beam search and scores may be wrong for this zip, though its greedy output is right.
  /// For another exporter's zip, this call may decode a few tokens to find out.
  [[nodiscard]] std::vector<std::string> score_warnings() const;
  [[nodiscard]] Translation translate(std::string_view text,
                                      const TranslateOptions& options = {}) const;
  /// Results come in the order of `texts`.
  [[nodiscard]] std::vector<Translation> translate_batch(
      const std::vector<std::string>& texts, const TranslateOptions& options = {}) const;
  [[nodiscard]] TranslationStream stream(const TranslateOptions& options = {}) const;

 private:
  std::shared_ptr<const State> state_;
};

}  // namespace imf
