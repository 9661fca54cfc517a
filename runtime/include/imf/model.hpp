// Running a zip, of IMF v1 or of a plane model.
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
  /// Resolves model ids. Empty: $SECRYST_INDEX, $INTERSCRIPT_ML_INDEX, $INTERSCRIPT_INDEX, or the
  /// public index.
  std::string index{};
  EngineChoice engine = EngineChoice::automatic;
  Decoder decoder = Decoder::automatic;  ///< Any other asks for a graph, and so for ONNX Runtime.
  Lexicon lexicon{};  ///< For each call that is not raw, and has no lexicon of its own.
  /// Threads share ONNX Runtime's batches too, and so wait for the one that runs. For many small
  /// calls.
  bool share_batches = false;
  int threads = 0;  ///< At most the CPUs that the process may use. 0: all of them.
  Progress progress{};
};

/// A `max_len` of 256 tokens plus 3 for each input byte.
inline constexpr int kAutoMaxLen = -1;

/// The `max_len` that fits any answer: 256 tokens plus 8 for each byte of a piece. With `raw` it is
/// 256, as in the format's other runtimes.
inline constexpr int kDefaultMaxLen = -2;

/// Hears each token of each answer, in order, as soon as it can no longer change. `text` counts
/// the texts of a call or a stream from 0. It runs on the caller's thread, and may throw to cancel.
using TokenCallback = std::function<void(std::size_t text, int token)>;
/// Hears, after each token that the model chose, how far its logit lay above the next best.
using MarginCallback = std::function<void(std::size_t text, float margin)>;

/// `imf/options.hpp` has the table of these. A model throws UsageError for one that has no meaning
/// for its kind.
struct TranslateOptions {
  /// The model gets the input untouched and its output is returned so, as in other runtimes.
  bool raw = false;
  Unit unit = Unit::automatic;
  Lexicon lexicon{};
  std::size_t window = 0;  ///< The most bytes in a piece. 0: as the model's profile says.
  std::string prefix{};    ///< Put before each piece. It may hold tokens that the checkpoint added.
  Normalization normalize = Normalization::automatic;  ///< Any other applies to the whole input.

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
  int batch_size = 0;  ///< 0: as many rows as the memory budget allows.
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
  /// The model repeated itself where the input does not. The output is cut back to the loop's
  /// first round, or with `raw` runs to the cap.
  bool loops = false;
  bool guarded = false;  ///< The loop guard stopped the output.
};

/// The best hypothesis.
struct Translation : Hypothesis {
  std::vector<Hypothesis> n_best;  ///< Best first; filled only when more than one is asked for.
  double confidence = 1;           ///< That of its least sure span, from 0 to 1.
  std::vector<TextSpan> spans{};   ///< Joined, they cover the output.
  /// How many pieces were the model's to answer, and how many words the lexicon's.
  std::size_t model_pieces = 0, lexicon_words = 0;
};

/// Throws UsageError for bad options, and InputError for text that is not UTF-8, or that is too
/// long to go to a model raw. `Model::translate` makes the same checks; this lets a caller say
/// which line is at fault.
IMF_API void check_input(std::string_view text, const TranslateOptions& options);

/// What holds for one text of a stream alone.
struct TextContext {
  std::string prefix{};  ///< Unless it is empty, it takes the place of the options' prefix.
  /// The text is the next line of the one before, whose tag or block of code may still be open.
  bool continues = false;
};

/// What a model has read and written. Copied text, and a piece that comes again, cost none.
struct TokenCounts {
  std::size_t input = 0, output = 0;
};

/// Answers any number of texts in their order, each as soon as it is finished. The work is done
/// inside `next`. It belongs to one thread at a time, and dropping it cancels what is left.
class IMF_API TranslationStream {
 public:
  TranslationStream(TranslationStream&&) noexcept;
  ~TranslationStream();

  /// Throws as `check_input` does, and then the stream goes on without that text.
  void add(std::string_view text, const TextContext& context = {});
  /// Waits for the answer to the oldest text. If it throws, the stream has ended.
  Translation next();

  /// How many texts have been added and not yet answered.
  [[nodiscard]] std::size_t size() const;
  /// Whether more texts would only take memory, and gain no speed.
  [[nodiscard]] bool is_full() const;
  /// Whether `next` would return without waiting.
  [[nodiscard]] bool ready() const;

  /// These two say how far it has come. Its `progress` callback may call them.
  [[nodiscard]] TokenCounts tokens() const;
  /// About how many bytes of its texts are answered, with those of a text that is under way.
  [[nodiscard]] std::size_t bytes_answered() const;

 private:
  friend class Model;
  struct State;
  explicit TranslationStream(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

/// What a model holds at one moment. A row is a piece of text that it decodes.
struct ModelUsage {
  std::size_t waiting_rows = 0, running_rows = 0;
  std::size_t weight_bytes = 0;  ///< On ONNX Runtime, the size of the graphs that were loaded.
  std::size_t cache_bytes = 0;   ///< An estimate of the KV cache of the rows that run.
};

/// A loaded, verified model. Its methods may be called from several threads at once, which on the
/// native engine share its passes.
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
  /// These four are as the metadata has them.
  [[nodiscard]] std::string task() const;
  [[nodiscard]] std::string source_script() const;
  [[nodiscard]] std::string target() const;
  [[nodiscard]] std::string precision() const;
  /// How often a plane model runs over a text. 0 for any other.
  [[nodiscard]] int passes() const;
  /// "native" or "onnx".
  [[nodiscard]] std::string engine() const;
  /// That of the native engine's kernels, such as "AVX2". Empty on ONNX Runtime.
  [[nodiscard]] std::string instruction_set() const;
  /// The SHA-256 of its metadata, which holds the digests of all else that shapes an answer.
  [[nodiscard]] std::string digest() const;
  /// How it would read text with these options, in a few words.
  [[nodiscard]] std::string describe(const TranslateOptions& options = {}) const;
  /// On ONNX Runtime, it sees rows only with `share_batches`.
  [[nodiscard]] ModelUsage usage() const;
  /// What the index had to say: that the model is withdrawn, or that it could not be verified.
  [[nodiscard]] std::vector<std::string> warnings() const;
  /// Why beam search and scores may be wrong for this zip, though its greedy text is right. For
  /// another exporter's zip, it may decode a few tokens to find out.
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
