// A plane model's model.pt, with the config of the backbone that it was trained from.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checkpoint/weight_files.hpp"
#include "imf/checkpoint.hpp"
#include "tensors/watched_files.hpp"
#include "tensors/weight_source.hpp"

namespace imf {

/// Returns the plane model's file, if the source is such a file or a folder that holds one.
std::optional<fs::path> find_plane_file(const CheckpointSource& source);

class PlaneCheckpoint final : public WeightSource {
 public:
  PlaneCheckpoint(const fs::path& file, const CheckpointSource& source, const Progress& progress);

  [[nodiscard]] const std::string& name() const override { return name_; }
  [[nodiscard]] const Config& config() const override { return config_; }
  [[nodiscard]] const Layout& layout() const override { return layout_; }
  [[nodiscard]] std::vector<float> read(const TensorSpec& spec) const override {
    return tensors_.at(spec.name).read();
  }
  [[nodiscard]] Classes classes() const override { return classes_; }

  [[nodiscard]] Storage storage(const TensorSpec& spec) const override {
    return {.name = spec.name, .dtype = tensors_.at(spec.name).dtype};
  }
  [[nodiscard]] const std::string& file_form() const override { return file_form_; }
  [[nodiscard]] const std::vector<fs::path>& files() const override { return files_; }
  void require_unchanged() const override { watched_.require_unchanged(name_); }

  [[nodiscard]] const std::vector<std::string>& warnings() const override { return warnings_; }
  /// A plane model predicts one class for each byte, so it was trained without added tokens.
  [[nodiscard]] std::optional<Token> first_added_token(std::string_view /*text*/) const override {
    return std::nullopt;
  }

 private:
  void read_backbone(const CheckpointSource& source, const Progress& progress);
  /// Returns the name of the file that holds the classes.
  std::string settle_classes(std::optional<Classes> saved);
  void take_modules(const StoredTensors& stored, bool drop_tensors);
  void check_tensors(const std::string& classes_file) const;

  std::string name_, backbone_;
  Config config_;
  Layout layout_{config_};
  Classes classes_;
  std::vector<std::string> warnings_;
  std::string file_form_;
  std::vector<fs::path> files_;
  WatchedFiles watched_;
  StoredTensors tensors_;  // By the layout's names.
};

}  // namespace imf
