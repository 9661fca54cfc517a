// Any form of checkpoint, as one config and tensors that are read on demand.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "checkpoint/folder.hpp"
#include "checkpoint/layout.hpp"
#include "checkpoint/lora.hpp"
#include "checkpoint/tokenizer.hpp"
#include "imf/checkpoint.hpp"

namespace imf {

/// Opening checks every name, type and shape. `read` is safe on any thread.
class Checkpoint {
 public:
  Checkpoint(const CheckpointSource& source, const Progress& progress);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const std::string& file_form() const { return file_form_; }
  [[nodiscard]] const Tokenizer& tokenizer() const { return tokenizer_; }
  /// How IMF runtimes may give other text than transformers does.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  /// Every file that has a say in the result.
  [[nodiscard]] const std::vector<fs::path>& files() const { return files_; }
  [[nodiscard]] const StoredTensor& stored(const TensorSpec& spec) const;

  /// The values as fp32, row by row, with any adapter merged.
  [[nodiscard]] std::vector<float> read(const TensorSpec& spec) const;

  /// Throws if a file was written to since it was opened, as by training that still runs.
  void require_unchanged() const;

 private:
  [[nodiscard]] std::vector<fs::file_time_type> write_times() const;
  void use_tokenizer(Folder& folder, const Json& config, const CheckpointSource& source);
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
  std::vector<fs::file_time_type> opened_times_;
  StoredTensors tensors_;  // By the layout's names.
  std::optional<Adapter> adapter_;
};

}  // namespace imf
