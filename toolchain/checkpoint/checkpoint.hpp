// What transformers, PEFT or a trainer saved: a folder, a hub repository or a lone file.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "checkpoint/lora.hpp"
#include "checkpoint/tokenizer.hpp"
#include "hub/folder.hpp"
#include "imf/checkpoint.hpp"
#include "tensors/watched_files.hpp"
#include "tensors/weight_source.hpp"

namespace imf {

class Checkpoint final : public WeightSource {
 public:
  Checkpoint(const CheckpointSource& source, const Progress& progress);

  [[nodiscard]] const std::string& name() const override { return name_; }
  [[nodiscard]] const Config& config() const override { return config_; }
  [[nodiscard]] const Layout& layout() const override { return layout_; }
  /// Returns the tensor with any adapter merged.
  [[nodiscard]] std::vector<float> read(const TensorSpec& spec) const override;

  [[nodiscard]] Storage storage(const TensorSpec& spec) const override;
  [[nodiscard]] const std::string& file_form() const override { return file_form_; }
  [[nodiscard]] const std::vector<fs::path>& files() const override { return files_; }
  void require_unchanged() const override { watched_.require_unchanged(name_); }

  [[nodiscard]] const std::vector<std::string>& warnings() const override { return warnings_; }
  [[nodiscard]] std::optional<Token> first_added_token(std::string_view text) const override;
  /// Returns the added tokens that ByT5 itself lacks, and that the model has an embedding for.
  [[nodiscard]] std::vector<AddedToken> added_tokens() const;

 private:
  /// Applies the tokenizer's settings and the generation settings.
  void use_text_settings(Folder& folder, const Json& config, const CheckpointSource& source);
  /// The weights are those of `lone_file` if there is one, and else the folder's.
  void open_model(Folder& folder, const CheckpointSource& source, const fs::path& lone_file = {});
  void open_adapter(Folder& folder, const fs::path& config_path, const CheckpointSource& source,
                    const Progress& progress);

  std::string name_;
  Config config_;
  Layout layout_{config_};
  Tokenizer tokenizer_;
  std::vector<std::string> warnings_;
  std::string file_form_;
  std::vector<fs::path> files_;
  WatchedFiles watched_;
  StoredTensors tensors_;  // By the layout's names.
  std::optional<Adapter> adapter_;
};

}  // namespace imf
