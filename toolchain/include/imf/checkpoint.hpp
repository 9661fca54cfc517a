// Naming, inspecting and generating checkpoints.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "imf/common.hpp"

namespace imf {

/// Says which matrix turns the decoder's output into logits, and whether d_model^-0.5 scales them.
enum class Head : std::uint8_t {
  automatic,      ///< As the config says. An ambiguous config is an error.
  tied,           ///< The embedding, scaled: the original T5.
  untied,         ///< lm_head.weight, unscaled: ByT5.
  tied_unscaled,  ///< The embedding, unscaled.
  untied_scaled,  ///< lm_head.weight, scaled.
};

/// Parses auto, tied, untied, tied-unscaled or untied-scaled. Throws UsageError otherwise.
IMF_API Head parse_head(std::string_view name);

struct CheckpointSource {
  std::string location{};   ///< A folder, a file of weights, an old zip, or ORG/NAME on the hub.
  std::string revision{};   ///< A hub branch, tag or commit. Empty means main.
  std::string subfolder{};  ///< Where the model is, inside a hub repository or a folder.
  /// For a LoRA adapter, this overrides the base model that the adapter names. For a lone file of
  /// weights, it names the model whose config fits the file, such as a plane model's backbone.
  std::string base{};
  Head head = Head::automatic;
  std::optional<int> start_token{};  ///< Overrides decoder_start_token_id.
  bool input_eos = true;             ///< False for a model trained without a trailing end token.
  /// Text, such as a language tag, that the encoder puts before every input. The checkpoint's own
  /// tokenizer reads it. For `parity`, empty means the prefix that the zips record.
  std::string prefix{};
  bool assume_bytes = false;  ///< The model takes UTF-8 bytes, whatever its tokenizer files say.
  /// Asserts that greedy decoding until id 1 is right for the model, whatever its generation
  /// settings say.
  bool assume_greedy = false;
  bool drop_tensors = false;  ///< Leaves out the tensors of a lone file that are outside the model.

  bool operator==(const CheckpointSource&) const = default;
};

struct PlannedZip {
  Precision precision = Precision::fp32;
  std::uint64_t bytes = 0;  ///< The graphs, before any compression.
  std::string refusal;      ///< Why the zip cannot be made; empty if it can.
};

struct CheckpointInfo {
  std::string kind = "seq2seq";  ///< seq2seq, or plane, which has no decoder.
  std::string family;            ///< t5, mt5 or umt5.
  std::string file_form;         ///< For example "safetensors, 3 shards".
  std::vector<std::string> dtypes;
  std::string activation;
  bool gated = false;
  bool tied_head = false;
  double output_scale = 1;
  int start_token = 0;
  std::int64_t vocab_size = 0, d_model = 0, d_ff = 0, d_kv = 0, num_heads = 0;
  std::int64_t num_layers = 0, num_decoder_layers = 0, parameters = 0;
  std::vector<std::string> classes{};  ///< For a plane model, the marks that each class adds.
  std::vector<PlannedZip> zips;
  std::vector<std::string> warnings{};
};

/// Describes a checkpoint as the exporter sees it, from the config and the tensor headers.
IMF_API CheckpointInfo inspect(const CheckpointSource& source, const Progress& progress = {});

struct FixtureOptions {
  std::filesystem::path out{};
  std::uint64_t seed = 42;
  std::string shape = "tiny";  ///< tiny, byt5-small, byt5-base or byt5-large.
  Progress progress{};
};

/// Writes a random checkpoint that transformers loads. Never overwrites any other checkpoint.
IMF_API void write_fixture(const FixtureOptions& options);

}  // namespace imf
