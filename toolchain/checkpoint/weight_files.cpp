#include "checkpoint/weight_files.hpp"

#include <set>
#include <utility>

#include "base/errors.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "serial/json_file.hpp"
#include "system/pattern.hpp"
#include "tensors/safetensors.hpp"
#include "tensors/torch_file.hpp"

namespace imf {
namespace {

constexpr const char* kSafetensorsFile = "model.safetensors";
constexpr const char* kTorchFile = "pytorch_model.bin";
constexpr const char* kIndexSuffix = ".index.json";

bool is_safetensors(const fs::path& path) { return path.extension() == ".safetensors"; }

void add_file(const fs::path& path, StoredTensors& tensors) {
  for (auto& [name, tensor] : read_weight_file(path).tensors) {
    const auto [earlier, is_new] = tensors.try_emplace(without_prefixes(name), tensor);
    if (!is_new) {
      refuse(path, "{} repeats {} of {}; save one model alone", excerpt(name),
             excerpt(earlier->second.name), earlier->second.file);
    }
  }
}

std::size_t add_shards(Folder& folder, const fs::path& index_path, StoredTensors& tensors) {
  const Json index = read_json_object(index_path);
  const Json& weight_map = member(index, "weight_map");
  if (!weight_map.is_object() || weight_map.empty()) {
    refuse(index_path, "has no weight_map; save the checkpoint again");
  }
  std::set<std::string> shards;
  for (const Json& shard : weight_map) {
    if (!shard.is_string() || !is_plain_file_name(shard.get<std::string>())) {
      refuse(index_path,
             "names the shard {}, which is not a file in the checkpoint's own folder; "
             "save the checkpoint again",
             excerpt(dump_json(shard)));
    }
    shards.insert(shard.get<std::string>());
  }
  for (const std::string& shard : shards) {
    const std::optional<fs::path> path = folder.use(shard);
    if (!path) {
      folder.explain_absence(shard);
      refuse(index_path, "the shard {} is missing; copy or download it too", excerpt(shard));
    }
    add_file(*path, tensors);
  }
  return shards.size();
}

// Safetensors come first, as in transformers.
WeightFiles read_weights(Folder& folder, const std::string& safetensors, const std::string& torch) {
  for (const auto& [file, form] : {std::pair{safetensors, "safetensors"}, {torch, "PyTorch"}}) {
    WeightFiles weights{.form = form, .tensors = {}};
    if (const std::optional<fs::path> path = folder.use(file)) {
      add_file(*path, weights.tensors);
      return weights;
    }
    if (const std::optional<fs::path> index = folder.use(file + kIndexSuffix)) {
      weights.form += fmt::format(", {} shards", add_shards(folder, *index, weights.tensors));
      return weights;
    }
  }
  folder.explain_absence(safetensors);
  folder.explain_absence(torch);
  refuse(folder.name(), "has no {}, {} or shard index; save the model there with save_pretrained",
         safetensors, torch);
}

}  // namespace

std::string without_prefixes(std::string name) {
  for (bool stripped = true; stripped;) {
    stripped = false;
    for (const std::string_view prefix : {"_orig_mod.", "module.", "model.", "base_model."}) {
      if (name.starts_with(prefix)) {
        name.erase(0, prefix.size());
        stripped = true;
      }
    }
  }
  return name;
}

WeightFiles read_weight_file(const fs::path& path) {
  const std::string head = InputFile(path).read(0, 64);
  if (head.starts_with("version https://git-lfs")) {
    refuse(path, "is a Git LFS pointer, not the weights; run 'git lfs pull' in its repository");
  }
  if (is_safetensors(path)) return {.form = "safetensors", .tensors = read_safetensors(path)};
  auto [tensors, classes] = read_torch_save(path);
  return {.form = "PyTorch", .tensors = std::move(tensors), .classes = std::move(classes)};
}

bool has_model_weights(Folder& folder) {
  const auto has = [&](const std::string& file) {
    return folder.has(file) || folder.has(file + kIndexSuffix);
  };
  return has(kSafetensorsFile) || has(kTorchFile);
}

WeightFiles read_model_weights(Folder& folder) {
  return read_weights(folder, kSafetensorsFile, kTorchFile);
}

void refuse_further_tensors(const std::string& file, std::vector<std::string> names) {
  static const Pattern of_training("loss|criterion|metric|optim|schedul|scaler|rng_state");
  std::erase_if(names, [](const std::string& name) {
    return !of_training.search(ascii_lower(name)).empty();
  });
  if (names.empty()) return;
  refuse(file,
         "holds tensors outside the model that imf would export ({}), so a zip may answer "
         "otherwise; if the model runs without them, pass `drop_tensors=true`",
         excerpt(fmt::to_string(fmt::join(names, ", "))));
}

WeightFiles read_lone_weights(const fs::path& path, bool drop_tensors) {
  // A training module holds the model under an attribute of any name, beside its losses' buffers.
  constexpr std::string_view kLandmark = "encoder.final_layer_norm.weight";
  WeightFiles weights = read_weight_file(path);
  const StoredTensors all = std::exchange(weights.tensors, {});
  std::vector<std::string> prefixes;
  for (const auto& [name, tensor] : all) {
    if (name.ends_with(kLandmark))
      prefixes.push_back(name.substr(0, name.size() - kLandmark.size()));
  }
  if (prefixes.size() != 1) {
    refuse(path, "holds the weights of {} T5 models; save the state_dict of one alone",
           prefixes.size());
  }
  std::vector<std::string> others;
  for (const auto& [name, tensor] : all) {
    if (name.starts_with(prefixes[0])) {
      weights.tensors[name.substr(prefixes[0].size())] = tensor;
    } else {
      others.push_back(name);
    }
  }
  if (!drop_tensors) refuse_further_tensors(path, others);
  return weights;
}

WeightFiles read_adapter_weights(Folder& folder) {
  return read_weights(folder, "adapter_model.safetensors", "adapter_model.bin");
}

}  // namespace imf
