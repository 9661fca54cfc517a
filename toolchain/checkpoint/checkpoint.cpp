#include "checkpoint/checkpoint.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/json.hpp"
#include "checkpoint/byte_check.hpp"
#include "checkpoint/config_file.hpp"
#include "checkpoint/generation.hpp"
#include "checkpoint/weight_files.hpp"
#include "serial/json_file.hpp"
#include "system/paths.hpp"

namespace imf {
namespace {

constexpr const char* kSharedEmbedding = "shared.weight";

bool have_same_values(const StoredTensor& a, const StoredTensor& b) {
  return bytes_of(a.read()) == bytes_of(b.read());
}

/// Gives each stack its own embedding, or else the shared one, and returns the shared one.
/// transformers may save it under any name in its tied group, including the head's.
StoredTensor settle_embeddings(StoredTensors& stored, const Layout& layout,
                               const std::string& where) {
  std::optional<StoredTensor> shared;
  for (const std::string& name : {std::string(kSharedEmbedding), layout.encoder.embedding.name,
                                  layout.decoder.embedding.name, layout.head.name}) {
    if (!stored.contains(name)) continue;
    stored.at(name).require(layout.head.shape);
    if (!shared) shared = stored.at(name);
  }
  if (!shared) refuse(where, "lacks the tensor {}; save the whole model", kSharedEmbedding);
  if (stored.contains(layout.head.name) && stored.at(layout.head.name).name == shared->name)
    stored.erase(layout.head.name);
  stored.erase(kSharedEmbedding);
  for (const std::string& name : {layout.encoder.embedding.name, layout.decoder.embedding.name}) {
    if (!stored.contains(name) || have_same_values(stored.at(name), *shared))
      stored[name] = *shared;
  }
  return *shared;
}

void settle_head(Head choice, const HeadClaim& claim, bool stores_own_head, const std::string& name,
                 Config& config) {
  if (choice != Head::automatic) {
    config.tied_head = choice == Head::tied || choice == Head::tied_unscaled;
    config.scaled_output = choice == Head::tied || choice == Head::untied_scaled;
    return;
  }
  if (claim.tied && stores_own_head && !claim.stored_head_wins) {
    refuse(name,
           "is ambiguous: it ties the output head to the embedding, but the weights hold a "
           "different lm_head.weight; settle it with `head=untied` (as ByT5) or `head=tied`");
  }
  if (!claim.scaled) {
    refuse(name,
           "is ambiguous: transformers 4 and 5 disagree on whether this model scales its "
           "output; settle it with `head=tied`, tied-unscaled, untied or untied-scaled");
  }
  config.tied_head = claim.tied && !stores_own_head;
  config.scaled_output = *claim.scaled;
}

}  // namespace

Head parse_head(std::string_view name) {
  using enum Head;
  return choose<Head>("head", name,
                      {{"auto", automatic},
                       {"tied", tied},
                       {"untied", untied},
                       {"tied-unscaled", tied_unscaled},
                       {"untied-scaled", untied_scaled}});
}

Checkpoint::Checkpoint(const CheckpointSource& source, const Progress& progress)
    : name_(source.location) {
  const bool is_lone_file = is_file(name_);
  if (is_lone_file && source.base.empty()) {
    refuse(name_,
           "is a file; name the folder that holds config.json, or, for a .ckpt or .pt file of "
           "weights, give the model that it was trained from with `base`");
  }
  const std::unique_ptr<Folder> folder =
      open_folder(is_lone_file ? source.base : name_, source.revision, source.subfolder, progress);
  if (is_lone_file) {
    open_model(*folder, source, name_);
  } else if (const std::optional<fs::path> adapter = folder->use("adapter_config.json")) {
    open_adapter(*folder, *adapter, source, progress);
  } else if (!source.base.empty()) {
    throw UsageError(fmt::format(
        "`base` is for LoRA adapters and lone weight files, but {} has no adapter_config.json",
        name_));
  } else {
    open_model(*folder, source);
  }
  std::ranges::copy(folder->warnings(), std::back_inserter(warnings_));
  config_.prefix = source.prefix;
  config_.prefix_ids = encode_prefix(source.prefix, tokenizer_, config_, name_);
  if (const std::string warning = added_tokens_warning(tokenizer_, config_); !warning.empty())
    warnings_.push_back(fmt::format("{}: {}", name_, warning));
  watched_ = WatchedFiles(files_);
}

void Checkpoint::use_text_settings(Folder& folder, const Json& config,
                                   const CheckpointSource& source) {
  if (auto own = read_byte_tokenizer(folder, config, source.assume_bytes))
    tokenizer_ = std::move(*own);
  if (!source.assume_greedy) check_generation_settings(folder, config, warnings_);
}

void Checkpoint::open_model(Folder& folder, const CheckpointSource& source,
                            const fs::path& lone_file) {
  const std::optional<fs::path> config_path = folder.use("config.json");
  if (!config_path) {
    folder.explain_absence("config.json");
    refuse(folder.name(), "has no config.json; name the folder that save_pretrained wrote");
  }
  const Json json = read_json_object(*config_path);
  config_ = parse_config(json, *config_path);
  use_text_settings(folder, json, source);
  config_.input_eos = source.input_eos;
  config_.start_token =
      source.start_token ? *source.start_token : settle_start_token(folder, json, *config_path);
  if (config_.start_token < 0 || config_.start_token >= config_.vocab_size) {
    refuse(*config_path, "the start token {} is not among its {} ids; name one with `start_token`",
           config_.start_token, config_.vocab_size);
  }
  layout_ = Layout(config_);

  auto [form, stored, classes] = lone_file.empty()
                                     ? read_model_weights(folder)
                                     : read_lone_weights(lone_file, source.drop_tensors);
  const std::string where = lone_file.empty() ? folder.name() : lone_file.string();
  file_form_ = form;
  files_ = folder.used();
  if (!lone_file.empty()) files_.push_back(lone_file);
  if (std::ranges::none_of(stored,
                           [](const auto& entry) { return entry.first.starts_with("decoder."); }) &&
      stored.contains(layout_.encoder.final_norm.name)) {
    refuse(where,
           "is an encoder-only model; export the checkpoint that has the decoder too, or a plane "
           "model with its plane_emb and head");
  }
  const StoredTensor embedding = settle_embeddings(stored, layout_, where);
  const auto head = stored.find(layout_.head.name);
  const bool stores_own_head = head != stored.end() && !have_same_values(head->second, embedding);
  settle_head(source.head, parse_head_claim(json, *config_path), stores_own_head, *config_path,
              config_);
  if (config_.tied_head) stored[layout_.head.name] = embedding;

  for (const TensorSpec& spec : layout_.tensors) {
    auto node = stored.extract(spec.name);
    if (!node) {
      refuse(where,
             "lacks the tensor {}, which its config implies; save the whole model, "
             "with the config that belongs to it",
             spec.name);
    }
    node.mapped().require(spec.shape);
    tensors_.insert(std::move(node));
  }
  for (const auto& [name, tensor] : stored) {
    // Early T5 checkpoints carry this table, which transformers never uses.
    if (name.ends_with("EncDecAttention.relative_attention_bias.weight")) continue;
    refuse(tensor.file,
           "holds the unknown tensor {}, so this is not the {} that its config "
           "describes; use the config that was saved with these weights",
           excerpt(tensor.name), config_.family);
  }
}

void Checkpoint::open_adapter(Folder& folder, const fs::path& config_path,
                              const CheckpointSource& source, const Progress& progress) {
  const Json json = read_json_object(config_path);
  require_plain_lora(json, config_path);
  std::string base = source.base;
  if (base.empty() && is_folder(name_) && folder.has("config.json") && has_model_weights(folder)) {
    const std::string named = text_member(json, "base_model_name_or_path");
    if (!named.empty() && !(is_folder(named) && real_path(named) == real_path(folder.name()))) {
      refuse(config_path,
             "is ambiguous: transformers 5 merges the adapter into the whole model beside it, and "
             "version 4 into '{}', which it names; settle it by naming that model or this folder "
             "with `base`",
             excerpt(named));
    }
    open_model(folder, source);
  } else {
    std::string revision;
    if (base.empty()) {
      base = text_member(json, "base_model_name_or_path");
      if (is_hub_name(base)) {
        revision = text_member(json, "revision");
      } else if (!is_folder(base)) {
        refuse(config_path, "its base model '{}' is not here; name it with `base`", excerpt(base));
      }
    }
    const std::unique_ptr<Folder> base_folder = open_folder(base, revision, {}, progress);
    open_model(*base_folder, source);
    std::ranges::copy(base_folder->warnings(), std::back_inserter(warnings_));
    use_text_settings(folder, {}, source);
  }

  const TensorSpec shared{.name = kSharedEmbedding, .shape = layout_.head.shape};
  std::vector<TensorSpec> targets = layout_.tensors;
  targets.push_back(shared);
  adapter_.emplace(json, config_path, read_adapter_weights(folder).tensors, targets);
  file_form_ = "LoRA adapter on " + file_form_;
  files_.insert(files_.end(), folder.used().begin(), folder.used().end());

  // The adapted model never calls `shared`, but a merged one would, so the two would differ.
  const std::vector<float> before = tensors_.at(layout_.encoder.embedding.name).read();
  std::vector<float> after = before;
  adapter_->merge(shared, after);
  if (bytes_of(after) != bytes_of(before)) {
    refuse(config_path,
           "changes the 'shared' embedding, which PEFT ignores until it is merged; "
           "merge it with PEFT's merge_and_unload and export that");
  }
}

WeightSource::Storage Checkpoint::storage(const TensorSpec& spec) const {
  const StoredTensor& stored = tensors_.at(spec.name);
  return {.name = stored.name, .dtype = stored.dtype};
}

std::optional<WeightSource::Token> Checkpoint::first_added_token(std::string_view text) const {
  const AddedToken* token = tokenizer_.first_added(text);
  if (token == nullptr) return std::nullopt;
  return Token{.text = token->text, .id = token->id};
}

std::vector<AddedToken> Checkpoint::added_tokens() const {
  std::vector<AddedToken> tokens = tokenizer_.own_tokens();
  std::erase_if(tokens, [&](const AddedToken& token) { return token.id >= config_.vocab_size; });
  return tokens;
}

std::vector<float> Checkpoint::read(const TensorSpec& spec) const {
  std::vector<float> values = tensors_.at(spec.name).read();
  if (adapter_) adapter_->merge(spec, values);
  return values;
}

}  // namespace imf
