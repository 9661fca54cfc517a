// The weights in a traced zip, or in an fp32 zip of ours. Only running its graphs proves that they
// are a T5's.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "imf/checkpoint.hpp"
#include "recover/graph_model.hpp"
#include "tensors/watched_files.hpp"
#include "tensors/weight_source.hpp"

namespace imf {

class ZipWeights final : public WeightSource {
 public:
  ZipWeights(const CheckpointSource& source, int threads, const Progress& progress);

  /// Returns the graphs that must give the logits of these weights.
  [[nodiscard]] const std::vector<UnpackedGraph>& graphs() const { return graphs_; }
  [[nodiscard]] const Digests& graph_digests() const { return graph_digests_; }
  /// Returns the precision that the graphs show, whatever the metadata says.
  [[nodiscard]] Precision precision() const { return precision_; }
  /// The zip that rounded these weights: this one, or the one that it was exported from.
  [[nodiscard]] const std::optional<RoundedSource>& rounded_source() const {
    return rounded_source_;
  }
  /// The factor that turns the logits of `graphs()` into this model's.
  [[nodiscard]] double logit_factor() const { return model_.config.output_scale() / graph_scale_; }

  [[nodiscard]] const std::string& name() const override { return name_; }
  [[nodiscard]] const Config& config() const override { return model_.config; }
  [[nodiscard]] const Layout& layout() const override { return layout_; }
  [[nodiscard]] std::vector<float> read(const TensorSpec& spec) const override {
    return model_.readers.at(spec.name)();
  }
  [[nodiscard]] Classes classes() const override { return classes_; }

  [[nodiscard]] std::string inherited_digest() const override { return inherited_digest_; }
  [[nodiscard]] Storage storage(const TensorSpec& spec) const override;
  [[nodiscard]] const std::string& file_form() const override { return file_form_; }
  [[nodiscard]] const std::vector<fs::path>& files() const override { return files_; }
  void require_unchanged() const override { watched_.require_unchanged(name_); }

  [[nodiscard]] const std::vector<std::string>& warnings() const override { return warnings_; }
  /// A zip has no tokenizer, and its graphs have always been fed bytes.
  [[nodiscard]] std::optional<Token> first_added_token(std::string_view /*text*/) const override {
    return std::nullopt;
  }

 private:
  void read_model(bool is_plane);
  void settle_head(Head choice, bool is_traced);
  void name_prefix(const std::string& prefix);

  std::string name_;
  std::vector<fs::path> files_;
  WatchedFiles watched_{files_};
  std::vector<UnpackedGraph> graphs_;
  GraphModel model_;
  Layout layout_{model_.config};
  Classes classes_;
  Digests graph_digests_;
  Precision precision_ = Precision::fp32;
  std::optional<RoundedSource> rounded_source_;
  double graph_scale_ = 1;
  bool shares_embedding_ = false;
  std::string inherited_digest_, file_form_;
  std::vector<std::string> warnings_;
};

}  // namespace imf
