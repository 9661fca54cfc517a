// Random checkpoints, for tests and benchmarks.
#include <array>
#include <cmath>
#include <random>

#include "base/errors.hpp"
#include "base/json.hpp"
#include "checkpoint/config_file.hpp"
#include "imf/checkpoint.hpp"
#include "serial/json_file.hpp"
#include "system/output.hpp"
#include "system/paths.hpp"
#include "t5/layout.hpp"

namespace imf {
namespace {

constexpr const char* kSeedKey = "imf_fixture_seed";

struct Shape {
  int d_model, d_ff, num_heads, d_kv, num_layers, num_decoder_layers;
};

OrderedJson fixture_config(const FixtureOptions& options) {
  const auto shape = choose<Shape>("shape", options.shape,
                                   {{"tiny", {64, 96, 3, 16, 3, 2}},
                                    {"byt5-small", {1472, 3584, 6, 64, 12, 4}},
                                    {"byt5-base", {1536, 3968, 12, 64, 18, 6}},
                                    {"byt5-large", {1536, 3840, 16, 64, 36, 12}}});
  return {{"architectures", {"T5ForConditionalGeneration"}},
          {"model_type", "t5"},
          {"tokenizer_class", "ByT5Tokenizer"},
          {"vocab_size", 384},
          {"d_model", shape.d_model},
          {"d_ff", shape.d_ff},
          {"num_heads", shape.num_heads},
          {"d_kv", shape.d_kv},
          {"num_layers", shape.num_layers},
          {"num_decoder_layers", shape.num_decoder_layers},
          {"feed_forward_proj", "gated-gelu"},
          {"tie_word_embeddings", false},
          {"decoder_start_token_id", 0},
          {"pad_token_id", 0},
          {"eos_token_id", 1},
          {kSeedKey, options.seed}};
}

// A sum of four uniforms. std::normal_distribution differs between standard libraries.
float bell_curve(std::mt19937_64& random) {
  const std::uint64_t bits = random();
  const std::uint64_t sum =
      (bits & 0xffffU) + (bits >> 16U & 0xffffU) + (bits >> 32U & 0xffffU) + (bits >> 48U);
  return static_cast<float>(static_cast<int>(sum) - 131070) / 37837;
}

/// Norm weights and position tables are far from constant, so that skipping one changes the output.
/// Each layer adds only a little, and the start token next to nothing. The input then decides the
/// first token and sways later ones, while int8's noise seldom does.
std::vector<float> random_values(const TensorSpec& spec, const Config& config,
                                 std::mt19937_64& random) {
  const bool is_norm = spec.shape.size() == 1;
  float spread = 1 / std::sqrt(static_cast<float>(spec.columns()));
  if (is_norm) spread = 0.2F;
  if (spec.name.ends_with("embed_tokens.weight")) spread = 1;
  if (spec.name.ends_with("relative_attention_bias.weight")) spread = 2;
  if (spec.name.ends_with(".q.weight")) spread /= std::sqrt(static_cast<float>(config.d_kv));
  if (spec.name.ends_with("o.weight")) spread *= 0.1F;
  std::vector<float> values(spec.count());
  for (float& value : values) value = (is_norm ? 1.0F : 0.0F) + spread * bell_curve(random);
  if (spec.name.ends_with("embed_tokens.weight")) {
    for (float& value : std::span(values).first(spec.columns())) value *= 0.02F;
  }
  return values;
}

void refuse_to_overwrite(const fs::path& out) {
  const fs::path config = out / "config.json";
  const bool is_taken = is_file(config) ? !read_json_object(config).contains(kSeedKey)
                                        : is_file(out / "model.safetensors");
  if (is_taken) refuse(out, "already holds a checkpoint that is no fixture; choose another `out`");
}

}  // namespace

void write_fixture(const FixtureOptions& options) {
  const OrderedJson json = fixture_config(options);
  if (options.out == "-") require_folder_name(options.out, "checkpoint");
  refuse_to_overwrite(options.out);
  const Config config = parse_config(json, "fixture");
  const Layout layout(config);

  std::vector<TensorSpec> specs;
  OrderedJson header{{"__metadata__", {{"format", "pt"}}}};
  std::uint64_t size = 0;
  for (const TensorSpec& spec : layout.tensors) {
    if (spec.name == layout.decoder.embedding.name) continue;
    const std::uint64_t start = std::exchange(size, size + spec.count() * sizeof(float));
    header[spec.name == layout.encoder.embedding.name ? "shared.weight" : spec.name] = {
        {"dtype", "F32"}, {"shape", spec.shape}, {"data_offsets", {start, size}}};
    specs.push_back(spec);
  }
  std::string header_text = dump_json(header);
  header_text.resize((header_text.size() + 7) / 8 * 8, ' ');

  AtomicFile weights(options.out / "model.safetensors");
  weights.write(bytes_of(std::array<std::uint64_t, 1>{header_text.size()}));
  weights.write(header_text);
  Meter meter(options.progress, "writing weights", size);
  std::mt19937_64 random(options.seed);
  for (const TensorSpec& spec : specs) {
    weights.write(bytes_of(random_values(spec, config, random)));
    meter.advance(spec.count() * sizeof(float));
  }
  weights.sync();
  write_file(options.out / "config.json", dump_json(json, 2) + "\n");
  weights.commit();
}

}  // namespace imf
