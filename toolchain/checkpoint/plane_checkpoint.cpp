#include "checkpoint/plane_checkpoint.hpp"

#include <algorithm>
#include <array>

#include "archive/kind.hpp"
#include "base/errors.hpp"
#include "base/json.hpp"
#include "checkpoint/config_file.hpp"
#include "serial/json_file.hpp"
#include "system/paths.hpp"
#include "system/transcoder.hpp"

namespace imf {
namespace {

constexpr std::array<std::string_view, 3> kPlaneModules{"encoder.", "plane_emb.", "head."};

/// The layout's name for a tensor of one of those modules; empty for any other.
std::string name_in_plane_layout(const std::string& stored_name) {
  const std::string name = without_prefixes(stored_name);
  for (const std::string_view module : kPlaneModules) {
    if (name.starts_with(module))
      return std::string(module) + without_prefixes(name.substr(module.size()));
  }
  return {};
}

bool is_of_transformers(const fs::path& file) {
  return std::ranges::any_of(
      std::array{"model.safetensors", "pytorch_model", "adapter_config"},
      [&](const char* start) { return file.filename().native().starts_with(start); });
}

}  // namespace

std::optional<fs::path> find_plane_file(const CheckpointSource& source) {
  const std::string& location = source.location;
  const fs::path file = is_folder(location) ? fs::path(location) / "model.pt" : fs::path(location);
  if (!is_file(file) ||
      (file != location && std::ranges::any_of(list_folder(location), is_of_transformers)))
    return std::nullopt;
  WeightFiles saved;
  try {
    saved = read_weight_file(file);
  } catch (const InputError&) {
    if (!source.base.empty()) throw;  // Without a base, the file need not hold weights at all.
  }
  bool has_classifier = saved.classes.has_value();
  for (const auto& [stored_name, tensor] : saved.tensors) {
    if (stored_name.find("decoder.") != std::string::npos) return std::nullopt;
    const std::string name = name_in_plane_layout(stored_name);
    has_classifier |= !name.empty() && !name.starts_with(kPlaneModules[0]);
  }
  return has_classifier ? std::optional(file) : std::nullopt;
}

PlaneCheckpoint::PlaneCheckpoint(const fs::path& file, const CheckpointSource& source,
                                 const Progress& progress)
    : name_(file), files_{file} {
  plane_kind().refuse_foreign(name_, {{"head", source.head != Head::automatic},
                                      {"start_token", source.start_token.has_value()},
                                      {"input_eos=false", !source.input_eos},
                                      {"prefix", !source.prefix.empty()},
                                      {"assume_bytes", source.assume_bytes},
                                      {"assume_greedy", source.assume_greedy}});
  read_backbone(source, progress);
  auto [form, stored, saved_classes] = read_weight_file(file);
  file_form_ = form;
  const std::string classes_file = settle_classes(std::move(saved_classes));
  config_.num_decoder_layers = 0;
  config_.num_classes = std::ssize(classes_);
  layout_ = Layout(config_);
  take_modules(stored, source.drop_tensors);
  check_tensors(classes_file);
  watched_ = WatchedFiles(files_);
}

void PlaneCheckpoint::read_backbone(const CheckpointSource& source, const Progress& progress) {
  if (source.base.empty()) {
    refuse(name_,
           "is a plane model, which has no config of its own; name its backbone with `base`, as in "
           "`base=google/byt5-small`");
  }
  const std::unique_ptr<Folder> folder =
      open_folder(source.base, source.revision, source.subfolder, progress);
  const std::optional<fs::path> path = folder->use("config.json");
  if (!path) {
    folder->explain_absence("config.json");
    refuse(folder->name(),
           "has no config.json; name the backbone's folder, or ORG/NAME on the hub");
  }
  config_ = parse_backbone_config(read_json_object(*path), *path);
  backbone_ = folder->name();
  files_.push_back(*path);
  warnings_ = folder->warnings();
}

std::string PlaneCheckpoint::settle_classes(std::optional<Classes> saved) {
  fs::path file = name_;
  if (saved) {
    if (saved->empty())
      refuse(name_, "its 'classes' is no list of strings; save each class's marks there");
    check_classes(classes_ = std::move(*saved), name_);
  } else {
    // A mid-run save is in a folder of its own, inside the run's folder.
    const fs::path folder = absolute_path(name_).lexically_normal().parent_path();
    file = folder.parent_path() / "inventory.json";
    if (!is_file(file)) {
      refuse(name_, "has no 'classes', and {} is missing; copy that from the training run",
             file.string());
    }
    classes_ = parse_classes(read_text_file(file, kMaxClassesBytes), file);
    files_.push_back(file);
  }
  if (!classes_[0].empty())
    refuse(file, "its first class is '{}'; the list must start with the empty one, for no marks",
           excerpt(classes_[0]));
  return file;
}

void PlaneCheckpoint::take_modules(const StoredTensors& stored, bool drop_tensors) {
  std::vector<std::string> others;
  for (const auto& [stored_name, tensor] : stored) {
    const std::string name = name_in_plane_layout(stored_name);
    if (name.empty()) {
      others.push_back(stored_name);
    } else if (!tensors_.emplace(name, tensor).second) {
      refuse(name_, "holds {} twice; save one model alone", excerpt(name));
    }
  }
  if (!drop_tensors) refuse_further_tensors(name_, others);
}

void PlaneCheckpoint::check_tensors(const std::string& classes_file) const {
  const std::string other_backbone = "name the backbone that it was trained from with `base`";
  for (const TensorSpec& spec : layout_.tensors) {
    const bool is_of_encoder = spec.name.starts_with(kPlaneModules[0]);
    const auto found = tensors_.find(spec.name);
    if (found == tensors_.end()) {
      if (!is_of_encoder)
        refuse(name_, "lacks the tensor {}; save encoder, plane_emb and head together", spec.name);
      refuse(name_, "lacks the tensor {}, which {} has; {}", spec.name, backbone_, other_backbone);
    }
    const std::vector<std::int64_t>& shape = found->second.shape;
    if (shape != spec.shape && is_of_encoder) {
      refuse(name_, "{} has shape {}, but in {} it has {}; {}", spec.name, shape, backbone_,
             spec.shape, other_backbone);
    }
    if (shape != spec.shape) {
      refuse(name_,
             "{} has shape {}, but d_model {} and the {} classes in {} imply {}; use the classes "
             "that it was trained with",
             spec.name, shape, config_.d_model, classes_.size(), classes_file, spec.shape);
    }
    found->second.require(spec.shape);
  }
  for (const auto& [name, tensor] : tensors_) {
    if (std::ranges::count(layout_.tensors, name, &TensorSpec::name) > 0) continue;
    refuse(name_, "holds the tensor {}, which a plane model on {} lacks; {}", excerpt(name),
           backbone_, other_backbone);
  }
}

}  // namespace imf
