#include "checkpoint/lora.hpp"

#include <cmath>
#include <set>

#include "base/errors.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "checkpoint/config_file.hpp"
#include "checkpoint/low_rank.hpp"
#include "system/pattern.hpp"
#include "tensors/transpose.hpp"

namespace imf {
namespace {

constexpr std::string_view kFix = "merge it with PEFT's merge_and_unload and export that";
constexpr double kMaxLoraRank = 4096;
constexpr std::size_t kMaxPatternBytes = 512;

/// Returns a setting for one module, from the entries of `patterns` that match it, or else the
/// general setting. PEFT takes the first match but saves its keys sorted, which is also the order
/// here.
double setting_for(const std::string& module, const Json& config, const char* general,
                   const char* patterns, const std::string& name) {
  std::optional<Json> matched;
  const Json& table = member(config, patterns);
  for (const auto& [pattern, value] : table.items()) {
    try {
      if (pattern.size() > kMaxPatternBytes) throw InputError("too long");
      if (Pattern("(.*\\.)?(" + pattern + ")").matches(module) && !matched) matched = value;
    } catch (const InputError&) {
      refuse(name,
             "cannot read the pattern '{}' in {}; merge the adapter with PEFT's merge_and_unload "
             "and export that",
             excerpt(pattern), patterns);
    }
  }
  const Json value = matched ? *matched : config.value(general, Json(8));
  if (!value.is_number()) refuse(name, "{} of {} must be a number", general, module);
  return value.get<double>();
}

std::optional<StoredTensor> take(StoredTensors& tensors, std::initializer_list<std::string> names) {
  std::optional<StoredTensor> first;
  for (const std::string& name : names) {
    const auto node = tensors.extract(name);
    if (node && !first) first = node.mapped();
  }
  return first;
}

std::string module_of(const TensorSpec& spec) { return spec.name.substr(0, spec.name.rfind('.')); }

/// Whether the merge applies the option, the saved tensors already reflect it, or it only affects
/// training.
bool is_understood(const std::string& option) {
  static const std::set<std::string> options{"alpha_pattern",
                                             "auto_mapping",
                                             "base_model_name_or_path",
                                             "bias",
                                             "corda_config",
                                             "ensure_weight_tying",
                                             "eva_config",
                                             "exclude_modules",
                                             "fan_in_fan_out",
                                             "inference_mode",
                                             "init_lora_weights",
                                             "layers_pattern",
                                             "layers_to_transform",
                                             "loftq_config",
                                             "lora_alpha",
                                             "lora_dropout",
                                             "megatron_config",
                                             "megatron_core",
                                             "merge_weights",
                                             "modules_to_save",
                                             "peft_type",
                                             "peft_version",
                                             "qalora_group_size",
                                             "r",
                                             "rank_pattern",
                                             "revision",
                                             "runtime_config",
                                             "target_modules",
                                             "task_type",
                                             "use_dora",
                                             "use_rslora"};
  return options.contains(option);
}

std::string variant_name(const std::string& option) {
  static const std::map<std::string, std::string> names{
      {"alora_invocation_tokens", "aLoRA"}, {"arrow_config", "Arrow"}, {"kasa_config", "KaSA"},
      {"monteclora_config", "MonteCLoRA"},  {"use_bdlora", "BD-LoRA"}, {"use_qalora", "QA-LoRA"},
      {"velora_config", "VeLoRA"}};
  return names.contains(option) ? fmt::format("{} ({})", names.at(option), option)
                                : "the option " + excerpt(option);
}

}  // namespace

void require_plain_lora(const Json& config, const std::string& name) {
  if (const std::string type = text_member(config, "peft_type"); type != "LORA") {
    refuse(name, "is a PEFT adapter of type '{}', and imf merges LoRA only; {}", excerpt(type),
           kFix);
  }
  const std::string init = ascii_lower(text_member(config, "init_lora_weights"));
  if (!init.empty() && init != "gaussian" && init != "eva" && init != "orthogonal") {
    refuse(name, "was initialised with '{}', which changes the base weights; {}", excerpt(init),
           kFix);
  }
  // PEFT keeps adding variants, and each shows only as one more option, so unknown ones are
  // refused.
  for (const auto& [key, value] : config.items()) {
    const bool unset = value.is_string() ? value.get<std::string>().empty() : value.empty();
    if (unset || value == false || is_understood(key)) continue;
    refuse(name, "uses {}, which imf cannot merge; {}", variant_name(key), kFix);
  }
}

std::optional<Adapter::LowRank> Adapter::take_low_rank(const Json& config, const std::string& name,
                                                       const TensorSpec& spec,
                                                       StoredTensors& tensors) {
  const std::string module = module_of(spec);
  const bool is_embedding = tensors.contains(module + ".lora_embedding_A");
  const auto a = take(tensors, {module + ".lora_A.weight", module + ".lora_embedding_A"});
  const auto b = take(tensors, {module + ".lora_B.weight", module + ".lora_embedding_B"});
  if (!a && !b) return std::nullopt;
  const auto magnitude =
      take(tensors, {module + ".lora_magnitude_vector", module + ".lora_magnitude_vector.weight"});
  if (!a || !b || parse_flag(config, "use_dora", false, name) != magnitude.has_value()) {
    refuse(name,
           "the LoRA tensors of {} are incomplete, or contradict use_dora; save the adapter again",
           module);
  }
  const double rank = setting_for(module, config, "r", "rank_pattern", name);
  const double alpha = setting_for(module, config, "lora_alpha", "alpha_pattern", name);
  if (rank < 1 || rank > kMaxLoraRank) refuse(name, "r must be from 1 to {}", kMaxLoraRank);
  const std::int64_t inputs = is_embedding ? spec.rows() : spec.columns();
  const std::int64_t outputs = is_embedding ? spec.columns() : spec.rows();
  a->require({static_cast<std::int64_t>(rank), inputs});
  b->require({outputs, static_cast<std::int64_t>(rank)});
  if (magnitude) magnitude->require({outputs});
  const double divisor = parse_flag(config, "use_rslora", false, name) ? std::sqrt(rank) : rank;
  return LowRank{.a = *a,
                 .b = *b,
                 .scale = static_cast<float>(alpha / divisor),
                 .is_embedding = is_embedding,
                 .magnitude = magnitude};
}

Adapter::Adapter(const Json& config, const std::string& name, StoredTensors tensors,
                 const std::vector<TensorSpec>& targets) {
  for (const TensorSpec& spec : targets) {
    const std::string module = module_of(spec);
    Change change{.replacement = take(
                      tensors, {module + ".modules_to_save.weight", spec.name,
                                module + ".base_layer.weight", module + ".original_module.weight"}),
                  .low_rank = take_low_rank(config, name, spec, tensors)};
    if (change.replacement) change.replacement->require(spec.shape);
    if (!change.replacement && !change.low_rank) continue;
    const bool may_be_tied = module.find(".block.") == std::string::npos && spec.shape.size() == 2;
    if (may_be_tied && parse_flag(config, "ensure_weight_tying", false, name))
      refuse(name, "uses ensure_weight_tying on {}, which imf cannot merge; {}", module, kFix);
    changes_[spec.name] = std::move(change);
  }
  if (!tensors.empty()) {
    const StoredTensor& stray = tensors.begin()->second;
    refuse(stray.file, "{} fits no tensor of the base model; name the right base with `base`",
           excerpt(stray.name));
  }
  if (changes_.empty()) refuse(name, "its weight file holds no tensors; save the adapter again");
}

void Adapter::merge(const TensorSpec& spec, std::vector<float>& values) const {
  const auto found = changes_.find(spec.name);
  if (found == changes_.end()) return;
  const Change& change = found->second;
  if (change.replacement) values = change.replacement->read();
  if (!change.low_rank) return;

  const LowRank& update = *change.low_rank;
  const std::size_t rank = update.a.shape[0], rows = spec.rows(), columns = spec.columns();
  if (update.is_embedding) {
    add_low_rank(values, rank, update.scale, transposed<float>(update.a.read(), rank, rows),
                 transposed<float>(update.b.read(), columns, rank));
  } else {
    add_low_rank(values, rank, update.scale, update.b.read(), update.a.read());
  }
  if (!update.magnitude) return;
  if (update.is_embedding) values = transposed<float>(values, rows, columns);
  set_row_lengths(values, update.magnitude->read());
  if (update.is_embedding) values = transposed<float>(values, columns, rows);
}

}  // namespace imf
