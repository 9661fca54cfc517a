// The release gate, which checks that zips agree with their checkpoint.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "imf/checkpoint.hpp"
#include "imf/common.hpp"
#include "imf/inputs.hpp"
#include "imf/model.hpp"
#include "imf/report.hpp"
#include "imf/scores.hpp"

namespace imf {

struct GateOptions {
  DataFile test_data{};
  std::size_t limit = 0;  ///< Use only the first rows. 0: all.
  /// The cap on output tokens, or kAutoMaxLen. The default is 256 if every gold text fits in 256,
  /// and otherwise kAutoMaxLen. A zip fails if a gold text does not fit the cap.
  int max_len = kDefaultMaxLen;
  ScoreOptions scoring{};  ///< A zip whose own scores miss a limit fails.
  /// The largest percentage of rows whose tokens may differ from the reference's.
  std::optional<double> mismatch_max{};
  std::vector<Score> metrics{};    ///< The scores to record in a zip that passes.
  std::filesystem::path report{};  ///< Where to write the HTML report, if anywhere.
  Invocation invocation{};
};

struct ParityOptions {
  std::vector<std::filesystem::path> zips{};
  CheckpointSource checkpoint{};
  std::filesystem::path reference{};  ///< An fp32 zip, in place of `checkpoint`.
  GateOptions gate{};
  bool check_only = false;  ///< Writes nothing but a report that is asked for.
  int threads = 0;
  Progress progress{};
};

/// Compares the zip with the reference under teacher forcing, where both are fed the gold text. A
/// flip is a position where their best tokens differ; a margin is the reference's best logit minus
/// its second.
struct Margins {
  std::size_t samples = 0, tokens = 0, flipped_tokens = 0;
  double flip_rate = 0, kld_mean = 0;
  double margin_p1 = 0, margin_p10 = 0, margin_p50 = 0;
  double flip_low_margin_share = 0;  ///< The fraction of flips below `margin_p10`.
};

/// The zip's figures on imf's own engine, which `Model` prefers. Each is defined as in
/// `ParityResult`.
struct NativeParity {
  double cer = 0, der = 0;
  std::size_t token_mismatches = 0;
  double confident_flip_rate = 0, greedy_confident_flip_rate = 0, kld_mean = 0;
  Scores scores{};
};

/// The gate's result for one zip. Outside `native`, the figures come from ONNX Runtime, which the
/// format's other runtimes use.
struct ParityResult {
  std::filesystem::path zip;
  Precision precision = Precision::fp32;
  std::size_t samples = 0;
  std::size_t reused_rows = 0;  ///< Rows that shards, or an interrupted gate, had finished.
  std::size_t capped_rows = 0;  ///< Rows that the length cap cut, on either side.

  /// The score whose difference is limited.
  Score gated_score = Score::cer;
  double cer_reference = 0, cer_onnx = 0, cer_delta = 0;  ///< In percent.
  /// These are in percent. The difference is the zip's minus the reference's, and the gate limits
  /// it for a plane model.
  double der_reference = 0, der_onnx = 0, der_delta = 0;
  Scores scores{};  ///< The scores of the zip's greedy outputs.

  std::size_t token_mismatches = 0;  ///< Rows whose tokens differ from the reference's.
  Margins margins;
  /// The fractions of positions that flip at a margin of `margin_p10` or more. In order, they are
  /// measured on the gold text, on a sample of it through decoder.onnx, on a sample fed step by
  /// step through the KV cache, and during greedy decoding.
  double confident_flip_rate = 0, plain_confident_flip_rate = 0;
  double stepped_confident_flip_rate = 0, greedy_confident_flip_rate = 0;
  std::optional<NativeParity> native{};  ///< Empty if the native engine does not run the zip.

  std::vector<std::string> failures;  ///< Each limit that was missed.
  std::vector<std::string> warnings;

  [[nodiscard]] bool passed() const { return failures.empty(); }
};

IMF_API std::string to_json(const ParityResult& result);

/// Gates each zip. A zip that passes gets `parity` in its metadata and a margin report beside it. A
/// zip that fails is left untouched.
IMF_API std::vector<ParityResult> parity(const ParityOptions& options);

/// One of `count` shards of a gate's rows. `index` counts from 1.
struct Shard {
  int index = 1, count = 1;
};

struct StoredShare {
  std::filesystem::path zip;
  std::size_t rows = 0;
  std::vector<std::string> failures;  ///< Why nothing could be stored.
  std::vector<std::string> warnings;
};

/// Runs one shard of the gate, and stores the results beside each zip for `parity` to use. It gives
/// no verdict, and changes no zip. Any number of shards may run at once.
IMF_API std::vector<StoredShare> parity_share(const ParityOptions& options, Shard shard);

struct GoldenOptions {
  std::filesystem::path zip{};
  DataFile inputs{};
  std::filesystem::path out{};
  int max_len = 256;
  bool loop_guard = false;  ///< As in `TranslateOptions`. The Python tool always applies it.
  int threads = 0;
  Progress progress{};
};

struct GoldenResult {
  std::size_t rows = 0;
  std::vector<std::string> warnings;
};

/// Writes the zip's `{input, tokens, output}` for each input, for other runtimes to test against.
IMF_API GoldenResult write_golden(const GoldenOptions& options);

}  // namespace imf
